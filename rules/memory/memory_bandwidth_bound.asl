/// Traffic this far above the peak means that the peak is another machine's, or a poor run's.
/// STREAM leaves out the reads that its stores cause, so real traffic can pass it by a third.
const BEYOND_PEAK = 135%;
/// One socket can pass its even share of the machine's peak by about this much, but no more.
const ONE_SOCKET_SLACK = 1.1;

/// DRAM traffic is near the sustainable peak of the sockets in use, for the busy part of the run.
property memory_bandwidth_bound (Socket socket) {
  topic: "DRAM";
  source: "Intel MLC's loaded-latency curves, which turn sharply upwards past 80% of the peak.";
  how: """
    {% if not load %}
    sudo pcm-memory during the run{% if not host.peak_bandwidth %}, and xio calibrate{% endif %}
    {% elif not peak %}
    the machine's peak, from xio calibrate, Intel MLC or --set peak_bandwidth=200GB/s
    {%- if run.sockets_used and not host.sockets %}, with --set sockets=2{% endif %}
    {% else %}
    --set sockets_used=1 or 2, since {{ load }} would fill one socket
    {% endif %}
  """;
  tags: limits;

  let load = socket.busy_dram_bandwidth;
      peak = socket.peak_bandwidth;
      ratio used = load / peak;
      ratio full_time =
        socket.full_time_share ?? share_of_time(socket.dram_bandwidth >= DRAM_FULL * peak);
      // A total over all sockets cannot tell one full socket from two half-idle ones.
      one_socket_may_be_full =
        surely(socket.is_total
          and host.sockets > 1
          and load >= DRAM_FULL * peak / host.sockets
          and load <= ONE_SOCKET_SLACK * peak / host.sockets);
      lines = lines_in_flight(load, MEMORY_LATENCY, CACHE_LINE);
      lines_needed = lines_in_flight(peak, MEMORY_LATENCY, CACHE_LINE);
      stretch = latency_stretch(used);
      on_few_nodes = share_of_channels(socket) < DRAM_FULL;
      peak_in_doubt = surely(used > BEYOND_PEAK);
      peak_is_from_stream = not known(host.peak_read_bandwidth) and known(host.stream_triad);
  in
  // Such a total passes only once `sockets_used` is given, since the peak then allows for it.
  condition:
    socket.full_time_share >= 2 * NOTABLE
    ?? (used >= DRAM_FULL or (one_socket_may_be_full and false_if_known(run.sockets_used)));
  confidence:
    if peak_in_doubt then 0.4
    else if host.peak_is_theoretical then THEORETICAL
    else if peak_is_from_stream then 0.8
    else 1;
  severity: socket.full_time_share ?? min(used, 1) * full_time;
  explains: cpu_bound on Workload, rdma_slow_receiver on Nic;
  title: "DRAM bandwidth is used up";
  advice: """
    {% if socket.full_time_share %}
    DRAM is near its peak for {{ full_time }} of the run.
    {% else %}
    DRAM moves {{ load }} when busy, {{ used }} of the {{ peak }} that
    {{ "the nodes with its memory sustain" if on_few_nodes
      else "one socket sustains" if socket.span | number == 1 else "the sockets sustain" }}
    {{- " in theory" if host.peak_is_theoretical }}, and is full for {{ full_time }} of the run.
    {% if peak_in_doubt %}
    That is more than is possible: check that the peak is this machine's, on all cores.
    {% else %}
    By Little's Law, {{ lines }} cache lines are in flight, and {{ lines_needed }} fill DRAM, so
    more cores or prefetching will not help.
    {% if stretch %}By the machine's curve, each access takes {{ stretch }} times its idle time.
    {% endif %}
    {% endif %}
    {% endif %}
    {% if on_few_nodes %}
    Try: spread its memory over all the nodes of the socket (numactl --interleave=NODES).
    {% else %}
    Try: move fewer bytes (block loops for the cache, use smaller types), or use more sockets or
    memory channels.
    {% endif %}
  """;

  test "at the peak after set-up" {
    given socket.dram_bandwidth = [12 GB/s, 97 GB/s, 97 GB/s, 97 GB/s];
    given socket.peak_bandwidth = 100 GB/s;
    expect holds and near(load, 97 GB/s, 0.1%) and near(severity, 0.97 * 0.75, 0.1%);
  }
  test "writes lower the peak" {
    given socket.dram_read_bandwidth = 19 GB/s, socket.dram_write_bandwidth = 19 GB/s;
    given host.peak_read_bandwidth = 100 GB/s, host.peak_mixed_bandwidth = 80 GB/s;
    given host.sockets = 2;
    expect holds and near(peak, 40 GB/s, 0.1%);
  }
  test "a peak from the platform's channels" {
    given socket.dram_bandwidth = 160 GB/s;
    given host.cpu_family = 6, host.cpu_model_number = 106, host.sockets = 2;
    expect holds and near(peak, 0.8 * 204.8 GB/s, 0.1%) and confidence == THEORETICAL;
  }
  test "seven tenths of the peak" {
    given socket.dram_bandwidth = 70 GB/s, socket.peak_bandwidth = 100 GB/s;
    expect passes;
  }
  test "one thread of STREAM is no ceiling" {
    given socket.dram_bandwidth = 12 GB/s;
    given host.stream_triad = 11.7 GB/s, host.stream_threads = 1, host.stream_array_size = 1 GiB;
    expect not checked;
  }
}

