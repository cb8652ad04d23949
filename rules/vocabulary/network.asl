// Network interfaces and RDMA ports. For pauses, rx means that the peer stops this end, and tx
// that this end stops the peer.

/// A port with less traffic than this is idle. Chosen to lie above a shell's or a monitor's.
const NETWORK_TRAFFIC = 1 MB/s;

/// A network interface, or a port that DPDK drives.
entity Nic {
  one pci: PciDevice inverse many nics;
  many links: PciDevice = pci.chain;
  path: links;

  fact driver: text;
  fact speed: B/s = max_known(port.speed where port in ports);
  /// Its speed, unless `--set line_rate` gives another.
  fact line_rate: B/s = run.line_rate ?? speed;
  fact mtu: B;
  /// What the kernel or DPDK moved, which leaves out RDMA on most cards.
  counter rx_bytes: B;
  counter tx_bytes: B;
  counter rx_packets: count;
  counter tx_packets: count;
  /// Everything on the wire.
  counter rx_wire_bytes: B;
  counter tx_wire_bytes: B;
  /// RDMA alone.
  counter rx_rdma_bytes: B = sum_known(port.rx_bytes where port in ports);
  counter tx_rdma_bytes: B = sum_known(port.tx_bytes where port in ports);
  /// What went from this host to itself, and never left the card.
  counter loopback_bytes: B;

  counter rx_errors: count;
  counter tx_errors: count;
  /// Bad frames or symbols.
  counter crc_errors: count;
  /// Times that the link went down.
  counter link_downs: count;
  /// How often the driver found the card or a transmit queue hung, and reset it.
  counter resets: count;
  /// Packets that the kernel dropped, which include frames that nothing wanted.
  counter rx_dropped: count;
  /// Packets dropped for want of a place in a receive ring.
  counter rx_missed: count;
  /// Times that no buffer could be had for a receive ring.
  counter rx_no_buffer: count;
  /// Packets dropped in the port's own buffer.
  counter rx_port_drops: count;

  /// Pause frames from the peer. All pause figures are summed over priorities.
  counter rx_pauses: count;
  /// Pause frames to the peer.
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
  /// All that it receives, by the best counter that there is, or else by a benchmark.
  derived rx_load: B/s =
    rate(rx_wire_bytes)
    ?? larger_known(rx_bandwidth, rate(rx_rdma_bytes))
    ?? max_known(goodput_received(transfer) where transfer in transfers);
  /// All that it sends, likewise.
  derived tx_load: B/s =
    rate(tx_wire_bytes)
    ?? larger_known(tx_bandwidth, rate(tx_rdma_bytes))
    ?? max_known(goodput_sent(transfer) where transfer in transfers);
  /// The load in the busier direction.
  derived load: B/s = larger_known(rx_load, tx_load);
  /// The share of the time for which the peer paused it.
  derived rx_paused: ratio = min(rate(rx_paused_time), 1);
  /// The share of the time for which it paused the peer.
  derived tx_paused: ratio = min(rate(tx_paused_time), 1);
  /// An upper bound on `rx_paused`, from the number of pause frames.
  derived most_rx_paused: ratio = paused_at_most(rate(rx_pauses), line_rate);
  /// An upper bound on `tx_paused`, from the number of pause frames.
  derived most_tx_paused: ratio = paused_at_most(rate(tx_pauses), line_rate);
  /// The workload may have used it. A measured command that uses no network is not held up by one.
  derived in_use: bool =
    not known(run.command)
    or count(transfers) > 0
    or (count(Connection) + count(ports) > 0 and possibly(load >= NETWORK_TRAFFIC))
    or (surely(max(rx_paused, tx_paused) >= PAUSED) and count(ports) > 0);
  /// It is in use, and was seen to carry traffic at some time.
  derived is_busy: bool = surely(in_use and max_over_time(load) >= NETWORK_TRAFFIC);

  summary: """
    {% if is_busy and not transfers %}{{ id }}: {{ rx_load }} in, {{ tx_load }} out{% endif %}
  """;
}

/// What goes from this host to itself through the card: as counted, or else the RDMA traffic that
/// did not come from the wire.
function loopback_rate(Nic nic) =
  rate(nic.loopback_bytes) ?? max(rate(nic.rx_rdma_bytes - nic.rx_wire_bytes), 0);

/// A port of an RDMA device, as `mlx5_0/1`.
entity RdmaPort {
  one nic: Nic inverse many ports;

  /// `InfiniBand`, or `Ethernet` for RoCE.
  fact link_layer: text;
  fact is_up: bool;
  fact speed: B/s;
  fact mtu: B = if link_layer == "Ethernet" then rdma_mtu(nic.mtu) else unknown;
  fact max_mtu: B;
  /// How long a sender waits after a "receiver not ready" reply (an RNR NAK).
  fact rnr_timer: s;
  /// How long a sender waits for an acknowledgement. The default is the usual timeout code, 14.
  fact ack_timeout: s = 67 ms;

  counter rx_bytes: B;
  counter tx_bytes: B;
  counter rx_packets: count;
  counter tx_packets: count;
  /// As the sender: the peer had no receive posted.
  counter rnr_naks: count;
  /// As the sender: the peer reported a gap in the sequence.
  counter sequence_naks: count;
  /// As the sender: the peer did not answer.
  counter timeouts: count;
  /// As the sender: the retries ran out.
  counter gave_up: count;
  /// As the receiver: no receive was posted.
  counter no_receives: count;
  /// As the receiver: a packet came out of order.
  counter sequence_gaps: count;
  /// As the receiver: a packet came twice.
  counter duplicates: count;
  /// Packets that arrived with a congestion mark.
  counter ecn_marks: count;
  /// Congestion notifications that it sent.
  counter cnps_sent: count;
  /// Congestion notifications that it received.
  counter cnps_received: count;
  counter discards: count;
  counter symbol_errors: count;
  counter link_downs: count;

  /// RNR NAKs, as the sender or as the receiver, whichever has more.
  derived rnr_rate: 1/s = larger_known(rate(rnr_naks), rate(no_receives));
  /// In the busier direction.
  derived packet_rate: 1/s = max(rate(tx_packets), rate(rx_packets));
}
