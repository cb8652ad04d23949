/// Drops are reported from this share of the packets.
const DROPPED = 0.1%;

/// Packets arrive faster than the host takes them, and a receive ring or the port's buffer overflows.
property nic_drops (Nic n) {
  topic: "networks";
  source: "The drivers' own counters of full rings and buffers. One packet in a thousand is enough to hold TCP or RDMA down.";
  how: HOW_NIC;
  applies: n.in_use and (known(n.rx_missed) or known(n.rx_port_drops) or not known(run.recorded_time));

  let in_rings = rate(n.rx_missed);
      in_port = rate(n.rx_port_drops);
      drops = in_rings + in_port ?? in_rings ?? in_port;
      ratio lost = drops / (drops + n.rx_packet_rate);
      by_ring = in_rings >= (in_port ?? 0) ?? false;
  in
  condition: drops >= 1/s and (lost >= DROPPED ?? drops >= 100/s);
  confidence: 0.9;
  evidence much { when: lost >= NOTABLE; severity: lost; gain: speedup(lost); }
  evidence some { severity: UNSIZED_SEVERITY; unsized: "the senders' own rates"; }
  explains: tcp_retransmits on Connection, tcp_retransmits on n.transfers, rdma_retransmits on n.ports;
  title: "{{ n }} drops {{ lost ~ ' of its' if lost else 'some' }} packets on arrival";
  advice: """
    It drops {{ drops }} {{ "because its receive rings are full" if by_ring else "in the port's own buffer, which PCIe does not drain in time" }}.
    {% if by_ring %}
    Try: larger rings, more queues over more CPUs, or less work for each packet:
      ethtool -g {{ n | shell }}; ethtool -l {{ n | shell }}
    {% else %}
    Try: check its PCIe link and its NUMA node, or turn on flow control:
      ethtool -a {{ n | shell }}
    {% endif %}
  """;

  test "a fifth are missed" { given n.rx_missed = 2 M, n.rx_packets = 8 M, run.duration = 10 s; expect holds and severity == 0.2; }
  test "one in a million" { given n.rx_missed = 80, n.rx_packets = 80 M, run.duration = 10 s; expect passes; }
  test "no duration" { given n.rx_missed = 2 M, n.rx_packets = 8 M; expect not checked; }
}
