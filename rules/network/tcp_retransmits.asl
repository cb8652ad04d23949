/// A sender that fills its path loses less than this to find the path's rate.
const HEAVY_LOSS = 1%;

/// Segments are lost and sent again, and that holds the connection's rate down.
property tcp_retransmits (Connection c) {
  topic: "TCP";
  source: "Mathis et al. (1997): the rate falls with the square root of the loss. Each timeout costs 200 ms or more.";
  how: HOW_TCP;

  let ratio loss = c.retransmits / c.segments_sent;
      resent = rate(c.retransmits);
      ratio share = held_up(c.busy_time - (c.window_limited_time ?? 0));
  in
  condition: c.retransmits > 0 and loss >= HEAVY_LOSS and resent >= 1/s and share >= NOTABLE;
  confidence: 0.9;
  severity: share;
  gain: speedup(share);
  explains: tcp_window_limited, tcp_nagle_delay;
  where: socket_wait;
  title: "{{ loss }} of a connection's segments are lost";
  advice: """
    It sends {{ resent }} of them again, and reaches {{ c.bandwidth }} with a window of {{ c.congestion_window }} segments.
    Try: find where they are dropped (a full queue, a policer, a bad link):
      ip -s link; tc -s qdisc; nstat -z | grep -i drop
  """;

  test "three in a hundred" {
    given c.retransmits = 300, c.segments_sent = 10 k, c.busy_time = 9 s, run.duration = 10 s;
    expect holds and severity == 0.9;
  }
  test "a full link's own losses" {
    given c.retransmits = 300, c.segments_sent = 8 M, c.busy_time = 10 s, run.duration = 10 s;
    expect passes;
  }
  test "a lossy connection that a busy program does not wait for" {
    given c.retransmits = 300, c.segments_sent = 10 k, c.busy_time = 9 s, Thread.cpu_time = 10 s, run.duration = 10 s;
    expect passes;
  }
  test "no counts" { given c.busy_time = 9 s, run.duration = 10 s; expect not checked; }
}

property tcp_retransmits (Transfer t) {
  topic: "TCP";
  how: "iperf3's output from the sending end, on Linux";
  applies: (t.protocol == "tcp" and t.tool == "iperf3" ?? false) and not t.paced;

  let ratio loss = t.retransmits * t.segment_size / (t.bandwidth * t.duration);
      // The window that this loss alone would leave.
      held_at = t.segment_size * 1.22 / sqrt(loss);
      ratio unused = 1 - t.bandwidth / t.best_goodput;
  in
  severity: max(unused, 0) ?? 0.8;
  evidence heavy { when: loss >= HEAVY_LOSS; condition: true; confidence: 0.9; }
  evidence window { condition: loss >= HEAVY_LOSS / 10 and (t.congestion_window <= 3 * held_at ?? false); confidence: 0.6; }
  explains: tcp_window_limited, tcp_window_limited on Connection, tcp_retransmits on Connection, cpu_bound on Workload;
  title: "{{ loss }} of the segments are lost";
  advice: """
    It sends {{ t.retransmits }} of them again, and reaches {{ t.bandwidth | bits }}{% if t.line_rate %} of {{ t.line_rate | bits }}{% endif %}.
    Try: find where they are dropped (a full queue, a policer, a bad link):
      ip -s link; tc -s qdisc; nstat -z | grep -i drop
  """;

  test "iperf3 with 3% loss" {
    given t.tool = "iperf3", t.protocol = "tcp", t.bandwidth = 14.48 MB/s, t.duration = 10 s, t.retransmits = 3000;
    expect holds and near(loss, 3%, 0.1%);
  }
}
