/// Headers take 9 to 11% of a well-tuned link. From here on they are worth a finding,
/// if a change can win back this much.
const HEAVY_OVERHEAD = 13%;
const WORTHWHILE_GAIN = 1.05;

/// Packet headers take a large share of a full link, because transfers are small or the
/// payload size (MPS) or read request size (MRRS) is low. On a link with room they cost nothing.
property pcie_tlp_overhead (PciDevice l, Job j in l.jobs) {
  topic: "PCIe";
  source: "The PCIe model of Neugebauer et al. (SIGCOMM 2018): 24 B of header on each write, 20 B on each completion.";
  how: HOW_LINKS;
  applies: l.has_link and carries_traffic(l);

  let load = link_load(l, j);
      size = transfer(l, j);
      towards_host = mostly_to_host(l, j);
      best_size = max(size, ASSUMED_TRANSFER);
      best_payload = max(l.best_payload ?? l.payload, l.payload);
      efficiency = if towards_host then efficiency_to_host(j, size, l.payload)
        else efficiency_to_device(j, size, l.payload, l.read_request);
      best_efficiency = if towards_host then efficiency_to_host(j, best_size, best_payload)
        else efficiency_to_device(j, best_size, best_payload, best_payload);
      ratio overhead = 1 - efficiency;
      recoverable = best_efficiency / efficiency * pcie_tlp_capacity(l.link_speed, l.link_width, best_payload)
        / pcie_tlp_capacity(l.link_speed, l.link_width, l.payload);
      small = size < best_size;
      low_payload = best_payload > l.payload;
      low_request = not towards_host and l.read_request < best_payload;
      heavy = overhead >= HEAVY_OVERHEAD and recoverable >= WORTHWHILE_GAIN;
  in
  condition: link_full(l, j) and (if heavy or known(l.max_payload) then heavy else unknown);
  confidence: if known(l.max_payload) and known(l.parent.max_payload) then 1 else 0.8;
  severity: overhead * link_severity(l, j);
  gain: recoverable;
  lifts: pcie_link on l.chain, pcie_link on l.behind, disk_iops on l.served, submitter_cpu on j;
  explains: pcie_link_bound;
  title: "Packet headers take {{ overhead }} of a full PCIe link";
  advice: """
    {% if small %}Transfers are only {{ size }}, and each pays for its own packets.{% endif %}
    {% if low_payload %}The payload size is {{ l.payload }}, though every device seen under this root port supports {{ best_payload }}.{% endif %}
    {% if low_request %}The device asks for only {{ l.read_request }} in each read request.{% endif %}
    Try: {% if small %}move {{ best_size }} or more in each transfer{% if low_payload or low_request %}, and {% endif %}{% endif %}
    {% if low_payload or low_request %}raise {{ "MPS" if low_payload else "MRRS" }} in the firmware or with pci=pcie_bus_perf on the kernel command line{% endif -%}
    . To see both sizes:
      sudo lspci -vv -s {{ l | shell }} | grep MaxPayload
  """;

  test "128 B payloads where 512 B would do" {
    given l.link_speed = 16 GT/s, l.link_width = 4, l.max_payload = 128 B, l.max_payload_supported = 512 B;
    given l.ports.inbound_write_bandwidth = 47.9 Gb/s, l.ports.inbound_read_bandwidth = 0;
    expect holds and near(overhead, 24 / 152, 0.1%) and near(gain, 56.18 / 47.90, 0.5%);
  }
  test "64 B transfers" {
    given l.link_speed = 8 GT/s, l.link_width = 8, l.max_payload = 256 B, l.transfer_size = 64 B;
    given l.ports.inbound_write_bandwidth = 42 Gb/s, l.ports.inbound_read_bandwidth = 0;
    expect holds and near(gain, 52.92 / 42.10, 0.5%);
  }
  test "the same on a link with room" {
    given l.link_speed = 8 GT/s, l.link_width = 8, l.max_payload = 256 B, l.transfer_size = 64 B;
    given l.ports.inbound_write_bandwidth = 20 Gb/s, l.ports.inbound_read_bandwidth = 0;
    expect passes;
  }
  test "the root port supports no more" {
    given l.link_speed = 16 GT/s, l.link_width = 4, l.max_payload = 128 B, l.max_payload_supported = 512 B;
    given l.parent.max_payload_supported = 128 B;
    given l.ports.inbound_write_bandwidth = 47.9 Gb/s, l.ports.inbound_read_bandwidth = 0;
    expect passes;
  }
  test "the payload size is unknown" {
    given l.link_speed = 16 GT/s, l.link_width = 4, l.disks.jobs.bandwidth = 6 GB/s;
    expect not checked;
  }
}
