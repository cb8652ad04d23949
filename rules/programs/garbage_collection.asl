/// A collector with room to spare would still take the rest of its time.
const SAVED_OF_COLLECTION = 90%;
/// Most healthy programs collect for less of their time than this.
const MUCH_COLLECTION = 20%;

/// The time goes to a runtime's garbage collector.
property garbage_collection (Workload workload) {
  topic: "programs";
  source: "Samples in the collectors that the runtime files name.";
  how: HOW_LIVE;

  // The kernel's time goes mostly to the heap's page faults, and is shared out as user mode's is.
  let sampled = workload.user_time;
      ratio collecting =
        min(workload.garbage_collection_time / sampled, 1)
        ?? zero_if_known(workload.garbage_collection_time / run.duration);
      own_cpus = rate(workload.cpu_time) * (1 - collecting) - rate(workload.compilation_time);
      // A collector that runs on a spare CPU holds nothing up while the program's threads are busy.
      ratio held_back = 1 - own_cpus / max(1, ceil(own_cpus / SEVERAL_THREADS));
      ratio share = SAVED_OF_COLLECTION * min(collecting * workload.cpu_paced, held_back);
  in
  condition: share >= MUCH_COLLECTION;
  // Some of it would remain at any size of heap.
  confidence: 0.7;
  severity: share;
  gain: speedup(share);
  gain_spread: ESTIMATED_SPREAD;
  lifts: cpus, cpu_quota;
  explains: cpu_bound, page_fault_overhead, lock_contention, lock_contention on Pool,
    load_imbalance, slow_peer on Dependency, serial_bottleneck, serial_bottleneck on Process;
  where: computing;
  title: "Garbage collection takes {{ collecting }} of its CPU time";
  advice: """
    The heap has little room for what the program allocates.
    Try: allocate less, or give the collector room: -Xmx for Java, GOGC or GOMEMLIMIT for Go,
    --max-semi-space-size and --max-old-space-size for Node, gc.freeze() or gc.set_threshold() for
    Python.
  """;

  test "a heap that barely holds the live data" {
    given workload.garbage_collection_time = 16 s, workload.compilation_time = 0;
    given workload.cpu_time = 20 s, workload.user_time = 20 s, run.duration = 10 s;
    expect holds and near(severity, 0.54, 0.1%);
  }
  test "a concurrent collector on a spare CPU" {
    given workload.garbage_collection_time = 5 s, workload.compilation_time = 0;
    given workload.cpu_time = 14.5 s, workload.user_time = 14.5 s, run.duration = 10 s;
    expect passes;
  }
  test "no samples" { given workload.cpu_time = 20 s, run.duration = 10 s; expect not checked; }
}
