function work_time(Cpu cpu) = cpu.user_time + cpu.system_time + (cpu.interrupt_time ?? 0);

/// The hypervisor runs something else while this machine's CPUs have work.
property cpu_steal (Host machine) {
  topic: "CPU";
  source: "The steal column of /proc/stat, against the time that the CPUs were wanted.";
  how: HOW_LIVE;
  tags: timing_noise;

  let cpus_stolen =
        sum_known((cpu.usable ?? 1) * rate(cpu.steal_time) where cpu in Cpu)
        ?? machine.cpu_steal * (machine.cpus ?? 1);
      cpus_working =
        sum_known((cpu.usable ?? 1) * rate(work_time(cpu)) where cpu in Cpu)
        ?? machine.cpu_work * (machine.cpus ?? 1);
      cpus_wanted = cpus_stolen + cpus_working;
      ratio taken = cpus_stolen / cpus_wanted ?? zero_if_known(cpus_stolen);
      workload = run.workload;
      // Stolen time is in no thread's budget, so the workload's part of it is added here.
      own_loss = cpus_stolen * run.duration * min(rate(workload.cpu_time) / cpus_working, 1);
      ratio on_cpu =
        (workload.wanting_time + own_loss) / max(workload.span, workload.active_time + own_loss);
      ratio share = taken * min(on_cpu ?? cpus_wanted, 1);
  in
  condition: share >= NOTABLE;
  confidence: 0.9;
  severity: share;
  gain: speedup(share);
  explains: cpu_bound on workload, cpu_bound on machine, core_bound on Job;
  title: "The hypervisor takes {{ taken }} of the CPU time";
  advice: """
    Other guests, or a burstable instance's spent credits, take time that this one wants. Timings
    here will vary.
    Try: a dedicated or larger instance, or another host. To watch it:
      mpstat -P ALL 1
  """;

  test "a third is stolen" {
    given Cpu.steal_time = 3 s, Cpu.user_time = 7 s, Cpu.system_time = 0;
    given run.workload.cpu_time = 7 s, run.duration = 10 s;
    expect holds and near(severity, 0.3, 0.1%);
  }
  test "half of almost nothing" {
    given Cpu.steal_time = 0.1 s, Cpu.user_time = 0.1 s, Cpu.system_time = 0, run.duration = 10 s;
    expect passes;
  }
  test "no steal column" { given Cpu.user_time = 7 s, run.duration = 10 s; expect not checked; }
}
