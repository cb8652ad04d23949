/// Traffic this far above the peak means that the peak is another machine's, or a poor run's.
const BEYOND_PEAK = 135%;

/// DRAM traffic is near the sustainable peak of the sockets in use, for the busy part of the run.
property memory_bandwidth_bound (Socket s) {
  topic: "DRAM bandwidth";
  source: "Intel MLC's loaded-latency curves, which turn sharply upwards past 80% of the peak.";
  how: """
    {% if not load %}sudo pcm-memory during the run{% if not host.peak_bandwidth %}, and xio calibrate{% endif %}
    {% elif not peak %}the machine's peak, from xio calibrate, Intel MLC or --set peak_bandwidth=200GB/s{% if run.sockets_used and not host.sockets %}, with --set sockets=2{% endif %}
    {% else %}--set sockets_used=1 or 2, since {{ load }} would fill one socket{% endif %}
  """;
  tags: limits;

  let load = s.busy_dram_bandwidth;
      peak = s.peak_bandwidth;
      ratio used = load / peak;
      ratio full_time = share_of_time(s.dram_bandwidth >= DRAM_FULL * peak);
      // A total over all sockets cannot tell one full socket from two half-idle ones.
      one_socket_may_be_full = s.is_total and host.sockets > 1
        and load >= DRAM_FULL * peak / host.sockets and load <= 1.1 * peak / host.sockets ?? false;
      lines = lines_in_flight(load, MEMORY_LATENCY, CACHE_LINE);
      lines_needed = lines_in_flight(peak, MEMORY_LATENCY, CACHE_LINE);
      beyond = used > BEYOND_PEAK;
  in
  // In that band the verdict is unknown until sockets_used is given.
  condition: used >= DRAM_FULL or one_socket_may_be_full and run.sockets_used < 1;
  confidence: if beyond then 0.4 else if host.peak_is_theoretical then THEORETICAL else if known(host.peak_read_bandwidth) or not known(host.stream_triad) then 1 else 0.8;
  severity: min(used, 1) * full_time;
  explains: cpu_bound on Workload, rdma_slow_receiver on Nic;
  title: "DRAM bandwidth is used up";
  advice: """
    It moves {{ load }} when busy, {{ used }} of the {{ peak }} that
    {% if s.span | number == 1 %}one socket sustains{% else %}the sockets sustain{% endif %}{{ " in theory" if host.peak_is_theoretical }}, and is full for {{ full_time }} of the run.
    {% if beyond %}That is more than is possible: check that the peak is this machine's, on all cores.
    {% else %}By Little's Law, {{ lines }} lines are in flight of the {{ lines_needed }} that fill it, so more cores or prefetching will not help.{% endif %}
    Try: move fewer bytes (block loops for the cache, use smaller types), or use more sockets or memory channels.
  """;

  test "at the peak after set-up" {
    given s.dram_bandwidth = [12 GB/s, 97 GB/s, 97 GB/s, 97 GB/s], s.peak_bandwidth = 100 GB/s;
    expect holds and near(load, 97 GB/s, 0.1%) and near(severity, 0.97 * 0.75, 0.1%);
  }
  test "writes lower the peak" {
    given s.dram_read_bandwidth = 19 GB/s, s.dram_write_bandwidth = 19 GB/s, host.sockets = 2;
    given host.peak_read_bandwidth = 100 GB/s, host.peak_mixed_bandwidth = 80 GB/s;
    expect holds and near(peak, 40 GB/s, 0.1%);
  }
  test "a peak from the platform's channels" {
    given s.dram_bandwidth = 160 GB/s, host.cpu_family = 6, host.cpu_model_number = 106, host.sockets = 2;
    expect holds and near(peak, 0.8 * 204.8 GB/s, 0.1%) and confidence == THEORETICAL;
  }
  test "seven tenths of the peak" {
    given s.dram_bandwidth = 70 GB/s, s.peak_bandwidth = 100 GB/s;
    expect passes;
  }
  test "one thread of STREAM is no ceiling" {
    given s.dram_bandwidth = 12 GB/s, host.stream_triad = 11.7 GB/s, host.stream_threads = 1, host.stream_array_size = 1 GiB;
    expect not checked;
  }
}

// Without counters at the memory controllers: by the program's own count, or by its cores' monitors.
property memory_bandwidth_bound (Experiment e) {
  topic: "DRAM bandwidth";
  how: "the machine's peak: xio calibrate -o machine.csv";
  applies: known(e.memory_bandwidth ?? host.group_bandwidth) and not known(host.dram_bandwidth);
  tags: limits;

  let load = when_busy(e.memory_bandwidth ?? host.group_bandwidth);
      // A program does not count the reads that its ordinary stores cause.
      peak = if known(e.memory_bandwidth) then min(host.peak_bandwidth, host.cached_triad) ?? host.peak_bandwidth else host.peak_bandwidth;
      cores = max(e.busy_cores, 1) ?? 1;
      reach = cores * min(host.core_read_bandwidth, host.core_cached_triad);
      lines = lines_in_flight(load, MEMORY_LATENCY, CACHE_LINE);
      // More than memory can give came from the caches.
      cached = load > BEYOND_PEAK * max(host.peak_bandwidth, host.stream_triad ?? 0);
      ratio used = load / min(peak, reach ?? peak);
  in
  confidence: if host.peak_is_theoretical then THEORETICAL else 0.85;
  severity: min(used, 1);
  explains: cpu_bound on Workload, cpu_bound on Host;

  evidence cores_reach {
    when: known(e.memory_bandwidth) and load < DRAM_FULL * peak and reach < peak;
    condition: load >= DRAM_FULL * reach;
    title: "Its cores move as much memory as they can";
    advice: """
      It moves {{ load }}, where {{ cores }} of these cores can move {{ reach }}. By Little's Law, that is {{ lines }} lines in flight of the
      {{ host.lines_needed }} that fill DRAM, so faster memory would not help, and more cores would.
      Try: spread the loop over more cores, or move fewer bytes (block it for the cache, use smaller types).
    """;
  }
  evidence machine {
    condition: load >= DRAM_FULL * peak and not cached;
    title: "DRAM bandwidth is used up";
    advice: """
      It moves {{ load }}, where this machine sustains {{ peak }}{{ " in theory" if host.peak_is_theoretical }}. By Little's Law, {{ lines }} lines are in flight
      of the {{ host.lines_needed }} that fill it, so more bandwidth would help, and prefetching would not.
      Try: move fewer bytes (block loops for the cache, use smaller types), or use more sockets or memory channels.
    """;
  }

  test "a streaming kernel's own count" { given e.memory_bandwidth = 90 GB/s, host.peak_read_bandwidth = 100 GB/s; expect holds and severity == 0.9; }
  test "one core at its own limit" {
    given e.memory_bandwidth = 11 GB/s, host.peak_read_bandwidth = 100 GB/s, host.core_read_bandwidth = 14 GB/s, host.core_cached_triad = 12 GB/s;
    expect holds and evidence == "cores_reach";
  }
  test "arrays that fit in cache" { given e.memory_bandwidth = 400 GB/s, host.peak_read_bandwidth = 100 GB/s; expect passes; }
}
