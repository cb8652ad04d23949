/// A sender that fills its path loses less than this to find the path's rate.
const HEAVY_LOSS = 1%;
/// A tenth of that still counts if the window is as small as the loss would make it.
const LIGHT_LOSS = 0.1%;
/// A quiet connection's one lost segment is a large share, and costs nothing.
const STEADY_RETRANSMITS = 1/s;
/// Over a connection's whole life, this many are no accident.
const MANY_RETRANSMITS = 20;
/// Mathis et al.: the window settles at this many segments over the square root of the loss.
const MATHIS_CONSTANT = 1.22;
/// Today's algorithms keep a window of up to this many times that.
const BEYOND_MATHIS = 3;

/// Segments are lost and sent again, and that holds the connection's rate down.
property tcp_retransmits (Connection connection) {
  topic: "TCP";
  source: """
    Mathis et al. (1997): the rate falls with the square root of the loss. Each timeout costs 200 ms
    or more.
  """;
  how: HOW_TCP;

  let ratio loss = connection.retransmits / connection.segments_sent;
      resent = rate(connection.retransmits);
      ratio share = held_up(connection.busy_time - (connection.window_limited_time ?? 0));
  in
  confidence: 0.9;

  evidence totals {
    when: not known(resent) and known(loss);
    condition: loss >= HEAVY_LOSS and connection.retransmits >= MANY_RETRANSMITS;
    severity: HARMFUL_SEVERITY;
    unsized: "the program itself, as xio diagnose --pid PID";
  }
  evidence run {
    condition:
      connection.retransmits > 0
      and loss >= HEAVY_LOSS
      and resent >= STEADY_RETRANSMITS
      and share >= NOTABLE;
    severity: share;
    gain: speedup(share);
  }
  explains: tcp_window_limited, tcp_nagle_delay;
  where: socket_wait;
  title: "{{ loss }} of a connection's segments are lost";
  advice: """
    {% if resent %}It sends them again at {{ resent }}, and reaches {{ connection.bandwidth }}
    {%- else %}It has sent {{ connection.retransmits }} again{% endif %}, with a window of
    {{ connection.congestion_window }} segments.
    Try: find where they are dropped (a full queue, a policer, a bad link):
      ip -s link; tc -s qdisc; nstat -z | grep -i drop
  """;

  test "three in a hundred" {
    given connection.retransmits = 300, connection.segments_sent = 10 k;
    given connection.busy_time = 9 s, run.duration = 10 s;
    expect holds and severity == 0.9;
  }
  test "a full link's own losses" {
    given connection.retransmits = 300, connection.segments_sent = 8 M;
    given connection.busy_time = 10 s, run.duration = 10 s;
    expect passes;
  }
  test "a lossy connection that a busy program does not wait for" {
    given connection.retransmits = 300, connection.segments_sent = 10 k;
    given connection.busy_time = 9 s, Thread.cpu_time = 10 s, run.duration = 10 s;
    expect passes;
  }
  test "no counts" { given connection.busy_time = 9 s, run.duration = 10 s; expect not checked; }
}

// From iperf3's report.
property tcp_retransmits (Transfer transfer) {
  topic: "TCP";
  how: "iperf3's output from the sending end, on Linux";
  applies: is_unpaced_tcp(transfer);

  let bytes_sent = transfer.bandwidth * transfer.duration;
      ratio loss = transfer.retransmits * transfer.segment_size / bytes_sent;
      window_at_this_loss = transfer.segment_size * MATHIS_CONSTANT / sqrt(loss);
  in
  severity: transfer_severity(transfer);
  evidence heavy { when: loss >= HEAVY_LOSS; condition: true; confidence: 0.9; }
  evidence window {
    condition:
      loss >= LIGHT_LOSS
      and surely(transfer.congestion_window <= BEYOND_MATHIS * window_at_this_loss);
    confidence: 0.6;
  }
  explains: tcp_window_limited, tcp_window_limited on Connection, tcp_retransmits on Connection,
    cpu_bound on Workload, slow_peer on Dependency;
  title: "{{ loss }} of the segments are lost";
  advice: """
    It sends {{ transfer.retransmits }} of them again, and reaches {{ transfer.bandwidth | bits }}
    {%- if transfer.line_rate %} of {{ transfer.line_rate | bits }}{% endif %}.
    Try: find where they are dropped (a full queue, a policer, a bad link):
      ip -s link; tc -s qdisc; nstat -z | grep -i drop
  """;

  test "iperf3 with 3% loss" {
    given transfer.tool = "iperf3", transfer.protocol = "tcp", transfer.bandwidth = 14.48 MB/s;
    given transfer.duration = 10 s, transfer.retransmits = 3000;
    expect holds and near(loss, 3%, 0.1%);
  }
}
