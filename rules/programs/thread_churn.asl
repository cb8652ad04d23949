/// Starting a thread, waking it and joining it takes up to this long, with a runtime's part.
const THREAD_COST = 300 us;
/// That part is at most as large again as the kernel's.
const THREAD_COST_PER_KERNEL_TIME = 2;
/// A pool's own hand-over would still take the rest.
const SAVED_BY_A_POOL = 90%;

/// A thread is started for each small piece of work.
property thread_churn (Workload workload) {
  topic: "programs";
  source: "The count of new threads, at a typical cost for each, and the kernel's time.";
  how: HOW_LIVE;
  tags: startup;

  let starts = rate(workload.threads_started);
      each = workload.cpu_time / workload.threads_started;
      cost =
        min(workload.threads_started * THREAD_COST,
          workload.system_time * THREAD_COST_PER_KERNEL_TIME);
      ratio share = SAVED_BY_A_POOL * paced_share(workload, cost);
  in
  condition: share >= 2 * NOTABLE;
  confidence: INFERRED;
  severity: share;
  gain: speedup(share);
  gain_spread: ESTIMATED_SPREAD;
  lifts: cpus, cpu_quota;
  explains: cpu_bound, page_fault_overhead, syscall_overhead, lock_contention, interpreter_lock,
    lock_contention on Pool;
  where: spawn;
  title: "It starts threads at {{ starts }}";
  advice: """
    The program takes only {{ each }} of CPU time for each of them.
    Try: keep a pool of threads and hand the tasks to it, or run small tasks in the calling thread.
  """;

  test "a thread for each task" {
    given workload.threads_started = 20 k, run.duration = 2 s;
    given workload.user_time = 1 s, workload.system_time = 1 s;
    expect holds and near(severity, 0.9, 0.1%);
  }
  test "a pool that is started once" {
    given workload.threads_started = 64, run.duration = 2 s;
    given workload.user_time = 1 s, workload.system_time = 1 s;
    expect passes;
  }
  test "no count" { given workload.cpu_time = 2 s, run.duration = 2 s; expect not checked; }
}

/// Handing a task to a sleeping thread, and being woken by it again, takes about this long.
const HANDOVER_COST = 100 us;

// A runtime may keep its threads, and still wake one for each task that it is asked to start.
property thread_churn (Pool pool) {
  topic: "programs";
  how: HOW_LIVE;

  let workload = run.workload;
      each = pool.work_time / pool.handovers;
      handovers = pool.handovers / pool.duration;
      cost =
        min(pool.handovers * HANDOVER_COST, workload.system_time * THREAD_COST_PER_KERNEL_TIME);
      ratio share = SAVED_BY_A_POOL * paced_share(workload, cost);
      // Requests, disks and locks wake threads too, and have findings of their own.
      has_other_cause =
        holds(lock_contention, pool)
        or surely(workload.disk_share >= NOTABLE)
        or surely(workload.lock_share >= NOTABLE)
        or surely(pool.process.client_sockets + pool.process.server_sockets > 0);
  in
  condition:
    each < HANDOVER_COST
    and pool.parked_time > pool.work_time
    and share >= 3 * NOTABLE
    and not surely(has_other_cause);
  confidence: 0.55;
  severity: share;
  gain: speedup(share);
  gain_spread: ESTIMATED_SPREAD;
  explains: cpu_bound on workload;
  title: "It wakes a {{ pool.name }} thread for each small task";
  advice: """
    They are woken at {{ handovers }}, and work for only {{ each }} each time.
    Try: hand over many items at once, or run small tasks in the calling thread.
  """;

  test "a task is submitted and awaited for each record" {
    given pool.size = 2, pool.duration = 2 s, pool.work_time = 0.5 s, pool.parked_time = 3.5 s;
    given pool.handovers = 20 k, run.workload.user_time = 1 s, run.workload.system_time = 1 s;
    given run.duration = 2 s, host.cpus = 2;
    expect holds and near(severity, 0.9, 0.1%);
  }
  test "each task is long" {
    given pool.size = 2, pool.duration = 2 s, pool.work_time = 0.5 s, pool.parked_time = 3.5 s;
    given pool.handovers = 200, run.workload.user_time = 1 s, run.workload.system_time = 1 s;
    given run.duration = 2 s, host.cpus = 2;
    expect passes;
  }
}
