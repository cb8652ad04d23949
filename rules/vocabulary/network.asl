// Network ports, RDMA, network benchmarks and switches. For pauses, rx means that the peer stops this end.

/// A network interface, or a port that DPDK drives.
entity Nic {
  one pci: PciDevice inverse many nics;
  many links: PciDevice = pci.chain;
  path: links;

  fact driver: text;
  fact speed: B/s = max_known(p.speed where p in ports);
  fact line_rate: B/s = run.line_rate ?? speed;
  fact mtu: B;
  /// What the kernel or DPDK moved, which leaves out RDMA on most cards.
  counter rx_bytes: B;
  counter tx_bytes: B;
  counter rx_packets: count;
  counter tx_packets: count;
  /// Everything on the wire; RDMA alone; and what never left the card.
  counter rx_wire_bytes: B;
  counter tx_wire_bytes: B;
  counter rx_rdma_bytes: B = sum_known(p.rx_bytes where p in ports);
  counter tx_rdma_bytes: B = sum_known(p.tx_bytes where p in ports);
  counter loopback_bytes: B;

  counter rx_errors: count;
  counter tx_errors: count;
  /// Bad frames or symbols, and times that the link went down.
  counter crc_errors: count;
  counter link_downs: count;
  /// By the kernel, which includes frames that nothing wanted.
  counter rx_dropped: count;
  /// For want of a place in a receive ring; times that no buffer could be had for one; and in the port's own buffer.
  counter rx_missed: count;
  counter rx_no_buffer: count;
  counter rx_port_drops: count;

  /// Summed over priorities.
  counter rx_pauses: count;
  counter tx_pauses: count;
  counter rx_paused_time: s;
  counter tx_paused_time: s;
  /// Times that it paused its peer for too long.
  counter pause_storms: count;
  /// Seconds in which it lacked PCIe credits for over 30% of the time.
  counter pcie_stalls: count;

  gauge rx_bandwidth: B/s = rate(rx_bytes);
  gauge tx_bandwidth: B/s = rate(tx_bytes);
  gauge rx_packet_rate: 1/s = rate(rx_packets);
  gauge tx_packet_rate: 1/s = rate(tx_packets);
  derived rx_load: B/s = rate(rx_wire_bytes) ?? max(rx_bandwidth, rate(rx_rdma_bytes)) ?? rx_bandwidth ?? rate(rx_rdma_bytes)
    ?? max_known((if t.receives or t.both_ways or t.is_loopback then t.one_way else 0) where t in transfers);
  derived tx_load: B/s = rate(tx_wire_bytes) ?? max(tx_bandwidth, rate(tx_rdma_bytes)) ?? tx_bandwidth ?? rate(tx_rdma_bytes)
    ?? max_known((if t.receives and not t.is_loopback then 0 else t.one_way) where t in transfers);
  derived load: B/s = max(rx_load, tx_load) ?? rx_load ?? tx_load;
  derived rx_paused: ratio = min(rate(rx_paused_time), 1);
  derived tx_paused: ratio = min(rate(tx_paused_time), 1);
  /// Frames give only an upper bound on the time.
  derived most_rx_paused: ratio = min(rate(rx_pauses) * LONGEST_PAUSE / (line_rate ?? ASSUMED_LINE_RATE), 1);
  derived most_tx_paused: ratio = min(rate(tx_pauses) * LONGEST_PAUSE / (line_rate ?? ASSUMED_LINE_RATE), 1);
  /// A measured command that uses no network is not held up by one.
  derived in_use: bool = not known(run.command) or count(transfers) > 0
    or (count(Connection) + count(ports) > 0 and (load >= NETWORK_TRAFFIC ?? true)) or (max(rx_paused, tx_paused) >= PAUSED ?? false) and count(ports) > 0;
  derived is_busy: bool = in_use and max_over_time(load) >= NETWORK_TRAFFIC ?? false;

  summary: "{% if is_busy and not transfers %}{{ id }}: {{ rx_load }} in, {{ tx_load }} out{% endif %}";
}

/// A port with less traffic than this is idle.
const NETWORK_TRAFFIC = 1 MB/s;

/// A port of an RDMA device, as `mlx5_0/1`.
entity RdmaPort {
  one nic: Nic inverse many ports;

  /// `InfiniBand`, or `Ethernet` for RoCE.
  fact link_layer: text;
  fact is_up: bool;
  fact speed: B/s;
  fact mtu: B = if link_layer == "Ethernet" then rdma_mtu(nic.mtu) else unknown;
  fact max_mtu: B;
  /// How long a sender waits after an RNR NAK, and for an acknowledgement.
  fact rnr_timer: s;
  fact ack_timeout: s = 67 ms;

  counter rx_bytes: B;
  counter tx_bytes: B;
  counter rx_packets: count;
  counter tx_packets: count;
  /// As the sender: the peer had no receive posted; it reported a gap; it did not answer; retries ran out.
  counter rnr_naks: count;
  counter sequence_naks: count;
  counter timeouts: count;
  counter gave_up: count;
  /// As the receiver: no receive was posted; a packet came out of order; one came twice.
  counter no_receives: count;
  counter sequence_gaps: count;
  counter duplicates: count;
  /// Congestion control: marked packets that arrived, and notifications sent and received.
  counter ecn_marks: count;
  counter cnps_sent: count;
  counter cnps_received: count;
  counter discards: count;
  counter symbol_errors: count;
  counter link_downs: count;

  derived rnr_rate: 1/s = max(rate(rnr_naks), rate(no_receives)) ?? rate(rnr_naks) ?? rate(no_receives);
  derived packet_rate: 1/s = max(rate(tx_packets), rate(rx_packets));
}

