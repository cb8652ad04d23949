/// A control group's quota stops the workload while it has work to do.
property cpu_throttled (Workload w) {
  topic: "CPU";
  source: "cpu.stat's throttled time (the kernel's CFS Bandwidth Control), bounded by the time that the threads were runnable.";
  how: HOW_LIVE;

  let ratio share = lost_share(w, w.throttled_time);
      worst = max_known(g.throttled_time where g in w.cgroups);
      Cgroup group = first(g in w.cgroups with g.throttled_time >= worst);
      ratio periods = max_known(g.throttled_periods / g.periods where g in w.cgroups);
      wanted = rate(w.cpu_time) + w.lost_time / run.duration;
  in
  condition: share >= NOTABLE;
  confidence: 1;
  severity: share;
  gain: speedup(share);
  lifts: cpu_quota;
  explains: cpu_bound, lock_contention, core_bound on Job;
  title: "A CPU quota{% if group.cpu_quota %} of {{ group.cpu_quota }} CPUs{% endif %} holds it back";
  advice: """
    It wants {{ wanted }} CPUs{% if periods %}, and was stopped in {{ periods }} of the quota's periods{% endif %}.
    Try: raise the container's CPU limit (docker --cpus, a pod's limits.cpu, systemd's CPUQuota), or run fewer threads.
    It is cpu.max, or cpu.cfs_quota_us, of the cgroup {{ group }}.
  """;

  test "one thread with half a CPU" {
    given w.cpu_time = 5 s, w.ready_time = 5 s, w.cgroups.throttled_time = 5 s, run.duration = 10 s, host.cpus = 2;
    expect holds and severity == 0.5 and gain == 2;
  }
  test "eight threads with one of two CPUs" {
    given w.cpu_time = 10 s, w.ready_time = 70 s, w.cgroups.throttled_time = 10 s, w.cgroups.cpu_quota = 1, run.duration = 10 s, host.cpus = 2;
    expect holds and gain == 2;
  }
  test "others in the group are throttled, and it sleeps" {
    given w.cpu_time = 1 s, w.ready_time = 0.1 s, w.cgroups.throttled_time = 9 s, run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
  test "no scheduler statistics" { given w.cpu_time = 5 s, run.duration = 10 s, host.cpus = 2; expect not checked; }
}
