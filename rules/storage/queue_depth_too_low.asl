/// A request this large is often split up, and can then fill a device alone.
const LARGE_REQUEST = 256 KiB;
/// A request that takes this long may be a hard disk's seek, which a deep queue helps little.
const SEEK_LATENCY = 3 ms;
/// The disk saw each of a job's requests if their counts agree within this much. The slack is for
/// the job's set-up and the machine's other I/O.
const SAME_REQUEST_COUNT = 25%;
/// Read-ahead makes requests at least this large, which is half of Linux's default window.
const READ_AHEAD = 64 KiB;

/// A real hard disk serves one request at a time. A guest's disks often only claim to be such.
function are_hard_disks(bool all_rotational) = surely(all_rotational and not surely(host.virtual));

function is_shallow(Job job) = job.in_flight >= IDLE_QUEUE and queue_per_drive(job) < SHALLOW_QUEUE;

// Read-ahead and write-back keep the device's queue deeper than a buffered job's, so the job's
// depth is the device's only if each of its requests goes there.
function surely_reaches_device(Job job) =
  surely(job.direct
    or job.pattern == "randread"
    or near(job.disk_reads + job.disk_writes, job.iops * job.duration, SAME_REQUEST_COUNT));
/// fio's text report does not list its options, and most of its jobs are direct.
function reaches_device(Job job) =
  surely_reaches_device(job) or (not known(job.direct) and job.tool == "fio");

function has_room_for_more(Job job) =
  not are_hard_disks(forall disk in job.disks such that disk.rotational)
  and possibly(not out_of_cpu(job))
  and not may_poll(job)
  and possibly(fullest_rating_used(job) < AT_RATING)
  and not surely(exists disk in job.disks such that has_full_link(disk, job));

function has_too_few_in_flight(Job job) =
  surely(has_room_for_more(job)
    and reaches_device(job)
    and (is_shallow(job)
      or (job.in_flight >= IDLE_QUEUE and needs_more_in_flight(job, fullest_rating_used(job)))));

