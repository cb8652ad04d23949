/// With fewer marks or notifications than this, congestion control is not at work. Under
/// congestion it sends thousands a second.
const NO_CONGESTION_SIGNALS = 1/s;

/// Pauses come without ECN marks, or the thresholds make it so. Marks slow only the flows at fault,
/// so they should come first.
property pfc_before_ecn (Nic nic) {
  topic: "PFC";
  source: "Zhu et al., Congestion Control for Large-Scale RDMA Deployments (SIGCOMM 2015).";
  how: "two snapshots each of ethtool -S and rdma statistic, and their duration";
  applies:
    nic.in_use
    and count(port in nic.ports with possibly(port.link_layer == "Ethernet")) > 0
    and (known(nic.rx_pauses) or known(nic.rx_paused_time));

  let ratio paused = nic.rx_paused ?? nic.most_rx_paused / PAUSE_BOUND_EXCESS;
      notifications = sum_known(rate(port.cnps_received) where port in nic.ports);
  in
  condition: paused >= PAUSED and notifications < NO_CONGESTION_SIGNALS;
  confidence: 0.8;
  // A count of frames is too rough to size it.
  severity: if known(nic.rx_paused) then paused else unknown;
  explains: pfc_backpressure;
  title: "{{ nic }} is paused, and is never told to slow down";
  advice: """
    No congestion notification arrives, so either ECN is off somewhere on the path, or the switch
    pauses before it marks.
    Try: check that ECN is on for this priority at both hosts, and compare the switch's thresholds:
      xio diagnose config_db.json
  """;

  test "pauses and no notifications" {
    given nic.rx_paused_time = 3 s, nic.ports.cnps_received = 0, run.duration = 10 s;
    expect holds;
  }
  test "both" {
    given nic.rx_paused_time = 3 s, nic.ports.cnps_received = 80 k, run.duration = 10 s;
    expect passes;
  }
  test "no RDMA counters" {
    given nic.rx_paused_time = 3 s, nic.ports.rx_bytes = 1 GB, run.duration = 10 s;
    expect not checked;
  }
}

// The same on a switch: as its counters show it, or as its settings predict it.
property pfc_before_ecn (SwitchPort port) {
  topic: "PFC";
  how: """
    a config_db.json with the lossless profiles, or two snapshots of show pfc counters and show
    queue wredcounters
  """;
  applies: known(port.marks_ecn) or known(port.tx_pauses);

  // The congested queue is on another port than the one that pauses, so all queues count.
  let marks = sum_known(rate(queue.ecn_marks) where queue in SwitchQueue);
      pauses_without_marks =
        bound_shows_pauses(most_paused(port, rate(port.tx_pauses)))
        and marks < NO_CONGESTION_SIGNALS;
      set_to_pause_first = not port.marks_ecn or port.ecn_threshold >= port.pause_threshold;
  in
  evidence counters {
    when: pauses_without_marks;
    condition: true;
    confidence: 0.9;
    severity: HARMFUL_SEVERITY;
    unsized: "the hosts' pause timers, from ethtool -S";
    title: "{{ port }} pauses before it marks packets";
  }
  evidence thresholds {
    // Without the settings, the counters can still give a pass.
    condition: set_to_pause_first ?? pauses_without_marks;
    confidence: 0.7;
    severity: UNSIZED_SEVERITY;
    unsized: "two snapshots of show pfc counters: so far this is a risk, and no fault";
    title: "{{ port }} would pause before it marks packets";
  }
  explains: pfc_backpressure;
  advice: """
    {% if port.ecn_threshold %}
    It marks packets from a backlog of {{ port.ecn_threshold }}, and a lone congested priority
    pauses at {{ port.pause_threshold }}.
    {% elif pauses_without_marks %}
    It sends pauses, and no queue marks any packet.
    {% else %}
    Its lossless queues have no ECN profile.
    {% endif %}
    Try: mark well below the point of pausing, or raise dynamic_th:
      ecnconfig -l; mmuconfig -l
  """;

  test "marking starts too late" {
    given port.marks_ecn = true, port.ecn_threshold = 2 MiB;
    given port.pool_size = 12766208 B, port.alpha = 0.125;
    expect holds and level == "medium";
  }
  test "as the S6000 ships" {
    given port.marks_ecn = true, port.ecn_threshold = 1 MiB;
    given port.pool_size = 12766208 B, port.alpha = 0.125;
    expect passes and near(port.pause_threshold, 1418468 B, 0.001%);
  }
}
