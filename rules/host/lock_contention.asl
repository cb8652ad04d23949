/// Threads queue on a lock, or spin for it. A join, a condition variable or an idle pool is not
/// that, and a queue costs nothing while other threads keep every CPU busy.
property lock_contention (Workload workload) {
  topic: "locks";
  source: """
    Waits and samples inside lock functions, or in futex and file-lock calls that only locks make.
  """;
  how: "{{ 'sudo xio, to see which waits are for locks' if workload else HOW_LIVE }}";

  let queued = max(0, workload.queued_time - (workload.interpreter_lock_wait_time ?? 0));
      // While any thread waits, another holds the lock, whatever that one is doing.
      held = min(queued, run.duration);
      ratio waiting = queued / max(workload.span, queued + held);
      ratio spinning = cpu_share(workload, workload.lock_cpu);
      faster = unblocked(workload, waiting + spinning, workload.lock_cpu);
      ratio share = time_saved(faster);
      busy = rate(workload.cpu_time);
  in
  condition: share >= NOTABLE or (if workload.calls_seen then false else unknown);
  confidence: if workload.kernel_sampled then 1 else 0.9;
  severity: share;
  gain: faster;
  gain_spread: MEASURED_SPREAD;
  lifts: cpus;
  explains: cpu_bound, timer_wait, slow_peer on Dependency, round_trips on Process,
    lock_contention on Pool;
  where: lock_wait, lock_call, spin;
  title: "Threads {{ 'spin' if spinning | number > waiting | number else 'queue' }} for a lock";
  advice: """
    They are blocked on it for {{ waiting }} of their time
    {%- if spinning | number >= 0.02 %}, and on a CPU inside it for {{ spinning }}{% endif %}.
    They keep {{ busy }} of {{ workload.usable_cpus }} CPUs busy.
    Try: do less while holding it, split it by key or by thread, or take it once for a batch.
  """;

  test "four threads take turns on two CPUs" {
    given workload.cpu_time = 10 s, workload.lock_wait_time = 30 s;
    given run.duration = 10 s, host.cpus = 2;
    expect holds and gain == 2 and severity == 0.5;
  }
  test "a spin lock" {
    given workload.cpu_time = 20 s, workload.lock_wait_time = 0, workload.spin_time = 10 s;
    given run.duration = 10 s, host.cpus = 2;
    expect holds and gain == 2;
  }
  test "some wait, but the CPUs are full" {
    given workload.cpu_time = 19.5 s, workload.lock_wait_time = 60 s;
    given run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
  test "each thread has a lock of its own" {
    given workload.cpu_time = 20 s, workload.lock_wait_time = 0, workload.lock_call_time = 10 s;
    given run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
  test "a pool whose lock's holder waits for work" {
    given workload.cpu_time = 1 s, workload.lock_wait_time = 10 s;
    given run.duration = 10 s, host.cpus = 2;
    given Thread[1].cpu_time = 0.5 s, Thread[1].lock_wait_time = 5 s, Thread[1].idle_time = 4.5 s;
    given Thread[1].disk_wait_time = 0, Thread[1].flush_wait_time = 0;
    given Thread[1].sleep_time = 0, Thread[1].socket_wait_time = 0;
    given Thread[2].cpu_time = 0.5 s, Thread[2].lock_wait_time = 5 s, Thread[2].idle_time = 4.5 s;
    given Thread[2].disk_wait_time = 0, Thread[2].flush_wait_time = 0;
    given Thread[2].sleep_time = 0, Thread[2].socket_wait_time = 0;
    expect passes;
  }
  test "an idle pool" {
    given workload.cpu_time = 10 s, workload.lock_wait_time = 0, workload.idle_time = 80 s;
    given run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
  test "the waits cannot be told apart" {
    given workload.cpu_time = 10 s, workload.lock_wait_time = 0, workload.calls_seen = false;
    given run.duration = 10 s, host.cpus = 2;
    expect not checked;
  }
}

// An unfair lock lets one worker finish first. The other then runs alone, and waits for nothing.
property lock_contention (Team team) {
  topic: "locks";
  how: HOW_LIVE;
  applies: team.starved;

  let workload = run.workload;
      alone = team.short_handed_time;
      faster =
        unblocked(workload, (workload.queued_time + alone) / (workload.span + alone),
          workload.lock_cpu);
      ratio share = time_saved(faster);
      ratio share_by_waits =
        time_saved(unblocked(workload, workload.queued_time / workload.span, workload.lock_cpu));
  in
  // It is reported only where the waits alone would size it too low.
  condition: share >= share_by_waits + NOTABLE;
  confidence: if workload.kernel_sampled then 1 else 0.9;
  severity: share;
  gain: faster;
  gain_spread: MEASURED_SPREAD;
  lifts: cpus on workload;
  explains: cpu_bound on workload, io_wait on workload, lock_contention on workload;
  where: lock_wait, lock_call;
  title: "{{ team.size }} {{ team.name }} workers take turns at a lock";
  advice: """
    They are blocked on it for {{ workload.queued_time }}, and the one that gets it least goes on
    alone for {{ alone }}.
    Try: do less while holding it, or split it by key or by thread.
  """;

  test "an unfair lock lets one worker finish first" {
    given team.size = 2, team.first_finish = 5 s, team.short_handed_time = 5 s;
    given run.workload.cpu_time = 10 s, run.workload.lock_wait_time = 5 s;
    given run.duration = 10 s, host.cpus = 2;
    expect holds and gain == 2;
  }
}

/// Threads work one at a time if between this much of one and this many are at work on average.
const FEWEST_AT_WORK = 0.7;
const MOST_AT_WORK = 1.25;
/// The work is shared if the busiest thread does no more than two thirds of it.
const SHARING_THREADS = 1.5;
/// A lone task that a runtime moves between its threads changes hands less often than this.
const OFTEN_HANDED_OVER = 20/s;

// A runtime's own lock, such as Java's ReentrantLock or Go's Mutex, parks a thread just as an idle
// pool does. What tells them apart is that the threads share the work, and never do it together.
property lock_contention (Pool pool) {
  topic: "locks";
  how: HOW_LIVE;

  let workload = run.workload;
      at_work = pool.work_time / pool.duration;
      ratio parked = pool.parked_time / (pool.parked_time + pool.work_time);
      ratio of_run = min(pool.duration / run.duration, 1);
      faster = unblocked(workload, parked * of_run, 0);
      ratio share = time_saved(faster);
  in
  condition:
    pool.size >= SHARING_THREADS
    and at_work >= FEWEST_AT_WORK
    and at_work <= MOST_AT_WORK
    and pool.duration >= TELLING_RECORDING
    and pool.handovers / pool.duration >= OFTEN_HANDED_OVER
    and share >= 2 * NOTABLE;
  confidence: 0.55;
  severity: share;
  gain: faster;
  gain_spread: MEASURED_SPREAD;
  explains: cpu_bound on workload, timer_wait on workload, slow_peer on Dependency;
  where: computing, sleep, disk_wait, socket_wait;
  title: "The {{ pool.name }} threads take turns, and only one works at a time";
  advice: """
    They share the work, but are parked for {{ parked }} of their time. That is the mark of a lock,
    or of tasks that are handed out one by one.
    Try: do less while holding the lock, or split it by key or by thread; or hand out many tasks
    before waiting for the first.
  """;

  test "four threads, of which three are always parked" {
    given pool.size = 4, pool.duration = 10 s, pool.work_time = 10 s, pool.parked_time = 30 s;
    given pool.handovers = 5000, run.workload.cpu_time = 10 s, run.duration = 10 s, host.cpus = 2;
    expect holds and gain == 2 and level == "medium";
  }
  test "a pool with little to do" {
    given pool.size = 4, pool.duration = 10 s, pool.work_time = 2 s, pool.parked_time = 38 s;
    given pool.handovers = 5000, run.workload.cpu_time = 2 s, run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
}

/// A runtime wakes an idle thread each time that a task becomes ready. So many wake-ups that lead
/// to no work mean that the tasks block again at once.
const WOKEN_FOR_NOTHING = 500/s;

function is_starved_of_tasks(Thread thread) = surely(thread.task_wait_time > thread.cpu_time);

// A runtime with its own scheduler parks the task that waits for a lock, and not its thread.
property lock_contention (Process process) {
  topic: "locks";
  how: HOW_LIVE;
  applies: exists thread in process.threads such that is_starved_of_tasks(thread);

  let workload = run.workload;
      wakeups =
        sum_known((if is_starved_of_tasks(thread) then thread.turns else 0)
          where thread in process.threads) / process.duration;
      busy = process.cpu_time / process.duration;
      // System calls, sockets and the collector wake the idle threads too.
      only_computes =
        process.user_time >= MOSTLY * process.cpu_time
        and possibly(process.garbage_collection_time < NOTABLE * process.cpu_time)
        and possibly(process.client_sockets + process.server_sockets == 0);
      faster = unblocked(workload, MOST_SAVED * process.cpu_time / workload.cpu_time, 0);
      ratio share = time_saved(faster);
  in
  condition:
    wakeups >= WOKEN_FOR_NOTHING
    and only_computes
    and busy >= FEWEST_AT_WORK
    and busy <= MOST_AT_WORK
    and share >= 2 * NOTABLE;
  confidence: 0.55;
  severity: share;
  gain: faster;
  gain_spread: MEASURED_SPREAD;
  explains: cpu_bound on workload, lock_contention on Pool;
  where: computing;
  title: "The tasks of {{ process.name }} take turns, and only one works at a time";
  advice: """
    Its idle threads are woken at {{ wakeups }} for tasks that block again at once. That is the mark
    of a lock, or of a channel without a buffer.
    Try: do less while holding the lock, or split it by key. In Go, a mutex profile names it:
      go test -mutexprofile mutex.out
  """;

  test "goroutines hash under one mutex" {
    given process.threads.task_wait_time = 9 s, process.threads.cpu_time = 0.5 s;
    given process.threads.turns = 30 k, process.duration = 10 s, process.user_time = 10 s;
    given process.system_time = 0, run.workload.cpu_time = 10 s, run.duration = 10 s, host.cpus = 2;
    expect holds and gain == 2 and level == "medium";
  }
  test "one goroutine does all the work" {
    given process.threads.task_wait_time = 9 s, process.threads.cpu_time = 0.5 s;
    given process.threads.turns = 300, process.duration = 10 s, process.user_time = 10 s;
    given process.system_time = 0, run.workload.cpu_time = 10 s, run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
}
