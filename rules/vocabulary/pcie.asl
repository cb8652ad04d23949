// PCI functions and the links between them. A link belongs to the device at its lower end.
// Directions are the device's: a disk read is an inbound write.

/// A network card's packet counts give its transfer size if they cover this much of its traffic,
/// which is most of it. They leave out RDMA.
const COUNTED_PACKET_SHARE = 50%;
/// A port's counters are wrong if they saw under this share of what its disks moved. Chosen far
/// below 100%, since the two figures come from different tools and times.
const PORT_UNDERCOUNT = 50%;
/// A shortfall under this rate proves nothing, as on a disk that is nearly idle.
const PORT_SLACK = 1 MB/s;

/// A PCI function: a device, a bridge or a port of a switch.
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
  /// The disks whose traffic crosses its link.
  many served: Disk = behind.disks;
  /// The network interfaces whose traffic crosses its link.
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
  /// In lanes.
  fact link_width: count;
  /// What its link carries each way, from a tool that gives no speed and width.
  fact stated_bandwidth: B/s;
  fact max_link_speed: GT/s;
  fact max_link_width: count;
  /// The largest payload of a packet (MPS), as it is set.
  fact max_payload: B;
  /// The largest MPS that it supports.
  fact max_payload_supported: B;
  /// The most that it asks for in one read request (MRRS).
  fact max_read_request: B;
  fact numa_node: count;
  /// The sum of a network card's port rates.
  fact line_rate: B/s =
    if class == "network" then run.line_rate ?? sum_known(nic.speed where nic in served_nics)
    else unknown;
  /// The size of one DMA transfer, for a device that no job describes.
  fact transfer_size: B =
    max_known(packet_size(nic) where nic in nics with nic.is_busy and counts_its_packets(nic));
  /// How much memory its DMA is scattered over.
  fact dma_buffer_size: B;

  counter corrected_errors: count;
  counter nonfatal_errors: count;
  counter fatal_errors: count;
  /// Counted by `--doorbells`.
  counter doorbell_writes: count;

  /// It is the lower end of a real link, so that each link counts once. A VM's links may be
  /// invented, and do not count.
  derived has_link: bool =
    possibly(port_type == "endpoint" or port_type == "upstream")
    and surely(link_width > 0 and link_speed > 0)
    and count(primary) == 0
    and not surely(virtual_function)
    and not surely(on_root_bus)
    and not surely(host.virtual);
  /// What its link carries each way, before packet overheads.
  derived link_bandwidth: B/s = if has_link then pcie_raw(link_speed, link_width) else unknown;
  derived generation: count = pcie_generation(link_speed);
  /// The best speed that both ends can do, or the device alone where the port above is unknown.
  derived expected_speed: GT/s = min(max_link_speed, parent.max_link_speed) ?? max_link_speed;
  /// The same for the width.
  derived expected_width: count = min(max_link_width, parent.max_link_width) ?? max_link_width;
  /// Its MPS, or an assumed one.
  derived payload: B = max_payload ?? ASSUMED_PAYLOAD;
  /// The least MRRS of the devices behind it, or an assumed one.
  derived read_request: B =
    min_known(device.max_read_request where device in behind with device.port_type == "endpoint")
    ?? ASSUMED_READ_REQUEST;
  /// The largest MPS that everything under its root port supports.
  derived best_payload: B =
    min_known(device.max_payload_supported
      where device in hierarchy with not surely(device.virtual_function));
}

function packet_size(Nic nic) =
  (nic.rx_bandwidth + nic.tx_bandwidth) / (nic.rx_packet_rate + nic.tx_packet_rate);
function counts_its_packets(Nic nic) =
  nic.rx_bandwidth + nic.tx_bandwidth >= COUNTED_PACKET_SHARE * nic.load;

/// One root port's traffic, as the I/O unit counts it.
entity IoPort {
  one pci: PciDevice inverse many ports;
  one socket: Socket inverse many ports;
  /// Where a tool names the root port and not the device under it.
  one root_port: PciDevice;

  /// DMA from the device.
  counter inbound_write_bytes: B;
  /// DMA to the device.
  counter inbound_read_bytes: B;
  gauge inbound_write_bandwidth: B/s = rate(inbound_write_bytes);
  gauge inbound_read_bandwidth: B/s = rate(inbound_read_bytes);
  /// A request is for up to a cache line, so it is not a packet.
  counter inbound_write_requests: count;
  counter inbound_read_requests: count;
  /// Outbound traffic is MMIO: the cores' accesses to the device's registers.
  counter outbound_write_bytes: B;
  counter outbound_read_bytes: B;
  counter outbound_write_requests: count;
  counter outbound_read_requests: count;
  gauge outbound_write_bandwidth: B/s = rate(outbound_write_bytes);
  gauge outbound_read_bandwidth: B/s = rate(outbound_read_bytes);
  gauge iotlb_hit_rate: 1/s;
  gauge iotlb_miss_rate: 1/s;
  gauge iotlb_lookup_rate: 1/s = iotlb_hit_rate + iotlb_miss_rate;

  // What a report's table of I/O shows.
  derived has_dma: bool =
    surely(inbound_write_bandwidth + inbound_read_bandwidth >= PORT_SLACK) and not undercounts;
  derived device_address: text = pci.id;
  derived disk_iops: IOPS =
    sum_known(job.iops where job in pci.jobs with count(job.disks) == 1)
    ?? sum_known(disk.iops where disk in pci.served);
  derived mmio_reads_per_io: count = rate(outbound_read_requests) / disk_iops;
  derived mmio_writes_per_io: count = rate(outbound_write_requests) / disk_iops;
  derived link_used: ratio = share_of_link(pci, first(job in pci.jobs));

  /// It saw far less than the disks behind it moved, so its counts are not theirs.
  derived undercounts: bool =
    surely(inbound_write_bandwidth + inbound_read_bandwidth
      < PORT_UNDERCOUNT * sum_known(disk.bandwidth where disk in pci.served) - PORT_SLACK);

  summary: """
    {% if undercounts %}
    The counters of port {{ id }} saw far less than its disks moved, and are not used.
    {% endif %}
  """;
}

/// A function that touches a device's registers. Its counts are estimated from samples.
entity MmioSite {
  one device: PciDevice;
  fact function: text;
  counter reads: count;
  counter writes: count;
}
