/// Between these, about one request is in flight. With fewer, the disk is mostly idle.
const SHALLOW_QUEUE = 1.5;
const IDLE_QUEUE = 0.5;
/// A request this large is split up, and can fill a device alone.
const LARGE_REQUEST = 256 KiB;
/// A small request that takes this long may be a seek, which a deep queue helps little.
const SEEK_LATENCY = 3 ms;

/// By Little's Law, IOPS x latency is the number of requests in flight. With about one, the
/// run measures the device's latency and not what it can deliver.
property queue_depth_too_low (Job j) {
  topic: "benchmarks";
  source: "Little's Law. SSDs and network volumes serve tens of requests at once.";
  how: "{% if j %}a run with direct I/O that reports latency (fio --direct=1){% else %}{{ HOW_BENCHMARK }}{% endif %}";
  applies: j.speaks_for_sweep and not (j.paced ?? false);

  let depth = j.in_flight / max(count(j.disks), 1);
      shallow = depth >= IDLE_QUEUE and depth < SHALLOW_QUEUE;
      // Read-ahead and write-back keep the device's queue deeper than a buffered job's.
      requests_reach_device = j.direct or j.pattern == "randread" ?? false;
      seen_by_disk = near(j.disk_reads + j.disk_writes, j.iops * j.duration, 25%) ?? false;
      probably_direct = not known(j.direct) and j.tool == "fio";
      spinning = (forall d in j.disks such that d.rotational) and not (host.virtual ?? false) ?? false;
      ratio waiting = min(depth, 1) * (if j.polls ?? false then 1 else 1 - (j.cpu_busy ?? 0));
      ratio device_used = max(rating_used(d, j) where d in j.disks);
      has_room = not spinning and (j.submitter_busy < CORE_FULL ?? true) and (device_used < AT_RATING ?? true);
      doubtful = not known(device_used) and (j.request_size >= LARGE_REQUEST or j.latency >= SEEK_LATENCY ?? false);
      depth_ignored = j.synchronous and j.depth > 1 ?? false;
  in

  evidence sweep {
    when: known(j.sweep) and not shallow;
    condition: not j.sweep.levels_off and j.sweep.knee == j.sweep.deepest and has_room;
    confidence: 0.6;
    severity: UNSIZED_SEVERITY;
    unsized: "deeper runs, until the rate levels off";
    title: "The rate is still rising at the deepest queue tried";
    advice: """
      The sweep ends at a depth of {{ j.sweep.deepest }} with {{ j.iops }}, before any knee.
      Try: go on doubling --iodepth.
    """;
  }
  evidence depth_not_reached {
    when: shallow and not j.synchronous and j.depth >= 2 and (j.direct ?? true) ?? false;
    condition: has_room;
    confidence: 0.6;
    severity: UNSIZED_SEVERITY;
    unsized: "the command line or job file, saved with the report";
    advice: """
      A depth of {{ j.depth }} was asked for, but {{ j.iops }} x {{ j.latency }} is only {{ j.in_flight }} in flight.
      Try: look for a rate limit (rate_iops, thinktime), or for buffered I/O, which cannot be queued.
    """;
  }
  evidence large_or_slow {
    when: doubtful and (requests_reach_device or seen_by_disk or probably_direct);
    condition: shallow and has_room;
    confidence: 0.6;
    severity: UNSIZED_SEVERITY;
    unsized: "the device's rating, or a second run with a deeper queue";
  }
  evidence littles_law {
    when: requests_reach_device or seen_by_disk or probably_direct or not shallow;
    condition: shallow and has_room;
    confidence: if requests_reach_device or seen_by_disk then 0.9 else 0.7;
    severity: waiting;
    gain: 1 / device_used;
    explains: tail_latency;
  }
  explains: io_wait on Workload, cpu_bound on Workload;
  title: "Only one request is in flight at a time";
  advice: """
    {{ j.iops }} x {{ j.latency }} is {{ j.in_flight }} in flight{% if j.disks | length > 1 %} over {{ j.disks | length }} disks{% endif %}, so the run measures the device's latency,
    not its throughput.
    {% if depth_ignored %}iodepth={{ j.depth }} has no effect, because {{ j.engine }} is synchronous.{% endif %}
    {% if doubtful %}Requests this large or slow may already fill the device.{% endif %}
    Try: unless latency is what you are after, keep more requests in flight:
      fio --ioengine=libaio --direct=1 --iodepth=32 ...
  """;

  test "one direct read at a time" {
    given j.iops = 12500 IOPS, j.latency = 80 us, j.direct = true, j.cpu_busy = 10%;
    expect holds and near(severity, 0.9, 0.1%) and not known(gain);
  }
  test "the submitter's CPU caps the gain" {
    given j.iops = 12500 IOPS, j.latency = 80 us, j.direct = true, j.cpu_busy = 10%, j.disks.rated_iops = 500k IOPS;
    expect holds and near(gain, 10, 0.1%);
  }
  test "a depth that was asked for and not reached" {
    given j.iops = 10k IOPS, j.latency = 85 us, j.engine = "io_uring", j.depth = 32;
    expect holds and level == "medium";
  }
  test "two in flight" {
    given j.iops = 25k IOPS, j.latency = 80 us, j.direct = true;
    expect passes;
  }
  test "an idle disk has a short queue too" {
    given j.iops = 100 IOPS, j.latency = 80 us, j.direct = true;
    expect passes;
  }
  test "a real hard disk serves one at a time" {
    given j.iops = 125 IOPS, j.latency = 8 ms, j.direct = true, j.disks.rotational = true, host.virtual = false;
    expect passes;
  }
  test "a virtual disk only claims to spin" {
    given j.iops = 2000 IOPS, j.latency = 500 us, j.direct = true, j.disks.rotational = true, host.virtual = true;
    expect holds and level == "high";
  }
  test "one large request may fill the device" {
    given j.iops = 2000 IOPS, j.latency = 500 us, j.direct = true, j.request_size = 1 MiB;
    expect holds and level == "medium";
  }
  test "a rate that the benchmark asked for" {
    given j.iops = 12500 IOPS, j.latency = 80 us, j.direct = true, j.paced = true;
    expect does not apply;
  }
  test "read-ahead hides the device's queue" {
    given j.iops = 12500 IOPS, j.latency = 80 us, j.direct = false, j.pattern = "read";
    expect not checked;
  }
  test "no latency" {
    given j.iops = 12500 IOPS, j.direct = true;
    expect not checked;
  }
}

