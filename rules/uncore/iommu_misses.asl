/// With 4 KiB pages, streaming DMA misses once a page: one look-up in 16 or fewer.
const IOTLB_MISS_SHARE = 10%;
const IOTLB_MISSES_THAT_MATTER = 200k/s;
/// Neugebauer et al. measure 330 ns for a miss.
const IOTLB_MISS_COST = 330 ns;

/// DMA often waits while the IOMMU walks its page tables. Walks overlap, so the counts alone do not say how long.
property iommu_misses (Socket s) {
  topic: "IOMMU";
  source: "Neugebauer et al. (SIGCOMM 2018); Agarwal et al., Understanding Host Interconnect Congestion (HotNets 2022).";
  how: "sudo xio diagnose -- COMMAND, or sudo pcm-iio, on the server itself";
  applies: known(s.iotlb_miss_rate) or not s.is_total and count(t in Socket with known(t.iotlb_miss_rate)) == 0;

  let misses = when_busy(s.iotlb_miss_rate);
      ratio share = min(s.iotlb_miss_rate / s.iotlb_lookup_rate, 1);
      ratio paused = max_known(n.tx_paused where n in Nic);
      walks = misses * IOTLB_MISS_COST;
  in
  condition: misses >= IOTLB_MISSES_THAT_MATTER and share >= IOTLB_MISS_SHARE;
  confidence: 0.9;
  evidence pauses { when: paused >= PAUSED; severity: paused; confidence: 0.7; }
  evidence counts { severity: 0.1 + 0.2 * min(walks, 1); unsized: "a second run with iommu=pt, or with buffers in huge pages"; }
  explains: rdma_slow_receiver on Nic;
  title: "{{ share }} of the devices' address look-ups miss the IOTLB";
  advice: """
    There are {{ misses }} misses, which keep about {{ walks }} page walks in flight.
    Try: put DMA buffers in huge pages, use fewer of them, or, where devices are trusted, boot with iommu=pt.
  """;

  test "a third of the look-ups miss" { given s.iotlb_misses = 30 M, s.iotlb_lookups = 90 M, run.duration = 10 s; expect holds and level == "medium"; }
  test "one miss a page" { given s.iotlb_misses = 10 M, s.iotlb_lookups = 160 M, run.duration = 10 s; expect passes; }
  test "an idle device" { given s.iotlb_misses = 900, s.iotlb_lookups = 1000, run.duration = 10 s; expect passes; }
  test "passthrough" { given s.iotlb_misses = 0, s.iotlb_lookups = 0, run.duration = 10 s; expect passes; }
  test "no counts" { expect not checked; }
}
