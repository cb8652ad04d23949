/// Cores stall on memory from this share of their cycles. Intel's top-down method uses the same.
const STALLED = 20%;
/// DRAM has bandwidth to spare under this share of its peak, where its latency is still near idle.
const DRAM_SPARE = 50%;
/// With no peak known, it has some to spare if each core keeps fewer lines in flight than this. A
/// core can keep ten or more.
const FEW_LINES = 2;
/// More cores than this can fill DRAM with prefetches that their demand misses do not show.
const FEW_CORES = 6;

// Without stall counts, the stalls are inferred from the misses. These bounds are chosen to be
// strict, since misses may overlap with work.

/// The misses, taken one after the other, would fill at least this much of the time.
const MISS_TIME = 50%;
/// The cores complete fewer instructions a cycle than this.
const LOW_IPC = 0.7;
/// Ordinary code that does not stall completes about this many.
const UNSTALLED_IPC = 2;

/// The cores stall on memory while bandwidth is to spare. By Little's Law, bandwidth x latency
/// gives the cache lines in flight, and they are far fewer than the peak needs.
property memory_latency_bound (Cores cores) {
  topic: "DRAM";
  source: """
    Little's Law, as in Shalf, Memory Subsystem Performance and QuadCore Predictions (NERSC, 2007).
  """;
  how: """
    {% if lines %}
    sudo pcm-memory during the run, and xio calibrate: these stalls may be latency or bandwidth
    {% else %}
    perf stat -e cycles,instructions,LLC-load-misses
    {% endif %}
  """;

  // Demand misses leave out prefetches, so DRAM's own count is better where there is one.
  let dram_bandwidth = when_busy(host.dram_bandwidth);
      bandwidth = dram_bandwidth ?? rate(cores.dram_accesses) * CACHE_LINE;
      per_core =
        dram_bandwidth / rate(cores.busy_time)
        ?? cores.dram_accesses * CACHE_LINE / cores.busy_time;
      latency = MEMORY_LATENCY + (cores.remote_share ?? 0) * REMOTE_PENALTY;
      lines = lines_in_flight(per_core, latency, CACHE_LINE);
      lines_needed = host.lines_needed;

      ratio peak_used = DRAM_USED ?? bandwidth / host.peak_bandwidth;
      few_in_flight = lines < FEW_LINES and possibly(peak_used < DRAM_SPARE);
      prefetches_may_fill_dram =
        surely(not known(dram_bandwidth) and rate(cores.busy_time) > FEW_CORES);
      has_spare_bandwidth =
        DRAM_USED < DRAM_SPARE
        ?? (few_in_flight and (if prefetches_may_fill_dram then unknown else true));

      ratio miss_time = cores.dram_accesses * latency / cores.busy_time;
      // The stalls as counted, or else the least of three upper bounds on them.
      ratio stalled =
        cores.dram_bound ?? min(miss_time, 1 - cores.ipc / UNSTALLED_IPC, cores.memory_bound ?? 1);
      is_working = possibly(cores.working);
      // A command that mostly sleeps loses little of its elapsed time to stalls.
      ratio on_cpu = min(rate(cores.busy_time), 1) ?? 1;
  in

  // One command on a few cores seldom fills DRAM, though nothing here shows that it does not.
  evidence stalls_alone {
    when:
      known(cores.dram_bound)
      and not known(has_spare_bandwidth)
      and not known(lines)
      and not prefetches_may_fill_dram
      and cores.id != "all";
    condition: is_working and cores.dram_bound >= STALLED;
    confidence: 0.5;
    title: "The cores wait on DRAM, most likely on its latency";
    advice: """
      They stall on L3 misses for {{ stalled }} of their cycles. With many threads it may be
      bandwidth instead, which sudo pcm-memory would show.
      Try: keep more misses in flight (prefetch ahead, interleave independent lookups), or shrink
      the data.
    """;
  }
  evidence stalls {
    when: known(cores.dram_bound);
    condition: is_working and cores.dram_bound >= STALLED and has_spare_bandwidth;
    confidence:
      if surely(host.peak_is_theoretical and lines >= FEW_LINES) then THEORETICAL
      else if known(dram_bandwidth) then 1
      else 0.85;
  }
  evidence misses {
    condition:
      (if known(cores.cycles) then is_working else unknown)
      and possibly(cores.memory_bound >= STALLED)
      and cores.ipc < LOW_IPC
      and miss_time >= MISS_TIME
      and has_spare_bandwidth;
    confidence: 0.6;
  }
  severity: stalled * on_cpu;
  explains: cpu_bound on Workload, pipeline_stalls;
  tags: startup;
  title: "The cores wait on memory latency, not on bandwidth";
  advice: """
    {% if cores.dram_bound %}
    They stall on L3 misses for {{ stalled }} of their cycles,
    {% else %}
    L3 misses could take {{ stalled }} of their time, at {{ cores.ipc }} instructions a cycle,
    {% endif %}
    yet {{ "DRAM moves" if dram_bandwidth else "those misses move" }} only
    {% if bandwidth %}{{ bandwidth }}{% else %}{{ per_core }} a core{% endif %}.
    {% if lines %}
    At {{ "a" if host.memory_latency else "an assumed" }} latency of {{ latency }}, that is
    {{ lines }} cache lines in flight on each core
    {%- if lines_needed %}, where the machine's peak takes {{ lines_needed }} in all{% endif %}.
    {% endif %}
    More bandwidth would not help.
    Try: keep more misses in flight (prefetch ahead, interleave independent lookups), or shrink the
    data. To find the loads:
      perf record -e mem_load_retired.l3_miss:ppp COMMAND
  """;

  test "one miss at a time" {
    given cores.cycles = 30 G, cores.l3_miss_stall_cycles = 18 G, cores.llc_load_misses = 70 M;
    given cores.duration = 10 s;
    expect holds and near(severity, 0.6, 0.1%) and near(lines, 0.7, 0.1%);
  }
  test "a pointer chase, by its misses" {
    given cores.cycles = 12 G, cores.instructions = 1 G, cores.llc_load_misses = 38 M;
    given cores.cpu_time = 4 s;
    expect holds and evidence == "misses";
  }
  test "remote misses take longer" {
    given cores.cycles = 30 G, cores.instructions = 12 G, cores.duration = 10 s;
    given cores.remote_dram_accesses = 40 M, cores.local_dram_accesses = 0;
    expect holds and near(latency, 160 ns, 0.1%);
  }
  test "stalled because DRAM is full" {
    given cores.cycles = 30 G, cores.l3_miss_stall_cycles = 18 G, cores.llc_load_misses = 70 M;
    given cores.duration = 10 s, Socket.dram_bandwidth = 90 GB/s, Socket.peak_bandwidth = 100 GB/s;
    expect passes;
  }
  test "sixty stalled cores may have filled DRAM" {
    given cores.cycles = 1800 G, cores.l3_miss_stall_cycles = 1200 G, cores.llc_load_misses = 3 G;
    given cores.duration = 10 s;
    expect not checked;
  }
  test "few stalls" {
    given cores.cycles = 30 G, cores.l3_miss_stall_cycles = 5 G, cores.llc_load_misses = 20 M;
    given cores.duration = 10 s;
    expect passes;
  }
  test "an idle machine" {
    given cores.cycles = 48 M, cores.l3_miss_stall_cycles = 24 M, cores.llc_load_misses = 100 k;
    given cores.duration = 1 s;
    expect passes;
  }
  test "a low IPC alone" {
    given cores.cycles = 30 G, cores.instructions = 3 G, cores.duration = 10 s;
    expect not checked;
  }
}

