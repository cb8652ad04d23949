/// By the model, headers take 9 to 11% of a well-tuned link. This is just above that.
const HEAVY_OVERHEAD = 13%;
/// They are worth a finding only if a change wins this much, which is more than a run's noise.
const WORTHWHILE_GAIN = 1.05;

/// Devices stop at some tens of millions of transfers a second, however much room their link has.
/// Neugebauer et al. measure 47 million writes and 62 million reads.
const MANY_TRANSFERS = 35M/s;

/// Packet headers take a large share of a full link, because transfers are small or the payload
/// size (MPS) or read request size (MRRS) is low. Or transfers are so small and so many that the
/// device can start no more.
property pcie_tlp_overhead (PciDevice link, Job job in link.jobs) {
  topic: "PCIe";
  source: """
    The PCIe model of Neugebauer et al. (SIGCOMM 2018): 24 B of header on each write, 20 B on each
    completion.
  """;
  how: HOW_LINK_LOAD;
  applies: link.has_link and carries_traffic(link);

  let load = link_load(link, job);
      size = transfer(link, job);
      towards_host = mostly_to_host(link, job);
      // The best case has transfers of a page or more, and the largest payload that is supported.
      best_size = max(size, ASSUMED_TRANSFER);
      best_payload = max(link.best_payload ?? link.payload, link.payload);
      efficiency =
        if towards_host then efficiency_to_host(job, size, link.payload)
        else efficiency_to_device(job, size, link.payload, link.read_request);
      best_efficiency =
        if towards_host then efficiency_to_host(job, best_size, best_payload)
        else efficiency_to_device(job, best_size, best_payload, best_payload);
      ratio overhead = 1 - efficiency;
      // The payload size also sets how often acknowledgements are sent.
      best_gain =
        best_efficiency / efficiency
        * pcie_tlp_capacity(link.link_speed, link.link_width, best_payload)
        / pcie_tlp_capacity(link.link_speed, link.link_width, link.payload);
      is_heavy = overhead >= HEAVY_OVERHEAD and best_gain >= WORTHWHILE_GAIN;

      transfers = load / size;
      small_transfers = size < best_size;
      low_payload = best_payload > link.payload;
      low_request = not towards_host and link.read_request < best_payload;
  in

  evidence transfer_rate {
    when:
      transfers >= MANY_TRANSFERS
      and link_load_possible(link, job)
      and is_heavy
      and count(link.meters) + count(link.served_nics) <= 1
      and not surely(exists nic in link.served_nics such that holds(line_rate_bound, nic));
    condition: true;
    confidence: if link_full(link, job) then 1 else 0.7;
    severity: share_of_time(link_used(link, job) >= BUSY_SHARE * load / link_capacity(link, job));
    gain: best_gain * link_capacity(link, job) / load;
    title: "The device makes {{ transfers }} transfers of only {{ size }}";
  }
  // With an assumed payload size, small transfers can still be found, but the link cannot pass.
  evidence headers {
    condition:
      link_full(link, job) and (if is_heavy or known(link.max_payload) then is_heavy else unknown);
    confidence: if known(link.max_payload) and known(link.parent.max_payload) then 1 else 0.8;
    severity: overhead * link_severity(link, job);
    gain: best_gain;
  }
  lifts: pcie_link on link.chain, pcie_link on link.behind, disk_iops on link.served,
    submitter_cpu on job;
  explains: pcie_link_bound;
  title: "Packet headers take {{ overhead }} of a full PCIe link";
  advice: """
    {% if small_transfers %}
    Transfers are only {{ size }}, and each pays for its own packets.
    {% endif %}
    {% if low_payload %}
    The payload size (MPS) is {{ link.payload }}, though every device seen under this root port
    supports {{ best_payload }}.
    {% endif %}
    {% if low_request %}
    The device asks for only {{ link.read_request }} in each read request (MRRS).
    {% endif %}
    Try:
    {%- if small_transfers %} move {{ best_size }} or more in each transfer{% endif %}
    {%- if small_transfers and (low_payload or low_request) %}, and{% endif %}
    {%- if low_payload or low_request %} raise {{ "MPS" if low_payload else "MRRS" }} in the
    firmware or with pci=pcie_bus_perf on the kernel command line{% endif %}.
    To see MPS and MRRS:
      sudo lspci -vv -s {{ link | shell }} | grep MaxPayload
  """;

  test "128 B payloads where 512 B would do" {
    given link.link_speed = 16 GT/s, link.link_width = 4;
    given link.max_payload = 128 B, link.max_payload_supported = 512 B;
    given link.ports.inbound_write_bandwidth = 47.9 Gb/s, link.ports.inbound_read_bandwidth = 0;
    expect holds and near(overhead, 24 / 152, 0.1%) and near(gain, 56.18 / 47.90, 0.5%);
  }
  test "64 B transfers" {
    given link.link_speed = 8 GT/s, link.link_width = 8;
    given link.max_payload = 256 B, link.transfer_size = 64 B;
    given link.ports.inbound_write_bandwidth = 42 Gb/s, link.ports.inbound_read_bandwidth = 0;
    expect holds and near(gain, 52.92 / 42.10, 0.5%);
  }
  test "47 million writes a second, on a link with room" {
    given link.link_speed = 8 GT/s, link.link_width = 8;
    given link.max_payload = 256 B, link.transfer_size = 64 B;
    given link.ports.inbound_write_bandwidth = 24 Gb/s, link.ports.inbound_read_bandwidth = 0;
    expect holds and evidence == "transfer_rate" and near(gain, 52.92 / 24, 0.5%);
  }
  test "fewer of them" {
    given link.link_speed = 8 GT/s, link.link_width = 8;
    given link.max_payload = 256 B, link.transfer_size = 64 B;
    given link.ports.inbound_write_bandwidth = 10 Gb/s, link.ports.inbound_read_bandwidth = 0;
    expect passes;
  }
  test "the root port supports no more" {
    given link.link_speed = 16 GT/s, link.link_width = 4;
    given link.max_payload = 128 B, link.max_payload_supported = 512 B;
    given link.parent.max_payload_supported = 128 B;
    given link.ports.inbound_write_bandwidth = 47.9 Gb/s, link.ports.inbound_read_bandwidth = 0;
    expect passes;
  }
  test "the payload size is unknown" {
    given link.link_speed = 16 GT/s, link.link_width = 4, link.disks.jobs.bandwidth = 6 GB/s;
    expect not checked;
  }
}
