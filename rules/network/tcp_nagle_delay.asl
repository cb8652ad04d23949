/// Data must be held back in this much of the time that the connection has any to send.
const OFTEN_HELD = 30%;
/// Each delay of 40 ms lets a few segments go. A stream of small writes that is only being merged
/// sends them far more often than this.
const DELAYED_SEGMENT = 5 ms;
/// With more loss than this, the pauses are retransmission timeouts.
const LOSS_THAT_STALLS = 5%;

/// Less than a segment is unsent although both windows have room, and earlier data is in flight.
function nagle_holds_data(Connection connection) =
  connection.unsent_bytes > 0
  and connection.unsent_bytes < connection.segment_size
  and connection.unacked_segments > 0
  and connection.unacked_segments < connection.congestion_window
  and possibly(connection.peer_window > 2 * connection.unsent_bytes);

/// Small writes wait for the peer's delayed acknowledgement, 40 ms or more each time.
property tcp_nagle_delay (Connection connection) {
  topic: "TCP";
  source: """
    RFC 896 and RFC 1122: less than a segment is held back while earlier data is unacknowledged.
  """;
  how: HOW_TCP;

  let ratio held = share_of_time(nagle_holds_data(connection));
      ratio busy = rate(connection.busy_time);
      segments = rate(connection.segments_sent);
      time_for_a_segment = connection.busy_time / connection.segments_sent;
      ratio loss = connection.retransmits / connection.segments_sent;
      // Each delay lets two segments go, and a round trip would remain for it.
      round_trips = connection.segments_sent / 2 * (connection.min_rtt ?? 0);
      // The two sides take turns, so all of their work would remain.
      ratio working = run.workload.cpu_time / run.duration ?? 0;
      ratio share = min(held_up(connection.busy_time - round_trips), 1 - working);
  in
  condition:
    held > 0
    and held >= OFTEN_HELD * busy
    and time_for_a_segment >= DELAYED_SEGMENT
    and possibly(loss < LOSS_THAT_STALLS)
    and share >= NOTABLE;
  confidence: 0.9;
  severity: share;
  gain: likely_gain(share);
  gain_spread: ESTIMATED_SPREAD;
  explains: slow_peer on Dependency, timer_wait on Workload;
  where: socket_wait;
  title: "Small writes wait for delayed acknowledgements";
  advice: """
    Nagle's algorithm holds part of a message back for {{ busy }} of the time, so segments go out
    at only {{ segments }}.
    Try: write each message in one call (writev), or turn it off:
      setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &one, sizeof one)
  """;

  test "write, write, read" {
    given connection.unsent_bytes = 60 B, connection.segment_size = 1448 B;
    given connection.unacked_segments = 1, connection.congestion_window = 10;
    given connection.busy_time = 9 s, connection.segments_sent = 450, run.duration = 10 s;
    expect holds and severity == 0.9;
  }
  test "a long path, with nothing held back" {
    given connection.unsent_bytes = 0, connection.unacked_segments = 1;
    given connection.busy_time = 9 s, connection.segments_sent = 200, run.duration = 10 s;
    expect passes;
  }
  test "an old kernel" {
    given connection.segments_sent = 450, run.duration = 10 s;
    expect not checked;
  }
}
