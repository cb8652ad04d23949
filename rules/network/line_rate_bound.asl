/// A line is full from this much of what headers leave of it. The rest allows for a benchmark's
/// ramp-up and for acknowledgements.
const LINE_FULL = 92%;
/// Timing errors can put a load a little over the line rate. Beyond this, the rate given is wrong.
const BEYOND_LINE_RATE = 110%;

/// Goodput is at the best that the port's rate and the MTU allow. For a benchmark of the network,
/// this is the goal.
property line_rate_bound (Transfer transfer) {
  topic: "networks";
  source: """
    The line rate less each packet's headers: 94.1% for TCP at an MTU of 1500, and 98% for RoCE at
    4096.
  """;
  how: """
    {% if line_rate_is_wrong %}
    the real line rate: {{ load | bits }} is more than the one given (Gb/s is bits, GB/s bytes)
    {% elif transfer.tool == "nccl-tests" %}
    the rate of all of a host's ports together, as --set line_rate=400Gb/s
    {% elif transfer %}
    the port's rate, as --set line_rate=100Gb/s
    {% else %}
    the output of iperf3, perftest or nccl-tests
    {% endif %}
  """;
  tags: limits;
  applies:
    known(transfer.bandwidth)
    and not transfer.paced
    and (not transfer.is_loopback or known(run.line_rate));

  let load = transfer.one_way ?? transfer.bandwidth;
      ratio used = load / transfer.best_goodput;
      line_rate_is_wrong = surely(load > BEYOND_LINE_RATE * transfer.line_rate);
      likely_line = nearest_line_rate(load / transfer.efficiency);
  in
  // Chance seldom puts a rate just at what headers leave of a speed that links have.
  evidence standard_rate {
    when:
      not known(transfer.line_rate)
      and known(transfer.one_way)
      and transfer.protocol != "udp"
      and surely(fills_some_line(load / transfer.efficiency));
    condition: true;
    confidence: 0.6;
    severity: 1;
    level: low;
    title: "The network link is full, if it is of {{ likely_line | bits }}";
    advice: """
      It carries {{ load | bits }}, which is all that headers leave of that rate.
      Try: if the port is faster, give its rate as --set line_rate=100Gb/s.
    """;
  }
  evidence line {
    condition: if line_rate_is_wrong then unknown else used >= LINE_FULL;
    confidence: 1;
    severity: min(used, 1);
  }
  lifts: line_rate;
  explains: cpu_bound on Workload, slow_peer on Dependency;
  silences: tcp_retransmits on Connection, tcp_retransmits on transfer,
    tcp_window_limited on Connection, tcp_window_limited on transfer;
  title: "The network link is full";
  advice: """
    It carries {{ load | bits }}. After packet headers, a link of {{ transfer.line_rate | bits }}
    has room for {{ transfer.best_goodput | bits }}, so tuning the hosts will not add to it.
    Try: a faster port, or more of them
    {%- if transfer.efficiency | number < 0.95 %}; a larger MTU would win back a few percent
    {%- endif %}.
  """;

  test "RoCE at an MTU of 1024" {
    given transfer.bandwidth = 92.57 Gb/s, transfer.mtu = 1024 B, run.line_rate = 100 Gb/s;
    expect holds and near(severity, 1, 0.1%);
  }
  test "four fifths of the line" {
    given transfer.bandwidth = 80 Gb/s, run.line_rate = 100 Gb/s;
    expect passes;
  }
  test "no line rate" { given transfer.bandwidth = 80 Gb/s; expect not checked; }
}

/// What traffic takes of the line. Counters leave out each frame's preamble and gap.
function on_the_wire(float load, float packet_rate) = load + (packet_rate ?? 0) * PREAMBLE_AND_GAP;

// The same from a port's counters, where no benchmark ran.
property line_rate_bound (Nic nic) {
  topic: "networks";
  how: """
    {% if nic.load %}the port's rate, as --set line_rate=100Gb/s{% else %}{{ HOW_NIC }}{% endif %}
  """;
  tags: limits;
  applies: nic.is_busy and count(Transfer) == 0;

  let wire_load =
        max(on_the_wire(nic.rx_load, nic.rx_packet_rate),
          on_the_wire(nic.tx_load, nic.tx_packet_rate))
        ?? nic.load;
      load = when_busy(wire_load);
      ratio used = load / nic.line_rate;
  in
  condition: if used > BEYOND_LINE_RATE then unknown else used >= LINE_FULL;
  confidence: 1;
  severity: min(used, 1) * share_of_time(wire_load >= LINE_FULL * nic.line_rate);
  lifts: line_rate;
  explains: cpu_bound on Workload, slow_peer on Dependency;
  silences: tcp_retransmits on Connection, tcp_window_limited on Connection;
  title: "The network link of {{ nic }} is full";
  advice: """
    It carries {{ load }} ({{ load | bits }}) of its {{ nic.line_rate | bits }}.
    Try: a faster port, or more of them; or send less.
  """;

  test "small packets fill the wire" {
    given nic.rx_bandwidth = 952 MB/s, nic.rx_packet_rate = 14.88 M/s, nic.tx_bandwidth = 0;
    given nic.speed = 10 Gb/s;
    expect holds and near(used, 1, 0.1%);
  }
}

limit line_rate (Transfer transfer) {
  applies: not transfer.is_loopback;
  title: "the line rate";
  load: transfer.one_way;
  capacity: transfer.best_goodput;
}
