/// A process that has a directory open in this share of the glances at it is walking a tree.
const WALKING = 50%;
/// The typical time of a call that moves no data.
const CHEAP_CALL_COST = 1 us;
/// A buffer still has to be called, but a call that is left out saves all the work around it.
const SAVED_WITHOUT_CALL = 1.6;

/// The time goes to a storm of system calls that move no data: stat, open, close, seek and the
/// like.
property syscall_overhead (Workload workload) {
  topic: "CPU";
  source: """
    Samples in such calls. Without root, the kernel's time is shared out by the samples in their
    wrappers.
  """;
  how: HOW_LIVE;
  tags: startup;

  let in_calls = workload.system_call_cpu;
      ratio calling = cpu_share(workload, in_calls);
      around = around_calls(workload.interpreter_time, in_calls / CHEAP_CALL_COST);
      ratio share = min(MOST_SAVED, cpu_share(workload, in_calls + SAVED_WITHOUT_CALL * around));
      walks_a_tree =
        surely(max_known(process.glances_with_directory where process in Process)
            / max_known(process.glances where process in Process) >= WALKING);
  in
  condition: calling >= 2 * NOTABLE;
  // Each file in a tree needs a few calls, and no batch can replace them.
  confidence: if walks_a_tree then 0.3 else if workload.kernel_sampled then 0.9 else INFERRED;
  severity: share;
  gain: speedup(share);
  gain_spread: ESTIMATED_SPREAD;
  lifts: cpus, cpu_quota;
  explains: cpu_bound, small_io_requests on Process, serial_bottleneck on Process;
  where: system_call;
  title: "Cheap system calls take {{ calling }} of the time";
  advice: """
    They move no data, as stat, open, close and seek do not.
    Try: keep files open, and keep the answers that do not change, in place of asking for each item.
    To see which calls they are:
      strace -c -f COMMAND
  """;

  test "a stat for each record" {
    given workload.system_call_time = 7 s, workload.kernel_sampled = true;
    given workload.user_time = 3 s, workload.system_time = 7 s, run.duration = 10 s;
    expect holds and near(severity, 0.7, 0.1%);
  }
  test "the kernel copies data" {
    given workload.system_call_time = 0.1 s, workload.kernel_sampled = true;
    given workload.user_time = 3 s, workload.system_time = 7 s, run.duration = 10 s;
    expect passes;
  }
  test "no samples" {
    given workload.user_time = 3 s, workload.system_time = 7 s, run.duration = 10 s;
    expect not checked;
  }
}
