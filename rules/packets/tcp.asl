// The TCP rules, from a packet capture.

const HOW_CAPTURE = "a capture of both directions, from before the connection opens";
/// Fewer events than this may be accidents.
const SEVERAL_EVENTS = 5;
/// A flow gives a rate to judge from this many packets, or from a twentieth of them over this time.
const MANY_PACKETS = 1000;
const LASTING_FLOW = 100 ms;

function is_bulk(TcpFlow flow) =
  flow.is_main
  and possibly(flow.packets >= MANY_PACKETS
    or (flow.duration >= LASTING_FLOW and flow.segments >= MANY_PACKETS / 20));

property tcp_retransmits (TcpFlow flow) {
  topic: "TCP";
  how: HOW_CAPTURE;
  applies: flow.is_main;

  let ratio loss = flow.retransmits / flow.segments;
      ratio silent = min(flow.timeout_time / flow.duration, 1);
      in_flight = flow.bandwidth * flow.rtt;
      window_at_this_loss = (flow.segment_size ?? ASSUMED_SEGMENT) * MATHIS_CONSTANT / sqrt(loss);
      // On a short path the window that loss leaves still fills the link.
      is_held_down =
        loss >= LIGHT_LOSS
        and flow.min_rtt >= LONG_PATH
        and in_flight <= BEYOND_MATHIS * window_at_this_loss;
      is_repeated = flow.retransmitted_packets >= SEVERAL_EVENTS;
  in
  evidence timeouts {
    when: silent >= HARMFUL_SEVERITY and flow.timeouts >= 2;
    condition: true;
    confidence: 0.9;
    severity: silent;
    gain: speedup(silent);
  }
  evidence losses {
    condition: is_repeated and (loss >= HEAVY_LOSS or surely(is_held_down));
    confidence: 0.9;
    severity: max(1 - flow.bandwidth / flow.best_goodput, 0) ?? HARMFUL_SEVERITY;
    unsized: "the path's rate, as --set line_rate=10Gb/s";
  }
  explains: tcp_window_limited, slow_peer, slow_peer on TcpService, tcp_nagle_delay on TcpService,
    round_trips on TcpService;
  title: "{{ loss }} of a connection's segments are lost";
  advice: """
    It sends {{ flow.retransmits }} again
    {%- if flow.timeouts | number %}, and stands still for {{ flow.timeout_time }} waiting for
    timeouts{% endif %}.
    Try: find where they are dropped (a full queue, a policer, a bad link):
      ip -s link; tc -s qdisc; nstat -z | grep -i drop
  """;

  test "a capture with timeouts" {
    given flow.segments = 1000, flow.retransmits = 50, flow.retransmitted_packets = 50;
    given flow.timeouts = 10, flow.timeout_time = 2 s, flow.duration = 4 s;
    expect holds and severity == 0.5;
  }
  test "a capture with a stray loss" {
    given flow.segments = 20, flow.retransmits = 1, flow.retransmitted_packets = 1;
    given flow.timeouts = 0, flow.timeout_time = 0, flow.duration = 1 s;
    expect passes;
  }
}

property tcp_window_limited (TcpFlow flow) {
  topic: "TCP";
  how: HOW_CAPTURE;
  applies: is_bulk(flow);

  // A tap at the receiver sees each segment acknowledged at once, and so never a full window.
  let ratio filled = flow.bandwidth * flow.rtt / flow.peer_window;
      ratio full = flow.full_window_time / flow.duration;
      is_filled = full >= OFTEN_LIMITED or (flow.min_rtt >= LONG_PATH and filled >= MOSTLY);
      // A larger window would only lengthen a queue that is already there.
      only_queues = flow.rtt >= flow.min_rtt + max(flow.min_rtt, STANDING_QUEUE);
      ratio share = max(0, 1 - flow.bandwidth / (flow.best_goodput ?? STREAM_RATE));
      // On a short path a large window fills only when the receiving host is behind.
      is_too_small = flow.min_rtt >= LONG_PATH or flow.peer_window <= SMALL_WINDOW;
  in
  condition: is_filled and is_too_small and not surely(only_queues) and share >= NOTABLE;
  confidence: 0.9;
  severity: min(share, max(2 * full, filled));
  explains: slow_peer;
  title: "A receive window of {{ flow.peer_window }} holds a connection to {{ flow.bandwidth }}";
  advice: """
    That much in each round trip of {{ flow.rtt }} is all that it allows.
    Try: leave the receiver's SO_RCVBUF unset, so that the kernel can size it, and raise the
    kernel's ceiling:
      sysctl net.ipv4.tcp_rmem
  """;

  test "64 KiB over 50 ms, seen at the receiver" {
    given flow.bytes = 13 MB, flow.duration = 10 s, flow.rtt = 50 ms, flow.min_rtt = 50 ms;
    given flow.peer_window = 64 KiB, flow.full_window_time = 0;
    expect holds and level == "high";
  }
}

