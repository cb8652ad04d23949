/// Cores stall on memory from this share of their cycles. Intel's top-down method uses the same.
const STALLED = 20%;
/// With no peak known, fewer lines in flight than this on each core leave bandwidth to spare.
const FEW_LINES = 2;
/// More cores than this can fill DRAM with prefetches that their demand misses do not show.
const FEW_CORES = 6;
/// With a peak known, traffic under this share of it does.
const DRAM_SPARE = 50%;
/// Without stall counts: misses must be able to fill this much of the time, at this low an IPC.
const MISS_TIME = 50%;
const LOW_IPC = 0.7;

/// The cores stall on memory while bandwidth is to spare. By Little's Law, bandwidth x latency
/// gives the cache lines in flight, and they are far fewer than the peak needs.
property memory_latency_bound (Cores c) {
  topic: "memory latency";
  source: "Little's Law, as in Shalf, Memory Subsystem Performance and QuadCore Predictions (NERSC, 2007).";
  how: """
    {% if lines %}sudo pcm-memory during the run, and xio calibrate: these stalls may be latency or bandwidth
    {% else %}perf stat -e cycles,instructions,LLC-load-misses{% endif %}
  """;

  let dram = when_busy(host.dram_bandwidth);
      // Demand misses leave out prefetches, so DRAM's own count is better.
      per_core = dram / rate(c.busy_time) ?? c.dram_accesses * CACHE_LINE / c.busy_time;
      latency = MEMORY_LATENCY + (c.remote_share ?? 0) * REMOTE_PENALTY;
      lines = lines_in_flight(per_core, latency, CACHE_LINE);
      bandwidth = dram ?? rate(c.dram_accesses) * CACHE_LINE;
      lines_needed = host.lines_needed;
      ratio peak_used = DRAM_USED ?? bandwidth / host.peak_bandwidth;
      unseen_prefetches = not known(dram) and rate(c.busy_time) > FEW_CORES ?? false;
      spare = DRAM_USED < DRAM_SPARE
        ?? (lines < FEW_LINES and (peak_used < DRAM_SPARE ?? true) and (if unseen_prefetches then unknown else true));
      ratio miss_time = c.dram_accesses * latency / c.busy_time;
      ratio stalled = c.dram_bound ?? min(miss_time, 1 - c.ipc / 2, c.memory_bound ?? 1);
      working = c.working ?? true;
      // A command that mostly sleeps loses little of its elapsed time to stalls.
      ratio on_cpu = min(rate(c.busy_time), 1) ?? 1;
  in

  evidence stalls {
    when: known(c.dram_bound);
    condition: working and c.dram_bound >= STALLED and spare;
    confidence: if host.peak_is_theoretical and lines >= FEW_LINES ?? false then THEORETICAL else if known(dram) then 1 else 0.85;
  }
  evidence misses {
    condition: (if known(c.cycles) then working else unknown) and (c.memory_bound >= STALLED ?? true)
      and c.ipc < LOW_IPC and miss_time >= MISS_TIME and spare;
    confidence: 0.6;
  }
  severity: stalled * on_cpu;
  explains: cpu_bound on Workload;
  tags: startup;
  title: "The cores wait on memory latency, not on bandwidth";
  advice: """
    {% if c.dram_bound %}They stall on L3 misses for {{ stalled }} of their cycles
    {%- else %}L3 misses could take {{ stalled }} of their time, at {{ c.ipc }} instructions a cycle{% endif %},
    yet {{ "DRAM moves" if dram else "those misses move" }} only {% if bandwidth %}{{ bandwidth }}{% else %}{{ per_core }} a core{% endif %}.
    {% if lines %}At {{ "" if host.memory_latency else "an assumed " }}{{ latency }}, that is {{ lines }} cache lines in flight on each core
    {%- if lines_needed %}, where the machine's peak takes {{ lines_needed }} in all{% endif %}.{% endif %}
    More bandwidth would not help.
    Try: keep more misses in flight (prefetch ahead, interleave independent lookups), or shrink the data. To find the loads:
      perf record -e mem_load_retired.l3_miss:ppp COMMAND
  """;

  test "one miss at a time" {
    given c.cycles = 30 G, c.l3_miss_stall_cycles = 18 G, c.llc_load_misses = 70 M, c.duration = 10 s;
    expect holds and near(severity, 0.6, 0.1%) and near(lines, 0.7, 0.1%);
  }
  test "a pointer chase, by its misses" {
    given c.cycles = 12 G, c.instructions = 1 G, c.llc_load_misses = 38 M, c.cpu_time = 4 s;
    expect holds and evidence == "misses";
  }
  test "remote misses take longer" {
    given c.cycles = 30 G, c.instructions = 12 G, c.remote_dram_accesses = 40 M, c.local_dram_accesses = 0, c.duration = 10 s;
    expect holds and near(latency, 160 ns, 0.1%);
  }
  test "stalled because DRAM is full" {
    given c.cycles = 30 G, c.l3_miss_stall_cycles = 18 G, c.llc_load_misses = 70 M, c.duration = 10 s;
    given Socket.dram_bandwidth = 90 GB/s, Socket.peak_bandwidth = 100 GB/s;
    expect passes;
  }
  test "sixty stalled cores may have filled DRAM" {
    given c.cycles = 1800 G, c.l3_miss_stall_cycles = 1200 G, c.llc_load_misses = 3 G, c.duration = 10 s;
    expect not checked;
  }
  test "few stalls" {
    given c.cycles = 30 G, c.l3_miss_stall_cycles = 5 G, c.llc_load_misses = 20 M, c.duration = 10 s;
    expect passes;
  }
  test "an idle machine" {
    given c.cycles = 48 M, c.l3_miss_stall_cycles = 24 M, c.llc_load_misses = 100 k, c.duration = 1 s;
    expect passes;
  }
  test "a low IPC alone" {
    given c.cycles = 30 G, c.instructions = 3 G, c.duration = 10 s;
    expect not checked;
  }
}

