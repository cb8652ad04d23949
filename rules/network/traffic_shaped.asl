/// A shaper holds the rate within this much from one interval to the next. Loss, a busy CPU and
/// other traffic all vary more.
const EVEN_RATE = 5%;
/// A sender counts what it hands to its socket, whose buffer makes that vary by up to this much.
const FAIRLY_EVEN_RATE = 25%;
/// A policer drops at least this much of what TCP sends. Less may be a bad link's random loss.
const POLICED_LOSS = 10%;
/// Packets wait in a queue from this much over the least round trip.
const STANDING_QUEUE = 1 ms;

/// The nearest rate that Ethernet or InfiniBand has, from a gigabit up.
function nearest_line_rate(float rate) =
  if rate < 1.6 Gb/s then 1 Gb/s
  else if rate < 3.5 Gb/s then 2.5 Gb/s
  else if rate < 7 Gb/s then 5 Gb/s
  else if rate < 16 Gb/s then 10 Gb/s
  else if rate < 32 Gb/s then 25 Gb/s
  else if rate < 45 Gb/s then 40 Gb/s
  else if rate < 70 Gb/s then 50 Gb/s
  else if rate < 140 Gb/s then 100 Gb/s
  else if rate < 280 Gb/s then 200 Gb/s
  else if rate < 560 Gb/s then 400 Gb/s
  else 800 Gb/s;

/// The rate on the wire is within 3% below one that links have, and not above it.
function fills_some_line(float wire_rate) = near(wire_rate, 99% * nearest_line_rate(wire_rate), 2%);

function power_of_ten_below(float rate) =
  if rate < 10 Mb/s then 1 Mb/s
  else if rate < 100 Mb/s then 10 Mb/s
  else if rate < 1 Gb/s then 100 Mb/s
  else 1 Gb/s;

/// People set limits in round figures, which count each packet's headers too.
function is_round_limit(float goodput) =
  near(goodput, 95.5% * ceil(goodput / power_of_ten_below(goodput)) * power_of_ten_below(goodput),
    1.5%);

/// The rate is held level, below the line's, by a shaper, a policer, a quota or a slower hop.
property traffic_shaped (Transfer transfer) {
  topic: "networks";
  source: """
    Flach et al., An Internet-Wide Analysis of Traffic Policing (SIGCOMM 2016): a token bucket gives
    an even rate, and queues or drops the rest.
  """;
  how: "iperf3's report with its intervals, and the port's rate as --set line_rate=10Gb/s";
  applies: is_unpaced_tcp(transfer) and not transfer.is_loopback;

  let wire_rate = transfer.bandwidth / transfer.efficiency;
      // A window or a CPU also gives an even rate, but leaves no queue and loses nothing.
      loses = surely(transfer.retransmits / transfer.duration >= STEADY_RETRANSMITS);
      queues = surely(transfer.rtt >= transfer.min_rtt + max(transfer.min_rtt, STANDING_QUEUE));
      is_even = transfer.rate_variation <= EVEN_RATE and (loses or queues);
      is_set = transfer.rate_variation <= FAIRLY_EVEN_RATE and is_round_limit(transfer.bandwidth);
      is_below_line =
        transfer.bandwidth < FAR_BELOW_LINE * transfer.best_goodput
        ?? (if fills_some_line(wire_rate) then false else unknown);
  in
  condition: (is_even or is_set) and is_below_line and not surely(transfer.cpu_busy >= CORE_FULL);
  // One rate in eight is round by chance.
  confidence: if is_even or queues then 0.7 else 0.28;
  severity: transfer_severity(transfer);
  explains: tcp_retransmits, tcp_retransmits on Connection, below_line_rate, cpu_bound on Workload,
    slow_peer on Dependency;
  title: "Something on the path holds the rate at {{ wire_rate | bits }}";
  advice: """
    On a port of {{ transfer.line_rate | bits }}, the rate varies by {{ transfer.rate_variation }}
    {{- ", and is a round figure" if is_set }}{{ ", while packets queue" if queues }}.
    Try: look for a shaper or a policer, a cloud instance's allowance, or a slower hop:
      tc -s qdisc; tc -s class show dev DEVICE; ethtool -S DEVICE | grep allowance
  """;

  test "a policer at 200 Mb/s" {
    given transfer.tool = "iperf3", transfer.protocol = "tcp", transfer.bandwidth = 190 Mb/s;
    given transfer.rate_variation = 1%, transfer.retransmits = 900, transfer.duration = 10 s;
    given run.line_rate = 10 Gb/s;
    expect holds and level == "high";
  }
  test "a full gigabit" {
    given transfer.tool = "iperf3", transfer.protocol = "tcp", transfer.bandwidth = 941 Mb/s;
    given transfer.rate_variation = 0.1%, transfer.retransmits = 90, transfer.duration = 10 s;
    expect passes;
  }
  test "no line rate" {
    given transfer.tool = "iperf3", transfer.protocol = "tcp", transfer.bandwidth = 190 Mb/s;
    given transfer.rate_variation = 1%, transfer.retransmits = 900, transfer.duration = 10 s;
    expect not checked;
  }
}

property traffic_shaped (TcpFlow flow) {
  topic: "networks";
  how: "a capture of a second or more";
  applies: flow.is_largest and is_bulk(flow);

  let wire_rate = captured_bandwidth() / tcp_efficiency(flow.segment_size ?? ASSUMED_SEGMENT);
      queue = flow.rtt - flow.min_rtt;
      // An application that paces itself leaves no queue and loses nothing.
      pushes_back =
        queue >= max(STANDING_QUEUE, flow.min_rtt / 4)
        or flow.retransmits / flow.segments >= POLICED_LOSS;
      is_below_line = wire_rate < FAR_BELOW_LINE * run.line_rate ?? not fills_some_line(wire_rate);
  in
  condition:
    flow.rate_variation <= EVEN_RATE
    and pushes_back
    and is_below_line
    and possibly(flow.closed_window_time < NOTABLE * flow.duration);
  confidence: if known(run.line_rate) then 0.8 else 0.6;
  severity: 1 - wire_rate / run.line_rate ?? HARMFUL_SEVERITY;
  unsized: "the port's rate, as --set line_rate=10Gb/s";
  explains: tcp_retransmits on TcpFlow, tcp_window_limited on TcpFlow;
  title: "Something on the path holds the rate at {{ wire_rate | bits }}";
  advice: """
    The rate varies by only {{ flow.rate_variation }}, while packets queue for {{ queue }} and
    {{ flow.retransmits }} segments are lost.
    Try: unless a link of the path has that speed, look for a shaper, a policer or a cloud
    instance's allowance:
      tc -s qdisc; tc -s class show dev DEVICE; ethtool -S DEVICE | grep allowance
  """;

  test "a shaper's queue" {
    given flow.bytes = 60 MB, flow.duration = 10 s, flow.rate_variation = 1%;
    given flow.rtt = 20 ms, flow.min_rtt = 50 us, Capture.packets = 1 M;
    expect holds;
  }
  test "a paced sender on a link that loses 1%" {
    given flow.bytes = 60 MB, flow.duration = 10 s, flow.rate_variation = 1%, Capture.packets = 1 M;
    given flow.rtt = 60 us, flow.min_rtt = 50 us, flow.segments = 40 k, flow.retransmits = 400;
    expect passes;
  }
}
