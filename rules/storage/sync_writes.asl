/// A flush for this much data or more is a batch.
const FLUSH_BATCH = 128 KiB;

/// Time goes to flushing after each small write: fsync, fdatasync, msync, O_SYNC or O_DSYNC.
property sync_writes (Workload w) {
  topic: "disk waits";
  source: "Waits and samples in flush calls, and in writes to files that were opened to flush.";
  how: HOW_LIVE;

  let ratio share = min(w.flush_wait_time / w.span + cpu_share(w, w.flush_cpu), 1);
      writes = rate(w.num_writes);
      size = w.bytes_written / w.num_writes;
      // Each flush blocks at least once. One long flush at the end has no writes beside it.
      often = w.storage_write_bytes / w.turns < FLUSH_BATCH
        and share_of_time(w.storage_write_bytes > 0, w.flush_wait_time > 0) >= 70%;
  in
  condition: share >= NOTABLE and often;
  confidence: if w.kernel_sampled then 1 else if w.calls_seen then 0.9 else INFERRED;
  severity: share;
  gain: speedup(share);
  lifts: cpus, cpu_quota, disk_iops on w.disks, io_limit on w.cgroups;
  explains: io_wait, cpu_bound, lock_contention, small_io_requests on Process, queue_depth_too_low on Job, tail_latency on Job;
  silences: page_cache_measured on Job;
  where: flush_wait, flush_call;
  title: "It waits for a flush after each few writes";
  advice: """
    Flushes take {{ share }} of its time{% if size %}, for {{ writes }} writes of {{ size }}{% endif %}.
    Try: flush once for many writes (one transaction, a group commit), or use a drive with power-loss protection.
  """;

  test "fsync after each record" {
    given w.cpu_time = 2 s, w.flush_wait_time = 8 s, w.turns = 30 k, w.storage_write_bytes = 40 MB, run.duration = 10 s, host.cpus = 2;
    expect holds and severity == 0.8 and near(gain, 5, 0.1%);
  }
  test "one flush after a gigabyte" {
    given w.cpu_time = 2 s, w.flush_wait_time = 8 s, w.turns = 300, w.storage_write_bytes = 1 GB, run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
  test "no waits were seen" { given w.cpu_time = 2 s, w.turns = 30 k, w.storage_write_bytes = 40 MB, run.duration = 10 s, host.cpus = 2; expect not checked; }
}

property sync_writes (Job j) {
  topic: "disk waits";
  how: "fio's command line or job file, saved with the report";
  applies: not known(run.workload.flush_wait_time) and (j.write_iops > 0 ?? true);

  // fio leaves the flush out of a write's latency, so it is the rest of the time.
  let ratio outside = 1 - j.in_flight / j.total_depth;
      flushing = j.flush_every > 0 and j.flush_every * j.request_size < FLUSH_BATCH;
  in
  evidence between_writes { when: outside >= 30% and not (j.paced ?? false); confidence: 0.9; severity: outside; gain: speedup(outside); }
  evidence options {
    confidence: 1;
    severity: UNSIZED_SEVERITY;
    unsized: "the run itself, as xio diagnose -- fio ...";
  }
  condition: flushing;
  lifts: submitter_cpu, disk_iops on j.disks;
  explains: queue_depth_too_low;
  silences: page_cache_measured;
  title: "The job flushes after {% if j.flush_every | number == 1 %}each write{% else %}every {{ j.flush_every }} writes{% endif %}";
  advice: """
    Its {{ j.iops }} measure the drive's flush, not its writes.
    Try: flush once for many writes (one transaction, a group commit), or use a drive with power-loss protection.
  """;

  test "fsync=1" {
    given j.flush_every = 1, j.request_size = 4 KiB, j.iops = 1k IOPS, j.latency = 20 us, j.depth = 1, j.threads = 1;
    expect holds and near(severity, 0.98, 0.1%);
  }
  test "no flushes" { given j.flush_every = 0; expect passes; }
}

property sync_writes (Process p) {
  topic: "disk waits";
  how: "strace -f -T -tt -y";
  applies: p.traced ?? false;

  let ratio share = min(p.flush_wait_time / p.duration, 1);
      batch = p.bytes_written / p.flushes;
  in
  condition: p.flushes >= 100 and batch < FLUSH_BATCH and (share >= NOTABLE ?? p.flush_wait_time > p.io_time);
  confidence: 0.8;
  severity: share;
  gain: speedup(share);
  explains: small_io_requests;
  title: "It waits for a flush after each few writes";
  advice: """
    It flushed {{ p.flushes }} times, {{ batch }} at a time, which took {{ p.flush_wait_time }}.
    Try: flush once for many writes (one transaction, a group commit), or use a drive with power-loss protection.
  """;

  test "traced, with fsync after each record" {
    given p.traced = true, p.flushes = 2000, p.bytes_written = 200 kB, p.flush_wait_time = 6 s, p.duration = 10 s;
    expect holds and severity == 0.6;
  }
}
