/// Some workers finish early, or reach a barrier early, while others go on and CPUs lie idle.
property load_imbalance (Workload w) {
  topic: "locks";
  source: "The workers' own spans of work, and the time in barriers; an even split takes their mean.";
  how: HOW_LIVE;

  let most_lost = max_known(t.lost_time where t in Team);
      Team team = first(t in Team with t.lost_time >= most_lost);
      // Teams that ran side by side, or other work, may have filled the CPUs.
      ratio lost = (if team.starved then 0 else min(team.lost_time / run.duration, 1 - rate(w.cpu_time) / w.usable_cpus)) ?? 0;
      spin = w.barrier_call_time ?? 0;
      at_barriers = unblocked(w, w.barrier_wait_time / w.span + cpu_share(w, spin), spin);
      ratio barrier_lost = 1 - 1 / at_barriers;
  in
  lifts: cpus;
  explains: cpu_bound, io_wait;
  where: computing, disk_wait;

  // It is limited for as long as some wait for the others: with two workers, twice the time that is lost.
  evidence finish {
    when: lost >= NOTABLE and lost > barrier_lost;
    condition: true;
    confidence: if team.same_code then 1 else 0.7;
    severity: min(team.short_handed_time / run.duration, 2 * lost);
    gain: speedup(lost);
    from: team.first_finish;
    until: team.last_finish;
    title: "Some of {{ team.size }} workers finish early";
    advice: """
      For {{ team.short_handed_time }}, fewer {{ team.name }} workers are at work than the CPUs could run.
      Try: split the work evenly, or into small pieces that each takes from a queue.
    """;
  }
  evidence barrier {
    condition: barrier_lost >= NOTABLE;
    confidence: 0.9;
    severity: min(2 * barrier_lost, max(barrier_lost, 0.9));
    gain: at_barriers;
    title: "Some workers wait at a barrier for the others";
    advice: """
      That takes {{ barrier_lost }} of their time.
      Try: split each round's work evenly, or hand it out as they go (OpenMP's schedule(dynamic)).
    """;
  }

  test "one worker has three times the other's work" {
    given Team.lost_time = 3 s, Team.short_handed_time = 6 s, Team.same_code = true, Team.size = 2;
    given w.cpu_time = 12 s, w.barrier_wait_time = 0, run.duration = 9 s, host.cpus = 2;
    expect holds and near(gain, 1.5, 0.1%) and near(severity, 2 / 3, 0.1%);
  }
  test "the same at barriers" {
    given w.cpu_time = 12 s, w.barrier_wait_time = 6 s, run.duration = 9 s, host.cpus = 2;
    expect holds and evidence == "barrier" and near(gain, 1.5, 0.1%);
  }
  test "one ends a moment sooner" {
    given Team.lost_time = 0.4 s, Team.short_handed_time = 0.8 s, w.cpu_time = 19 s, w.barrier_wait_time = 0, run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
  test "an unfair lock kept one back" {
    given Team.lost_time = 2.5 s, Team.short_handed_time = 5 s, Team.first_finish = 5 s, Team.same_code = true, Team.size = 2;
    given w.experiment.duration = 10 s, w.cpu_time = 10 s, w.lock_wait_time = 5 s, w.barrier_wait_time = 0, run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
  test "no waits were seen" { given w.cpu_time = 10 s, run.duration = 10 s, host.cpus = 2; expect not checked; }
}
