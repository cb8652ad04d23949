/// The speed-up when `share` of the time goes, `cpu` of it on a CPU, and the rest of the work has the CPUs.
function unblocked(Workload w, ratio share, float cpu) = max(1, min(speedup(share),
  (w.usable_cpus * run.duration - (w.neighbor_time ?? 0)) / max(w.cpu_time - cpu, 1% * run.duration)));

/// Threads queue on a lock, or spin for it. A join, a condition variable or an idle pool is not that,
/// and a queue costs nothing while other threads keep every CPU busy.
property lock_contention (Workload w) {
  topic: "locks";
  source: "Waits and samples inside lock functions, or in futex and file-lock calls that only locks make.";
  how: "{{ 'sudo xio, to see which waits are for locks' if w else HOW_LIVE }}";

  let ratio waiting = w.queued_time / w.span;
      python = exists p in Process such that p.name == "python3" or p.name == "python" ?? false;
      ratio spinning = cpu_share(w, w.lock_cpu);
      faster = unblocked(w, waiting + spinning, w.lock_cpu);
      ratio share = 1 - 1 / faster;
      busy = rate(w.cpu_time);
  in
  condition: share >= NOTABLE or (if w.calls_seen then false else unknown);
  confidence: if w.kernel_sampled then 1 else 0.9;
  severity: share;
  gain: faster;
  lifts: cpus;
  explains: cpu_bound;
  where: lock_wait, lock_call, spin;
  title: "Threads {{ 'spin' if spinning | number > waiting | number else 'queue' }} for a lock";
  advice: """
    They are blocked on it for {{ waiting }} of their time{% if spinning | number >= 0.02 %}, and on a CPU inside it for {{ spinning }}{% endif %}.
    They keep {{ busy }} of {{ w.usable_cpus }} CPUs busy.
    Try: do less while holding it, split it by key or by thread, or take it once for a batch.
    {% if python %}In Python the lock is usually the interpreter's own, the GIL: use processes in place of threads.{% endif %}
  """;

  test "four threads take turns on two CPUs" {
    given w.cpu_time = 10 s, w.lock_wait_time = 30 s, run.duration = 10 s, host.cpus = 2;
    expect holds and gain == 2 and severity == 0.5;
  }
  test "a spin lock" {
    given w.cpu_time = 20 s, w.lock_wait_time = 0, w.spin_time = 10 s, run.duration = 10 s, host.cpus = 2;
    expect holds and gain == 2;
  }
  test "some wait, but the CPUs are full" { given w.cpu_time = 19.5 s, w.lock_wait_time = 60 s, run.duration = 10 s, host.cpus = 2; expect passes; }
  test "each thread has a lock of its own" {
    given w.cpu_time = 20 s, w.lock_wait_time = 0, w.lock_call_time = 10 s, run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
  test "a pool whose lock's holder waits for work" {
    given w.cpu_time = 1 s, w.lock_wait_time = 10 s, run.duration = 10 s, host.cpus = 2;
    given Thread[1].cpu_time = 0.5 s, Thread[1].lock_wait_time = 5 s, Thread[1].idle_time = 4.5 s;
    given Thread[1].disk_wait_time = 0, Thread[1].flush_wait_time = 0, Thread[1].sleep_time = 0, Thread[1].socket_wait_time = 0;
    given Thread[2].cpu_time = 0.5 s, Thread[2].lock_wait_time = 5 s, Thread[2].idle_time = 4.5 s;
    given Thread[2].disk_wait_time = 0, Thread[2].flush_wait_time = 0, Thread[2].sleep_time = 0, Thread[2].socket_wait_time = 0;
    expect passes;
  }
  test "an idle pool" { given w.cpu_time = 10 s, w.lock_wait_time = 0, w.idle_time = 80 s, run.duration = 10 s, host.cpus = 2; expect passes; }
  test "the waits cannot be told apart" {
    given w.cpu_time = 10 s, w.lock_wait_time = 0, w.calls_seen = false, run.duration = 10 s, host.cpus = 2;
    expect not checked;
  }
}

property lock_contention (Team t) {
  topic: "locks";
  how: HOW_LIVE;
  applies: t.starved;

  let w = run.workload;
      faster = unblocked(w, (w.queued_time + t.short_handed_time) / (w.span + t.short_handed_time), w.lock_cpu);
  in
  // Only where the waits alone would size it too low.
  condition: 1 - 1 / faster >= 1 - 1 / unblocked(w, w.queued_time / w.span, w.lock_cpu) + NOTABLE;
  confidence: if w.kernel_sampled then 1 else 0.9;
  severity: 1 - 1 / faster;
  gain: faster;
  lifts: cpus on w;
  explains: cpu_bound on w, io_wait on w, lock_contention on w;
  where: lock_wait, lock_call;
  title: "{{ t.size }} {{ t.name }} workers take turns at a lock";
  advice: """
    They are blocked on it for {{ w.queued_time }}, and the one that gets it least goes on alone for {{ t.short_handed_time }}.
    Try: do less while holding it, or split it by key or by thread.
  """;

  test "an unfair lock lets one worker finish first" {
    given t.size = 2, t.first_finish = 5 s, t.short_handed_time = 5 s, run.duration = 10 s, host.cpus = 2;
    given run.workload.cpu_time = 10 s, run.workload.lock_wait_time = 5 s;
    expect holds and gain == 2;
  }
}
