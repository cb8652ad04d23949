/// Drops are reported from this share of the packets, which is enough to hold TCP or RDMA down.
const DROPPED = 0.1%;
/// Rarer drops than this are strays, whatever their share.
const STRAY_DROPS = 1/s;
/// Where the packets were not counted, drops are reported from this rate. It is 0.1% of about
/// what a port of 1 Gb/s carries.
const MANY_DROPS = 100/s;

/// Totals since boot show a habit from this many drops or errors.
const MANY_SINCE_BOOT = 1000;

/// Packets arrive faster than the host takes them, and a receive ring or the port's buffer
/// overflows.
property nic_drops (Nic nic) {
  topic: "networks";
  source: """
    The drivers' own counters of full rings and buffers. One packet in a thousand is enough to hold
    TCP or RDMA down.
  """;
  how: HOW_NIC;
  applies: nic.in_use and could_be_counted(known(nic.rx_missed) or known(nic.rx_port_drops));

  let ring_drops = rate(nic.rx_missed);
      port_drops = rate(nic.rx_port_drops);
      drops = sum_of_known(ring_drops, port_drops);
      ratio lost = drops / (drops + nic.rx_packet_rate);
      mostly_in_rings = surely(ring_drops >= (port_drops ?? 0));
      // Drivers differ in whether the kernel's own count takes in full rings.
      count_dropped = larger_known(sum_of_known(nic.rx_missed, nic.rx_port_drops), nic.rx_dropped);
      ratio lost_ever = count_dropped / (count_dropped + nic.rx_packets);
      is_counted_by_card =
        surely(sum_of_known(nic.rx_missed, nic.rx_port_drops) >= DROPPED * nic.rx_packets);
  in
  condition: drops >= STRAY_DROPS and (lost >= DROPPED ?? drops >= MANY_DROPS);
  confidence: 0.9;

  evidence totals {
    when: not known(drops) and not known(rate(nic.rx_dropped)) and known(lost_ever);
    condition: lost_ever >= DROPPED and count_dropped >= MANY_SINCE_BOOT;
    // The kernel also drops the frames that nothing wants.
    confidence: if is_counted_by_card then 1 else 0.3;
    severity: HARMFUL_SEVERITY;
    unsized: "a second snapshot, and the time between the two";
    title: "{{ nic }} has dropped {{ lost_ever }} of its packets on arrival";
    advice: """
      That is {{ count_dropped }} packets in all{% if not is_counted_by_card %}, which may
      include frames that nothing wanted{% endif %}.
      Try: larger rings, more queues over more CPUs, or less work for each packet:
        ethtool -g {{ nic | shell }}; ethtool -l {{ nic | shell }}
    """;
  }
  evidence much { when: lost >= NOTABLE; severity: lost; gain: speedup(lost); }
  // A little loss can cost far more than its share, since the senders slow down.
  evidence some { severity: UNSIZED_SEVERITY; unsized: "the senders' own rates"; }
  explains: tcp_retransmits on Connection, tcp_retransmits on nic.transfers,
    rdma_retransmits on nic.ports;
  title: "{{ nic }} drops {{ lost ~ ' of its' if lost else 'some' }} packets on arrival";
  advice: """
    It drops packets at a rate of {{ drops }},
    {% if mostly_in_rings %}
    because its receive rings are full.
    Try: larger rings, more queues over more CPUs, or less work for each packet:
      ethtool -g {{ nic | shell }}; ethtool -l {{ nic | shell }}
    {% else %}
    in the port's own buffer, which PCIe does not drain in time.
    Try: check its PCIe link and its NUMA node, or turn on flow control:
      ethtool -a {{ nic | shell }}
    {% endif %}
  """;

  test "a fifth are missed" {
    given nic.rx_missed = 2 M, nic.rx_packets = 8 M, run.duration = 10 s;
    expect holds and severity == 0.2;
  }
  test "one in a million" {
    given nic.rx_missed = 80, nic.rx_packets = 80 M, run.duration = 10 s;
    expect passes;
  }
  test "one snapshot" {
    given nic.rx_missed = 2 M, nic.rx_packets = 8 M;
    expect holds and evidence == "totals" and not known(gain);
  }
  test "a count of nothing known" { given nic.rx_missed = 2 M; expect not checked; }
}
