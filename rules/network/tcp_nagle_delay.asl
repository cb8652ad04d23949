const HOW_TCP = "a program with TCP connections: xio diagnose -- COMMAND";

/// The share of the run that the workload loses while a connection is held up for `time`: no more than its busiest thread has idle.
function held_up(float time) =
  max(0, min(time / run.duration, 1 - (max_known(t.cpu_time where t in Thread) / run.duration ?? 0)));

/// Small writes wait for the peer's delayed acknowledgement, 40 ms or more each time.
property tcp_nagle_delay (Connection c) {
  topic: "TCP";
  source: "RFC 896 and RFC 1122: less than a segment is held back while earlier data is unacknowledged.";
  how: HOW_TCP;

  let ratio held = share_of_time(c.unsent_bytes > 0 and c.unsent_bytes < c.segment_size and c.unacked_segments > 0
        and c.unacked_segments < c.congestion_window and (c.peer_window > 2 * c.unsent_bytes ?? true));
      ratio busy = rate(c.busy_time);
      segments = rate(c.segments_sent);
      // A round trip would remain for each delay.
      ratio share = held_up(c.busy_time - c.segments_sent / 2 * (c.min_rtt ?? 0));
  in
  // Each delay lets two segments go, so a stream of small writes that is only being merged sends far more.
  condition: held >= 30% * busy and held > 0 and c.busy_time / c.segments_sent >= 5 ms and share >= NOTABLE
    and (c.retransmits / c.segments_sent < 5% ?? true);
  confidence: 0.9;
  severity: share;
  gain: speedup(share);
  where: socket_wait;
  title: "Small writes wait for delayed acknowledgements";
  advice: """
    Nagle's algorithm holds part of a message back for {{ busy }} of the time, so only {{ segments }} segments go out.
    Try: write each message in one call (writev), or turn it off:
      setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &one, sizeof one)
  """;

  test "write, write, read" {
    given c.unsent_bytes = 60 B;
    given c.segment_size = 1448 B, c.unacked_segments = 1, c.congestion_window = 10;
    given c.busy_time = 9 s, c.segments_sent = 450, run.duration = 10 s;
    expect holds and severity == 0.9;
  }
  test "a long path, with nothing held back" {
    given c.unsent_bytes = 0, c.unacked_segments = 1, c.busy_time = 9 s, c.segments_sent = 200, run.duration = 10 s;
    expect passes;
  }
  test "an old kernel" { given c.segments_sent = 450, run.duration = 10 s; expect not checked; }
}
