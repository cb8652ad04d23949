// PCI functions and the links between them. A link belongs to the device at its lower end.
// Directions are the device's: a disk read is an inbound write.

entity PciDevice {
  /// The bridge above.
  one parent: PciDevice inverse many children;
  /// Function 0 of the same card, which holds the link that they share.
  one primary: PciDevice inverse many functions;
  one node: Node inverse many devices;
  /// Itself and everything between it and the root.
  many chain: PciDevice = (parent | primary)*;
  /// Itself and everything whose traffic crosses its link.
  many behind: PciDevice = (children | functions)*;
  /// Everything under the same root port, which shares one payload size.
  many hierarchy: PciDevice = chain.behind;
  many served: Disk = behind.disks;
  many served_nics: Nic = behind.nics;
  many jobs: Job = served.jobs;
  /// The counters that see only traffic from behind it.
  many meters: IoPort = behind.ports;
  path: chain, behind, served, jobs;

  fact description: text;
  /// nvme, storage, network, display, bridge or other.
  fact class: text;
  /// endpoint, upstream, downstream, root, bridge or integrated.
  fact port_type: text;
  fact virtual_function: bool;
  /// It sits directly on a root bus, with no link above it.
  fact on_root_bus: bool;
  fact link_speed: GT/s;
  fact link_width: count;
  fact max_link_speed: GT/s;
  fact max_link_width: count;
  /// MPS: as set, and the largest that it supports.
  fact max_payload: B;
  fact max_payload_supported: B;
  /// MRRS.
  fact max_read_request: B;
  fact numa_node: count;
  /// The sum of a network card's port rates.
  fact line_rate: B/s = if class == "network" then run.line_rate ?? sum_known(n.speed where n in served_nics) else unknown;
  /// The size of one DMA transfer, for a device that no job describes.
  fact transfer_size: B = max_known((n.rx_bandwidth + n.tx_bandwidth) / (n.rx_packet_rate + n.tx_packet_rate) where n in nics
    with n.is_busy and n.rx_bandwidth + n.tx_bandwidth >= 50% * n.load);

  counter corrected_errors: count;
  counter nonfatal_errors: count;
  counter fatal_errors: count;
  /// Counted by `--doorbells`.
  counter doorbell_writes: count;

  /// Each real link counts once, from its lower end. A VM's links may be invented.
  derived has_link: bool = (port_type == "endpoint" or port_type == "upstream" ?? true)
    and (link_width > 0 and link_speed > 0 ?? false) and count(primary) == 0
    and not (virtual_function ?? false) and not (on_root_bus ?? false) and not (host.virtual ?? false);
  /// Each way, before packet overheads.
  derived link_bandwidth: B/s = if has_link then pcie_raw(link_speed, link_width) else unknown;
  derived generation: count = pcie_generation(link_speed);
  /// The best that both ends can do, or the device alone where the port above is unknown.
  derived expected_speed: GT/s = min(max_link_speed, parent.max_link_speed) ?? max_link_speed;
  derived expected_width: count = min(max_link_width, parent.max_link_width) ?? max_link_width;
  derived payload: B = max_payload ?? ASSUMED_PAYLOAD;
  derived read_request: B = min_known(d.max_read_request where d in behind and d.port_type == "endpoint")
    ?? ASSUMED_READ_REQUEST;
  derived best_payload: B = min_known(d.max_payload_supported where d in hierarchy
    and not (d.virtual_function ?? false));
}

/// One root port's traffic, as the I/O unit counts it.
entity IoPort {
  one pci: PciDevice inverse many ports;
  one socket: Socket inverse many ports;
  /// Where a tool names the root port and not the device under it.
  one root_port: PciDevice;

  /// DMA from the device, and to it.
  counter inbound_write_bytes: B;
  counter inbound_read_bytes: B;
  gauge inbound_write_bandwidth: B/s = rate(inbound_write_bytes);
  gauge inbound_read_bandwidth: B/s = rate(inbound_read_bytes);
  /// Of up to a cache line each, so they are not packets.
  counter inbound_write_requests: count;
  counter inbound_read_requests: count;
  /// MMIO.
  counter outbound_write_bytes: B;
  counter outbound_read_bytes: B;
  counter outbound_write_requests: count;
  counter outbound_read_requests: count;
  gauge outbound_write_bandwidth: B/s = rate(outbound_write_bytes);
  gauge outbound_read_bandwidth: B/s = rate(outbound_read_bytes);
  gauge iotlb_hit_rate: 1/s;
  gauge iotlb_miss_rate: 1/s;
  gauge iotlb_lookup_rate: 1/s = iotlb_hit_rate + iotlb_miss_rate;

  /// It saw far less than the disks behind it moved, so its counts are not theirs.
  derived undercounts: bool = inbound_write_bandwidth + inbound_read_bandwidth
    < 50% * sum_known(d.bandwidth where d in pci.served) - 1 MB/s ?? false;
  summary: "{% if undercounts %}The counters of port {{ id }} saw far less than its disks moved, and are not used.{% endif %}";
}

/// A function that touches a device's registers. Its counts are estimated from samples.
entity MmioSite {
  one device: PciDevice;
  fact function: text;
  counter reads: count;
  counter writes: count;
}

/// Payload on a link while a job ran: counted at the root port, or else what its disks and network ports moved.
function to_host(PciDevice l, Job j) =
  sum(p.inbound_write_bandwidth where p in l.meters with not p.undercounts) ?? both(sum_known(read_bandwidth(d, j) where d in l.served),
    sum_known(n.rx_load + (loopback_rate(n) ?? 0) where n in l.served_nics with n.is_busy));
function to_device(PciDevice l, Job j) =
  sum(p.inbound_read_bandwidth where p in l.meters with not p.undercounts) ?? both(sum_known(write_bandwidth(d, j) where d in l.served),
    sum_known(n.tx_load + (loopback_rate(n) ?? 0) where n in l.served_nics with n.is_busy));
function both(float disks, float nics) = disks + nics ?? disks ?? nics;
/// The same, over the busy part of the run.
function busy_to_host(PciDevice l, Job j) = when_busy(to_host(l, j));
function busy_to_device(PciDevice l, Job j) = when_busy(to_device(l, j));
