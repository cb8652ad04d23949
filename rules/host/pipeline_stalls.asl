/// A part of the pipeline is the verdict from this share of the slots. Intel's top-down method
/// flags 15% to 20%, which most healthy programs reach.
const LOST_SLOTS = 30%;

/// A core can do four or more instructions a cycle. Under one, it is mostly stalled (Gregg, CPU
/// Utilization is Wrong); this is half of that, since many healthy programs are near one.
const STALLED_IPC = 0.5;

/// A mispredicted branch costs about this much on the cores of the last ten years (Fog, The
/// Microarchitecture of Intel, AMD and VIA CPUs).
const BRANCH_MISS_COST = 15 cycles;

/// Without a count of cycles, mispredictions are reported from this share of the branches. `perf
/// stat` marks it as "less good".
const MISPREDICTED = 10%;

/// The top-down verdict: the part of the pipeline that loses most of the cores' slots.
property pipeline_stalls (Cores cores) {
  topic: "CPU";
  tags: fallback;
  source: "Yasin, A Top-Down Method for Performance Analysis and Counters Architecture (2014).";
  how: "perf stat --topdown, or perf stat -M TopdownL2";
  applies:
    known(cores.frontend_bound
      ?? cores.backend_bound
      ?? cores.memory_bound
      ?? cores.bad_speculation
      ?? cores.core_bound
      ?? cores.ipc
      ?? cores.branch_miss_share);

  let ratio front_end = cores.frontend_bound ?? 0;
      ratio speculation = cores.bad_speculation ?? 0;
      ratio back_end =
        cores.backend_bound ?? sum_of_known(cores.memory_bound, cores.core_bound) ?? 0;
      ratio lost = max(front_end, speculation, back_end);
      slowest_level =
        max(cores.l1_bound ?? 0, cores.l2_bound ?? 0, cores.l3_bound ?? 0, cores.dram_bound ?? 0,
          cores.store_bound ?? 0);
      level_name =
        if slowest_level < lost / 3 then "memory"
        else if surely(cores.dram_bound == slowest_level) then "DRAM"
        else if surely(cores.l3_bound == slowest_level) then "the L3 cache"
        else if surely(cores.l2_bound == slowest_level) then "the L2 cache"
        else if surely(cores.l1_bound == slowest_level) then "the L1 cache"
        else "stores";
      ratio refilling = min(cores.branch_misses * BRANCH_MISS_COST / cores.cycles, 1);
      mispredicts = refilling >= LOST_SLOTS ?? cores.branch_miss_share >= MISPREDICTED;
      // A pass needs the two large parts, since either may be the one that was not counted.
      is_whole = known(cores.frontend_bound) and known(cores.backend_bound);
  in
  condition:
    (lost >= LOST_SLOTS or (if is_whole then false else unknown)) and possibly(cores.working);
  confidence: 0.5;
  severity: lost;
  explains: cpu_bound on Workload;

  evidence branches {
    when: lost == 0 and known(mispredicts) and (mispredicts or not known(cores.ipc));
    condition: mispredicts and possibly(cores.working);
    severity: refilling ?? HARMLESS_SEVERITY;
    title: "The cores mispredict {{ cores.branch_miss_share or 'many' }} of their branches";
    advice: """
      {% if refilling %}Starting again after them takes about {{ refilling }} of the cycles.
      {% endif %}
      Try: sort the data, or make the hot branches into arithmetic. To find them:
        perf record -e branch-misses COMMAND
    """;
  }
  evidence instructions {
    when: lost == 0 and known(cores.ipc);
    condition: cores.ipc < STALLED_IPC and possibly(cores.working);
    severity: HARMLESS_SEVERITY;
    unsized: "a count of the stalls, from perf stat --topdown";
    title: "The cores do only {{ cores.ipc }} instructions a cycle";
    advice: """
      They mostly wait, and usually for memory.
      Try: find what for:
        perf stat -M TopdownL2 COMMAND
    """;
  }
  evidence front_end {
    when: front_end == lost;
    title: "The cores wait for instructions in {{ lost }} of their slots";
    advice: """
      The code is too large or too scattered for the front end.
      Try: build it with a profile (PGO, BOLT), inline less, or put the code in huge pages.
    """;
  }
  evidence speculation {
    when: speculation == lost;
    title: "The cores throw away the work of {{ lost }} of their slots";
    advice: """
      Branches are often mispredicted.
      Try: sort the data, or make the hot branches into arithmetic. To find them:
        perf record -e branch-misses COMMAND
    """;
  }
  evidence memory {
    when: cores.memory_bound >= back_end / 2;
    title: "The cores wait for {{ level_name }} in {{ cores.memory_bound }} of their slots";
    advice: "Try: shrink the data, read it in order, or block its loops for the cache.";
  }
  evidence core {
    when: cores.core_bound >= back_end / 2;
    title: "The cores wait for their own units in {{ cores.core_bound }} of their slots";
    advice: "Try: vectorise, avoid divisions, or break up long chains of dependent operations.";
  }
  evidence back_end {
    title: "The cores wait for data or for their own units in {{ lost }} of their slots";
    advice: """
      Try: go a level deeper, to see which:
        perf stat -M TopdownL2 COMMAND
    """;
  }

  test "a large program" {
    given cores.frontend_bound = 45%, cores.backend_bound = 20%;
    expect holds and evidence == "front_end" and level == "medium";
  }
  test "a working set just beyond L2" {
    given cores.backend_bound = 60%, cores.memory_bound = 50%, cores.l3_bound = 40%;
    expect holds and evidence == "memory" and level_name == "the L3 cache";
  }
  test "mostly retiring" {
    given cores.frontend_bound = 10%, cores.backend_bound = 20%;
    expect passes;
  }
  test "only cycles and instructions" { given cores.ipc = 0.2; expect holds and level == "low"; }
  test "a branch on random data" {
    given cores.cycles = 1e9 cycles, cores.branches = 200 M, cores.branch_misses = 40 M;
    expect holds and evidence == "branches" and near(severity, 0.6, 0.1%);
  }
  test "few branches are missed" { given cores.branch_miss_share = 2%; expect passes; }
  test "only the front end" { given cores.frontend_bound = 10%; expect not checked; }
}
