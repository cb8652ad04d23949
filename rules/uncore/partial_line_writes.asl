/// Partial writes are a finding from this share of a device's writes. Chosen well above the ninth
/// that a healthy drive's completions make at 512 B a read.
const PARTIAL_WRITE_SHARE = 30%;
/// Fewer than this cause under 64 MB/s of extra reads, which no memory system notices.
const PARTIAL_WRITES_THAT_MATTER = 1M/s;

function many_partial_writes(float partial_writes, float all_writes) =
  partial_writes >= PARTIAL_WRITES_THAT_MATTER
  and partial_writes / all_writes >= PARTIAL_WRITE_SHARE;

/// Devices write parts of cache lines where they could coalesce them. Each part costs a packet
/// and a read of the line. One for each NVMe completion is normal, and is left out.
property partial_line_writes (Experiment run) {
  topic: "DDIO";
  source: """
    Taylor et al. (SNIA SDC). A healthy drive's completions are 1/9 of its writes even at 512 B a
    read.
  """;
  how: "{{ HOW_IOPS if partial_writes else HOW_UNCORE }}";

  let partial_writes = host.partial_write_rate;
      all_writes = partial_writes + host.inbound_write_rate;
      excess = partial_writes - run.iops * MMIO_MARGIN;
      ratio share = excess / all_writes;
      ratio conflicts = max_known(socket.inbound_conflict_share where socket in Socket);
  in
  // The first test needs no IOPS, so a run with few partial writes passes without them.
  condition:
    many_partial_writes(partial_writes, all_writes) and many_partial_writes(excess, all_writes);
  confidence: 0.9;
  severity: medium_severity(share);
  unsized: "the load on the device's link, from sudo pcm-iio and sudo lspci -vv";
  title: "{{ share }} of the devices' writes fill only part of a cache line";
  advice: """
    Partial writes come at a rate of {{ partial_writes }}, and the completions of {{ run.iops }}
    need only one each.
    {% if conflicts and conflicts | number >= 0.01 %}
    {{ conflicts }} of the writes lose their line to a core before they are done.
    {% endif %}
    Try: align buffers and transfer sizes to 64 B, and turn on the device's write or completion
    coalescing.
  """;

  test "four partial writes an I/O" {
    given Socket.partial_writes = 8 M, Socket.inbound_writes = 2 M;
    given run.iops = 2M IOPS, run.duration = 1 s;
    expect holds and level == "medium";
  }
  test "a write load has only its completions" {
    given Socket.partial_writes = 2 M, Socket.inbound_writes = 0;
    given run.iops = 2M IOPS, run.duration = 1 s;
    expect passes;
  }
  test "no IOPS to subtract" {
    given Socket.partial_writes = 2 M, Socket.inbound_writes = 0, run.duration = 1 s;
    expect not checked;
  }
}
