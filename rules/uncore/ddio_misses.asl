/// Farshin et al. (USENIX ATC 2020) lose 35% of writes with two DDIO ways and 3% with four. This
/// lies between them.
const DDIO_MISS_SHARE = 20%;
/// A high ratio of almost nothing is no finding. This much is under 1% of one memory channel.
const DDIO_MISS_TRAFFIC = 100 MB/s;
/// When this much misses, nothing is being allocated in the cache at all.
const DDIO_NOT_ALLOCATING = 97%;
/// Some misses remain whatever is done, so the gain counts no more of DRAM's traffic than this.
const MOST_DDIO_SAVING = 50%;

/// A large share of a device's reads or writes miss the L3 cache and go to DRAM. That costs
/// latency and memory traffic, but often little throughput.
property ddio_misses (Socket socket) {
  topic: "DDIO";
  source: """
    Taylor et al. (SNIA SDC); Farshin et al., Reexamining Direct Cache Access (USENIX ATC 2020).
  """;
  how: HOW_UNCORE;
  // The sum over all sockets is judged only if it has these counts, or there is nothing else.
  applies:
    not socket.is_total
    or known(socket.inbound_write_misses ?? socket.inbound_read_misses)
    or count(Socket) == 1;

  // Events are counted in turn, so the misses can exceed the total.
  let ratio write_share = min(socket.inbound_write_misses / socket.inbound_writes, 1);
      ratio read_share = min(socket.inbound_read_misses / socket.inbound_reads, 1);
      write_traffic = when_busy(rate(socket.inbound_write_misses)) * CACHE_LINE;
      read_traffic = when_busy(rate(socket.inbound_read_misses)) * CACHE_LINE;
      writes_miss = write_traffic >= DDIO_MISS_TRAFFIC and write_share >= DDIO_MISS_SHARE;
      reads_miss = read_traffic >= DDIO_MISS_TRAFFIC and read_share >= DDIO_MISS_SHARE;

      writing = surely(writes_miss);
      reading = surely(reads_miss);
      ratio share = if writing then write_share else read_share;
      traffic = (if writing then write_traffic else 0) + (if reading then read_traffic else 0);
      ratio dram_used = socket.busy_dram_bandwidth / socket.peak_bandwidth;
      ratio dram_share = min(traffic / socket.busy_dram_bandwidth, 1);
      latency = if writing then socket.inbound_write_latency else socket.inbound_read_latency;

      device_is_remote =
        surely(exists disk in Disk such that disk.in_use and far_share(disk) >= MOSTLY_REMOTE);
      not_allocating = writing and share >= DDIO_NOT_ALLOCATING;
  in
  // If only one direction was counted, that one decides.
  condition: (writes_miss or reads_miss) ?? writes_miss ?? reads_miss;

  evidence full_dram {
    when: dram_used >= DRAM_FULL;
    confidence: 0.9;
    severity:
      dram_share * share_of_time(socket.dram_bandwidth >= DRAM_FULL * socket.peak_bandwidth);
    gain: speedup(min(dram_share, MOST_DDIO_SAVING));
    lifts: dram;
    explains: memory_bandwidth_bound;
  }
  evidence miss_ratio {
    confidence: 1;
    severity: medium_severity(share);
    unsized: "pcm-memory's and Intel MLC's output, which show whether the extra traffic fills DRAM";
  }
  title: "{{ share }} of the devices' {{ 'writes' if writing else 'reads' }} miss the L3 cache";
  advice: """
    DMA sends {{ traffic }} to DRAM that DDIO could have kept in the cache. Unless DRAM is full,
    that costs little throughput, but it can double the tail latency.
    {% if latency %}Each waits {{ latency }} for the mesh, on average.{% endif %}
    {% if device_is_remote %}
    The likely cause is that the device is on another socket than the cores that use its data.
    Try: run the workload on the device's node.
    {% elif not_allocating %}
    With nearly every write missing, the likely cause is non-allocating mode, or buffers in another
    socket's memory.
    Try: check the firmware's DDIO setting, and the device's node:
      cat /sys/bus/pci/devices/ADDRESS/numa_node
    {% elif writing %}
    The likely cause is more buffer space in flight than fits in DDIO's part of the cache,
    {% if host.ddio_ways %}which is {{ host.ddio_ways }} of L3's ways.
    {% else %}about a tenth of L3.{% endif %}
    Try: fewer or smaller buffers, reusing the most recent first; a lower queue depth; smaller
    rings, as long as the card drops no more packets. To see their size:
      ethtool -g DEVICE
    {% else %}
    The likely cause is data that left the cache before the device read it, or that lies on another
    socket.
    Try: hand buffers to the device sooner after filling them, from its own node.
    {% endif %}
  """;

  test "most writes miss" {
    given socket.inbound_writes = 19 M, socket.inbound_write_misses = 16 M, run.duration = 1 s;
    expect holds and level == "medium" and not known(gain);
  }
  test "the misses fill DRAM" {
    given socket.inbound_writes = 500 M, socket.inbound_write_misses = 400 M, run.duration = 1 s;
    given socket.dram_bandwidth = 51.2 GB/s, socket.peak_bandwidth = 55 GB/s;
    expect holds and near(severity, 0.5, 0.1%) and level == "high";
  }
  test "a tenth miss" {
    given socket.inbound_writes = 100 M, socket.inbound_write_misses = 10 M, run.duration = 1 s;
    expect passes;
  }
  test "nearly all of almost nothing" {
    given socket.inbound_reads = 8316, socket.inbound_read_misses = 8100, run.duration = 1 s;
    expect passes;
  }
  test "no hits and misses" {
    given socket.inbound_writes = 19 M, run.duration = 1 s;
    expect not checked;
  }
}
