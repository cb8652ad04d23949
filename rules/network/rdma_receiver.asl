// A host that takes packets more slowly than they come.

/// This host pauses its peer. The network is not at fault: the path from the card to memory is, and
/// findings about its PCIe link, its NUMA node, the IOMMU or DRAM say where.
property rdma_slow_receiver (Nic n) {
  topic: "RDMA";
  source: "Bai et al., Empowering Azure Storage with RDMA (NSDI 2023); Agarwal et al., Understanding Host Interconnect Congestion (HotNets 2022).";
  how: HOW_NIC;
  applies: n.in_use and (known(n.tx_pauses) or known(n.tx_paused_time) or not known(run.recorded_time));

  let stalls = rate(n.pcie_stalls); in
  evidence timer { when: known(n.tx_paused); condition: n.tx_paused >= PAUSED; confidence: 1; severity: n.tx_paused; gain: speedup(n.tx_paused); }
  evidence frames { condition: n.most_tx_paused >= 2 * PAUSED; confidence: 0.7; severity: UNSIZED_SEVERITY; unsized: "a driver that times its pauses"; }
  lifts: pcie_link on n.links;
  explains: pfc_backpressure, pfc_backpressure on SwitchPort, nic_drops, cpu_bound on Workload;
  title: "This host cannot take what {{ n }} receives";
  advice: """
    It pauses its peer for {{ n.tx_paused if n.tx_paused else "up to " ~ n.most_tx_paused }} of the time{% if n.rx_load %}, at {{ n.rx_load | bits }}{% endif %}.
    {% if stalls and stalls | number > 0 %}The card also runs out of PCIe credits.{% endif %}
    Try: check the card's PCIe link, that its buffers are on its own NUMA node, and the IOMMU. This looks at all three:
      sudo xio diagnose --duration 10s
  """;

  test "it pauses its peer for 40%" { given n.tx_paused_time = 4 s, run.duration = 10 s; expect holds and severity == 0.4; }
  test "it is the one that is paused" { given n.tx_paused_time = 0, n.rx_paused_time = 4 s, run.duration = 10 s; expect passes; }
  test "no pause counters" { given n.rx_bytes = 1 GB, run.duration = 10 s; expect not checked; }
}

/// Traffic between processes of this host goes through the card too, and competes with the wire's for its PCIe link.
property rdma_loopback_contention (Nic n) {
  topic: "RDMA";
  source: "Bai et al., Empowering Azure Storage with RDMA (NSDI 2023): loopback traffic doubled the load on PCIe.";
  how: "two snapshots of mlx5's ethtool -S, and their duration";
  applies: n.in_use and (known(n.tx_pauses) or known(n.tx_paused_time));

  let loopback = loopback_rate(n);
      ratio part = loopback / (loopback + n.rx_load);
  in
  condition: holds(rdma_slow_receiver, n) and part >= 20%;
  confidence: if known(n.loopback_bytes) then 0.9 else 0.8;
  severity: n.tx_paused;
  gain: speedup(n.tx_paused);
  lifts: pcie_link on n.links;
  explains: rdma_slow_receiver, pcie_link_bound on n.links;
  title: "Loopback traffic crowds {{ n }}'s PCIe link";
  advice: """
    {{ loopback | bits }} go from this host to itself through the card, beside {{ n.rx_load | bits }} from the wire.
    Try: let processes on one host use shared memory or TCP, or limit their RDMA rate.
  """;

  test "as much loopback as wire" {
    given n.tx_paused_time = 3 s, n.rx_wire_bytes = 70 GB, n.rx_rdma_bytes = 140 GB, run.duration = 10 s;
    expect holds and near(part, 50%, 0.1%);
  }
  test "loopback that does no harm" { given n.tx_paused_time = 0, n.rx_wire_bytes = 20 GB, n.loopback_bytes = 20 GB, run.duration = 10 s; expect passes; }
  test "no byte counters" { given n.tx_paused_time = 3 s, run.duration = 10 s; expect not checked; }
}

function loopback_rate(Nic n) = rate(n.loopback_bytes) ?? max(rate(n.rx_rdma_bytes - n.rx_wire_bytes), 0);
