/// Neighbours that use less than this much of a CPU are not the cause.
const BUSY_NEIGHBORS = 10%;
/// One neighbour is named if it has this share of the neighbours' time. Many brief processes have
/// no one name.
const MAIN_NEIGHBOR = 20%;

/// Runnable threads wait for a CPU: a neighbour has it, or their affinity keeps them off idle ones.
/// Threads that only queue behind each other on a full machine are cpu_bound.
property cpu_contention (Workload workload) {
  topic: "CPU";
  source: "The scheduler's run delay, bounded by the CPU time that others used or that lay idle.";
  how: HOW_LIVE;

  let ratio share = lost_share(workload, workload.crowded_time);
      ratio waiting = workload.ready_share;
      cpus_taken = workload.neighbor_time / run.duration;
      cpus_spare = workload.spare_time / run.duration;
      cpus_wanted = workload.wanting_time / run.duration;
      // It would not fit the CPUs that it may use, even if it had them to itself.
      confined = cpus_wanted > SEVERAL_THREADS * workload.usable_cpus and cpus_spare > cpus_taken;
      busiest_neighbor =
        max_known(neighbor.cpu_time
          where neighbor in Neighbor
          with neighbor.cpu_time >= MAIN_NEIGHBOR * workload.neighbor_time);
      Neighbor culprit = first(neighbor in Neighbor with neighbor.cpu_time >= busiest_neighbor);
  in
  condition: share >= NOTABLE;
  confidence: 1;
  severity: share;
  gain: speedup(share);
  lifts: cpus;
  explains: cpu_bound, lock_contention, load_imbalance, core_bound on Job;

  evidence affinity {
    when: confined or cpus_taken < BUSY_NEIGHBORS;
    title: "Its threads queue for {{ workload.usable_cpus }} of the machine's {{ host.cpus }} CPUs";
    advice: """
      They wait for a CPU for {{ waiting }} of their time, while their affinity keeps them off
      {{ cpus_spare }} idle CPUs.
      Try: widen the affinity (taskset, numactl, a cpuset, the program's own pinning). To see it:
        grep Cpus_allowed_list /proc/PID/task/*/status
    """;
  }
  evidence neighbor {
    title: """
      {% if busiest_neighbor %}{{ culprit.name }} (pid {{ culprit }})
      {%- else %}A neighbour{% endif %} takes the CPUs that it needs
    """;
    advice: """
      Its threads wait for a CPU for {{ waiting }} of their time, while others use {{ cpus_taken }}
      of its {{ workload.usable_cpus }} CPUs.
      {% if cpus_spare | number >= 0.5 %}
      Its affinity keeps it off {{ cpus_spare }} idle CPUs.
      {% endif %}
      Try: stop the other work, or keep the two on different CPUs:
        taskset -acp CPUS {{ culprit | shell if busiest_neighbor else "PID" }}
    """;
  }

  test "a neighbour on its only CPU" {
    given workload.cpu_time = 5 s, workload.ready_time = 5 s, run.duration = 10 s, host.cpus = 2;
    given Neighbor.cpu_time = 5 s, Neighbor.name = "hog";
    given Cpu.usable = 1, Cpu.idle_time = 0, Cpu.iowait_time = 0, Cpu.steal_time = 0;
    expect holds and evidence == "neighbor" and gain == 2 and culprit.name == "hog";
  }
  test "four threads on one of two CPUs" {
    given workload.cpu_time = 10 s, workload.ready_time = 30 s, run.duration = 10 s, host.cpus = 2;
    given Cpu.usable = 1, Cpu.idle_time = 0, Cpu.iowait_time = 0, Cpu.steal_time = 0;
    given Cpu[1].usable = 0, Cpu[1].idle_time = 10 s, Cpu[1].iowait_time = 0, Cpu[1].steal_time = 0;
    expect holds and evidence == "affinity" and gain == 2;
  }
  test "four threads on a machine of one CPU" {
    given workload.cpu_time = 10 s, workload.ready_time = 30 s, run.duration = 10 s, host.cpus = 1;
    given Cpu.usable = 1, Cpu.idle_time = 0, Cpu.iowait_time = 0, Cpu.steal_time = 0;
    expect passes;
  }
  test "the CPUs were not sampled" {
    given workload.cpu_time = 5 s, workload.ready_time = 5 s, run.duration = 10 s, host.cpus = 2;
    expect not checked;
  }
}

// From pidstat, which cannot say who has the CPUs.
property cpu_contention (Process process) {
  topic: "CPU";
  how: "pidstat -u 1";
  applies: is_only_watched(process) and known(process.ready_time);

  let ratio share = min(rate(process.ready_time), 1); in
  condition: share >= 2 * NOTABLE;
  confidence: 0.8;
  severity: share;
  explains: cpu_bound;
  title: "{{ process.name if process.name else process }} waits for a CPU";
  advice: """
    It is ready to run, and kept off the CPUs, for {{ share }} of the time.
    Try: find whether a neighbour, its affinity or a quota is the cause:
      xio diagnose --pid {{ process | shell }}
  """;

  test "half of the time" {
    given process.cpu_time = 5 s, process.ready_time = 5 s, run.duration = 10 s;
    expect holds and severity == 0.5;
  }
}
