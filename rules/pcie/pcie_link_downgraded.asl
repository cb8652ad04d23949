/// A link runs slower or narrower than both of its ends can do. That matters only when
/// traffic, or a network port's rate, needs the lost capacity.
property pcie_link_downgraded (PciDevice l, Job j in l.jobs) {
  topic: "PCIe";
  source: "The lower of the two ends' LnkCap, against LnkSta, as Linux judges a link.";
  how: HOW_LINKS;
  applies: l.has_link;

  let narrow = l.link_width < l.expected_width;
      slow = l.link_speed < l.expected_speed;
      port_known = known(l.parent.max_link_speed);
      // An idle GPU drops its speed to save power.
      may_be_asleep = (exists d in l.behind such that d.class == "display") and not narrow ?? false;
      ratio kept = pcie_raw(l.link_speed, l.link_width) / pcie_raw(l.expected_speed, l.expected_width);
      load = link_load(l, j);
      capacity = link_capacity(l, j);
      expected_generation = pcie_generation(l.expected_speed);
      half_width = 2 * l.link_width == l.expected_width;
      full = carries_traffic(l) and link_full(l, j) ?? false;
      ratio paused = max_known(n.tx_paused where n in l.served_nics);
      port_starved = l.line_rate > capacity_to_host(l, j) ?? false;
  in

  evidence traffic {
    when: full;
    condition: narrow or slow;
    confidence: if port_known then 1 else 0.7;
    severity: link_severity(l, j);
    gain: if port_known then 1 / kept else unknown;
    lifts: pcie_link;
    explains: pcie_link_bound, rdma_slow_receiver on l.served_nics;
  }
  evidence pauses {
    when: paused >= PAUSED and (port_starved or not known(l.line_rate));
    condition: narrow or slow;
    confidence: if port_known and port_starved then 0.9 else 0.7;
    severity: paused;
    explains: rdma_slow_receiver on l.served_nics;
  }
  evidence port_rate {
    when: port_starved;
    condition: narrow or slow;
    confidence: if port_known then 1 else 0.7;
    severity: 1 - capacity_to_host(l, j) / l.line_rate;
    unsized: "the traffic on the link, from sudo pcm-iio";
    explains: rdma_slow_receiver on l.served_nics, nic_drops on l.served_nics;
  }
  evidence link_state {
    condition: (narrow or slow) and not may_be_asleep;
    confidence: if port_known then 1 else 0.7;
    severity: 0.05;
    unsized: "a benchmark that loads this device, or the output of sudo pcm-iio";
  }
  title: """
    {% if l.disks and l.disks != ["disk"] %}{{ l.disks | few("disks") }}'s{% else %}A{% endif %} PCIe link runs
    {% if narrow and slow %}narrow and slow{% elif half_width %}at half its width{% elif narrow %}below its width{% else %}below its speed{% endif %}
  """;
  advice: """
    The link{% if l.description and not l.disks %} of {{ l.description }}{% endif %} trained at Gen{{ l.generation }} x{{ l.link_width }};
    {{ "both ends" if port_known else "the device" }} can do Gen{{ expected_generation }} x{{ l.expected_width }}.
    {% if not port_known %}The port above it is not in the input, and may offer no more.{% endif %}
    {% if full %}It carries {{ load }}, {% if load | number > capacity | number %}all that it can{% else %}where about {{ capacity }} is possible{% endif %}.
    {% elif port_starved %}That is less than its ports' {{ l.line_rate }}.
    {% elif paused and paused | number > 0 %}The card pauses its peer for {{ paused }} of the time.
    {% else %}Nothing here shows that the lost capacity is needed.{% endif %}
    Try: {% if narrow %}reseat the device and check the slot's bifurcation{% else %}check the slot's speed setting in the firmware, and any riser or cable{% endif %}, then confirm with
      sudo lspci -vv -s {{ l | shell }} | grep LnkSta
  """;

  test "half the width, and full; the drive is the next limit" {
    given l.link_speed = 16 GT/s, l.link_width = 2, l.max_link_speed = 16 GT/s, l.max_link_width = 4, l.max_payload = 256 B;
    given l.parent.max_link_speed = 16 GT/s, l.parent.max_link_width = 4;
    given l.disks.jobs.bandwidth = 3.31 GB/s, l.disks.rated_bandwidth = 6.4 GB/s;
    expect holds and level == "high" and near(gain, 6.4 / 3.31, 0.1%);
  }
  test "full, with the port unknown" {
    given l.link_speed = 2.5 GT/s, l.link_width = 1, l.max_link_speed = 8 GT/s, l.max_link_width = 2;
    given l.disks.jobs.bandwidth = 204 MB/s;
    expect holds and confidence < 1 and not known(gain);
  }
  test "half the width, with room" {
    given l.link_speed = 16 GT/s, l.link_width = 2, l.max_link_speed = 16 GT/s, l.max_link_width = 4;
    given l.disks.jobs.bandwidth = 300 MB/s;
    expect holds and level == "low";
  }
  test "a port that the link cannot feed" {
    given l.link_speed = 8 GT/s, l.link_width = 8, l.max_link_speed = 8 GT/s, l.max_link_width = 16, l.line_rate = 100 Gb/s;
    expect holds and level == "medium";
  }
  test "a card faster than its slot" {
    given l.link_speed = 8 GT/s, l.link_width = 4, l.max_link_speed = 16 GT/s, l.max_link_width = 4;
    given l.parent.max_link_speed = 8 GT/s, l.parent.max_link_width = 16;
    expect passes;
  }
  test "an idle GPU" {
    given l.link_speed = 2.5 GT/s, l.link_width = 16, l.max_link_speed = 16 GT/s, l.max_link_width = 16, l.class = "display";
    expect passes;
  }
  test "a virtual function" {
    given l.link_speed = 2.5 GT/s, l.link_width = 1, l.max_link_speed = 16 GT/s, l.max_link_width = 16, l.virtual_function = true;
    expect does not apply;
  }
  test "no capabilities" { given l.link_speed = 8 GT/s, l.link_width = 4; expect not checked; }
}
