/// A cached read takes about 3 us, and the fastest drives 10 us through the kernel. This lies
/// between them.
const CACHED_LATENCY = 6 us;
/// A job that asked for direct I/O is doubted only at the speed of a cached read itself.
const DIRECT_CACHED_LATENCY = CACHED_LATENCY / 2;
/// One thread copies from the page cache faster than this; read-ahead from a drive does not.
const BUFFERED_RATE = 5 GB/s;
/// No single drive returns one request at this rate, which is that of a PCIe Gen5 x4 link.
const DEVICE_RATE = 16 GB/s;
/// If the disk saw less than this much of the traffic, the cache served most of it.
const LITTLE_TRAFFIC = 50%;
/// The largest request that the block layer merges into, where only requests were counted.
const LARGEST_MERGE = 4 MiB;
/// No drive gives this many times its rating.
const CACHED_RATE = 3;
/// A rating in bits that was meant as bytes is exceeded up to this many times.
const BITS_FOR_BYTES = 9;

/// Up to Linux 6.1 an NVMe drive with multipath has no counts of its own. Its zeros then stand
/// beside a latency that no cache has.
function disk_counts_nothing(Job job) =
  surely(job.disk_reads + job.disk_writes == 0
    and request_time(job) > 5 * (CACHED_LATENCY + job.request_size / BUFFERED_RATE));

/// The share of a job's traffic that its disks saw. Without their bytes, random reads can be
/// counted, since they are not merged. Other requests give only an upper bound.
function reached_disk(Job job) =
  if job.mostly_reads
    then job.disk_read_bytes / (job.read_bandwidth * job.duration)
      ?? (if job.pattern == "randread" then job.disk_reads / (job.read_iops * job.duration)
        else job.disk_reads * LARGEST_MERGE / (job.read_bandwidth * job.duration))
  else (job.disk_write_bytes ?? job.disk_writes * LARGEST_MERGE)
    / (job.write_bandwidth * job.duration);
function has_little_traffic(Job job) =
  not surely(job.direct) and reached_disk(job) < LITTLE_TRAFFIC and not disk_counts_nothing(job);

/// An asynchronous engine queues buffered requests, but still copies them one at a time.
function request_time(Job job) =
  if surely(not job.direct) then job.threads / job.iops ?? job.latency else job.latency;
/// A driver in user space has no page cache, and can be as fast as one.
function has_speed_of_memory(Job job) =
  not surely(job.direct and job.polls)
  and request_time(job)
    < (if surely(job.direct) then DIRECT_CACHED_LATENCY else CACHED_LATENCY)
      + job.request_size / (if surely(not job.direct) then BUFFERED_RATE else DEVICE_RATE);

/// A volume may be provisioned for many times its type's baseline.
function is_beyond_rating(Job job) =
  surely(fullest_rating_used(job) >= CACHED_RATE)
  and not surely(exists disk in job.disks such that known(disk.volume_type));
function rating_may_be_in_bits(Job job) =
  surely(fullest_rating_used(job) <= BITS_FOR_BYTES)
  and not surely(exists disk in job.disks such that iops_used(disk, job) >= CACHED_RATE);

function measured_cache(Job job) =
  not tests_flushes(job)
  and (surely(has_little_traffic(job) or has_speed_of_memory(job))
    or (is_beyond_rating(job) and not rating_may_be_in_bits(job)));

