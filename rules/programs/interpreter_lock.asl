const USE_PROCESSES =
  "use processes in place of threads, or move the work into a library that releases the lock";

/// Threads wait for the interpreter's own lock, such as Python's GIL, which lets only one of them
/// run at a time.
property interpreter_lock (Workload workload) {
  topic: "programs";
  source: "Waits inside the interpreters' locks that the runtime files name.";
  how: HOW_LIVE;

  let ratio waiting = workload.interpreter_lock_wait_time / workload.span;
      faster = unblocked(workload, waiting, 0);
      ratio share = time_saved(faster);
      busy = rate(workload.cpu_time);
  in
  condition: share >= 2 * NOTABLE;
  confidence: 0.9;
  severity: share;
  gain: faster;
  gain_spread: MEASURED_SPREAD;
  lifts: cpus;
  explains: cpu_bound, lock_contention, lock_contention on Team, lock_contention on Pool,
    load_imbalance, slow_peer on Dependency, serial_bottleneck, serial_bottleneck on Process;
  where: computing;
  title: "Its threads take turns at the interpreter's lock";
  advice: """
    They wait for it for {{ waiting }} of their time, and keep {{ busy }} of
    {{ workload.usable_cpus }} CPUs busy.
    Try: {{ USE_PROCESSES }}.
  """;

  test "four threads compute" {
    given workload.cpu_time = 10 s, workload.lock_wait_time = 30 s;
    given workload.interpreter_lock_wait_time = 30 s, run.duration = 10 s, host.cpus = 2;
    expect holds and gain == 2;
  }
  test "they wait for a lock of the program's own" {
    given workload.cpu_time = 10 s, workload.lock_wait_time = 30 s;
    given workload.interpreter_lock_wait_time = 0, run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
  test "no waits were seen" {
    given workload.cpu_time = 10 s, run.duration = 10 s, host.cpus = 2;
    expect not checked;
  }
}

/// Threads are held by the interpreter's lock if this much of their CPU time is in the interpreter.
const MOSTLY_INTERPRETING = 60%;

// Ruby's threads wait for its lock just as they wait for work. But they can be seen to take turns.
property interpreter_lock (Pool pool) {
  topic: "programs";
  how: HOW_LIVE;
  applies:
    surely(run.workload.locked_interpreter_time >= MOSTLY_INTERPRETING * run.workload.cpu_time);

  let ratio share = severity(lock_contention, pool); in
  condition: holds(lock_contention, pool);
  confidence: INFERRED;
  severity: share;
  gain: speedup(share);
  gain_spread: MEASURED_SPREAD;
  explains: lock_contention;
  where: computing;
  title: "Its threads take turns at the interpreter's lock";
  advice: """
    They share the work, but only one of them runs at a time.
    Try: {{ USE_PROCESSES }}.
  """;

  test "four Ruby threads compute" {
    given pool.size = 4, pool.duration = 10 s, pool.work_time = 10 s, pool.parked_time = 30 s;
    given pool.handovers = 500, run.workload.cpu_time = 10 s, run.duration = 10 s, host.cpus = 2;
    given run.workload.locked_interpreter_time = 9 s;
    expect holds and gain == 2;
  }
}
