/// This many times the misses for each instruction, on this many times the cores.
const MORE_MISSES = 1.5;
const MORE_CORES = 1.5;

/// The workload's own threads evict each other's data: with more of them, each instruction misses L3
/// more often and takes longer, while DRAM has bandwidth to spare.
property cache_contention (Cores c) {
  topic: "neighbours";
  source: "Misses for each instruction stay flat as cores are added, unless they share a cache that is too small.";
  how: "{% if misses %}a run on fewer cores, as --baseline{% else %}perf stat -e cycles,instructions,LLC-load-misses, and a run on fewer cores as --baseline{% endif %}";

  let misses = 1000 * (c.llc_load_misses ?? c.cache_misses) / c.instructions;
      fewer_misses = c.earlier_misses ?? baseline(1000 * (c.llc_load_misses ?? c.cache_misses) / c.instructions);
      cores = rate(c.busy_time);
      fewer_cores = c.earlier_cores ?? baseline(rate(c.busy_time));
      earlier_ipc = c.earlier_ipc ?? baseline(c.ipc);
      // The slowdown, as far as the added misses could account for it.
      ratio lost = min(1 - c.ipc / earlier_ipc, (misses - fewer_misses) / 1000 * c.instructions * MEMORY_LATENCY / c.busy_time);
  in
  condition: misses >= MORE_MISSES * fewer_misses and cores >= MORE_CORES * fewer_cores and lost >= 5% and (DRAM_USED < DRAM_FULL ?? true);
  confidence: if known(DRAM_USED) then 0.9 else 0.8;
  severity: lost;
  gain: speedup(lost);
  explains: memory_latency_bound, cpu_bound on Workload;
  title: "Its threads crowd each other out of the cache";
  advice: """
    From {{ fewer_cores }} busy CPUs to {{ cores }}, L3 misses rise from {{ fewer_misses }} to {{ misses }} in a thousand instructions, and
    instructions a cycle fall from {{ earlier_ipc }} to {{ c.ipc }}.
    {% if host.dram_bandwidth %}DRAM moves {{ host.dram_bandwidth }}{% if DRAM_USED %}, {{ DRAM_USED }} of its peak{% endif %}.{% endif %}
    Try: shrink each thread's working set (smaller batches or blocks), or spread the threads over more sockets.
  """;

  test "three times the misses on six cores" {
    given c.instructions = 180 G, c.cycles = 180 G, c.llc_load_misses = 180 M, c.cpu_time = 60 s, c.duration = 10 s;
    given c.earlier_misses = 0.3, c.earlier_cores = 1, c.earlier_ipc = 1.25;
    expect holds and near(severity, 0.2, 0.1%);
  }
  test "slower, with the same misses" {
    given c.instructions = 180 G, c.cycles = 180 G, c.llc_load_misses = 60 M, c.cpu_time = 60 s, c.duration = 10 s;
    given c.earlier_misses = 0.3, c.earlier_cores = 1, c.earlier_ipc = 1.25;
    expect passes;
  }
  test "no earlier run" { given c.instructions = 180 G, c.cycles = 180 G, c.llc_load_misses = 180 M, c.duration = 10 s; expect not checked; }
}
