/// The data in flight has reached a window from this much of it. Half of a buffer goes to the
/// kernel's own records, and the rest is not always full.
const WINDOW_FULL = 25%;
/// With this much of a buffer in flight, it has no more room.
const BUFFER_FULL = 50%;
/// A connection that the kernel's timers find limited for this much of its busy time is limited
/// throughout, since they miss the time in which the window is in flight.
const OFTEN_LIMITED = 25%;
/// What one stream carries when only its CPU holds it back.
const STREAM_RATE = 3 GB/s;

/// A connection's rate is its window over its round trip: the peer's receive window or its own send
/// buffer is too small. A peer that is slow to read closes its window too, and that is not this.
property tcp_window_limited (Connection connection) {
  topic: "TCP";
  source: """
    The kernel's own timers in tcp_info (tcpi_rwnd_limited, tcpi_sndbuf_limited), and the
    bandwidth-delay product.
  """;
  how: HOW_TCP;

  let busy = connection.busy_time;
      in_flight = connection.bytes_acked / busy * connection.rtt;
      // A sender that never has to wait, because its peer runs in its place, starts no timer.
      fills_buffer =
        surely(in_flight >= BUFFER_FULL * connection.send_buffer
          and connection.window_limited_time < OFTEN_LIMITED * busy);
      by_buffer = fills_buffer or connection.buffer_limited_time > connection.window_limited_time;
      window = if by_buffer then connection.send_buffer else max_over_time(connection.peer_window);
      ratio filled = in_flight / window;
      timed = connection.window_limited_time + connection.buffer_limited_time;
      // Such a sender also spends its kernel time on the many small segments.
      held =
        if fills_buffer then busy + min(busy, connection.process.system_time ?? 0)
        else if timed >= OFTEN_LIMITED * busy then busy
        else timed;
      // The program's own work and the copying would remain.
      remaining =
        (max_known(thread.user_time where thread in Thread) ?? 0)
        + connection.bytes_acked / STREAM_RATE;
      // A receiver that is blocked on a full pipe is slow to read, whatever its window.
      backed_up = max_known(process.writers_wait_time where process in Process) ?? 0;
      ratio share = max(0, min(held - backed_up, run.duration - remaining) / run.duration);
  in
  confidence: 0.9;

  evidence totals {
    when: not known(rate(busy)) and known(timed / busy);
    // The window may also have been closed by a peer that was slow to read.
    condition: timed >= OFTEN_LIMITED * busy and timed >= TELLING_RECORDING;
    severity: HARMFUL_SEVERITY;
    unsized: "the program itself, as xio diagnose --pid PID";
    title: """
      {{ 'Its send buffer' if by_buffer else "The peer's window" }} has held a connection back for
      {{ timed }} of {{ busy }}
    """;
    advice: """
      {% if not by_buffer %}The window is too small, or the peer is slow to read.{% endif %}
      Try: leave {{ "SO_SNDBUF" if by_buffer else "the receiver's SO_RCVBUF" }} unset, so that the
      kernel can size it, and raise the kernel's ceiling:
        sysctl net.ipv4.tcp_{{ "w" if by_buffer else "r" }}mem
    """;
  }
  evidence run {
    condition: share >= NOTABLE and filled >= WINDOW_FULL;
    severity: share;
    gain: speedup(share);
  }
  lifts: cpus on Workload;
  explains: cpu_bound on Workload, slow_peer on Dependency;
  silences: tcp_nagle_delay;
  where: socket_wait;
  title: """
    {{ 'A send buffer' if by_buffer else 'A receive window' }} of {{ window }} holds a connection to
    {{ connection.bandwidth }}
  """;
  advice: """
    That much in each round trip of {{ connection.rtt }} is all that it allows.
    Try: leave {{ "SO_SNDBUF" if by_buffer else "the receiver's SO_RCVBUF" }} unset, so that the
    kernel can size it, and raise the kernel's ceiling:
      sysctl net.ipv4.tcp_{{ "w" if by_buffer else "r" }}mem
  """;

  test "64 KiB over 50 ms" {
    given connection.window_limited_time = 9.5 s, connection.buffer_limited_time = 0;
    given connection.busy_time = 10 s, connection.bytes_acked = 13 MB;
    given connection.peer_window = 64 KiB, connection.rtt = 50 ms, run.duration = 10 s;
    expect holds and near(severity, 1, 0.1%);
  }
  test "a small buffer that one CPU could not beat" {
    given connection.window_limited_time = 0, connection.buffer_limited_time = 8 s;
    given connection.busy_time = 10 s, connection.bytes_acked = 28 GB;
    given connection.send_buffer = 64 KiB, connection.rtt = 25 us, run.duration = 10 s;
    expect passes;
  }
  test "a slow reader" {
    given connection.window_limited_time = 9.5 s, connection.buffer_limited_time = 0;
    given connection.busy_time = 10 s, connection.bytes_acked = 100 MB;
    given connection.peer_window = 64 KiB, connection.rtt = 50 us, run.duration = 10 s;
    expect passes;
  }
  test "an old kernel" {
    given connection.bytes_acked = 13 MB, connection.rtt = 50 ms, run.duration = 10 s;
    expect not checked;
  }
}