/// By Little's Law, IOPS x latency is the number of requests in flight. With too few, the run
/// measures the device's latency and not what it can deliver.
property queue_depth_too_low (Job job) {
  topic: "benchmarks";
  source: "Little's Law. SSDs and network volumes serve tens of requests at once.";
  how: """
    {% if job %}a run with direct I/O that reports latency (fio --direct=1)
    {% else %}{{ HOW_BENCHMARK }}{% endif %}
  """;
  applies: runs_flat_out(job) and not tests_flushes(job);

  let depth = queue_per_drive(job);
      is_shallow = is_shallow(job);
      // The share of its time in which the job only waits. A poller's CPU time is waiting too.
      ratio waiting =
        min(job.in_flight, 1) * (if surely(job.polls) then 1 else 1 - (job.cpu_busy ?? 0));
      reaches_device = reaches_device(job);
      ratio device_used = fullest_rating_used(job);
      has_room = has_room_for_more(job);
      needs_more = not is_shallow and has_too_few_in_flight(job);
      // Latency rises as a drive fills, so the rating takes at least this many.
      depth_needed = ceil(job.in_flight / device_used);
      one_may_fill_device =
        not known(device_used)
        and surely(job.request_size >= LARGE_REQUEST or job.latency >= SEEK_LATENCY);
      depth_ignored = ignores_depth(job);
  in

  evidence below_rating {
    when: needs_more and known(device_used);
    condition: true;
    confidence:
      if surely(exists disk in job.disks such that writes_are_unrated(disk, job)) then 0.25
      else if surely(is_unloaded(job)) then 0.9
      else if depth < FEW_IN_FLIGHT then 0.7
      else 0.4;
    severity: 1 - device_used;
    gain: 1 / device_used;
    title: "{{ job.in_flight }} requests in flight are too few to fill the device";
    advice: """
      It is at {{ device_used }} of its rating. At {{ job.latency }} each, the rating takes at least
      {{ depth_needed }} in flight.
      Try: raise fio's --iodepth, or --numjobs, until the rate levels off.
    """;
  }
  evidence sweep {
    when: known(job.sweep) and not is_shallow;
    condition: not job.sweep.levels_off and job.sweep.knee == job.sweep.deepest and has_room;
    confidence: 0.6;
    severity: UNSIZED_SEVERITY;
    unsized: "deeper runs, until the rate levels off";
    title: """
      The rate is still rising at the deepest queue tried
      {%- if job.pattern %}, for {{ job.request_size }} {{ job.pattern }}{% endif %}
    """;
    advice: """
      The deepest run has a queue depth of {{ job.sweep.deepest }} and reaches {{ job.iops }}, with
      no sign of levelling off.
      Try: go on doubling --iodepth.
    """;
  }
  evidence unloaded {
    when: needs_more;
    condition: true;
    confidence: 0.7;
    severity: UNSIZED_SEVERITY;
    unsized: "the device's rating, or a second run with a deeper queue";
    title: "{{ job.in_flight }} requests in flight do not fill the device";
    advice: """
      Each takes {{ job.latency }}, about as long as on an idle drive, and there is CPU to spare.
      Try: raise fio's --iodepth, or --numjobs, until the rate levels off.
    """;
  }
  evidence buffered {
    when: is_shallow and cannot_queue(job) and reaches_device;
    condition: has_room;
    confidence: 0.9;
    severity: waiting;
    gain: 1 / device_used;
    advice: """
      iodepth={{ job.depth }} has no effect, because libaio cannot queue buffered requests.
      Try: add --direct=1.
    """;
  }
  evidence depth_not_reached {
    when:
      surely(is_shallow
        and not job.synchronous
        and job.depth > 1
        and possibly(job.direct)
        and job.in_flight < SHALLOW_QUEUE * (job.threads ?? 1));
    condition: has_room;
    confidence: 0.6;
    severity: UNSIZED_SEVERITY;
    unsized: "the command line or job file, saved with the report";
    advice: """
      A queue depth of {{ job.depth }} was asked for, but {{ job.iops }} at {{ job.latency }} each
      is only {{ job.in_flight }} in flight.
      Try: look for a rate limit (rate_iops, thinktime), or for buffered I/O, which cannot be
      queued.
    """;
  }
  evidence large_or_slow {
    when: one_may_fill_device and reaches_device;
    condition: is_shallow and has_room;
    confidence: 0.6;
    severity: UNSIZED_SEVERITY;
    unsized: "the device's rating, or a second run with a deeper queue";
  }
  evidence littles_law {
    when: reaches_device or not is_shallow;
    condition: is_shallow and has_room;
    confidence: if surely_reaches_device(job) then 0.9 else 0.7;
    severity: waiting;
    gain: 1 / device_used;
  }
  explains: io_wait on Workload, cpu_bound on Workload;
  title: """
    Only one request is in flight at a time{{ " for each drive" if job.disks | length > 1 }}
  """;
  advice: """
    {{ job.iops }} at {{ job.latency }} each is {{ job.in_flight }} in flight
    {%- if job.disks | length > 1 %} over {{ job.disks | length }} disks{% endif %},
    so the run measures the device's latency, not its throughput.
    {% if depth_ignored %}
    iodepth={{ job.depth }} has no effect, because {{ job.engine }} is synchronous.
    {% endif %}
    {% if one_may_fill_device %}Requests this large or slow may already fill the device.{% endif %}
    Try: unless latency is what you are after, keep more requests in flight:
      fio --ioengine=libaio --direct=1 --iodepth=32 ...
  """;

  test "one direct read at a time" {
    given job.iops = 12500 IOPS, job.latency = 80 us, job.direct = true, job.cpu_busy = 10%;
    expect holds and near(severity, 0.9, 0.1%) and not known(gain);
  }
  test "the submitter's CPU caps the gain" {
    given job.iops = 12500 IOPS, job.latency = 80 us, job.direct = true, job.cpu_busy = 10%;
    given job.disks.rated_iops = 500k IOPS;
    expect holds and near(gain, 10, 0.1%);
  }
  test "a depth that was asked for and not reached" {
    given job.iops = 10k IOPS, job.latency = 85 us, job.engine = "io_uring", job.depth = 32;
    expect holds and level == "medium";
  }
  test "a request costs less once the thread stops sleeping" {
    given job.iops = 12500 IOPS, job.latency = 80 us, job.direct = true, job.cpu_busy = 10%;
    given job.context_switches = 125k, job.duration = 10 s, job.disks.rated_iops = 500k IOPS;
    expect holds and near(gain, 30, 0.1%);
  }
  test "four in flight, at a tenth of the rating" {
    given job.iops = 50k IOPS, job.latency = 80 us, job.direct = true;
    given job.disks.rated_iops = 500k IOPS;
    expect holds and near(gain, 10, 0.1%) and level == "high";
  }
  test "two in flight, at an idle drive's latency" {
    given job.iops = 25k IOPS, job.latency = 80 us, job.direct = true;
    expect holds and level == "medium";
  }
  test "32 in flight, which wait for each other" {
    given job.iops = 90k IOPS, job.latency = 355 us, job.direct = true;
    expect passes;
  }
  test "an idle disk has a short queue too" {
    given job.iops = 100 IOPS, job.latency = 80 us, job.direct = true;
    expect passes;
  }
  test "a real hard disk serves one at a time" {
    given job.iops = 125 IOPS, job.latency = 8 ms, job.direct = true;
    given job.disks.rotational = true, host.virtual = false;
    expect passes;
  }
  test "a virtual disk only claims to spin" {
    given job.iops = 2000 IOPS, job.latency = 500 us, job.direct = true;
    given job.disks.rotational = true, host.virtual = true;
    expect holds and level == "high";
  }
  test "one large request may fill the device" {
    given job.iops = 2000 IOPS, job.latency = 500 us, job.direct = true, job.request_size = 1 MiB;
    expect holds and level == "medium";
  }
  test "a rate that the benchmark asked for" {
    given job.iops = 12500 IOPS, job.latency = 80 us, job.direct = true, job.paced = true;
    expect does not apply;
  }
  test "read-ahead hides the device's queue" {
    given job.iops = 12500 IOPS, job.latency = 80 us, job.direct = false, job.pattern = "read";
    expect not checked;
  }
  test "no latency" { given job.iops = 12500 IOPS, job.direct = true; expect not checked; }
}

