// What a PCIe link can carry in one direction. The model is that of Neugebauer et al.,
// "Understanding PCIe performance for end host networking" (SIGCOMM 2018), with 64-bit
// addresses and no ECRC, except that completions are also cut at the read request size.
// It is an estimate, not a ceiling: real devices pass it, up to the wire bound.

/// Header, framing and CRC of a write or read request, and of a completion.
const TLP_REQUEST_OVERHEAD = 24 B;
const TLP_COMPLETION_OVERHEAD = 20 B;
/// Wire bytes that each NVMe command adds: its fetch, its completion entry and its interrupt
/// towards the host; two doorbells and the command towards the device.
const NVME_COMMAND_TO_HOST = 88 B;
const NVME_COMMAND_TO_DEVICE = 140 B;
/// What is taken where MPS, MRRS or the size of a transfer is unknown.
const ASSUMED_PAYLOAD = 128 B;
const ASSUMED_READ_REQUEST = 512 B;
const ASSUMED_TRANSFER = 4 KiB;
/// A link is full from this much of the model's capacity.
const LINK_FULL = 85%;

function pcie_generation(float speed) =
  lookup(speed, 2.5 GT/s, 1, 5 GT/s, 2, 8 GT/s, 3, 16 GT/s, 4, 32 GT/s, 5, 64 GT/s, 6);

/// After line encoding: 8b/10b, then 128b/130b, then flits.
function pcie_raw(float speed, float width) = speed * width * 1 B / 8
  * (if speed <= 5 GT/s then 8 / 10 else if speed <= 32 GT/s then 128 / 130 else 242 / 256);

function by_payload(float mps, float a, float b, float c, float d, float e, float f) =
  lookup(mps, 128 B, a, 256 B, b, 512 B, c, 1 KiB, d, 2 KiB, e, 4 KiB, f);

/// Symbol times between acks, and between flow-control updates.
function pcie_ack_interval(float speed, float width, float mps) =
  (if width < 2 then by_payload(mps, 237, 416, 559, 1071, 2095, 4143)
   else if width < 4 then by_payload(mps, 128, 217, 289, 545, 1057, 2081)
   else if width < 8 then by_payload(mps, 73, 118, 154, 282, 538, 1050)
   else if width < 16 then by_payload(mps, 67, 107, 86, 150, 278, 534)
   else by_payload(mps, 48, 72, 86, 150, 278, 534))
  + (if speed < 5 GT/s then 0 else if speed < 8 GT/s then 51 else 96);

/// What is left for TLPs after acks, flow control and clock compensation.
function pcie_tlp_capacity(float speed, float width, float mps) =
  pcie_raw(speed, width) * (1 - 16 / pcie_ack_interval(speed, width, mps) - 4 / 1538);

/// Wire bytes for one transfer: a device's write, its read requests, and their completions.
function pcie_write_bytes(float size, float mps) = size + TLP_REQUEST_OVERHEAD * ceil(size / mps);
function pcie_request_bytes(float size, float mrrs) = TLP_REQUEST_OVERHEAD * ceil(size / mrrs);
function pcie_completion_bytes(float size, float mps, float mrrs) =
  size + TLP_COMPLETION_OVERHEAD * ceil(size / min(mps, mrrs));

/// Payload a second when the device writes, reads, or does both at once.
function pcie_write(float speed, float width, float mps, float size) =
  pcie_tlp_capacity(speed, width, mps) * size / pcie_write_bytes(size, mps);
function pcie_read(float speed, float width, float mps, float mrrs, float size) =
  pcie_tlp_capacity(speed, width, mps) * size
    / max(pcie_completion_bytes(size, mps, mrrs), pcie_request_bytes(size, mrrs));
function pcie_both(float speed, float width, float mps, float mrrs, float size) =
  pcie_tlp_capacity(speed, width, mps) * size
    / max(pcie_completion_bytes(size, mps, mrrs), pcie_write_bytes(size, mps) + pcie_request_bytes(size, mrrs));
