/// Traffic in one direction nears what a link on its path can carry, after packet overheads.
/// An uplink that several devices share is judged by their sum.
property pcie_link_bound (PciDevice link, Job job in link.jobs) {
  topic: "PCIe";
  source: """
    The PCIe model of Neugebauer et al. (SIGCOMM 2018); from 85% of it up to the wire's own rate, a
    link is full.
  """;
  how: HOW_LINK_LOAD;
  tags: limits;
  applies: link.has_link and carries_traffic(link);

  let load = link_load(link, job);
      capacity = link_capacity(link, job);
      towards_host = mostly_to_host(link, job);
      is_shared = count(disk in link.served with disk.in_use) > 1;
      slot_is_slower =
        surely(link.expected_speed < link.max_link_speed
          or link.expected_width < link.max_link_width);
      // What the device would gain in a slot as good as itself.
      slot_gain =
        pcie_raw(link.max_link_speed, link.max_link_width)
        / pcie_raw(link.link_speed, link.link_width);
      best_generation = pcie_generation(link.max_link_speed);
  in
  condition: link_full(link, job);
  confidence: if known(link.max_payload) then 1 else 0.8;
  severity: link_severity(link, job);
  gain: if slot_is_slower then slot_gain else unknown;
  lifts: pcie_link;
  explains: io_wait on Workload, tail_latency on job, rdma_slow_receiver on link.served_nics,
    nic_drops on link.served_nics;
  silences: queue_depth_too_low on job, core_bound on job;
  title: """
    {% if is_shared %}
    The PCIe uplink that {{ link.served | length }} drives share is full
    {% elif link.served and link.served != ["disk"] %}
    The PCIe link of {{ link.served | few("disks") }} is full
    {% elif link.served_nics and link.served_nics != ["nic"] %}
    The PCIe link of {{ link.served_nics | few("interfaces") }} is full
    {% else %}
    The PCIe link of {{ link }} is full
    {% endif %}
  """;
  advice: """
    It carries {{ load }} {{ "to the host" if towards_host else "to the device" }};
    Gen{{ link.generation }} x{{ link.link_width }} leaves
    {% if load | number > capacity | number %}no more{% else %}about {{ capacity }}{% endif %}
    after packet overheads
    {%- if not link.max_payload %}, assuming a payload size of {{ link.payload }}{% endif %}.
    {% if slot_is_slower %}
    Try: move the device to a slot that gives the
    Gen{{ best_generation }} x{{ link.max_link_width }} that it can do.
    {% elif is_shared %}
    Try: move some of the drives to another root port. To see which port each is under:
      lspci -tv
    {% else %}
    Try: a wider or faster link, or spread the load over more devices.
    {% endif %}
  """;

  test "a drive fills Gen 4 x2" {
    given link.link_speed = 16 GT/s, link.link_width = 2, link.max_payload = 256 B;
    given link.disks.jobs.bandwidth = 3.31 GB/s, link.disks.jobs.request_size = 128 KiB;
    expect holds and
      near(capacity, 27.26 Gb/s, 1%) and near(severity, 0.97, 1%) and confidence == 1;
  }
  test "real drives pass the model" {
    given link.link_speed = 16 GT/s, link.link_width = 4, link.max_payload = 256 B;
    given link.disks.jobs.bandwidth = 7 GB/s;
    expect holds and severity == 1;
  }
  test "two drives fill their uplink" {
    given link.link_speed = 8 GT/s, link.link_width = 4, link.max_payload = 256 B;
    given link.port_type = "upstream";
    given link.children[0].disks.bandwidth = 1.6 GB/s, link.children[1].disks.bandwidth = 1.6 GB/s;
    expect holds and is_shared;
  }
  test "the two directions do not add" {
    given link.link_speed = 8 GT/s, link.link_width = 4, link.max_payload = 256 B;
    given link.ports.inbound_write_bandwidth = 2.5 GB/s;
    given link.ports.inbound_read_bandwidth = 2.5 GB/s;
    expect passes;
  }
  test "more than the wire can carry" {
    given link.link_speed = 8 GT/s, link.link_width = 4, link.disks.jobs.bandwidth = 9 GB/s;
    expect not checked;
  }
  test "a guest's links may be invented" {
    given link.link_speed = 2.5 GT/s, link.link_width = 1, link.disks.jobs.bandwidth = 200 MB/s;
    given host.virtual = true;
    expect does not apply;
  }
  test "no traffic figures" {
    given link.link_speed = 8 GT/s, link.link_width = 4, link.disks.model = "any";
    expect not checked;
  }
}
