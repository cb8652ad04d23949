// What the rules for TCP share.

const HOW_TCP = "a program with TCP connections: xio diagnose -- COMMAND";
/// The severity of a fault in a transfer whose line rate is not known. A benchmark has no other
/// work, so such a fault takes most of its time.
const TRANSFER_SEVERITY = 0.8;

/// The share of the run that the workload loses while a connection is held up for `time`. It loses
/// no more than its busiest thread has idle.
function held_up(float time) =
  max(0,
    min(time / run.duration,
      1 - (max_known(thread.cpu_time where thread in Thread) / run.duration ?? 0)));
/// It is an iperf3 run over TCP that goes as fast as it can.
function is_unpaced_tcp(Transfer transfer) =
  surely(transfer.protocol == "tcp" and transfer.tool == "iperf3") and not transfer.paced;
function transfer_severity(Transfer transfer) =
  max(1 - transfer.bandwidth / transfer.best_goodput, 0) ?? TRANSFER_SEVERITY;