// The same by the program's own count of its traffic. A program that computes, while a prefetcher
// feeds it at this rate, looks no different, so the confidence is lower.
property memory_latency_bound (Experiment run) {
  topic: "DRAM";
  how: "how many threads moved those bytes, as --set busy_cores=1";
  applies:
    known(run.memory_bandwidth)
    and not known(max_known(counted.dram_accesses where counted in Cores));

  let load = when_busy(run.memory_bandwidth);
      cores = max(run.busy_cores, 1) ?? 1;
      lines = lines_in_flight(load / cores, MEMORY_LATENCY, CACHE_LINE);
      // With one miss at a time, the lines in flight are the share of the time that a core waits.
      // Scattered accesses pay for page walks too.
      ratio waiting =
        min(lines_in_flight(load / cores, host.small_page_latency ?? MEMORY_LATENCY, CACHE_LINE),
          1);
  in
  condition:
    waiting >= MISS_TIME
    and lines < FEW_LINES
    and possibly(load < DRAM_SPARE * host.peak_bandwidth);
  confidence: if known(host.memory_latency) then 0.7 else 0.5;
  severity: waiting;
  explains: cpu_bound on Workload, cpu_bound on Host;
  title: "The program waits on memory latency, not on bandwidth";
  advice: """
    It moves only {{ load }}. At {{ "a" if host.memory_latency else "an assumed" }} latency of
    {{ MEMORY_LATENCY }}, that is {{ lines }} cache lines in flight on each core
    {%- if host.core_misses %}, which can keep {{ host.core_misses }}{% endif %}
    {%- if host.lines_needed %}; the machine's peak takes {{ host.lines_needed }} in all{% endif %}.
    More bandwidth would not help. If the program reads its data in order, its computing is the
    limit instead.
    Try: keep more misses in flight (prefetch ahead, interleave independent lookups), or shrink the
    data.
  """;

  test "a pointer chase's own count" {
    given run.memory_bandwidth = 640 MB/s, host.memory_latency = 100 ns;
    expect holds and near(lines, 1, 0.1%);
  }
  test "a trickle" {
    given run.memory_bandwidth = 30 MB/s, host.memory_latency = 100 ns;
    expect passes;
  }
}