/// One run of a network benchmark.
entity Transfer {
  one nic: Nic inverse many transfers;
  one port: RdmaPort inverse many transfers;
  many links: PciDevice = nic.links;
  path: nic, links;

  /// iperf3, perftest or nccl-tests.
  fact tool: text;
  /// `tcp`, `udp` or `rdma`.
  fact protocol: text;
  fact operation: text;
  fact link_layer: text = port.link_layer;
  /// The data came to this end; it went both ways, and is summed; both ends were on one host or card.
  fact receives: bool = false;
  fact both_ways: bool = false;
  fact is_loopback: bool = false;
  fact duration: s;
  /// Connections or queue pairs, and requests in flight on each.
  fact streams: count = 1;
  fact depth: count;
  fact ranks: count;
  fact hosts: count;
  fact message_size: B;
  fact mtu: B = port.mtu;
  fact segment_size: B = nic.mtu - TCP_HEADERS ?? 1448 B;

  /// Goodput; for nccl-tests, the bus bandwidth of the largest size.
  gauge bandwidth: B/s;
  fact requested_bandwidth: B/s;
  fact paced: bool = bandwidth >= 95% * requested_bandwidth ?? false;
  gauge message_rate: 1/s;
  gauge latency: s;
  fact latency_p50: s;
  fact latency_p99: s;
  fact latency_p999: s;
  fact rtt: s = run.rtt;
  fact jitter: s;
  fact retransmits: count;
  fact packets: count;
  fact lost_packets: count;
  /// For each stream: as `-w` asked, the most that the peer offered, and the sender's mean.
  fact requested_window: B;
  fact peer_window: B;
  fact congestion_window: B;
  /// Of the busier end.
  gauge cpu_busy: ratio;

  derived one_way: B/s = if tool == "nccl-tests" ?? false then unknown else if both_ways then bandwidth / 2 else bandwidth;
  derived line_rate: B/s = run.line_rate ?? nic.line_rate;
  /// The share of the line rate that can be payload.
  derived efficiency: ratio = if protocol == "tcp" ?? false then tcp_efficiency(segment_size)
    else if protocol == "udp" ?? false then tcp_efficiency(min(message_size, segment_size) ?? segment_size)
    else if link_layer == "InfiniBand" ?? false then infiniband_efficiency(min(mtu ?? 4096 B, message_size ?? 4096 B))
    else roce_efficiency(min(mtu ?? 4096 B, message_size ?? 4096 B));
  derived best_goodput: B/s = line_rate * efficiency;

  summary: """
    {{ tool if tool else "transfer" }} {{ id }}: {% if bandwidth %}{{ bandwidth }} ({{ bandwidth | bits }}){% else %}{{ latency_p50 if latency_p50 else latency }}{% endif %}
    {%- if duration %} over {{ duration }}{% endif %}{% if protocol != "tcp" and message_size %}, in messages of {{ message_size }}{% endif %}
    {%- if lost_packets %}, {{ lost_packets }} of {{ packets }} packets lost{% endif %}
  """;
}

/// A queue pair of an application, from its own timestamps or rates.
entity Flow {
  /// The host at its other end.
  fact peer: text;
  /// Its path gave it congestion notifications.
  fact is_congested: bool;
  fact duration: s = run.duration;
  counter requests: count;
  counter bytes: B;
  gauge bandwidth: B/s = rate(bytes);
  /// From posting to the NIC's completion; and from that to the poll that found it.
  gauge nic_latency: s;
  fact least_nic_latency: s;
  fact nic_latency_p99: s;
  gauge polling_delay: s;
  counter retransmitted: count;
  gauge retransmitted_latency: s;

  derived latency: s = nic_latency + (polling_delay ?? 0);
  derived outstanding: count = rate(requests) * nic_latency;
  /// What a retransmission adds to a request.
  derived retransmission_delay: s = retransmitted_latency
    - (nic_latency * requests - retransmitted_latency * retransmitted) / (requests - retransmitted);

  summary: "{% if polling_delay and is_one_of_few %}flow {{ id }}: {{ latency }} a request, {{ nic_latency }} of it on the NIC and the network{% endif %}";
  derived is_one_of_few: bool = count(Flow) <= 4;
}

/// A port of a switch, or a row of its table of buffer profiles.
entity SwitchPort {
  fact speed: B/s;
  fact mtu: B = 9100 B;
  /// In metres, as configured.
  fact cable_length: count;
  /// Buffer for what still arrives after a pause is sent; and the pool that all ports share for it.
  fact headroom: B;
  fact shared_headroom: B;
  /// A lone congested priority pauses at this much of what is left of the pool.
  fact pool_size: B;
  fact alpha: count;
  fact pause_threshold: B = pool_size * alpha / (1 + alpha);
  /// Its lossless queues mark packets, from this length on.
  fact marks_ecn: bool;
  fact ecn_threshold: B;

  counter rx_pauses: count;
  counter tx_pauses: count;
  /// On arrival, in the priorities that SONiC keeps lossless.
  counter lossless_drops: count;
  derived needed_headroom: B = pfc_headroom(speed, cable_length, mtu);
}

/// As `Ethernet0:3`.
entity SwitchQueue {
  one port: SwitchPort inverse many queues;

  counter packets: count;
  counter bytes: B;
  counter drops: count;
  counter ecn_marks: count;
  /// The watchdog: it holds the queue to be stormed now; how often it did; and what it dropped.
  fact is_stormed: bool;
  counter storms: count;
  counter storm_drops: count;
}