property slow_peer (TcpFlow flow) {
  topic: "TCP";
  how: HOW_CAPTURE;
  applies: is_bulk(flow);

  let ratio share = min(flow.closed_window_time / flow.duration, 1); in
  condition: share >= 3 * NOTABLE and flow.bandwidth < STREAM_RATE / 3;
  confidence: 0.9;
  severity: share;
  gain: speedup(SAVED_OF_REPLIES * share);
  title: "The receiver is slow to read, and closes its window";
  advice: """
    Unread data stops the sender for {{ share }} of the time, with {{ flow.zero_windows }} zero
    windows. The network is not the cause, and a larger buffer would only put it off.
    Try: diagnose the receiving program:
      xio diagnose --pid PID
  """;

  test "zero windows" {
    given flow.closed_window_time = 9 s, flow.duration = 10 s, flow.bytes = 100 MB;
    expect holds and severity == 0.9;
  }
}

/// Clients give up on a reply at about this time, and long polls are set just below it.
const LONGEST_REPLY = 20 s;

property slow_peer (TcpService service) {
  topic: "TCP";
  how: HOW_CAPTURE;
  applies: service.is_main and service.exchanges > 0;

  let ratio share = min(service.server_time / service.time, 1);
      reply_time = service.server_time / service.exchanges;
      round_trip = service.network_time / service.exchanges;
  in
  condition: share >= 3 * NOTABLE and reply_time >= SLOW_REPLY;
  // A few long silences may as well be a long poll, or a server that speaks unasked.
  confidence:
    if service.exchanges >= SEVERAL_EVENTS
      and possibly(service.typical_reply_time >= reply_time / 4) then 0.9
    else if service.exchanges < SEVERAL_EVENTS and reply_time < LONGEST_REPLY then 0.3
    else 0.09;
  severity: share;
  gain: speedup(SAVED_OF_REPLIES * share);
  title: "The server at {{ service }} takes {{ reply_time }} for each reply";
  advice: """
    That is {{ share }} of its connections' time, over {{ service.exchanges }} requests. The network
    takes {{ round_trip }} for each.
    Try: diagnose the server, or keep more requests in flight:
      xio diagnose --pid PID
  """;

  test "20 ms for each reply" {
    given service.exchanges = 100, service.server_time = 2 s, service.time = 2.5 s;
    expect holds and near(severity, 0.8, 0.1%);
  }
}

property round_trips (TcpService service) {
  topic: "TCP";
  how: HOW_CAPTURE;
  applies: service.is_main and service.exchanges >= 4 * SEVERAL_EVENTS;

  let ratio share = min(service.network_time / service.time, 1);
      round_trip = service.network_time / service.exchanges;
  in
  condition: share >= 3 * NOTABLE and round_trip >= LONG_PATH;
  confidence: INFERRED;
  severity: share;
  title: "Each request to {{ service }} waits {{ round_trip }} for the network";
  advice: """
    {{ service.exchanges }} round trips take {{ share }} of its connections' time.
    Try: batch or pipeline the requests, or move the client nearer.
  """;

  test "one request at a time across a continent" {
    given service.exchanges = 100, service.network_time = 5 s, service.time = 5.5 s;
    expect holds;
  }
}

property tcp_nagle_delay (TcpService service) {
  topic: "TCP";
  how: HOW_CAPTURE;
  applies: service.is_main;

  let ratio share = min(service.nagle_time / service.time, 1); in
  condition: service.nagle_stalls >= SEVERAL_EVENTS and share >= NOTABLE;
  confidence: 0.9;
  severity: share;
  gain: likely_gain(share);
  explains: slow_peer;
  title: "Small writes wait for delayed acknowledgements";
  advice: """
    {{ service.nagle_stalls }} times, a small segment went out only when the one before it was
    acknowledged. That took {{ service.nagle_time }} in all.
    Try: write each message in one call (writev), or turn Nagle's algorithm off:
      setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &one, sizeof one)
  """;

  test "write, write, read, in a capture" {
    given service.nagle_stalls = 50, service.nagle_time = 2 s, service.time = 2.2 s;
    expect holds and level == "high";
  }
}

/// The flows that run beside this one, between any hosts, share the tap's link.
function captured_bandwidth() =
  sum_known(flow.bytes where flow in TcpFlow) / max_known(flow.duration where flow in TcpFlow);

property line_rate_bound (TcpFlow flow) {
  topic: "networks";
  how: "the port's rate, as --set line_rate=10Gb/s";
  applies: flow.is_largest and is_bulk(flow);
  tags: limits;

  let load = captured_bandwidth();
      ratio used = load / flow.best_goodput;
  in
  condition: used >= LINE_FULL;
  confidence: 1;
  severity: min(used, 1);
  silences: tcp_retransmits on TcpFlow, tcp_window_limited on TcpFlow, traffic_shaped on TcpFlow;
  title: "The network link is full";
  advice: """
    It carries {{ load | bits }}, of the {{ flow.best_goodput | bits }} that headers leave.
    Try: a faster port, or more of them.
  """;

  test "a full gigabit in a capture" {
    given flow.bytes = 1176 MB, flow.duration = 10 s, run.line_rate = 1 Gb/s;
    given Capture.packets = 1 M;
    expect holds;
  }
}