// The same without counters at the memory controllers: by the program's own count of its traffic,
// or by the cache groups' monitors.
property memory_bandwidth_bound (Experiment run) {
  topic: "DRAM";
  how: "the machine's peak: xio calibrate -o machine.csv";
  applies: known(run.memory_bandwidth ?? host.group_bandwidth) and not known(host.dram_bandwidth);
  tags: limits;

  let is_own_count = known(run.memory_bandwidth);
      load = when_busy(run.memory_bandwidth ?? host.group_bandwidth);
      // A program does not count the reads that its ordinary stores cause, and nor does the triad.
      peak =
        if is_own_count then min(host.peak_bandwidth, host.cached_triad) ?? host.peak_bandwidth
        else host.peak_bandwidth;
      cores = max(run.busy_cores, 1) ?? 1;
      cores_peak = cores * min(host.core_read_bandwidth, host.core_cached_triad);
      lines = lines_in_flight(load, MEMORY_LATENCY, CACHE_LINE);
      // More than memory can give came from the caches.
      from_caches = load > BEYOND_PEAK * max(host.peak_bandwidth, host.stream_triad ?? 0);
      ratio used = load / min(peak, cores_peak ?? peak);
  in
  confidence: if host.peak_is_theoretical then THEORETICAL else 0.85;
  severity: min(used, 1);
  explains: cpu_bound on Workload, cpu_bound on Host;

  evidence cores_reach {
    when: is_own_count and load < DRAM_FULL * peak and cores_peak < peak;
    condition: load >= DRAM_FULL * cores_peak;
    title: "The program's cores move as much memory as they can";
    advice: """
      It moves {{ load }}, where {{ cores }} of these cores can move {{ cores_peak }}. By Little's
      Law, {{ lines }} cache lines are in flight, and {{ host.lines_needed }} fill DRAM, so faster
      memory would not help, and more cores would.
      Try: spread the loop over more cores, or move fewer bytes (block it for the cache, use smaller
      types).
    """;
  }
  evidence machine {
    condition: load >= DRAM_FULL * peak and not from_caches;
    title: "DRAM bandwidth is used up";
    advice: """
      The workload moves {{ load }}, where this machine sustains {{ peak }}
      {{- " in theory" if host.peak_is_theoretical }}. By Little's Law, {{ lines }} cache lines are
      in flight, and {{ host.lines_needed }} fill DRAM, so more bandwidth would help, and
      prefetching would not.
      Try: move fewer bytes (block loops for the cache, use smaller types), or use more sockets or
      memory channels.
    """;
  }

  test "a streaming kernel's own count" {
    given run.memory_bandwidth = 90 GB/s, host.peak_read_bandwidth = 100 GB/s;
    expect holds and severity == 0.9;
  }
  test "one core at its own limit" {
    given run.memory_bandwidth = 11 GB/s, host.peak_read_bandwidth = 100 GB/s;
    given host.core_read_bandwidth = 14 GB/s, host.core_cached_triad = 12 GB/s;
    expect holds and evidence == "cores_reach";
  }
  test "arrays that fit in cache" {
    given run.memory_bandwidth = 400 GB/s, host.peak_read_bandwidth = 100 GB/s;
    expect passes;
  }
}
