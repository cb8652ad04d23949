/// The time in which some workers wait for others. With two workers it is twice what is lost.
function time_unbalanced(ratio lost) = 2 * lost;

/// Even equal work can lose less than this, on cores that share their time or differ in speed.
const BEYOND_UNEVEN_CORES = 20%;

/// Some workers finish early, or reach a barrier early, while others go on and CPUs lie idle.
property load_imbalance (Workload workload) {
  topic: "locks";
  source: """
    The workers' own spans of work, and the time in barriers. An even split takes their mean.
  """;
  how: HOW_LIVE;

  let most_lost = max_known(each.lost_time where each in Team);
      Team team = first(each in Team with each.lost_time >= most_lost);
      // Teams that ran side by side, or other work, may have filled the CPUs.
      ratio cpus_idle = 1 - rate(workload.cpu_time) / workload.usable_cpus;
      // A runtime that schedules its own tasks gives no thread a share of the work to finish.
      has_no_shares = team.starved or surely(workload.task_wait_time > 0);
      ratio lost =
        (if has_no_shares then 0 else min(team.lost_time / run.duration, cpus_idle)) ?? 0;
      spinning = workload.barrier_call_time ?? 0;
      ratio at_barriers =
        workload.barrier_wait_time / workload.span + cpu_share(workload, spinning);
      barrier_gain = unblocked(workload, at_barriers, spinning);
      ratio barrier_lost = time_saved(barrier_gain);
  in
  gain_spread: MEASURED_SPREAD;
  lifts: cpus;
  explains: cpu_bound, io_wait, serial_bottleneck;
  where: computing, disk_wait;

  evidence finish {
    when: lost >= NOTABLE and lost > barrier_lost;
    condition: true;
    // Threads that share no function may have different jobs, which no split could even out.
    confidence:
      if not possibly(team.same_code) then 0.3 else if lost >= BEYOND_UNEVEN_CORES then 1 else 0.7;
    severity: min(team.short_handed_time / run.duration, time_unbalanced(lost));
    gain: speedup(lost);
    from: team.first_finish;
    until: team.last_finish;
    title: "Some of {{ team.size }} workers finish early";
    advice: """
      For {{ team.short_handed_time }}, fewer {{ team.name }} workers are at work than the CPUs
      could run.
      Try: split the work evenly, or into small pieces that each takes from a queue.
    """;
  }
  evidence barrier {
    condition: barrier_lost >= NOTABLE;
    confidence: 0.9;
    severity: min(time_unbalanced(barrier_lost), 1);
    gain: barrier_gain;
    title: "Some workers wait at a barrier for the others";
    advice: """
      That takes {{ barrier_lost }} of their time.
      Try: split each round's work evenly, or hand it out as they go (OpenMP's schedule(dynamic)).
    """;
  }

  test "one worker has three times the other's work" {
    given Team.lost_time = 3 s, Team.short_handed_time = 6 s, Team.same_code = true, Team.size = 2;
    given workload.cpu_time = 12 s, workload.barrier_wait_time = 0;
    given run.duration = 9 s, host.cpus = 2;
    expect holds and near(gain, 1.5, 0.1%) and near(severity, 2 / 3, 0.1%);
  }
  test "the same at barriers" {
    given workload.cpu_time = 12 s, workload.barrier_wait_time = 6 s;
    given run.duration = 9 s, host.cpus = 2;
    expect holds and evidence == "barrier" and near(gain, 1.5, 0.1%);
  }
  test "one ends a moment sooner" {
    given Team.lost_time = 0.4 s, Team.short_handed_time = 0.8 s;
    given workload.cpu_time = 19 s, workload.barrier_wait_time = 0;
    given run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
  test "an unfair lock kept one back" {
    given Team.lost_time = 2.5 s, Team.short_handed_time = 5 s, Team.first_finish = 5 s;
    given Team.same_code = true, Team.size = 2;
    given workload.cpu_time = 10 s, workload.lock_wait_time = 5 s, workload.barrier_wait_time = 0;
    given workload.experiment.duration = 10 s, run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
  test "no waits were seen" {
    given workload.cpu_time = 10 s, run.duration = 10 s, host.cpus = 2;
    expect not checked;
  }
}
