/// A control group's quota stops the workload while it has work to do.
property cpu_throttled (Workload workload) {
  topic: "CPU";
  source: """
    cpu.stat's throttled time (the kernel's CFS Bandwidth Control), bounded by the time that the
    threads were runnable.
  """;
  how: HOW_LIVE;

  let ratio share = lost_share(workload, workload.throttled_time);
      longest = max_known(each.throttled_time where each in workload.cgroups);
      Cgroup group = first(each in workload.cgroups with each.throttled_time >= longest);
      ratio periods =
        max_known(each.throttled_periods / each.periods where each in workload.cgroups);
      cpus_wanted = rate(workload.cpu_time) + workload.lost_time / run.duration;
  in
  condition: share >= NOTABLE;
  confidence: 1;
  severity: share;
  gain: speedup(share);
  lifts: cpu_quota;
  explains: cpu_bound, lock_contention, core_bound on Job;
  title: """
    A CPU quota{% if group.cpu_quota %} of {{ group.cpu_quota }} CPUs{% endif %} holds it back
  """;
  advice: """
    It wants {{ cpus_wanted }} CPUs
    {%- if periods %}, and was stopped in {{ periods }} of the quota's periods{% endif %}.
    Try: raise the container's CPU limit (docker --cpus, a pod's limits.cpu, systemd's CPUQuota),
    or run fewer threads. It is cpu.max, or cpu.cfs_quota_us, of the cgroup {{ group }}.
  """;

  test "one thread with half a CPU" {
    given workload.cpu_time = 5 s, workload.ready_time = 5 s, workload.cgroups.throttled_time = 5 s;
    given run.duration = 10 s, host.cpus = 2;
    expect holds and severity == 0.5 and gain == 2;
  }
  test "eight threads with one of two CPUs" {
    given workload.cpu_time = 10 s, workload.ready_time = 70 s, run.duration = 10 s, host.cpus = 2;
    given workload.cgroups.throttled_time = 10 s, workload.cgroups.cpu_quota = 1;
    expect holds and gain == 2;
  }
  test "others in the group are throttled, and it sleeps" {
    given workload.cpu_time = 1 s, workload.ready_time = 0.1 s, run.duration = 10 s, host.cpus = 2;
    given workload.cgroups.throttled_time = 9 s;
    expect passes;
  }
  test "no scheduler statistics" {
    given workload.cpu_time = 5 s, run.duration = 10 s, host.cpus = 2;
    expect not checked;
  }
}

// From a control group's own cpu.stat.
property cpu_throttled (Cgroup group) {
  topic: "CPU";
  how: "the group's cpu.stat";
  applies: count(Workload) == 0 and known(group.throttled_periods);

  let ratio periods = group.throttled_periods / group.periods ?? 0;
      // The time is summed over CPUs, so it may be several times the periods' length.
      ratio share =
        min(periods, group.throttled_time / (group.throttled_time + group.cpu_time) ?? periods);
  in
  condition: share >= NOTABLE;
  confidence: 1;
  severity: share;
  explains: cpu_contention on Process;
  title: """
    A CPU quota{% if group.cpu_quota %} of {{ group.cpu_quota }} CPUs{% endif %} holds it back
  """;
  advice: """
    It was stopped in {{ periods }} of the quota's periods.
    Try: raise the container's CPU limit (docker --cpus, a pod's limits.cpu, systemd's CPUQuota),
    or run fewer threads.
  """;

  test "stopped in most periods" {
    given group.periods = 1000, group.throttled_periods = 800;
    expect holds and severity == 0.8;
  }
  test "no quota" { given group.periods = 0, group.throttled_periods = 0; expect passes; }
}
