// Two runs are compared. The factors are chosen to lie well beyond the noise between like runs.

/// The later run keeps at least this many times as many cores busy.
const MORE_CORES = 1.5;
/// Each of its instructions misses L3 at least this many times as often.
const MORE_MISSES = 1.5;
/// The added misses cost at least this share of its time.
const CONTENTION_COST = 5%;

/// L3 misses in a thousand instructions.
function miss_density(Cores cores) =
  1000 * (cores.llc_load_misses ?? cores.cache_misses) / cores.instructions;

/// The workload's own threads evict each other's data: with more of them, each instruction misses
/// L3 more often and takes longer, while DRAM has bandwidth to spare.
property cache_contention (Cores cores) {
  topic: "neighbours";
  source: """
    Misses for each instruction stay flat as cores are added, unless they share a cache that is too
    small.
  """;
  how: """
    {% if misses %}a run on fewer cores, as --baseline
    {% else %}perf stat -e cycles,instructions,LLC-load-misses, and a run on fewer cores as
    --baseline{% endif %}
  """;

  let misses = miss_density(cores);
      earlier_misses = cores.earlier_misses ?? baseline(miss_density(cores));
      busy_cores = rate(cores.busy_time);
      earlier_cores = cores.earlier_cores ?? baseline(rate(cores.busy_time));
      earlier_ipc = cores.earlier_ipc ?? baseline(cores.ipc);
      added_misses = (misses - earlier_misses) / 1000 * cores.instructions;
      // The slowdown, as far as the added misses could account for it.
      ratio lost =
        min(1 - cores.ipc / earlier_ipc, added_misses * MEMORY_LATENCY / cores.busy_time);
  in
  condition:
    misses >= MORE_MISSES * earlier_misses
    and busy_cores >= MORE_CORES * earlier_cores
    and lost >= CONTENTION_COST
    and possibly(DRAM_USED < DRAM_FULL);
  confidence: if known(DRAM_USED) then 0.9 else 0.8;
  severity: lost;
  gain: speedup(lost);
  explains: memory_latency_bound, cpu_bound on Workload;
  title: "The program's threads crowd each other out of the cache";
  advice: """
    From {{ earlier_cores }} busy CPUs to {{ busy_cores }}, L3 misses rise from {{ earlier_misses }}
    to {{ misses }} in a thousand instructions, and instructions a cycle fall from {{ earlier_ipc }}
    to {{ cores.ipc }}.
    {% if host.dram_bandwidth %}
    DRAM moves {{ host.dram_bandwidth }}{% if DRAM_USED %}, {{ DRAM_USED }} of its peak{% endif %}.
    {% endif %}
    Try: shrink each thread's working set (smaller batches or blocks), or spread the threads over
    more sockets.
  """;

  test "three times the misses on six cores" {
    given cores.instructions = 180 G, cores.cycles = 180 G, cores.llc_load_misses = 180 M;
    given cores.cpu_time = 60 s, cores.duration = 10 s;
    given cores.earlier_misses = 0.3, cores.earlier_cores = 1, cores.earlier_ipc = 1.25;
    expect holds and near(severity, 0.2, 0.1%);
  }
  test "slower, with the same misses" {
    given cores.instructions = 180 G, cores.cycles = 180 G, cores.llc_load_misses = 60 M;
    given cores.cpu_time = 60 s, cores.duration = 10 s;
    given cores.earlier_misses = 0.3, cores.earlier_cores = 1, cores.earlier_ipc = 1.25;
    expect passes;
  }
  test "no earlier run" {
    given cores.instructions = 180 G, cores.cycles = 180 G, cores.llc_load_misses = 180 M;
    given cores.duration = 10 s;
    expect not checked;
  }
}
