/// Below this, enough of the time goes to something else for that to be the finding.
const MOSTLY = 70%;
/// A workload that uses this much of its CPUs has no room for another thread.
const ALL_CPUS_BUSY = 85%;

/// The time goes to computing, and no cause is known. For most healthy programs this is the limit,
/// so it is never high.
property cpu_bound (Workload workload) {
  topic: "CPU";
  source: "The time budget of the workload's threads, from the scheduler's statistics.";
  how: """
    {% if polling %}the poller's busy share, as --set poll_busy=95%
    {%- else %}{{ HOW_LIVE }}{% endif %}
  """;
  tags: limits, startup, fallback;

  let ratio wanting = workload.wanting_time / workload.span;
      // These have findings of their own.
      overhead =
        (workload.fault_cpu ?? 0) + workload.lock_cpu + workload.flush_cpu
        + (workload.reclaim_time ?? 0) + (workload.barrier_call_time ?? 0);
      withheld = workload.throttled_time + (workload.crowded_time ?? 0);
      ratio computing =
        max(0,
          cpu_share(workload, workload.cpu_time - overhead)
          - (lost_share(workload, withheld) ?? 0));
      busy = rate(workload.cpu_time);
      all_cpus = surely(busy >= ALL_CPUS_BUSY * workload.usable_cpus);
      in_kernel = workload.system_time > workload.user_time;
      // A thread that polls is always on a CPU, whether or not it has work.
      polling = surely(exists job in Job such that job.polls and not known(job.poll_busy));
  in
  condition: if polling then unknown else wanting >= MOSTLY and computing >= NOTABLE;
  confidence: BROAD;
  severity: computing;
  where: computing, io_call, socket_call, system_call, spawn;
  title: "The time goes to computing{{ ', mostly in the kernel' if in_kernel }}";
  advice: """
    It keeps {{ busy }} of its {{ workload.usable_cpus }} CPUs busy.
    Try: see whether the busiest functions need to do all that they do.
    {%- if not all_cpus %} If so, and if the work can be divided, more CPUs are free for it.
    {%- endif %} For a full profile:
      perf record --call-graph dwarf COMMAND
  """;

  test "one busy thread" {
    given workload.user_time = 9.5 s, workload.system_time = 0, workload.minor_faults = 0;
    given run.duration = 10 s, host.cpus = 2;
    expect holds and near(severity, 0.95, 0.1%) and level == "medium";
  }
  test "its own threads queue for the CPUs" {
    given workload.user_time = 20 s, workload.system_time = 0, workload.ready_time = 60 s;
    given run.duration = 10 s, host.cpus = 2;
    expect holds and severity == 1 and all_cpus;
  }
  test "half asleep" {
    given workload.user_time = 5 s, workload.system_time = 0, run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
  test "a poller" {
    given workload.user_time = 10 s, workload.system_time = 0, Job.polls = true;
    given run.duration = 10 s, host.cpus = 2;
    expect not checked;
  }
}

/// One CPU among idle ones is a limit only if it has no rest at all.
const ONE_CPU_FULL = 98%;

// From a monitor alone, which cannot tell whose time it is.
property cpu_bound (Host machine) {
  topic: "CPU";
  how: HOW_LIVE;
  applies: machine.is_only_account;
  tags: limits, fallback;

  let ratio busiest = max_known(cpu.busy where cpu in Cpu);
      Cpu full = first(cpu in Cpu with cpu.busy >= busiest);
      // Steal time is time that it wanted too.
      ratio wanted = machine.cpu_work + (machine.cpu_steal ?? 0);
  in
  evidence all_cpus {
    when: wanted >= CORE_FULL;
    condition: true;
    confidence: BROAD;
    severity: machine.cpu_work;
    title: "The CPUs are full";
  }
  evidence one_cpu {
    condition: surely(busiest >= ONE_CPU_FULL and count(Cpu) > 1);
    confidence: 0.5;
    severity: UNSIZED_SEVERITY;
    unsized: "the program itself, as xio diagnose -- COMMAND";
    title: "CPU {{ full }} is full while others have room";
  }
  advice: """
    Of all the CPUs' time, {{ machine.cpu_user }} goes to programs and {{ machine.cpu_system }} to
    the kernel.
    Try: find what runs there, and why:
      xio diagnose --pid PID
  """;

  test "every CPU is busy" {
    given machine.cpu_user = 95%, machine.cpu_system = 4%, machine.cpu_idle = 1%;
    expect holds and near(severity, 0.99, 0.1%);
  }
  test "half idle" {
    given machine.cpu_user = 45%, machine.cpu_system = 5%, machine.cpu_idle = 50%;
    expect passes;
  }
}

/// Only top or pidstat saw it.
function is_only_watched(Process process) =
  count(Workload) == 0
  and known(rate(process.cpu_time))
  and not known(process.io_time)
  and not known(process.num_reads);

// A process at exactly one CPU probably has one busy thread.
property cpu_bound (Process process) {
  topic: "CPU";
  how: HOW_LIVE;
  applies: is_only_watched(process);
  tags: limits, fallback;

  let busy = rate(process.cpu_time); in
  condition:
    busy >= CORE_FULL and not surely(holds(cpu_bound, host) and host.cpu_work >= CORE_FULL);
  confidence: 0.6;
  severity: min(busy, 1);
  title: """
    {{ process.name if process.name else process }} keeps
    {{ "a CPU" if busy | number < 1.05 else busy ~ " CPUs" }} busy
  """;
  advice: """
    Try: find what it does there:
      xio diagnose --pid {{ process | shell }}
  """;

  test "one full CPU" {
    given process.cpu_time = 10 s, run.duration = 10 s;
    expect holds and level == "medium";
  }
  test "mostly asleep" { given process.cpu_time = 1 s, run.duration = 10 s; expect passes; }
}
