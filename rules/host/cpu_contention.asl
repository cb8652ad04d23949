/// Runnable threads wait for a CPU: a neighbour has it, or their affinity keeps them off idle ones.
/// Threads that only queue behind each other on a full machine are cpu_bound.
property cpu_contention (Workload w) {
  topic: "CPU";
  source: "The scheduler's run delay, bounded by the CPU time that others used or that lay idle.";
  how: HOW_LIVE;

  let ratio share = lost_share(w, w.crowded_time);
      ratio waiting = w.ready_share;
      taken = w.neighbor_time / run.duration;
      spare = w.spare_time / run.duration;
      // It cannot fit the CPUs that it may use, even if it had them to itself.
      narrow = w.wanting_time / run.duration > 1.1 * w.usable_cpus and spare > taken or taken < 10%;
      // Many brief processes have no one name.
      top = max_known(n.cpu_time where n in Neighbor with n.cpu_time >= 20% * w.neighbor_time);
      Neighbor culprit = first(n in Neighbor with n.cpu_time >= top);
  in
  condition: share >= NOTABLE;
  confidence: 1;
  severity: share;
  gain: speedup(share);
  lifts: cpus;
  explains: cpu_bound, lock_contention, load_imbalance, core_bound on Job;

  evidence affinity {
    when: narrow;
    title: "Its threads queue for {{ w.usable_cpus }} of the machine's {{ host.cpus }} CPUs";
    advice: """
      They wait for a CPU for {{ waiting }} of their time, while their affinity keeps them off {{ spare }} idle ones.
      Try: widen the affinity (taskset, numactl, a cpuset, the program's own pinning). To see it:
        grep Cpus_allowed_list /proc/PID/task/*/status
    """;
  }
  evidence neighbor {
    title: "{% if top %}{{ culprit.name }} (pid {{ culprit }}){% else %}A neighbour{% endif %} takes the CPUs that it needs";
    advice: """
      Its threads wait for a CPU for {{ waiting }} of their time, while others use {{ taken }} of its {{ w.usable_cpus }} CPUs.
      {% if spare | number >= 0.5 %}Its affinity keeps it off {{ spare }} idle ones.{% endif %}
      Try: stop the other work, or keep the two on different CPUs:
        taskset -acp CPUS {{ culprit | shell if top else "PID" }}
    """;
  }

  test "a neighbour on its only CPU" {
    given w.cpu_time = 5 s, w.ready_time = 5 s, Neighbor.cpu_time = 5 s, Neighbor.name = "hog", run.duration = 10 s, host.cpus = 2;
    given Cpu.usable = 1, Cpu.idle_time = 0, Cpu.iowait_time = 0, Cpu.steal_time = 0;
    expect holds and evidence == "neighbor" and gain == 2 and culprit.name == "hog";
  }
  test "four threads on one of two CPUs" {
    given w.cpu_time = 10 s, w.ready_time = 30 s, run.duration = 10 s, host.cpus = 2;
    given Cpu.usable = 1, Cpu.idle_time = 0, Cpu.iowait_time = 0, Cpu.steal_time = 0;
    given Cpu[1].usable = 0, Cpu[1].idle_time = 10 s, Cpu[1].iowait_time = 0, Cpu[1].steal_time = 0;
    expect holds and evidence == "affinity" and gain == 2;
  }
  test "four threads on a machine of one CPU" {
    given w.cpu_time = 10 s, w.ready_time = 30 s, run.duration = 10 s, host.cpus = 1;
    given Cpu.usable = 1, Cpu.idle_time = 0, Cpu.iowait_time = 0, Cpu.steal_time = 0;
    expect passes;
  }
  test "the CPUs were not sampled" { given w.cpu_time = 5 s, w.ready_time = 5 s, run.duration = 10 s, host.cpus = 2; expect not checked; }
}
