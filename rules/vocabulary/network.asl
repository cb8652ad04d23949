// Network ports.

/// A network interface, or a port that DPDK drives.
entity Nic {
  one pci: PciDevice inverse many nics;

  fact driver: text;
  counter rx_bytes: B;
  counter tx_bytes: B;
  counter rx_packets: count;
  counter tx_packets: count;
  counter rx_errors: count;
  counter tx_errors: count;
  /// By the kernel, which includes frames that nothing wanted.
  counter rx_dropped: count;
  /// For want of a place in a receive ring; and times that no buffer could be had for one.
  counter rx_missed: count;
  counter rx_no_buffer: count;

  gauge rx_bandwidth: B/s = rate(rx_bytes);
  gauge tx_bandwidth: B/s = rate(tx_bytes);
  gauge rx_packet_rate: 1/s = rate(rx_packets);
  gauge tx_packet_rate: 1/s = rate(tx_packets);
}
