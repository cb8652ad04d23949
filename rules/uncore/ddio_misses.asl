const HOW_UNCORE = "sudo xio diagnose -- COMMAND, or sudo pcm-pcie -e, on a Xeon";
const HOW_IOPS = "the workload's rate, as --set iops=460k";

/// Farshin et al. (USENIX ATC 2020) lose 35% of writes with two DDIO ways and 3% with four.
const DDIO_MISS_SHARE = 20%;
/// A high ratio of almost nothing is no finding.
const DDIO_MISS_TRAFFIC = 100 MB/s;
/// When this much misses, nothing is being allocated in the cache at all.
const DDIO_NOT_ALLOCATING = 97%;

/// A large share of a device's reads or writes miss the L3 cache and go to DRAM. That costs
/// latency and memory traffic, but often little throughput.
property ddio_misses (Socket s) {
  topic: "DDIO";
  source: "Taylor et al. (SNIA SDC); Farshin et al., Reexamining Direct Cache Access (USENIX ATC 2020).";
  how: HOW_UNCORE;
  applies: not s.is_total or known(s.inbound_write_misses ?? s.inbound_read_misses) or count(Socket) == 1;

  // Events are counted in turn, so the misses can exceed the total.
  let ratio write_share = min(s.inbound_write_misses / s.inbound_writes, 1);
      ratio read_share = min(s.inbound_read_misses / s.inbound_reads, 1);
      write_traffic = when_busy(rate(s.inbound_write_misses)) * CACHE_LINE;
      read_traffic = when_busy(rate(s.inbound_read_misses)) * CACHE_LINE;
      writes_miss = write_traffic >= DDIO_MISS_TRAFFIC and write_share >= DDIO_MISS_SHARE;
      reads_miss = read_traffic >= DDIO_MISS_TRAFFIC and read_share >= DDIO_MISS_SHARE;
      writing = writes_miss ?? false;
      ratio share = if writing then write_share else read_share;
      traffic = (if writing then write_traffic else 0) + (if reads_miss ?? false then read_traffic else 0);
      ratio dram_used = s.busy_dram_bandwidth / s.peak_bandwidth;
      ratio dram_share = min(traffic / s.busy_dram_bandwidth, 1);
      remote = (exists d in Disk such that d.in_use and far_share(d) >= MOSTLY_REMOTE) ?? false;
      not_allocating = writing and share >= DDIO_NOT_ALLOCATING;
  in
  // One direction that was counted and is fine is a pass.
  condition: (writes_miss or reads_miss) ?? writes_miss ?? reads_miss;

  evidence full_dram {
    when: dram_used >= DRAM_FULL;
    confidence: 0.9;
    severity: dram_share * share_of_time(s.dram_bandwidth >= DRAM_FULL * s.peak_bandwidth);
    gain: speedup(min(dram_share, 50%));
    lifts: dram;
    explains: memory_bandwidth_bound;
  }
  evidence miss_ratio {
    confidence: 1;
    severity: 0.1 + 0.2 * share;
    unsized: "pcm-memory's and Intel MLC's output, which show whether the extra traffic fills DRAM";
  }
  title: "{{ share }} of the devices' {{ 'writes' if writing else 'reads' }} miss the L3 cache";
  advice: """
    DMA sends {{ traffic }} to DRAM that DDIO could have kept in the cache.
    {% if remote %}The likely cause is that the device is on another socket than the cores that use its data.
    Try: run the workload on the device's node.
    {% elif not_allocating %}With nearly every write missing, the likely cause is non-allocating mode, or buffers in another socket's memory.
    Try: check the firmware's DDIO setting, and the device's node:
      cat /sys/bus/pci/devices/ADDRESS/numa_node
    {% elif writing %}The likely cause is more buffer space in flight than the DDIO ways hold, {% if host.ddio_ways %}which are {{ host.ddio_ways }} of L3's{% else %}about a tenth of L3{% endif %}.
    Try: fewer or smaller buffers, reusing the most recent first; a lower queue depth; smaller rings:
      ethtool -G DEVICE rx 512
    {% else %}The likely cause is data that left the cache before the device read it, or that lies on another socket.
    Try: hand buffers to the device sooner after filling them, from its own node.
    {% endif %}
  """;

  test "most writes miss" {
    given s.inbound_writes = 19 M, s.inbound_write_misses = 16 M, run.duration = 1 s;
    expect holds and level == "medium" and not known(gain);
  }
  test "the misses fill DRAM" {
    given s.inbound_writes = 500 M, s.inbound_write_misses = 400 M, run.duration = 1 s;
    given s.dram_bandwidth = 51.2 GB/s, s.peak_bandwidth = 55 GB/s;
    expect holds and near(severity, 0.5, 0.1%) and level == "high";
  }
  test "a tenth miss" {
    given s.inbound_writes = 100 M, s.inbound_write_misses = 10 M, run.duration = 1 s;
    expect passes;
  }
  test "nearly all of almost nothing" {
    given s.inbound_reads = 8316, s.inbound_read_misses = 8100, run.duration = 1 s;
    expect passes;
  }
  test "no hits and misses" { given s.inbound_writes = 19 M, run.duration = 1 s; expect not checked; }
}
