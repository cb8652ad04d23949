/// One or two pauses are what a program was told to do. More are a loop.
const REPEATED_TIMERS = 5;

/// The command sleeps or polls on a timer, and nothing else goes on meanwhile.
property timer_wait (Workload workload) {
  topic: "programs";
  source: "The wait-for graph: the time in which only a timer could let the command go on.";
  how: "a command that ends: xio diagnose -- COMMAND";
  // A server that sleeps may simply have no work, and a benchmark keeps the pace that it was given.
  applies: surely(run.finished) and storage_jobs() + count(Transfer) == 0;

  let ratio share = workload.timer_time / run.duration;
      period = workload.sleepers_time / workload.timer_wakeups;
  in
  condition: share >= 2 * NOTABLE and workload.timer_wakeups >= REPEATED_TIMERS;
  confidence: INFERRED;
  // A program that is meant to keep a pace looks the same, and then there is no fault.
  level: medium;
  severity: share;
  gain: likely_gain(share);
  gain_spread: ESTIMATED_SPREAD;
  explains: process_churn;
  where: sleep;
  title: "It sleeps on a timer for {{ share }} of the run";
  advice: """
    Each pause takes about {{ period }}, and nothing else is at work meanwhile.
    Try: if it polls, wait for the event itself: a blocking call, a condition variable, wait or
    inotify. If it keeps a pace, do more between the pauses.
  """;

  test "it polls ten times a second" {
    given workload.timer_time = 9 s, workload.sleepers_time = 9 s, workload.timer_wakeups = 90;
    given run.finished = true, run.duration = 10 s;
    expect holds and near(gain, 10, 0.1%) and period == 100 ms;
  }
  test "one sleep" {
    given workload.timer_time = 10 s, workload.sleepers_time = 10 s, workload.timer_wakeups = 2;
    given run.finished = true, run.duration = 10 s;
    expect passes;
  }
  test "no waits were seen" {
    given workload.cpu_time = 1 s, run.finished = true, run.duration = 10 s;
    expect not checked;
  }
}
