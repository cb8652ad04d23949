/// A flush for this much data or more is a batch.
const FLUSH_BATCH = 128 KiB;
/// Writes go on during this much of the time with flushes. One long flush at the end has none.
const WRITES_BETWEEN_FLUSHES = 70%;
/// A job's time outside its requests is taken to be flushing from this share.
const OUTSIDE_REQUESTS = 30%;
/// Direct writes that block for this much of the flushes' time are taken to be the flushed ones.
const DIRECT_WRITES = 20%;
/// From this share of the time on, its other calls are taken to belong to the flushes.
const MOSTLY_FLUSHING = 25%;
/// A few flushes are how any program saves its work.
const MANY_FLUSHES = 100;
const FLUSH_ADVICE =
  "flush once for many writes (a group commit), or use a drive with power-loss protection";

/// Time goes to flushing after each small write: fsync, fdatasync, msync, O_SYNC or O_DSYNC.
property sync_writes (Workload workload) {
  topic: "disk waits";
  source: "Waits and samples in flush calls, and in writes to files that were opened to flush.";
  how: HOW_LIVE;
  applies: not surely(forall job in Job such that tests_flushes(job));

  // A database that writes its log directly also waits for the write before each flush.
  let direct_wait = workload.direct_write_wait_time;
      writes_directly = surely(direct_wait >= DIRECT_WRITES * workload.flush_wait_time);
      ratio flushing =
        workload.flush_wait_time / workload.span + cpu_share(workload, workload.flush_cpu);
      // Each commit's own calls and waits, for its journal and its locks, go with it.
      goes_with_flushes =
        flushing >= MOSTLY_FLUSHING
        or (writes_directly and flushing + direct_wait / workload.span >= NOTABLE);
      other_waits = workload.io_wait_time - workload.flush_wait_time ?? 0;
      ratio writing =
        if goes_with_flushes
          then other_waits / workload.span
            + (cpu_share(workload, workload.call_cpu + (workload.system_call_cpu ?? 0)) ?? 0)
        else 0;
      ratio share = min(flushing + writing, 1);
      writes = rate(workload.num_writes);
      size = workload.bytes_written / workload.num_writes;
      // Each flush blocks at least once, so it covers at least this much.
      batch = workload.storage_write_bytes / workload.turns;
      ratio writing_meanwhile =
        share_of_time(workload.storage_write_bytes > 0, workload.flush_wait_time > 0);
  in
  condition:
    share >= NOTABLE and batch < FLUSH_BATCH and writing_meanwhile >= WRITES_BETWEEN_FLUSHES;
  confidence: if workload.kernel_sampled then 1 else if workload.calls_seen then 0.9 else INFERRED;
  severity: share;
  gain: likely_gain(share);
  gain_spread: ESTIMATED_SPREAD;
  lifts: cpus, cpu_quota, disk_iops on workload.disks, io_limit on workload.cgroups;
  explains: io_wait, cpu_bound, lock_contention, small_io_requests on Process,
    queue_depth_too_low on Job, tail_latency on Job, round_trips on Process,
    slow_peer on Dependency, syscall_overhead, serial_bottleneck on Process;
  silences: page_cache_measured on Job;
  where: flush_wait, flush_call;
  title: "It waits for a flush after each few writes";
  advice: """
    Flushes take {{ share }} of its time
    {%- if size %}, for {{ writes }} writes of {{ size }}{% endif %}.
    Try: {{ FLUSH_ADVICE }}.
  """;

  test "fsync after each record" {
    given workload.cpu_time = 2 s, workload.flush_wait_time = 8 s, workload.turns = 30 k;
    given workload.storage_write_bytes = 40 MB, run.duration = 10 s, host.cpus = 2;
    expect holds and severity == 0.8 and near(gain, 5, 0.1%);
  }
  test "one flush after a gigabyte" {
    given workload.cpu_time = 2 s, workload.flush_wait_time = 8 s, workload.turns = 300;
    given workload.storage_write_bytes = 1 GB, run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
  test "no waits were seen" {
    given workload.cpu_time = 2 s, workload.turns = 30 k, workload.storage_write_bytes = 40 MB;
    given run.duration = 10 s, host.cpus = 2;
    expect not checked;
  }
}

function flushes_often(Job job) =
  surely(job.flush_every > 0
    and job.flush_every * job.request_size < FLUSH_BATCH
    and possibly(job.write_iops > 0));

// From a benchmark's options. A test of flushes means to make them, and slow_requests judges it.
property sync_writes (Job job) {
  topic: "disk waits";
  how: "fio's command line or job file, saved with the report";
  applies:
    job.is_storage
    and not known(run.workload.flush_wait_time)
    and possibly(job.write_iops > 0)
    and not tests_flushes(job);

  // fio leaves the flush out of a write's latency, so it is the rest of the time.
  let ratio outside = 1 - job.in_flight / job.total_depth;
  in
  condition: job.flush_every > 0 and job.flush_every * job.request_size < FLUSH_BATCH;
  evidence between_writes {
    when: outside >= OUTSIDE_REQUESTS and not surely(job.paced);
    confidence: 0.9;
    severity: outside;
    gain: speedup(outside);
  }
  evidence options {
    confidence: 1;
    severity: UNSIZED_SEVERITY;
    unsized: "the run itself, as xio diagnose -- fio ...";
  }
  lifts: submitter_cpu, disk_iops on job.disks;
  explains: queue_depth_too_low;
  silences: page_cache_measured;
  title: """
    The job flushes after {% if job.flush_every | number == 1 %}each write
    {%- else %}every {{ job.flush_every }} writes{% endif %}
  """;
  advice: """
    Its {{ job.iops }} measure the drive's flush, not its writes.
    Try: {{ FLUSH_ADVICE }}.
  """;

  test "fsync=1" {
    given job.flush_every = 1, job.request_size = 4 KiB, job.iops = 1k IOPS, job.latency = 20 us;
    given job.depth = 1, job.threads = 1;
    expect holds and near(severity, 0.98, 0.1%);
  }
  test "no flushes" { given job.flush_every = 0; expect passes; }
}

// From strace.
property sync_writes (Process process) {
  topic: "disk waits";
  how: "strace -f -T -tt -y";
  applies: surely(process.traced);

  let ratio share = min(process.flush_wait_time / process.duration, 1);
      batch = process.bytes_written / process.flushes;
      costly = share >= NOTABLE ?? process.flush_wait_time > process.io_time;
  in
  condition: process.flushes >= MANY_FLUSHES and batch < FLUSH_BATCH and costly;
  confidence: 0.8;
  severity: share;
  gain: speedup(share);
  explains: small_io_requests;
  title: "It waits for a flush after each few writes";
  advice: """
    It flushed {{ process.flushes }} times, {{ batch }} at a time, which took
    {{ process.flush_wait_time }}.
    Try: {{ FLUSH_ADVICE }}.
  """;

  test "traced, with fsync after each record" {
    given process.traced = true, process.flushes = 2000, process.bytes_written = 200 kB;
    given process.flush_wait_time = 6 s, process.duration = 10 s;
    expect holds and severity == 0.6;
  }
}
