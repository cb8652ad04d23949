/// Under this share of what the line allows, something is wrong, and not only untuned.
const FAR_BELOW_LINE = 70%;
/// RDMA messages under this size are limited by the card's rate of messages, and not by its line.
const LINE_FILLING_MESSAGE = 4 KiB;

/// A benchmark reaches far less than its line allows, and nothing in the inputs says why.
property below_line_rate (Transfer transfer) {
  topic: "networks";
  source: "The line rate less each packet's headers, against what the benchmark reached.";
  how: "the port's rate, as --set line_rate=100Gb/s";
  tags: fallback;
  applies:
    known(transfer.bandwidth)
    and not transfer.paced
    and (not transfer.is_loopback or known(run.line_rate))
    and possibly(transfer.protocol != "udp" or known(transfer.requested_bandwidth))
    and possibly(transfer.protocol != "rdma" or transfer.message_size >= LINE_FILLING_MESSAGE);

  let load = transfer.one_way ?? transfer.bandwidth;
      ratio used = load / transfer.best_goodput;
      has_cause =
        surely(holds(tcp_retransmits, transfer))
        or surely(holds(tcp_window_limited, transfer))
        or surely(holds(core_bound, transfer))
        or surely(holds(udp_loss, transfer))
        or surely(holds(traffic_shaped, transfer));
      is_tcp = surely(transfer.tool == "iperf3");
  in
  condition: used < FAR_BELOW_LINE and not has_cause;
  // The shortfall is measured, but the path may have a slower hop than the port.
  confidence: 0.5;
  severity: 1 - used;
  title: "It reaches only {{ used }} of the line rate";
  advice: """
    It carries {{ load | bits }}, where the link has room for {{ transfer.best_goodput | bits }}.
    {% if is_tcp and transfer.retransmits and transfer.retransmits | number == 0 %}
    Nothing is lost, so the path is not dropping packets.
    {% endif %}
    {% if is_tcp %}
    Try: more streams (-P 4), which help if it is a window or one CPU. Then the other direction
    (-R), which helps if it is one host's power saving (ASPM, EEE), PCIe link or pause frames. If
    neither helps, the path has a slower hop or a shaper. If -b set this rate, save the command line
    too.
    {% else %}
    Try: more queue pairs or larger messages, which help if too little is in flight. Then look for a
    narrow link or ACS in lspci -vv, and for pauses or loss in two snapshots of ethtool -S.
    {% endif %}
  """;

  test "4% of a gigabit" {
    given transfer.protocol = "tcp", transfer.bandwidth = 37 Mb/s, run.line_rate = 1 Gb/s;
    expect holds and near(severity, 0.96, 1%);
  }
  test "nine tenths" {
    given transfer.protocol = "tcp", transfer.bandwidth = 850 Mb/s, run.line_rate = 1 Gb/s;
    expect passes;
  }
  test "no line rate" { given transfer.bandwidth = 37 Mb/s; expect not checked; }
}
