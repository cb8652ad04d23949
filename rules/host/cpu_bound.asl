/// Below this, enough of the time goes to something else for that to be the finding.
const MOSTLY = 70%;
/// The broad symptoms say where the time goes but not why, so an exact finding of their size comes first.
const BROAD = 0.8;
/// An exact cause is reported from this share of the time.
const NOTABLE = 10%;

/// The time goes to computing. For most healthy programs this is the limit; more exact findings explain it.
property cpu_bound (Workload w) {
  topic: "CPU";
  source: "The time budget of the workload's threads, from the scheduler's statistics.";
  how: """
    {% if polling %}the poller's busy share, as --set poll_busy=95%{% else %}{{ HOW_LIVE }}{% endif %}
  """;
  tags: limits, startup;

  let ratio wanting = w.wanting_time / w.span;
      overhead = (w.fault_cpu ?? 0) + w.lock_cpu + w.flush_cpu + (w.reclaim_time ?? 0) + (w.barrier_call_time ?? 0);
      ratio computing = max(0, cpu_share(w, w.cpu_time - overhead) - (lost_share(w, w.throttled_time + (w.crowded_time ?? 0)) ?? 0));
      busy = rate(w.cpu_time);
      all_cpus = busy >= 85% * w.usable_cpus ?? false;
      in_kernel = w.system_time > w.user_time;
      polling = (exists j in Job such that j.polls and not known(j.poll_busy)) ?? false;
  in
  condition: if polling then unknown else wanting >= MOSTLY and computing >= NOTABLE;
  confidence: BROAD;
  severity: computing;
  where: computing, io_call;
  title: "The time goes to computing{{ ', mostly in the kernel' if in_kernel }}";
  advice: """
    It keeps {{ busy }} of its {{ w.usable_cpus }} CPUs busy.
    Try: {{ "do less work in the busiest functions" if all_cpus else "spread the work over more threads, or do less of it" }}. To see more of them:
      perf record --call-graph dwarf COMMAND
  """;

  test "one busy thread" {
    given w.user_time = 9.5 s, w.system_time = 0, w.minor_faults = 0, run.duration = 10 s, host.cpus = 2;
    expect holds and near(severity, 0.95, 0.1%);
  }
  test "its own threads queue for the CPUs" {
    given w.user_time = 20 s, w.system_time = 0, w.ready_time = 60 s, run.duration = 10 s, host.cpus = 2;
    expect holds and severity == 1 and all_cpus;
  }
  test "half asleep" { given w.user_time = 5 s, w.system_time = 0, run.duration = 10 s, host.cpus = 2; expect passes; }
  test "a poller" { given w.user_time = 10 s, w.system_time = 0, Job.polls = true, run.duration = 10 s, host.cpus = 2; expect not checked; }
}

// From a monitor alone, which cannot tell whose time it is.
property cpu_bound (Host h) {
  topic: "CPU";
  how: HOW_LIVE;
  applies: h.is_only_account;
  tags: limits;

  let ratio busiest = max_known(c.busy where c in Cpu);
      Cpu full = first(c in Cpu with c.busy >= busiest);
      // Steal time is time that it wanted too.
      ratio wanted = h.cpu_work + (h.cpu_steal ?? 0);
  in
  evidence all_cpus {
    when: wanted >= CORE_FULL;
    condition: true;
    confidence: BROAD;
    severity: h.cpu_work;
    title: "The CPUs are full";
  }
  evidence one_cpu {
    condition: busiest >= 98% and count(Cpu) > 1 ?? false;
    confidence: 0.5;
    severity: UNSIZED_SEVERITY;
    unsized: "the program itself, as xio diagnose -- COMMAND";
    title: "CPU {{ full }} is full while others have room";
  }
  advice: """
    Of all the CPUs' time, {{ h.cpu_user }} goes to programs and {{ h.cpu_system }} to the kernel.
    Try: find what runs there, and why:
      xio diagnose --pid PID
  """;

  test "every CPU is busy" { given h.cpu_user = 95%, h.cpu_system = 4%, h.cpu_idle = 1%; expect holds and near(severity, 0.99, 0.1%); }
  test "half idle" { given h.cpu_user = 45%, h.cpu_system = 5%, h.cpu_idle = 50%; expect passes; }
}