// By the program's own count. One that computes while a prefetcher feeds it at this rate looks the same.
property memory_latency_bound (Experiment e) {
  topic: "memory latency";
  how: "how many threads moved those bytes, as --set busy_cores=1";
  applies: known(e.memory_bandwidth) and not known(max_known(c.dram_accesses where c in Cores));

  let load = when_busy(e.memory_bandwidth);
      cores = max(e.busy_cores, 1) ?? 1;
      lines = lines_in_flight(load / cores, MEMORY_LATENCY, CACHE_LINE);
      ratio waiting = min(lines_in_flight(load / cores, host.small_page_latency ?? MEMORY_LATENCY, CACHE_LINE), 1);
  in
  condition: waiting >= MISS_TIME and lines < FEW_LINES and (load < DRAM_SPARE * host.peak_bandwidth ?? true);
  confidence: if known(host.memory_latency) then 0.7 else 0.5;
  severity: waiting;
  explains: cpu_bound on Workload, cpu_bound on Host;
  title: "It waits on memory latency, not on bandwidth";
  advice: """
    It moves only {{ load }}. At {{ "" if host.memory_latency else "an assumed " }}{{ MEMORY_LATENCY }}, that is {{ lines }} cache lines in flight on each core
    {%- if host.core_misses %}, which can keep {{ host.core_misses }}{% endif %}{% if host.lines_needed %}; the machine's peak takes {{ host.lines_needed }} in all{% endif %}.
    More bandwidth would not help. If it reads them in order, its computing is the limit instead.
    Try: keep more misses in flight (prefetch ahead, interleave independent lookups), or shrink the data.
  """;

  test "a pointer chase's own count" { given e.memory_bandwidth = 640 MB/s, host.memory_latency = 100 ns; expect holds and near(lines, 1, 0.1%); }
  test "a trickle" { given e.memory_bandwidth = 30 MB/s, host.memory_latency = 100 ns; expect passes; }
}
