/// Rate x RTT is at a window from this much of it. Half of a buffer goes to the kernel's own records.
const WINDOW_FULL = 25%;
/// What one stream carries when only its CPU holds it back.
const STREAM_RATE = 3 GB/s;

/// A connection's rate is its window over its round trip: the peer's receive window or its own send buffer is too small.
/// A peer that is slow to read closes its window too, and that is not this.
property tcp_window_limited (Connection c) {
  topic: "TCP";
  source: "The kernel's own timers in tcp_info (tcpi_rwnd_limited, tcpi_sndbuf_limited), and the bandwidth-delay product.";
  how: HOW_TCP;

  let in_flight = c.bytes_acked / c.busy_time * c.rtt;
      // A sender that never has to wait, because its peer runs in its place, starts no timer.
      fills_buffer = in_flight >= 2 * WINDOW_FULL * c.send_buffer and c.window_limited_time < 25% * c.busy_time ?? false;
      by_buffer = fills_buffer or c.buffer_limited_time > c.window_limited_time;
      limited = c.window_limited_time + c.buffer_limited_time;
      window = if by_buffer then c.send_buffer else max_over_time(c.peer_window);
      ratio filled = in_flight / window;
      // The kernel's timers miss the time in which a small window is in flight. Its CPU time goes on
      // the many small segments, so only the program's own work and the copying would remain.
      ratio work = (max_known(t.user_time where t in Thread) / run.duration ?? 0) + c.bytes_acked / STREAM_RATE / run.duration;
      held = if fills_buffer then c.busy_time + min(c.busy_time, c.process.system_time ?? 0) else if limited >= 25% * c.busy_time then c.busy_time else limited;
      ratio share = max(0, min(held / run.duration, 1 - work));
  in
  condition: share >= NOTABLE and filled >= WINDOW_FULL;
  confidence: 0.9;
  severity: share;
  gain: speedup(share);
  lifts: cpus on Workload;
  explains: cpu_bound on Workload;
  silences: tcp_nagle_delay;
  where: socket_wait;
  title: "{{ 'A send buffer' if by_buffer else 'A receive window' }} of {{ window }} holds a connection to {{ c.bandwidth }}";
  advice: """
    That much in each round trip of {{ c.rtt }} is all that it allows.
    Try: leave {{ "SO_SNDBUF" if by_buffer else "the receiver's SO_RCVBUF" }} unset, so that the kernel can size it, and raise the kernel's ceiling:
      sysctl net.ipv4.tcp_{{ "w" if by_buffer else "r" }}mem
  """;

  test "64 KiB over 50 ms" {
    given c.window_limited_time = 9.5 s, c.buffer_limited_time = 0, c.busy_time = 10 s, c.bytes_acked = 13 MB;
    given c.peer_window = 64 KiB, c.rtt = 50 ms, run.duration = 10 s;
    expect holds and near(severity, 1, 0.1%);
  }
  test "a small buffer that one CPU could not beat" {
    given c.window_limited_time = 0, c.buffer_limited_time = 8 s, c.busy_time = 10 s, c.bytes_acked = 28 GB;
    given c.send_buffer = 64 KiB, c.rtt = 25 us, run.duration = 10 s;
    expect passes;
  }
  test "a slow reader" {
    given c.window_limited_time = 9.5 s, c.buffer_limited_time = 0, c.busy_time = 10 s, c.bytes_acked = 100 MB;
    given c.peer_window = 64 KiB, c.rtt = 50 us, run.duration = 10 s;
    expect passes;
  }
  test "an old kernel" { given c.bytes_acked = 13 MB, c.rtt = 50 ms, run.duration = 10 s; expect not checked; }
}

/// With no round trip known, a window of this size or less is likely to be the limit.
const SMALL_WINDOW = 64 KiB;
/// Linux lets a window grow to about this much in flight, unless its ceilings are raised.
const DEFAULT_WINDOW = 3 MB;

property tcp_window_limited (Transfer t) {
  topic: "TCP";
  how: "iperf3 --json, or the round trip as --set rtt=20ms";
  applies: (t.protocol == "tcp" and t.tool == "iperf3" ?? false) and not t.paced and not known(max_known(c.busy_time where c in Connection));

  let in_flight = t.bandwidth / t.streams * t.rtt;
      // On a short path the kernel's own choice of window follows the rate, and not the other way.
      window = t.requested_window ?? (if t.rtt >= 2 ms then t.peer_window else unknown);
      ratio unused = 1 - t.bandwidth / t.best_goodput;
  in
  severity: max(unused, 0) ?? 0.8;
  explains: cpu_bound on Workload;
  evidence filled { when: known(window) and known(in_flight); condition: in_flight >= (if window <= SMALL_WINDOW then WINDOW_FULL / 2 else 2 * WINDOW_FULL) * window; confidence: 0.9; }
  evidence small { when: t.requested_window <= SMALL_WINDOW; condition: true; confidence: 0.6; }
  evidence ceiling { condition: t.rtt >= 2 ms and near(in_flight, DEFAULT_WINDOW, 20%) and (t.retransmits < t.duration / 1 s ?? true); confidence: 0.6; }
  title: "A window of {{ window if window else in_flight }} holds each stream back";
  advice: """
    It reaches {{ t.bandwidth | bits }}{% if in_flight %}, which is {{ in_flight }} in each round trip of {{ t.rtt }}{% endif %}.
    Try: {% if t.requested_window %}leave -w out, so that the kernel can size the window, and {% endif %}raise the kernel's ceilings at both ends, or use more streams:
      sysctl net.ipv4.tcp_rmem net.ipv4.tcp_wmem
  """;

  test "iperf3 -w 64K over 20 ms" {
    given t.tool = "iperf3", t.protocol = "tcp", t.bandwidth = 3.2 MB/s, t.rtt = 20 ms, t.requested_window = 64 KiB;
    expect holds and evidence == "filled";
  }
}
