const HOW_LINKS = """
  {% if host.virtual %}the host's own lspci -vv; a guest's links may be invented
  {% elif not l %}{% if run.recorded_time %}a workload that uses a PCIe drive{% else %}sudo lspci -vv, beside a benchmark's output or pcm-iio's{% endif %}
  {% elif not load %}the traffic on {{ l }}, from a benchmark or sudo pcm-iio
  {% elif not l.max_payload or not l.max_link_width %}all of sudo lspci -vv, or a recording made as root
  {% else %}the right device: {{ load }} cannot have crossed the link of {{ l }}{% endif %}
""";

/// Traffic in one direction nears what a link on its path can carry, after packet overheads.
/// An uplink that several devices share is judged by their sum.
property pcie_link_bound (PciDevice l, Job j in l.jobs) {
  topic: "PCIe";
  source: "The PCIe model of Neugebauer et al. (SIGCOMM 2018); from 85% of it up to the wire's own rate, a link is full.";
  how: HOW_LINKS;
  tags: limits;
  applies: l.has_link and carries_traffic(l);

  let load = link_load(l, j);
      capacity = link_capacity(l, j);
      towards_host = mostly_to_host(l, j);
      shared = count(d in l.served with d.in_use) > 1;
      // What the device could do in a slot as good as itself.
      slot_gain = pcie_raw(l.max_link_speed, l.max_link_width) / pcie_raw(l.link_speed, l.link_width);
      slot_limits = l.expected_speed < l.max_link_speed or l.expected_width < l.max_link_width ?? false;
      best_generation = pcie_generation(l.max_link_speed);
  in
  condition: link_full(l, j);
  confidence: if known(l.max_payload) then 1 else 0.8;
  severity: link_severity(l, j);
  gain: if slot_limits then slot_gain else unknown;
  lifts: pcie_link;
  explains: io_wait on Workload, tail_latency on j, rdma_slow_receiver on l.served_nics, nic_drops on l.served_nics;
  silences: queue_depth_too_low on j, core_bound on j;
  title: """
    {% if shared %}The PCIe uplink that {{ l.served | length }} drives share is full
    {% else %}The PCIe link of {{ l.served | few("disks") if l.served and l.served != ["disk"] else l.served_nics | few("interfaces") if l.served_nics and l.served_nics != ["nic"] else l }} is full{% endif %}
  """;
  advice: """
    It carries {{ load }} {{ "to the host" if towards_host else "to the device" }}; Gen{{ l.generation }} x{{ l.link_width }}
    leaves {% if load | number > capacity | number %}no more{% else %}about {{ capacity }}{% endif %} after packet overheads{% if not l.max_payload %}, taking a payload size of {{ l.payload }}{% endif %}.
    {% if slot_limits %}
    Try: move it to a slot that gives the Gen{{ best_generation }} x{{ l.max_link_width }} that it can do.
    {% elif shared %}
    Try: move some of the drives to another root port. To see what hangs where:
      lspci -tv
    {% else %}
    Try: a wider or faster link, or spread the load over more devices.
    {% endif %}
  """;

  test "a drive fills Gen 4 x2" {
    given l.link_speed = 16 GT/s, l.link_width = 2, l.max_payload = 256 B;
    given l.disks.jobs.bandwidth = 3.31 GB/s, l.disks.jobs.request_size = 128 KiB;
    expect holds and near(capacity, 27.26 Gb/s, 1%) and near(severity, 0.97, 1%) and confidence == 1;
  }
  test "real drives pass the model" {
    given l.link_speed = 16 GT/s, l.link_width = 4, l.max_payload = 256 B, l.disks.jobs.bandwidth = 7 GB/s;
    expect holds and severity == 1;
  }
  test "two drives fill their uplink" {
    given l.link_speed = 8 GT/s, l.link_width = 4, l.max_payload = 256 B, l.port_type = "upstream";
    given l.children[0].disks.bandwidth = 1.6 GB/s, l.children[1].disks.bandwidth = 1.6 GB/s;
    expect holds and shared;
  }
  test "the two directions do not add" {
    given l.link_speed = 8 GT/s, l.link_width = 4, l.max_payload = 256 B;
    given l.ports.inbound_write_bandwidth = 2.5 GB/s, l.ports.inbound_read_bandwidth = 2.5 GB/s;
    expect passes;
  }
  test "more than the wire can carry" {
    given l.link_speed = 8 GT/s, l.link_width = 4, l.disks.jobs.bandwidth = 9 GB/s;
    expect not checked;
  }
  test "a guest's links may be invented" {
    given l.link_speed = 2.5 GT/s, l.link_width = 1, l.disks.jobs.bandwidth = 200 MB/s, host.virtual = true;
    expect does not apply;
  }
  test "no traffic figures" {
    given l.link_speed = 8 GT/s, l.link_width = 4, l.disks.model = "any";
    expect not checked;
  }
}