/// Read-ahead makes requests at least this large.
const READ_AHEAD = 64 KiB;

property queue_depth_too_low (Workload w) {
  topic: "disk waits";
  how: HOW_LIVE;
  applies: count(Job) == 0;

  let ratio waiting = (w.disk_wait_time + (w.page_wait_time ?? 0)) / w.span;
      // Starting each read and waking from it take CPU time too.
      ratio share = min(waiting + (cpu_share(w, w.call_cpu + w.switch_cpu) ?? 0), 1);
      iops = sum_known(d.read_iops where d in w.disks);
      size = sum_known(d.read_bandwidth where d in w.disks) / iops;
      in_flight = rate(w.disk_wait_time + (w.page_wait_time ?? 0));
      latency = in_flight / iops;
      spinning = (forall d in w.disks such that d.rotational) and not (host.virtual ?? false) ?? false;
  in
  condition: waiting >= MUCH_WAITING and w.storage_read_bytes > w.storage_write_bytes and in_flight < SHALLOW_QUEUE
    and size < READ_AHEAD and not spinning;
  confidence: 0.9;
  severity: share;
  gain: speedup(share);
  lifts: cpus, cpu_quota;
  explains: io_wait, cpu_bound;
  where: disk_wait, page_wait, io_call;
  title: "It waits for one small read at a time";
  advice: """
    It reads {{ size }} at a time and waits {{ latency }} for each, {{ iops }} in all. The device could serve many at once.
    Try: read more in each call, announce reads ahead (posix_fadvise), or issue them from several threads or io_uring.
  """;

  test "random reads from one thread" {
    given w.cpu_time = 2 s, w.disk_wait_time = 8 s, w.storage_read_bytes = 400 MB, w.storage_write_bytes = 0, run.duration = 10 s;
    given w.experiment.disks.reads = 100 k, w.experiment.disks.bytes_read = 400 MB;
    expect holds and severity == 0.8;
  }
  test "a large file, read in order" {
    given w.cpu_time = 2 s, w.disk_wait_time = 8 s, w.storage_read_bytes = 4 GB, w.storage_write_bytes = 0, run.duration = 10 s;
    given w.experiment.disks.reads = 10 k, w.experiment.disks.bytes_read = 4 GB;
    expect passes;
  }
}
