const PARTIAL_WRITE_SHARE = 30%;
const PARTIAL_WRITES_THAT_MATTER = 1M/s;

/// Devices write parts of cache lines where they could coalesce them. Each part costs a packet
/// and a read of the line. One for each NVMe completion is normal, and is left out.
property partial_line_writes (Experiment e) {
  topic: "DDIO";
  source: "Taylor et al. (SNIA SDC). A healthy drive's completions are 1/9 of its writes even at 512 B a read.";
  how: "{{ HOW_IOPS if partial else HOW_UNCORE }}";

  let partial = host.partial_write_rate;
      full = host.inbound_write_rate;
      excess = partial - e.iops * MMIO_MARGIN;
      ratio share = excess / (partial + full);
  in
  condition: partial >= PARTIAL_WRITES_THAT_MATTER and partial / (partial + full) >= PARTIAL_WRITE_SHARE
    and excess >= PARTIAL_WRITES_THAT_MATTER and share >= PARTIAL_WRITE_SHARE;
  confidence: 0.9;
  severity: 0.1 + 0.2 * share;
  unsized: "the load on the device's link, from sudo pcm-iio and sudo lspci -vv";
  title: "{{ share }} of the devices' writes fill only part of a cache line";
  advice: """
    There are {{ excess }} partial writes beyond one for each completion.
    Try: align buffers and transfer sizes to 64 B, and turn on the device's write or completion coalescing.
  """;

  test "four partial writes an I/O" {
    given Socket.partial_writes = 8 M, Socket.inbound_writes = 2 M, e.iops = 2M IOPS, e.duration = 1 s;
    expect holds and level == "medium";
  }
  test "a write load has only its completions" {
    given Socket.partial_writes = 2 M, Socket.inbound_writes = 0, e.iops = 2M IOPS, e.duration = 1 s;
    expect passes;
  }
  test "no IOPS to subtract" {
    given Socket.partial_writes = 2 M, Socket.inbound_writes = 0, e.duration = 1 s;
    expect not checked;
  }
}
