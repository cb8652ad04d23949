/// With 4 KiB pages, streaming DMA misses once a page: one look-up in 16 or fewer. This is more.
const IOTLB_MISS_SHARE = 10%;
/// Neugebauer et al. (SIGCOMM 2018) measure 330 ns for a miss.
const IOTLB_MISS_COST = 330 ns;
/// At that cost, fewer misses than this keep a page walk in flight for under 7% of the time.
const IOTLB_MISSES_THAT_MATTER = 200k/s;

/// DMA often waits while the IOMMU walks its page tables. Walks overlap, so the counts alone do not
/// say how long.
property iommu_misses (Socket socket) {
  topic: "IOMMU";
  source: """
    Neugebauer et al. (SIGCOMM 2018); Agarwal et al., Understanding Host Interconnect Congestion
    (HotNets 2022).
  """;
  how: "sudo xio diagnose -- COMMAND, or sudo pcm-iio, on the server itself";
  // A socket without these counts is reported as not checked only if no other has them.
  applies:
    known(socket.iotlb_miss_rate)
    or (not socket.is_total and count(other in Socket with known(other.iotlb_miss_rate)) == 0);

  let misses = when_busy(socket.iotlb_miss_rate);
      ratio share = min(socket.iotlb_miss_rate / socket.iotlb_lookup_rate, 1);
      ratio paused = max_known(nic.tx_paused where nic in Nic);
      walks_in_flight = misses * IOTLB_MISS_COST;
  in
  condition: misses >= IOTLB_MISSES_THAT_MATTER and share >= IOTLB_MISS_SHARE;

  // A network card whose DMA is held up pauses its peer, which shows for how long.
  evidence pauses { when: paused >= PAUSED; confidence: 0.7; severity: paused; }
  evidence counts {
    confidence: 0.9;
    severity: medium_severity(min(walks_in_flight, 1));
    unsized: "a second run with iommu=pt, or with buffers in huge pages";
  }
  explains: rdma_slow_receiver on Nic;
  title: "{{ share }} of the devices' address look-ups miss the IOTLB";
  advice: """
    The IOTLB is the IOMMU's cache of address translations. It misses at a rate of {{ misses }},
    which keeps about {{ walks_in_flight }} page walks in flight.
    Try: put DMA buffers in huge pages, use fewer of them, or, where devices are trusted, boot with
    iommu=pt.
  """;

  test "a third of the look-ups miss" {
    given socket.iotlb_misses = 30 M, socket.iotlb_lookups = 90 M, run.duration = 10 s;
    expect holds and level == "medium";
  }
  test "one miss a page" {
    given socket.iotlb_misses = 10 M, socket.iotlb_lookups = 160 M, run.duration = 10 s;
    expect passes;
  }
  test "an idle device" {
    given socket.iotlb_misses = 900, socket.iotlb_lookups = 1000, run.duration = 10 s;
    expect passes;
  }
  test "passthrough" {
    given socket.iotlb_misses = 0, socket.iotlb_lookups = 0, run.duration = 10 s;
    expect passes;
  }
  test "no counts" { expect not checked; }
}

/// The IOTLB holds about this many. Neugebauer et al. see reads slow beyond that many pages.
const IOTLB_ENTRIES = 64;
/// A larger transfer hides the walk behind its own data.
const LARGEST_SLOWED_TRANSFER = 256 B;

// Without counters: small transfers over more pages than the IOTLB holds.
property iommu_misses (PciDevice device, Job job in device.jobs) {
  topic: "IOMMU";
  how: "how much memory its DMA is scattered over, as --set dma_buffer_size=64MiB";
  applies:
    surely(device.transfer_size <= LARGEST_SLOWED_TRANSFER
      and host.iommu_mode != "off"
      and host.iommu_mode != "identity")
    and count(socket in Socket with known(socket.iotlb_miss_rate)) == 0;

  let page_size = host.iommu_page_size ?? host.page_size;
      pages = device.dma_buffer_size / page_size;
      transfers = link_load(device, job) / device.transfer_size;
  in
  condition:
    pages > IOTLB_ENTRIES
    and transfers >= IOTLB_MISSES_THAT_MATTER
    and not surely(link_full(device, job));
  confidence: 0.6;
  severity: HARMFUL_SEVERITY;
  unsized: "a second run with iommu=pt, or with buffers in huge pages";
  title: "Small transfers of {{ device }} probably miss the IOTLB";
  advice: """
    They are {{ device.transfer_size }} each, over {{ pages }} pages, and the IOMMU's cache of
    address translations holds about {{ IOTLB_ENTRIES }}.
    Try: put DMA buffers in huge pages, move more in each transfer, or, where devices are trusted,
    boot with iommu=pt.
  """;

  test "64 B reads over 64 MiB" {
    given device.link_speed = 8 GT/s, device.link_width = 8, device.transfer_size = 64 B;
    given device.ports.inbound_read_bandwidth = 1.2 GB/s, device.ports.inbound_write_bandwidth = 0;
    given device.dma_buffer_size = 64 MiB, host.iommu_mode = "DMA";
    expect holds and level == "medium";
  }
}