/// With no round trip known, a window of this size or less is likely to be the limit.
const SMALL_WINDOW = 64 KiB;
/// So small a window is reached from this much of it, as more of it goes to the kernel's records.
const SMALL_WINDOW_FULL = 12.5%;
/// Linux lets a window grow to about this much in flight, unless its ceilings are raised.
const DEFAULT_WINDOW = 3 MB;
/// The ceilings differ between kernels by about this much.
const DEFAULT_WINDOW_SPREAD = 20%;
/// On a shorter path, the kernel's own choice of window follows the rate, and not the other way.
const LONG_PATH = 2 ms;

// From iperf3's report.
property tcp_window_limited (Transfer transfer) {
  topic: "TCP";
  how: "iperf3 --json, or the round trip as --set rtt=20ms";
  applies:
    is_unpaced_tcp(transfer)
    and not known(max_known(connection.busy_time where connection in Connection));

  let in_flight = transfer.bandwidth / transfer.streams * transfer.rtt;
      long_path = transfer.rtt >= LONG_PATH;
      window = transfer.requested_window ?? (if long_path then transfer.peer_window else unknown);
      ratio full_from = if window <= SMALL_WINDOW then SMALL_WINDOW_FULL else BUFFER_FULL;
      lossless = possibly(transfer.retransmits / transfer.duration < STEADY_RETRANSMITS);
  in
  severity: transfer_severity(transfer);
  explains: cpu_bound on Workload, slow_peer on Dependency;
  evidence filled {
    when: known(window) and known(in_flight);
    condition: in_flight >= full_from * window;
    confidence: 0.9;
  }
  evidence small {
    when: transfer.requested_window <= SMALL_WINDOW;
    condition: true;
    confidence: 0.6;
  }
  evidence ceiling {
    condition: long_path and near(in_flight, DEFAULT_WINDOW, DEFAULT_WINDOW_SPREAD) and lossless;
    confidence: 0.6;
  }
  title: "A window of {{ window if window else in_flight }} holds each stream back";
  advice: """
    It reaches {{ transfer.bandwidth | bits }}
    {%- if in_flight %}, which is {{ in_flight }} in each round trip of {{ transfer.rtt }}
    {%- endif %}.
    Try: {% if transfer.requested_window %}leave -w out, so that the kernel can size the window, and
    {% endif %}raise the kernel's ceilings at both ends, or use more streams:
      sysctl net.ipv4.tcp_rmem net.ipv4.tcp_wmem
  """;

  test "iperf3 -w 64K over 20 ms" {
    given transfer.tool = "iperf3", transfer.protocol = "tcp", transfer.bandwidth = 3.2 MB/s;
    given transfer.rtt = 20 ms, transfer.requested_window = 64 KiB;
    expect holds and evidence == "filled";
  }
}
