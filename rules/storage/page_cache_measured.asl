/// A cached read takes about 3 us and the fastest drives 10 us through the kernel.
const CACHED_LATENCY = 6 us;
/// One thread copies from the page cache faster than this; read-ahead from a drive does not.
const BUFFERED_RATE = 5 GB/s;
/// No single drive returns one request at this rate.
const DEVICE_RATE = 16 GB/s;
/// The disk saw little of the traffic when it saw less than this.
const LITTLE_TRAFFIC = 50%;
/// The largest request that the block layer merges into, where only requests were counted.
const LARGEST_MERGE = 4 MiB;

/// A storage benchmark reports latencies or rates that only memory gives, or the disk saw
/// little of its traffic. Its figures then say nothing about the device.
property page_cache_measured (Job j) {
  topic: "benchmarks";
  source: "A read from the page cache takes 1 to 3 us; a direct read from an NVMe drive takes 10 us or more.";
  how: "{% if j %}the run's latency, or the run itself: xio diagnose -- COMMAND{% else %}{{ HOW_BENCHMARK }}{% endif %}";
  // dd with tiny blocks measures system calls, not storage.
  applies: j.speaks_for_sweep and not (j.tool == "dd" and j.request_size < 4 KiB ?? false);

  let moved = (if j.mostly_reads then j.read_bandwidth else j.write_bandwidth) * j.duration;
      requests = (if j.mostly_reads then j.read_iops else j.write_iops) * j.duration;
      disk_requests = if j.mostly_reads then j.disk_reads else j.disk_writes;
      // Random reads are not merged, so they can be counted; anything else has only a bound.
      ratio reached_disk = (if j.mostly_reads then j.disk_read_bytes else j.disk_write_bytes) / moved
        ?? (if j.pattern == "randread" then disk_requests / requests else disk_requests * LARGEST_MERGE / moved);
      direct = j.direct ?? false;
      little_traffic = not direct and reached_disk < LITTLE_TRAFFIC;
      // An asynchronous engine queues buffered requests, but still copies them one at a time.
      each = if not j.direct ?? false then j.threads / j.iops ?? j.latency else j.latency;
      too_fast = each < (if direct then CACHED_LATENCY / 2 else CACHED_LATENCY)
        + j.request_size / (if not j.direct ?? false then BUFFERED_RATE else DEVICE_RATE);
      depth_ignored = j.synchronous and j.depth > 1 ?? false;
  in

  evidence disk_traffic {
    when: little_traffic;
    condition: true;
    confidence: 1;
    severity: 1 - reached_disk;
  }
  evidence speed {
    // A driver in user space has no page cache, and can be this fast.
    condition: not (direct and (j.polls ?? false)) and too_fast;
    confidence: if direct then 0.6 else 0.9;
    severity: 1;
  }
  explains: cpu_bound on Workload, io_wait on Workload, page_fault_overhead on Workload;
  silences: device_bound on j, tail_latency, core_bound, queue_depth_too_low,
    pcie_link_bound on j, pcie_tlp_overhead on j;
  title: "The benchmark measured {{ 'memory' if direct else 'the page cache' }}, not the disk";
  advice: """
    {% if too_fast %}{{ each }} for a request of {{ j.request_size }} is the speed of memory
    {%- if not direct %}: the cache{% if not little_traffic %} or read-ahead{% endif %} answered{% endif %}.{% endif %}
    {% if little_traffic %}{% if reached_disk | number < 0.001 %}None{% else %}At most {{ reached_disk }}{% endif %} of the traffic reached the disk.{% endif %}
    The {{ j.iops }} are not the device's.
    {% if depth_ignored %}The queue depth was 1, not {{ j.depth }}, because {{ j.engine }} is synchronous.{% endif %}
    {% if direct %}
    Try: check that the target is on a real device, and was written before it is read:
      findmnt -T FILE
    {% elif j.tool == "dd" %}
    Try: bypass the cache with iflag=direct or oflag=direct.
    {% else %}
    Try: bypass the cache, with an engine that can queue requests:
      fio --direct=1 --ioengine=libaio ...
    {% endif %}
  """;

  test "3 us a read" {
    given j.latency = 3 us, j.request_size = 4 KiB;
    expect holds and evidence == "speed";
  }
  test "the disk saw a twentieth of the reads" {
    given j.read_iops = 20k IOPS, j.read_bandwidth = 80 MB/s, j.write_bandwidth = 0, j.duration = 10 s;
    given j.pattern = "randread", j.disk_reads = 10k, j.latency = 50 us;
    expect holds and near(severity, 0.95, 0.1%);
  }
  test "merged sequential reads are few but large" {
    given j.read_iops = 20k IOPS, j.read_bandwidth = 80 MB/s, j.write_bandwidth = 0, j.duration = 10 s;
    given j.pattern = "read", j.disk_reads = 6250, j.latency = 50 us, j.request_size = 4 KiB;
    expect passes;
  }
  test "buffered requests queued in an asynchronous engine" {
    given j.latency = 96 us, j.iops = 330k IOPS, j.threads = 1, j.request_size = 4 KiB, j.direct = false;
    expect holds;
  }
  test "a fast drive read directly" {
    given j.latency = 10 us, j.request_size = 4 KiB, j.direct = true;
    expect passes;
  }
  test "only a rate" {
    given j.bandwidth = 200 MB/s;
    expect not checked;
  }
}