/// A storage benchmark reports latencies or rates that only memory gives, or the disk saw
/// little of its traffic. Its figures then say nothing about the device.
property page_cache_measured (Job job) {
  topic: "benchmarks";
  source: """
    A read from the page cache takes 1 to 3 us; a direct read from an NVMe drive takes 10 us or
    more.
  """;
  how: """
    {% if job %}the run's latency, or the run itself: xio diagnose -- COMMAND
    {% else %}{{ HOW_BENCHMARK }}{% endif %}
  """;
  // dd also serves to copy files. With small blocks it is no test of a disk: its time goes to
  // system calls, which small_io_requests reports.
  applies:
    job.is_storage
    and job.speaks_for_sweep
    and not tests_flushes(job)
    and not surely(job.tool == "dd" and job.request_size < SMALL_IO_THRESHOLD);

  let is_direct = surely(job.direct);
      ratio reached_disk = reached_disk(job);
      little_traffic = has_little_traffic(job);
      request_time = request_time(job);
      too_fast = has_speed_of_memory(job);
      ratio of_rating = fullest_rating_used(job);
      depth_ignored = ignores_depth(job);
  in

  evidence disk_traffic {
    when: little_traffic;
    condition: true;
    confidence: 1;
    severity: 1 - reached_disk;
  }
  evidence beyond_rating {
    when: is_beyond_rating(job) and not surely(too_fast);
    condition: true;
    confidence: if rating_may_be_in_bits(job) then 0.25 else 0.8;
    severity: 1 - 1 / of_rating;
    title: "The benchmark measured a cache, or the rating is wrong";
    advice: """
      It gives {{ of_rating }} of the drive's rating, which no drive does. Direct I/O bypasses only
      this machine's page cache: not a hypervisor's, a controller's or ZFS's. Blocks that were never
      written are not read at all.
      Try: check the rating's unit (MB/s is bytes, Mb/s bits). Then use a written target that is
      several times as large as any cache.
    """;
  }
  evidence speed { condition: too_fast; confidence: if is_direct then 0.6 else 0.9; severity: 1; }
  explains: cpu_bound on Workload, io_wait on Workload, page_fault_overhead on Workload;
  silences: device_bound on job, tail_latency, core_bound, queue_depth_too_low,
    pcie_link_bound on job, pcie_tlp_overhead on job, below_rating on job, slow_device on job,
    io_scheduler_bound, submission_contention, tail_latency on job.parts;
  title: "The benchmark measured {{ 'memory' if is_direct else 'the page cache' }}, not the disk";
  advice: """
    {% if too_fast %}
    {{ request_time }} for a request of {{ job.request_size }} is the speed of memory
    {%- if not is_direct %}: the cache{{ " or read-ahead" if not little_traffic }} answered
    {%- endif %}.
    {% endif %}
    {% if little_traffic %}
    {% if reached_disk | number < 0.001 %}None{% else %}At most {{ reached_disk }}{% endif %}
    of the traffic reached the disk.
    {% endif %}
    The {{ job.iops }} are not the device's.
    {% if depth_ignored %}
    The queue depth was 1, not {{ job.depth }}, because {{ job.engine }} is synchronous.
    {% endif %}
    {% if is_direct %}
    Try: check that the target is on a real device, and was written before it is read:
      findmnt -T FILE
    {% elif job.tool == "dd" %}
    Try: bypass the cache with iflag=direct or oflag=direct.
    {% else %}
    Try: bypass the cache, with an engine that can queue requests:
      fio --direct=1 --ioengine=libaio ...
    {% endif %}
  """;

  test "3 us a read" {
    given job.latency = 3 us, job.request_size = 4 KiB;
    expect holds and evidence == "speed";
  }
  test "the disk saw a twentieth of the reads" {
    given job.read_iops = 20k IOPS, job.read_bandwidth = 80 MB/s, job.write_bandwidth = 0;
    given job.pattern = "randread", job.disk_reads = 10k, job.latency = 50 us, job.duration = 10 s;
    expect holds and near(severity, 0.95, 0.1%);
  }
  test "merged sequential reads are few but large" {
    given job.read_iops = 20k IOPS, job.read_bandwidth = 80 MB/s, job.write_bandwidth = 0;
    given job.pattern = "read", job.disk_reads = 6250, job.latency = 50 us, job.duration = 10 s;
    given job.request_size = 4 KiB;
    expect passes;
  }
  test "buffered requests queued in an asynchronous engine" {
    given job.latency = 96 us, job.iops = 330k IOPS, job.threads = 1, job.request_size = 4 KiB;
    given job.direct = false;
    expect holds;
  }
  test "a fast drive read directly" {
    given job.latency = 10 us, job.request_size = 4 KiB, job.direct = true;
    expect passes;
  }
  test "a copy in small blocks" {
    given job.tool = "dd", job.latency = 1 us, job.request_size = 512 B;
    expect does not apply;
  }
  test "direct reads at five times the rating" {
    given job.latency = 60 us, job.request_size = 4 KiB, job.direct = true, job.iops = 500k IOPS;
    given job.disks.rated_iops = 100k IOPS;
    expect holds and evidence == "beyond_rating" and level == "high";
  }
  test "only a rate" { given job.bandwidth = 200 MB/s; expect not checked; }
}
