// DCQCN's three steps: the switch marks, the receiver notifies, and the sender slows and recovers.

/// With this many marks or notifications, one that has no effect is no accident.
const MANY_SIGNALS = 10;
/// A first notification halves the rate. A flow that gives up less than this has not reacted.
const REAL_CUT = 5%;
/// With the published settings, a flow is back at its rate within a millisecond or two.
const SLOW_RECOVERY = 2 ms;

/// Packets arrive with congestion marks, and the receiver sends no notification.
property dcqcn_no_cnp (RoceFlow flow) {
  topic: "RDMA";
  source: "Zhu et al., Congestion Control for Large-Scale RDMA Deployments (SIGCOMM 2015).";
  how: HOW_ROCE_CAPTURE;

  condition:
    flow.ecn_marks >= MANY_SIGNALS and (if flow.has_replies then flow.cnps == 0 else unknown);
  confidence: 0.9;
  severity: HARMFUL_SEVERITY;
  unsized: "a run with notifications on";
  explains: rdma_retransmits, pfc_backpressure on PausedPriority;
  title: "Congestion marks bring no notification";
  advice: """
    {{ flow.ecn_marks }} packets are marked, and no CNP comes back, so the sender never slows down.
    Try: turn on the receiver's notification point for this priority. On mlx5:
      echo 1 > /sys/class/net/DEVICE/ecn/roce_np/enable/PRIORITY
  """;

  test "marks alone" { given flow.ecn_marks = 500, flow.cnps = 0; expect holds; }
  test "marks and CNPs" { given flow.ecn_marks = 500, flow.cnps = 40; expect passes; }
  test "one direction" {
    given flow.ecn_marks = 500, flow.cnps = 0, flow.has_replies = false;
    expect not checked;
  }
}

/// Congestion notifications reach the sender, and it does not slow down.
property dcqcn_no_rate_cut (RoceFlow flow) {
  topic: "RDMA";
  source: "Zhu et al., Congestion Control for Large-Scale RDMA Deployments (SIGCOMM 2015).";
  how: HOW_ROCE_CAPTURE;

  condition: flow.cnps >= MANY_SIGNALS and flow.rate_cut < REAL_CUT;
  // A flow that has settled at its share is cut by only a little.
  confidence: 0.7;
  severity: HARMFUL_SEVERITY;
  unsized: "a run with the sender's reaction on";
  explains: rdma_retransmits, pfc_backpressure on PausedPriority;
  title: "The sender ignores congestion notifications";
  advice: """
    After {{ flow.cnps }} CNPs its rate falls by only {{ flow.rate_cut }}.
    Try: turn on the sender's reaction point for this priority. On mlx5:
      echo 1 > /sys/class/net/DEVICE/ecn/roce_rp/enable/PRIORITY
  """;

  test "no cut" { given flow.cnps = 100, flow.rate_cut = 1%; expect holds; }
  test "halved" { given flow.cnps = 100, flow.rate_cut = 50%; expect passes; }
  test "too few packets for a rate" { given flow.cnps = 100; expect not checked; }
}

/// After the congestion has ended, the sender takes so long to speed up that the link lies idle.
property dcqcn_slow_recovery (RoceFlow flow) {
  topic: "RDMA";
  source: "Zhu et al., Congestion Control for Large-Scale RDMA Deployments (SIGCOMM 2015).";
  how: HOW_ROCE_CAPTURE;
  applies: flow.is_main;

  let ratio share = flow.rate_recovery_loss / flow.duration; in
  condition: flow.cnps > 0 and share >= 2 * NOTABLE and flow.rate_recovery_time >= SLOW_RECOVERY;
  // Another flow, which the tap does not see, may be using the link meanwhile.
  confidence: 0.7;
  severity: share;
  gain: speedup(share);
  title: "The sender is slow to regain its rate after congestion";
  advice: """
    It gives up {{ flow.rate_cut }} of its rate, and takes {{ flow.rate_recovery_time }} after the
    last CNP to regain it.
    Try: shorten its rate-increase timer, or raise its step. On mlx5, these are rpg_time_reset and
    rpg_ai_rate:
      grep . /sys/class/net/DEVICE/ecn/roce_rp/rpg_*
  """;

  test "50 ms each time" {
    given flow.cnps = 10, flow.rate_recovery_time = 50 ms, flow.rate_recovery_loss = 0.3 s;
    given flow.duration = 1 s;
    expect holds and near(severity, 0.3, 0.1%);
  }
  test "no congestion" { given flow.cnps = 0; expect passes; }
  test "too few packets for a rate" { given flow.cnps = 10; expect not checked; }
}
