// What a PCIe link can carry in one direction. The model is that of Neugebauer et al.,
// "Understanding PCIe performance for end host networking" (SIGCOMM 2018), with 64-bit
// addresses and no ECRC, except that completions are also cut at the read request size.
// It is an estimate, not a ceiling: real devices pass it, up to the wire bound.
//
// A TLP is a packet of the transaction layer. `mps` is the most data that one carries, and `mrrs`
// the most that one read request asks for. `size` is that of a whole DMA transfer.

/// The header, framing and CRC of a write or of a read request.
const TLP_REQUEST_OVERHEAD = 24 B;
/// The same for a completion, which carries the data of a read.
const TLP_COMPLETION_OVERHEAD = 20 B;
/// An acknowledgement and a flow-control update, of 8 symbols each, go out once in each interval.
const ACK_AND_UPDATE_SYMBOLS = 16;
/// Clock compensation takes 4 symbols in every 1538.
const CLOCK_COMPENSATION = 4 / 1538;

function pcie_generation(float speed) =
  lookup(speed, 2.5 GT/s, 1, 5 GT/s, 2, 8 GT/s, 3, 16 GT/s, 4, 32 GT/s, 5, 64 GT/s, 6);

/// The share of the bits that line encoding leaves: 8b/10b, then 128b/130b, then flits.
function pcie_encoding(float speed) =
  if speed <= 5 GT/s then 8 / 10 else if speed <= 32 GT/s then 128 / 130 else 242 / 256;
/// A link's rate after line encoding. Each transfer on a lane is one bit.
function pcie_raw(float speed, float width) = speed * width * 1 B / 8 * pcie_encoding(speed);

/// Picks one of six values by the payload size.
function by_payload(float mps, float for_128, float for_256, float for_512, float for_1024,
  float for_2048, float for_4096) =
  lookup(mps, 128 B, for_128, 256 B, for_256, 512 B, for_512, 1 KiB, for_1024, 2 KiB, for_2048,
    4 KiB, for_4096);

/// Symbol times between acknowledgements, and between flow-control updates. The table is that of
/// Gen1, and later generations add a fixed delay.
function pcie_ack_interval(float speed, float width, float mps) =
  (if width < 2 then by_payload(mps, 237, 416, 559, 1071, 2095, 4143)
    else if width < 4 then by_payload(mps, 128, 217, 289, 545, 1057, 2081)
    else if width < 8 then by_payload(mps, 73, 118, 154, 282, 538, 1050)
    else if width < 16 then by_payload(mps, 67, 107, 86, 150, 278, 534)
    else by_payload(mps, 48, 72, 86, 150, 278, 534))
  + (if speed < 5 GT/s then 0 else if speed < 8 GT/s then 51 else 96);

/// What is left for TLPs after acknowledgements, flow control and clock compensation.
function pcie_tlp_capacity(float speed, float width, float mps) =
  pcie_raw(speed, width)
  * (1 - ACK_AND_UPDATE_SYMBOLS / pcie_ack_interval(speed, width, mps) - CLOCK_COMPENSATION);

// Wire bytes for one transfer: a device's write, its read requests, and their completions.
function pcie_write_bytes(float size, float mps) = size + TLP_REQUEST_OVERHEAD * ceil(size / mps);
function pcie_request_bytes(float size, float mrrs) = TLP_REQUEST_OVERHEAD * ceil(size / mrrs);
function pcie_completion_bytes(float size, float mps, float mrrs) =
  size + TLP_COMPLETION_OVERHEAD * ceil(size / min(mps, mrrs));

// Payload a second when the device writes, reads, or does both at once.
function pcie_write(float speed, float width, float mps, float size) =
  pcie_tlp_capacity(speed, width, mps) * size / pcie_write_bytes(size, mps);
function pcie_read(float speed, float width, float mps, float mrrs, float size) =
  pcie_tlp_capacity(speed, width, mps) * size
  / max(pcie_completion_bytes(size, mps, mrrs), pcie_request_bytes(size, mrrs));
function pcie_both(float speed, float width, float mps, float mrrs, float size) =
  pcie_tlp_capacity(speed, width, mps) * size
  / max(pcie_completion_bytes(size, mps, mrrs),
    pcie_write_bytes(size, mps) + pcie_request_bytes(size, mrrs));

/// The wire bound: no link outside flit mode writes faster.
function pcie_write_bound(float speed, float width, float mps, float size) =
  pcie_raw(speed, width) * size / pcie_write_bytes(size, mps);

// Figures from the paper's own model.
test "Gen 3 x8 with 256 B payloads" {
  expect
    near(pcie_tlp_capacity(8 GT/s, 8, 256 B), 57.88 Gb/s, 0.1%)
    and near(pcie_write(8 GT/s, 8, 256 B, 64 B), 42.10 Gb/s, 0.1%)
    and near(pcie_read(8 GT/s, 8, 256 B, 512 B, 257 B), 50.09 Gb/s, 0.1%)
    and near(pcie_both(8 GT/s, 8, 256 B, 512 B, 1500 B), 50.60 Gb/s, 0.1%);
}
test "the narrowest and the widest link" {
  expect
    near(pcie_write(2.5 GT/s, 1, 128 B, 128 B), 1.57 Gb/s, 0.5%)
    and near(pcie_write(32 GT/s, 16, 512 B, 4 KiB), 437.96 Gb/s, 0.1%);
}
