/// Waiting for the disk is reported from this share of the time.
const MUCH_WAITING = 25%;

/// The time goes to waiting for storage. More exact findings explain it.
property io_wait (Workload w) {
  topic: "disk waits";
  source: "The time budget of the workload's threads, with each wait told by its system call.";
  how: HOW_LIVE;
  tags: limits, startup;

  let ratio waiting = w.disk_share;
      reading = rate(w.storage_read_bytes);
      writing = rate(w.storage_write_bytes);
      latency = max_known(d.latency where d in w.disks);
  in
  condition: waiting >= MUCH_WAITING;
  confidence: BROAD * (if w.calls_seen then 1 else INFERRED);
  severity: waiting;
  where: disk_wait, flush_wait, page_wait, async_wait;
  title: "The time goes to waiting for {{ w.disks | few('disks') if w.disks else 'storage' }}";
  advice: """
    It waits for {{ waiting }} of its time{% if reading %}, while it reads {{ reading }} and writes {{ writing }}{% endif %}
    {%- if latency %}, at {{ latency }} a request{% endif %}.
    Try: move less data, or overlap the I/O with work. To learn whether the drive is full, give its rating:
      xio diagnose --set rated_iops=460k --set rated_bandwidth=3.2GB/s ...
  """;

  test "waits for most of the run" {
    given w.cpu_time = 2 s, w.disk_wait_time = 8 s, run.duration = 10 s, host.cpus = 2;
    expect holds and severity == 0.8;
  }
  test "an idle pool does not dilute it" {
    given w.cpu_time = 2 s, w.disk_wait_time = 8 s, w.idle_time = 640 s, w.sleep_time = 10 s, run.duration = 10 s, host.cpus = 2;
    expect holds and severity == 0.8;
  }
  test "a ring that waits for the network" {
    given w.cpu_time = 1 s, w.disk_wait_time = 0, w.async_wait_time = 9 s, run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
  test "no waits were seen" { given w.cpu_time = 2 s, run.duration = 10 s, host.cpus = 2; expect not checked; }
}

// iowait is idle time while some thread waits, so it is a lower bound on the waiting.
property io_wait (Host h) {
  topic: "disk waits";
  how: HOW_LIVE;
  applies: h.is_only_account;
  tags: limits;

  let ratio waiting = max(h.cpu_iowait, rate(h.io_stall_time) ?? 0);
      most = max_known(d.in_flight where d in Disk with d.in_use);
      Disk slowest = first(d in Disk with d.in_use and d.in_flight >= most ?? false);
  in
  condition: waiting >= MUCH_WAITING;
  confidence: 0.55;
  severity: waiting;
  title: "The machine waits for {{ slowest if slowest else 'storage' }}";
  advice: """
    Threads wait for I/O for {{ waiting }} of the time{% if slowest %}, and {{ slowest }} has {{ most }} requests in flight, at {{ slowest.latency }} each{% endif %}.
    Try: find which program waits, and for what:
      xio diagnose --pid PID
  """;

  test "half of the CPUs' time is iowait" { given h.cpu_iowait = 50%, h.cpu_idle = 40%; expect holds and severity == 0.5; }
  test "a little iowait" { given h.cpu_iowait = 5%, h.cpu_idle = 40%; expect passes; }
}
