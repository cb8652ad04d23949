/// In a steady state the last rounds lie within this much of their mean of each other.
const STEADY_RANGE = 20%;
/// The line that fits them best also rises or falls by no more than this much of their mean.
const STEADY_TREND = 10%;
/// Shorter rounds than this show a rate's noise, and not its course.
const SHORTEST_ROUND = 3 s;

/// A benchmark's rate was still moving when it ended, so its figures would not repeat.
property not_steady (Job job) {
  topic: "drive health";
  source: "SNIA's Solid State Storage Performance Test Specification: the steady state.";
  how: "the rate over 30 s or more: fio --write_iops_log=run --log_avg_msec=1000";
  applies:
    job.is_storage
    and (known(job.logged_iops) or known(job.logged_bandwidth) or known(job.round_time));

  condition:
    if job.round_time >= SHORTEST_ROUND
      then job.round_range > STEADY_RANGE or job.round_trend > STEADY_TREND
    else unknown;
  confidence: if job.round_time >= STEADY_ROUND_TIME then 1 else 0.7;
  severity: UNSIZED_SEVERITY;
  unsized: "a run that is long enough to settle";
  title: "The rate had not reached a steady state when the job ended";
  advice: """
    Its last {{ STEADY_ROUNDS }} rounds of {{ job.round_time }} differ by {{ job.round_range }} of
    their mean, and their trend moves by {{ job.round_trend }}. SNIA's test allows
    {{ STEADY_RANGE }} and {{ STEADY_TREND }}.
    Try: write the drive through twice first, and let fio run until the rate settles:
      fio --steadystate=iops_slope:0.03% --steadystate_duration=300 ...
  """;

  test "still falling" {
    given job.round_time = 60 s, job.round_range = 15%, job.round_trend = 14%;
    expect holds;
  }
  test "steady" {
    given job.round_time = 60 s, job.round_range = 15%, job.round_trend = 4%;
    expect passes;
  }
  test "no log" { given job.iops = 1k IOPS; expect does not apply; }
}
