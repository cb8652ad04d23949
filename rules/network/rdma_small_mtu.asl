/// Until the line is seen to be full, a small MTU is only a risk. This keeps it just under
/// `medium`, which starts at 0.10.
const MOST_MTU_RISK = 0.09;

/// The RDMA MTU is below 4096 B, so more of the line goes to headers. That costs only when the line
/// is full.
property rdma_small_mtu (Transfer transfer) {
  topic: "RDMA";
  source: """
    RoCEv2 adds 82 B to each packet: 92.6% of the line is payload at 1024 B, and 98% at 4096 B.
  """;
  how: "the output of ib_write_bw with its banner, or of ibv_devinfo";
  applies:
    surely(transfer.protocol == "rdma" and known(transfer.one_way) and not transfer.is_loopback);

  // An MTU beyond the size of the messages gains nothing.
  let best_mtu = min(BEST_RDMA_MTU, transfer.message_size ?? BEST_RDMA_MTU);
      best_efficiency = rdma_efficiency(transfer, best_mtu);
      ratio wasted = 1 - transfer.efficiency / best_efficiency;
  in
  condition: transfer.mtu < best_mtu;
  confidence: 1;

  evidence full_line {
    when: holds(line_rate_bound, transfer);
    severity: wasted;
    gain: speedup(wasted);
    lifts: line_rate;
  }
  evidence setting {
    severity: min(wasted, MOST_MTU_RISK);
    unsized: "the line rate, as --set line_rate=100Gb/s: with room on the line it costs nothing";
  }
  title: "An RDMA MTU of {{ transfer.mtu }} leaves {{ transfer.efficiency }} of the line for data";
  advice: """
    That is {{ wasted }} less data than the line would carry at an MTU of {{ best_mtu }}.
    Try: raise the MTU to 4200 or more on both hosts and on every switch between them:
      sudo ip link set DEVICE mtu 4200
  """;

  test "1024 B on a full line" {
    given transfer.protocol = "rdma", transfer.mtu = 1024 B, transfer.bandwidth = 92.57 Gb/s;
    given run.line_rate = 100 Gb/s;
    expect holds and near(severity, 5.6%, 1%);
  }
  test "messages that fit a packet" {
    given transfer.protocol = "rdma", transfer.mtu = 1024 B, transfer.bandwidth = 20 Gb/s;
    given transfer.message_size = 512 B;
    expect passes;
  }
  test "no MTU" {
    given transfer.protocol = "rdma", transfer.bandwidth = 20 Gb/s;
    expect not checked;
  }
}

// The same from a port's settings, where no benchmark ran on it.
property rdma_small_mtu (RdmaPort port) {
  topic: "RDMA";
  how: "the output of ibv_devinfo";
  applies: count(port.transfers) == 0 and known(port.max_mtu) and possibly(port.is_up);

  let ratio wasted = 1 - roce_efficiency(port.mtu) / roce_efficiency(port.max_mtu); in
  condition: port.mtu < port.max_mtu;
  confidence: 1;
  severity: min(wasted, MOST_MTU_RISK);
  unsized: "a benchmark that fills the line: so far this is a risk, and no fault";
  title: "{{ port }} has an RDMA MTU of {{ port.mtu }}, and could have {{ port.max_mtu }}";
  advice: """
    On a full line, the extra headers cost large messages {{ wasted }} of their rate.
    Try: raise the MTU to 4200 or more on both hosts and on every switch between them.
  """;

  test "a port at 1024 B" {
    given port.mtu = 1024 B, port.max_mtu = 4096 B;
    expect holds and level == "low";
  }
}