// The same for a disk that only a monitor saw. The program may want no more, so it is never high.
property queue_depth_too_low (Disk disk) {
  topic: "drives";
  how: "iostat -x";
  applies: surely(disk.is_only_account and disk.utilization >= BUSY_DISK);

  let size = disk.bandwidth / disk.iops; in
  condition:
    disk.in_flight >= IDLE_QUEUE
    and disk.in_flight < SHALLOW_QUEUE
    and size < READ_AHEAD
    and disk.latency < SEEK_LATENCY
    and not surely(holds(device_bound, disk));
  confidence: 0.25;
  severity: min(disk.in_flight, 1);
  explains: io_wait on Host;
  title: "{{ disk }} is given one request at a time";
  advice: """
    It is {{ disk.utilization }} utilised, but {{ disk.iops }} at {{ disk.latency }} each is only
    {{ disk.in_flight }} in flight. It could serve many at once.
    Try: issue requests from several threads or through io_uring, or make them larger.
  """;

  test "always busy with one request" {
    given disk.iops = 12k IOPS, disk.bandwidth = 49 MB/s, disk.in_flight = 0.95;
    given disk.utilization = 97%;
    expect holds and level == "medium";
  }
}

// The same for a program that is no benchmark. Each thread that waits for the disk has one request
// in flight.
property queue_depth_too_low (Workload workload) {
  topic: "disk waits";
  how: HOW_LIVE;
  applies: storage_jobs() == 0;

  let wait_time = workload.disk_wait_time + (workload.page_wait_time ?? 0);
      ratio waiting = wait_time / workload.span;
      // Starting each read and waking from it take CPU time too.
      ratio share =
        min(waiting + (cpu_share(workload, workload.call_cpu + workload.switch_cpu) ?? 0), 1);
      iops = sum_known(disk.read_iops where disk in workload.disks);
      size = sum_known(disk.read_bandwidth where disk in workload.disks) / iops;
      in_flight = rate(wait_time);
      latency = in_flight / iops;
      mostly_reads = workload.storage_read_bytes > workload.storage_write_bytes;
  in
  condition:
    waiting >= MUCH_WAITING
    and mostly_reads
    and in_flight < SHALLOW_QUEUE
    and size < READ_AHEAD
    and not are_hard_disks(forall disk in workload.disks such that disk.rotational);
  confidence: 0.9;
  severity: share;
  gain: speedup(share);
  lifts: cpus, cpu_quota;
  explains: io_wait, cpu_bound;
  where: disk_wait, page_wait, io_call;
  title: "The program waits for one small read at a time";
  advice: """
    It reads {{ size }} at a time and waits {{ latency }} for each, which makes {{ iops }}. The
    device could serve many reads at once.
    Try: read more in each call, announce reads ahead (posix_fadvise), or issue them from several
    threads or io_uring.
  """;

  test "random reads from one thread" {
    given workload.cpu_time = 2 s, workload.disk_wait_time = 8 s, run.duration = 10 s;
    given workload.storage_read_bytes = 400 MB, workload.storage_write_bytes = 0;
    given workload.experiment.disks.reads = 100 k, workload.experiment.disks.bytes_read = 400 MB;
    expect holds and severity == 0.8;
  }
  test "a large file, read in order" {
    given workload.cpu_time = 2 s, workload.disk_wait_time = 8 s, run.duration = 10 s;
    given workload.storage_read_bytes = 4 GB, workload.storage_write_bytes = 0;
    given workload.experiment.disks.reads = 10 k, workload.experiment.disks.bytes_read = 4 GB;
    expect passes;
  }
}
