/// A line is full from this much of what headers leave of it.
const LINE_FULL = 92%;
const HOW_NIC = "two snapshots of ethtool -S and their duration, or xio diagnose -- COMMAND";

/// Goodput is at the best that the port's rate and the MTU allow. For a benchmark of the network, this is the goal.
property line_rate_bound (Transfer t) {
  topic: "networks";
  source: "The line rate less each packet's headers: 94.1% for TCP at an MTU of 1500, and 98% for RoCE at 4096.";
  how: """
    {% if beyond %}the real line rate: {{ load | bits }} is more than the one given (Gb/s is bits, GB/s bytes)
    {% elif t.tool == "nccl-tests" %}the rate of all of a host's ports together, as --set line_rate=400Gb/s
    {% elif t %}the port's rate, as --set line_rate=100Gb/s{% else %}the output of iperf3, perftest or nccl-tests{% endif %}
  """;
  tags: limits;
  applies: known(t.bandwidth) and not t.paced and (not t.is_loopback or known(run.line_rate));

  let load = t.one_way ?? t.bandwidth;
      ratio used = load / t.best_goodput;
      beyond = load > 1.1 * t.line_rate ?? false;
  in
  condition: if beyond then unknown else used >= LINE_FULL;
  confidence: 1;
  severity: min(used, 1);
  lifts: line_rate;
  explains: cpu_bound on Workload;
  silences: tcp_retransmits on Connection, tcp_retransmits on t, tcp_window_limited on Connection, tcp_window_limited on t;
  title: "The line is full";
  advice: """
    It carries {{ load | bits }}, of the {{ t.best_goodput | bits }} that headers leave of {{ t.line_rate | bits }}.
    Tuning the hosts will not add to it.
    Try: a faster port, or more of them{% if t.efficiency | number < 0.95 %}; a larger MTU would win back a few percent{% endif %}.
  """;

  test "RoCE at an MTU of 1024" {
    given t.bandwidth = 92.57 Gb/s, t.mtu = 1024 B, run.line_rate = 100 Gb/s;
    expect holds and near(severity, 1, 0.1%);
  }
  test "four fifths of the line" { given t.bandwidth = 80 Gb/s, run.line_rate = 100 Gb/s; expect passes; }
  test "no line rate" { given t.bandwidth = 80 Gb/s; expect not checked; }
}

property line_rate_bound (Nic n) {
  topic: "networks";
  how: "{% if n.load %}the port's rate, as --set line_rate=100Gb/s{% else %}{{ HOW_NIC }}{% endif %}";
  tags: limits;
  applies: n.is_busy and count(Transfer) == 0;

  // Counters have each frame's headers in them, and not its preamble and gap.
  let wire = max(n.rx_load + (n.rx_packet_rate ?? 0) * 20 B, n.tx_load + (n.tx_packet_rate ?? 0) * 20 B) ?? n.load;
      load = when_busy(wire);
      ratio used = load / n.line_rate;
  in
  condition: if used > 110% then unknown else used >= LINE_FULL;
  confidence: 1;
  severity: min(used, 1) * share_of_time(wire >= LINE_FULL * n.line_rate);
  lifts: line_rate;
  explains: cpu_bound on Workload;
  silences: tcp_retransmits on Connection, tcp_window_limited on Connection;
  title: "The line of {{ n }} is full";
  advice: """
    It carries {{ load }} ({{ load | bits }}) of its {{ n.line_rate | bits }}.
    Try: a faster port, or more of them; or send less.
  """;

  test "small packets fill the wire" {
    given n.rx_bandwidth = 952 MB/s, n.rx_packet_rate = 14.88 M/s, n.tx_bandwidth = 0, n.speed = 10 Gb/s;
    expect holds and near(used, 1, 0.1%);
  }
}

limit line_rate (Transfer t) {
  applies: not t.is_loopback;
  title: "the line rate";
  load: t.one_way;
  capacity: t.best_goodput;
}