/// No link outside flit mode writes faster.
function pcie_write_bound(float speed, float width, float mps, float size) =
  pcie_raw(speed, width) * size / pcie_write_bytes(size, mps);

// The model on a real link.

function known_transfer(PciDevice l, Job j) = max_known(d.transfer_size where d in l.behind) ?? j.request_size;
function transfer(PciDevice l, Job j) = known_transfer(l, j) ?? ASSUMED_TRANSFER;

/// The share of the wire bytes that is payload. Commands cost extra where the transfers are a job's.
function efficiency_to_host(Job j, float size, float mps) =
  size / (pcie_write_bytes(size, mps) + (if known(j.request_size) then NVME_COMMAND_TO_HOST else 0));
function efficiency_to_device(Job j, float size, float mps, float mrrs) =
  size / (pcie_completion_bytes(size, mps, mrrs) + (if known(j.request_size) then NVME_COMMAND_TO_DEVICE else 0));

function capacity_to_host(PciDevice l, Job j) = pcie_tlp_capacity(l.link_speed, l.link_width, l.payload)
  * efficiency_to_host(j, transfer(l, j), l.payload);
function capacity_to_device(PciDevice l, Job j) = pcie_tlp_capacity(l.link_speed, l.link_width, l.payload)
  * efficiency_to_device(j, transfer(l, j), l.payload, l.read_request);

/// The link is full duplex, so its directions are never added: the fuller one counts.
function link_used(PciDevice l, Job j) =
  max(to_host(l, j) / capacity_to_host(l, j), to_device(l, j) / capacity_to_device(l, j));
function mostly_to_host(PciDevice l, Job j) =
  busy_to_host(l, j) / capacity_to_host(l, j) >= busy_to_device(l, j) / capacity_to_device(l, j);
function link_load(PciDevice l, Job j) = if mostly_to_host(l, j) then busy_to_host(l, j) else busy_to_device(l, j);
function link_capacity(PciDevice l, Job j) =
  if mostly_to_host(l, j) then capacity_to_host(l, j) else capacity_to_device(l, j);

/// More payload than the wire has bits never crossed this link: it was cached, or the join is wrong.
function link_load_possible(PciDevice l, Job j) = link_load(l, j) <= pcie_raw(l.link_speed, l.link_width);
function link_full(PciDevice l, Job j) =
  if link_load_possible(l, j) then link_load(l, j) >= LINK_FULL * link_capacity(l, j) and not (j.at_requested_rate ?? false)
  else unknown;
/// How full it is, times the share of the run in which it is full.
function link_severity(PciDevice l, Job j) =
  min(link_load(l, j) / link_capacity(l, j), 1) * share_of_time(link_used(l, j) >= LINK_FULL);
/// A disk or a network port that the workload uses is behind it, or a counter is.
function carries_traffic(PciDevice l) = count(d in l.served with d.in_use) + count(n in l.served_nics with n.is_busy) + count(l.meters) > 0;

limit pcie_link (PciDevice l, Job j in l.jobs) {
  applies: l.has_link and carries_traffic(l) and link_load_possible(l, j);
  title: "the PCIe link of {{ l }}";
  load: link_load(l, j);
  capacity: link_capacity(l, j);
}

// Figures from the paper's own model.
test "Gen 3 x8 with 256 B payloads" {
  expect near(pcie_tlp_capacity(8 GT/s, 8, 256 B), 57.88 Gb/s, 0.1%)
    and near(pcie_write(8 GT/s, 8, 256 B, 64 B), 42.10 Gb/s, 0.1%)
    and near(pcie_read(8 GT/s, 8, 256 B, 512 B, 257 B), 50.09 Gb/s, 0.1%)
    and near(pcie_both(8 GT/s, 8, 256 B, 512 B, 1500 B), 50.60 Gb/s, 0.1%);
}
test "the narrowest and the widest link" {
  expect near(pcie_write(2.5 GT/s, 1, 128 B, 128 B), 1.57 Gb/s, 0.5%)
    and near(pcie_write(32 GT/s, 16, 512 B, 4 KiB), 437.96 Gb/s, 0.1%);
}
