// The load on a real PCIe link, against what the model in pcie.asl says that it can carry. `link`
// is the device at the link's lower end. Where `job` is unknown, the answer is for the whole run.

/// Wire bytes that each NVMe command adds towards the host: the request that fetches it, its
/// completion entry and its interrupt.
const NVME_COMMAND_TO_HOST = 88 B;
/// The same towards the device: two doorbells and the command itself.
const NVME_COMMAND_TO_DEVICE = 140 B;
/// The MPS where it is unknown: PCIe's default, which every device supports.
const ASSUMED_PAYLOAD = 128 B;
/// The MRRS where it is unknown: PCIe's default.
const ASSUMED_READ_REQUEST = 512 B;
/// The size of a transfer where it is unknown: one page.
const ASSUMED_TRANSFER = 4 KiB;
/// A link is full from this much of the model's capacity. Real devices level off on both sides of
/// the model, so this leaves a margin below it.
const LINK_FULL = 85%;

const HOW_LINKS = "sudo lspci -vv, beside a benchmark's output or pcm-iio's";
/// The same for a rule that has a `link` and its `load`, and so can say which part is missing.
const HOW_LINK_LOAD = """
  {% if host.virtual %}
  the host's own lspci -vv; a guest's links may be invented
  {% elif not link %}
  {{ "a workload that uses a PCIe drive" if run.recorded_time else HOW_LINKS }}
  {% elif not load %}
  the traffic on {{ link }}, from a benchmark or sudo pcm-iio
  {% elif not link.max_payload or not link.max_link_width %}
  all of sudo lspci -vv, or a recording made as root
  {% else %}
  the right device: {{ load }} cannot have crossed the link of {{ link }}
  {% endif %}
""";

// Load

/// A disk or a network port that the workload uses is behind the link, or a counter is.
function carries_traffic(PciDevice link) =
  count(disk in link.served with disk.in_use) + count(nic in link.served_nics with nic.is_busy)
    + count(link.meters) > 0;

/// The traffic of disks and network ports together. A link may have only one of the two.
function both(float disks, float nics) = sum_of_known(disks, nics);

// Payload on the link: as counted at the root port, or else what its disks and network ports moved.
// Loopback traffic crosses the link in both directions.
function to_host(PciDevice link, Job job) =
  sum(port.inbound_write_bandwidth where port in link.meters with not port.undercounts)
  ?? both(sum_known(read_bandwidth(disk, job) where disk in link.served),
    sum_known(nic.rx_load + (loopback_rate(nic) ?? 0)
      where nic in link.served_nics with nic.is_busy));
function to_device(PciDevice link, Job job) =
  sum(port.inbound_read_bandwidth where port in link.meters with not port.undercounts)
  ?? both(sum_known(write_bandwidth(disk, job) where disk in link.served),
    sum_known(nic.tx_load + (loopback_rate(nic) ?? 0)
      where nic in link.served_nics with nic.is_busy));

// The same, over the busy part of the run.
function busy_to_host(PciDevice link, Job job) = when_busy(to_host(link, job));
function busy_to_device(PciDevice link, Job job) = when_busy(to_device(link, job));

// Capacity

// The size of one DMA transfer.
function known_transfer(PciDevice link, Job job) =
  max_known(device.transfer_size where device in link.behind) ?? job.request_size;
function transfer(PciDevice link, Job job) = known_transfer(link, job) ?? ASSUMED_TRANSFER;

/// Where the transfers are a storage job's requests, each comes with an NVMe command.
function command_bytes(Job job, float bytes) = if known(job.request_size) then bytes else 0;

// The share of the wire bytes that is payload.
function efficiency_to_host(Job job, float size, float mps) =
  size / (pcie_write_bytes(size, mps) + command_bytes(job, NVME_COMMAND_TO_HOST));
function efficiency_to_device(Job job, float size, float mps, float mrrs) =
  size / (pcie_completion_bytes(size, mps, mrrs) + command_bytes(job, NVME_COMMAND_TO_DEVICE));

function capacity_to_host(PciDevice link, Job job) =
  pcie_tlp_capacity(link.link_speed, link.link_width, link.payload)
  * efficiency_to_host(job, transfer(link, job), link.payload);
function capacity_to_device(PciDevice link, Job job) =
  pcie_tlp_capacity(link.link_speed, link.link_width, link.payload)
  * efficiency_to_device(job, transfer(link, job), link.payload, link.read_request);

// The link is full duplex, so its directions are never added: the fuller one counts.

function link_used(PciDevice link, Job job) =
  max(to_host(link, job) / capacity_to_host(link, job),
    to_device(link, job) / capacity_to_device(link, job));
function mostly_to_host(PciDevice link, Job job) =
  busy_to_host(link, job) / capacity_to_host(link, job)
  >= busy_to_device(link, job) / capacity_to_device(link, job);
function link_load(PciDevice link, Job job) =
  if mostly_to_host(link, job) then busy_to_host(link, job) else busy_to_device(link, job);
function link_capacity(PciDevice link, Job job) =
  if mostly_to_host(link, job) then capacity_to_host(link, job) else capacity_to_device(link, job);

/// More payload than the wire has bits never crossed this link: it came from a cache, or the disk
/// is on another device.
function link_load_possible(PciDevice link, Job job) =
  link_load(link, job) <= pcie_raw(link.link_speed, link.link_width);
/// The link limits the job. It does not if the job gets all that it asked for.
function link_full(PciDevice link, Job job) =
  if link_load_possible(link, job)
    then link_load(link, job) >= LINK_FULL * link_capacity(link, job)
      and not surely(job.at_requested_rate)
  else unknown;
/// How full the link is, times the share of the run in which it is full.
function link_severity(PciDevice link, Job job) =
  min(link_load(link, job) / link_capacity(link, job), 1)
  * share_of_time(link_used(link, job) >= LINK_FULL);

limit pcie_link (PciDevice link, Job job in link.jobs) {
  applies: link.has_link and carries_traffic(link) and link_load_possible(link, job);
  title: "the PCIe link of {{ link }}";
  load: link_load(link, job);
  // Real devices acknowledge less often than the model has it, and so can pass it.
  capacity: max(link_capacity(link, job), link_load(link, job));
}

/// The same as a share.
function share_of_link(PciDevice link, Job job) =
  if link.has_link and link_load_possible(link, job)
    then min(link_load(link, job) / link_capacity(link, job), 1)
  else unknown;
