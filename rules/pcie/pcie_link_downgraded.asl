/// A link runs slower or narrower than both of its ends can do. That matters only when
/// traffic, or a network port's rate, needs the lost capacity.
property pcie_link_downgraded (PciDevice link, Job job in link.jobs) {
  topic: "PCIe";
  source: "The lower of the two ends' LnkCap, against LnkSta, as Linux judges a link.";
  how: HOW_LINK_LOAD;
  applies: link.has_link;

  let is_narrow = link.link_width < link.expected_width;
      is_slow = link.link_speed < link.expected_speed;
      is_half_width = 2 * link.link_width == link.expected_width;
      upper_end_known = known(link.parent.max_link_speed);
      // An idle GPU drops its speed to save power.
      may_be_asleep =
        surely((exists device in link.behind such that device.class == "display")
          and not is_narrow);
      ratio capacity_kept =
        pcie_raw(link.link_speed, link.link_width)
        / pcie_raw(link.expected_speed, link.expected_width);

      load = link_load(link, job);
      capacity = link_capacity(link, job);
      expected_generation = pcie_generation(link.expected_speed);
      is_full = surely(carries_traffic(link) and link_full(link, job));
      ratio paused = max_known(nic.tx_paused where nic in link.served_nics);
      slower_than_network = surely(link.line_rate > capacity_to_host(link, job));
  in
  condition: is_narrow or is_slow;
  confidence: if upper_end_known then 1 else 0.7;

  evidence traffic {
    when: is_full;
    severity: link_severity(link, job);
    gain: if upper_end_known then 1 / capacity_kept else unknown;
    lifts: pcie_link;
    explains: pcie_link_bound, rdma_slow_receiver on link.served_nics;
  }
  evidence pauses {
    when: paused >= PAUSED and (slower_than_network or not known(link.line_rate));
    confidence: if upper_end_known and slower_than_network then 0.9 else 0.7;
    severity: paused;
    explains: rdma_slow_receiver on link.served_nics;
  }
  evidence port_rate {
    when: slower_than_network;
    severity: 1 - capacity_to_host(link, job) / link.line_rate;
    unsized: "the traffic on the link, from sudo pcm-iio";
    explains: rdma_slow_receiver on link.served_nics, nic_drops on link.served_nics;
  }
  evidence link_state {
    condition: (is_narrow or is_slow) and not may_be_asleep;
    severity: HARMLESS_SEVERITY;
    unsized: "a benchmark that loads this device, or the output of sudo pcm-iio";
  }
  title: """
    {% if link.disks and link.disks != ["disk"] %}{{ link.disks | few("disks") }}'s
    {% else %}A{% endif %}
    PCIe link runs
    {% if is_narrow and is_slow %}narrow and slow
    {% elif is_half_width %}at half its width
    {% elif is_narrow %}below its width
    {% else %}below its speed{% endif %}
  """;
  advice: """
    The link {% if link.description and not link.disks %}of {{ link.description }}{% endif %}
    trained at Gen{{ link.generation }} x{{ link.link_width }};
    {{ "both ends" if upper_end_known else "the device" }} can do
    Gen{{ expected_generation }} x{{ link.expected_width }}.
    {% if not upper_end_known %}
    The port above it is not in the input, and may offer no more.
    {% endif %}
    {% if is_full and load | number > capacity | number %}
    It carries {{ load }}, all that it can.
    {% elif is_full %}
    It carries {{ load }}, where about {{ capacity }} is possible.
    {% elif slower_than_network %}
    The link carries less than the {{ link.line_rate }} of the card's network ports.
    {% elif paused and paused | number > 0 %}
    The card pauses its peer for {{ paused }} of the time.
    {% else %}
    Nothing here shows that the lost capacity is needed.
    {% endif %}
    {% if is_narrow %}
    Try: reseat the device and check the slot's bifurcation,
    {% else %}
    Try: check the slot's speed setting in the firmware, and any riser or cable,
    {% endif %}
    then confirm with
      sudo lspci -vv -s {{ link | shell }} | grep LnkSta
  """;

  test "half the width, and full; the drive is the next limit" {
    given link.link_speed = 16 GT/s, link.link_width = 2, link.max_payload = 256 B;
    given link.max_link_speed = 16 GT/s, link.max_link_width = 4;
    given link.parent.max_link_speed = 16 GT/s, link.parent.max_link_width = 4;
    given link.disks.jobs.bandwidth = 3.31 GB/s, link.disks.rated_bandwidth = 6.4 GB/s;
    expect holds and level == "high" and near(gain, 6.4 / 3.31, 0.1%);
  }
  test "full, with the port unknown" {
    given link.link_speed = 2.5 GT/s, link.link_width = 1;
    given link.max_link_speed = 8 GT/s, link.max_link_width = 2;
    given link.disks.jobs.bandwidth = 204 MB/s;
    expect holds and confidence < 1 and not known(gain);
  }
  test "half the width, with room" {
    given link.link_speed = 16 GT/s, link.link_width = 2;
    given link.max_link_speed = 16 GT/s, link.max_link_width = 4;
    given link.disks.jobs.bandwidth = 300 MB/s;
    expect holds and level == "low";
  }
  test "a port that the link cannot feed" {
    given link.link_speed = 8 GT/s, link.link_width = 8;
    given link.max_link_speed = 8 GT/s, link.max_link_width = 16, link.line_rate = 100 Gb/s;
    expect holds and level == "medium";
  }
  test "a card faster than its slot" {
    given link.link_speed = 8 GT/s, link.link_width = 4;
    given link.max_link_speed = 16 GT/s, link.max_link_width = 4;
    given link.parent.max_link_speed = 8 GT/s, link.parent.max_link_width = 16;
    expect passes;
  }
  test "an idle GPU" {
    given link.link_speed = 2.5 GT/s, link.link_width = 16;
    given link.max_link_speed = 16 GT/s, link.max_link_width = 16, link.class = "display";
    expect passes;
  }
  test "a virtual function" {
    given link.link_speed = 2.5 GT/s, link.link_width = 1;
    given link.max_link_speed = 16 GT/s, link.max_link_width = 16, link.virtual_function = true;
    expect does not apply;
  }
  test "no capabilities" {
    given link.link_speed = 8 GT/s, link.link_width = 4;
    expect not checked;
  }
}
