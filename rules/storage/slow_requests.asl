/// A request is slow from this long, which is about ten of a hard disk's seeks.
const SLOW_DISK_REQUEST = 100 ms;
/// Slow requests matter if some are in flight for this much of the time.
const SLOW_REQUEST_SHARE = 5%;
/// The slowest healthy disk serves a request in this time, and moves its data at this rate.
const SLOWEST_SERVICE = 50 ms;
const SLOWEST_TRANSFER = 20 MB/s;
/// A log's flushes should stay under this at the 99th percentile.
const SLOW_FLUSH = 10 ms;

/// A few small reads each take as long as a seek, on a drive whose rating no queue could reach at
/// that pace.
function answers_too_slowly(Job job) =
  surely(job.mostly_reads
    and job.latency >= SEEK_LATENCY
    and job.request_size <= RATED_REQUEST
    and queue_per_drive(job) < FEW_IN_FLIGHT
    and queue_per_drive(job) / fullest_rating_used(job) > 4 * DEEPEST_USEFUL_QUEUE);

/// A disk's requests, or a log's flushes, take far longer than any healthy disk needs.
property slow_requests (Disk disk) {
  topic: "drives";
  source: """
    A hard disk seeks in about 10 ms. etcd's documentation asks for a p99 of under 10 ms from
    fdatasync.
  """;
  how: "iostat -x";
  // A benchmark's own queue makes its requests wait, so its job is judged instead.
  applies: disk.in_use and count(disk.jobs) == 0;

  let s read_wait = disk.read_time / disk.reads;
      s write_wait = disk.write_time / disk.writes;
      s wait = larger_known(read_wait, write_wait) ?? disk.latency;
      is_slow = wait >= SLOW_DISK_REQUEST;
      ratio share = avg_over_time(if surely(is_slow) then min(disk.in_flight ?? 1, 1) else 0);
      slow_wait = avg_over_time(wait, is_slow);
      worst_wait = max_over_time(wait);
      queue = avg_over_time(disk.in_flight, is_slow);
      writing =
        surely(avg_over_time(write_wait, is_slow) >= slow_wait / 2
          and not surely(avg_over_time(read_wait, is_slow) >= slow_wait / 2));
  in
  condition: if known(worst_wait) then share >= SLOW_REQUEST_SHARE else unknown;
  // Write-back fills a disk's queue on purpose, and no program need be waiting for it.
  confidence: if writing and surely(queue >= FAIR_QUEUE) then 0.25 else 0.8;
  severity: share;
  explains: device_bound, io_wait on Host, io_wait on Workload;
  title: "{{ disk }} takes {{ slow_wait }} for a {{ 'write' if writing else 'request' }}";
  advice: """
    That is the mean while it is slow{% if queue %}, with {{ queue }} in flight{% endif %}, and the
    worst sample has {{ worst_wait }}. A healthy hard disk takes about 10 ms, and an SSD under 1 ms.
    Try: with a long queue, ask less of it at once. With a short one, look for errors and resets:
      sudo dmesg | grep {{ disk | shell }}
  """;

  test "700 ms a request" {
    given disk.iops = 20 IOPS, disk.in_flight = 14;
    expect holds and severity == 1;
  }
  test "a hard disk's seeks" { given disk.iops = 80 IOPS, disk.in_flight = 0.96; expect passes; }
  test "one slow write to an idle disk" {
    given disk.iops = 0.1 IOPS, disk.in_flight = 0.015;
    expect passes;
  }
  test "no times" { given disk.iops = 80 IOPS; expect not checked; }
}

property slow_requests (Job job) {
  topic: "benchmarks";
  how: """
    {% if is_flush_test %}the flushes' percentiles, from fio 3.5 or later
    {% else %}{{ HOW_BENCHMARK }}{% endif %}
  """;
  applies: job.is_storage and job.speaks_for_sweep;

  let is_flush_test = tests_flushes(job);
      // A write to a file that was opened with O_SYNC takes in its flush.
      flush_p99 =
        job.sync_latency_p99
        ?? (if job.in_flight >= 1 - OUTSIDE_REQUESTS then job.write_latency_p99 else unknown);
      s service_time = job.latency / max(queue_per_drive(job), 1);
      s healthy_time = SLOWEST_SERVICE + (job.request_size / SLOWEST_TRANSFER ?? 0);
  in
  confidence: 0.9;
  explains: io_wait on Workload, tail_latency;
  silences: queue_depth_too_low;

  evidence flushes {
    when: is_flush_test;
    condition: flush_p99 > SLOW_FLUSH;
    severity: max(1 - SLOW_FLUSH / flush_p99, HARMFUL_SEVERITY);
    title: "One flush in a hundred takes {{ flush_p99 }} or more";
    advice: """
      A database's log, such as etcd's, needs under {{ SLOW_FLUSH }}.
      Try: put the log on a drive of its own, with power-loss protection.
    """;
  }
  evidence rating {
    when: answers_too_slowly(job);
    condition: true;
    severity: 1 - UNLOADED_READ / job.latency;
    title: "A small read takes {{ job.latency }}, with no queue to wait in";
    advice: """
      A drive of its rating answers in about {{ UNLOADED_READ }}.
      Try: check its health (nvme smart-log), its power saving, and whether something else uses it.
    """;
  }
  evidence requests {
    when: not is_flush_test;
    condition: job.latency >= SLOW_DISK_REQUEST and service_time > healthy_time;
    severity: 1 - healthy_time / service_time;
    title: "A request takes {{ job.latency }}, and its queue does not explain that";
    advice: """
      The device completes one each {{ service_time }}. A healthy hard disk takes about 10 ms.
      Try: look for errors and resets in dmesg, and at the drive's health with smartctl -a.
    """;
  }

  test "etcd's test on a slow disk" {
    given job.tool = "fio", job.pattern = "write", job.depth = 1, job.threads = 1;
    given job.flush_every = 1, job.sync_latency_p99 = 40 ms;
    expect holds and severity == 0.75;
  }
  test "etcd's test on a good disk" {
    given job.tool = "fio", job.pattern = "write", job.depth = 1, job.threads = 1;
    given job.flush_every = 1, job.sync_latency_p99 = 2 ms;
    expect passes;
  }
  test "8 ms from a drive that is rated for a million" {
    given job.read_iops = 120 IOPS, job.write_iops = 0, job.latency = 8 ms;
    given job.read_bandwidth = 480 KiB/s, job.write_bandwidth = 0, job.disks.rated_iops = 1M IOPS;
    expect holds and evidence == "rating";
  }
  test "a deep queue on a hard disk" {
    given job.iops = 160 IOPS, job.latency = 200 ms;
    expect passes;
  }
  test "half a second for each" { given job.iops = 2 IOPS, job.latency = 500 ms; expect holds; }
}
