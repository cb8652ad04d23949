/// Waiting for the disk is reported from this share of the time.
const MUCH_WAITING = 25%;

/// The time goes to waiting for storage. More exact findings explain it.
property io_wait (Workload workload) {
  topic: "disk waits";
  source: "The time budget of the workload's threads, with each wait told by its system call.";
  how: HOW_LIVE;
  tags: limits, startup;

  let ratio waiting = workload.disk_share;
      reading = rate(workload.storage_read_bytes);
      writing = rate(workload.storage_write_bytes);
      latency = max_known(disk.latency where disk in workload.disks);
  in
  condition: waiting >= MUCH_WAITING;
  confidence: BROAD * (if workload.calls_seen then 1 else INFERRED);
  severity: waiting;
  where: disk_wait, flush_wait, page_wait, async_wait;
  title: """
    The time goes to waiting for
    {{ workload.disks | few('disks') if workload.disks else 'storage' }}
  """;
  advice: """
    It waits for {{ waiting }} of its time
    {%- if reading %}, while it reads {{ reading }} and writes {{ writing }}{% endif %}
    {%- if latency %}, at {{ latency }} a request{% endif %}.
    Try: move less data, or overlap the I/O with work. To learn whether the drive is full, give its
    rating:
      xio diagnose --set rated_iops=460k --set rated_bandwidth=3.2GB/s ...
  """;

  test "waits for most of the run" {
    given workload.cpu_time = 2 s, workload.disk_wait_time = 8 s;
    given run.duration = 10 s, host.cpus = 2;
    expect holds and severity == 0.8;
  }
  test "an idle pool does not dilute it" {
    given workload.cpu_time = 2 s, workload.disk_wait_time = 8 s;
    given workload.idle_time = 640 s, workload.sleep_time = 10 s;
    given run.duration = 10 s, host.cpus = 2;
    expect holds and severity == 0.8;
  }
  test "a ring that waits for the network" {
    given workload.cpu_time = 1 s, workload.disk_wait_time = 0, workload.async_wait_time = 9 s;
    given run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
  test "no waits were seen" {
    given workload.cpu_time = 2 s, run.duration = 10 s, host.cpus = 2;
    expect not checked;
  }
}

// iowait is idle time while some thread waits, so it is a lower bound on the waiting.
property io_wait (Host machine) {
  topic: "disk waits";
  how: HOW_LIVE;
  applies: machine.is_only_account;
  tags: limits;

  let ratio waiting = max(machine.cpu_iowait, rate(machine.io_stall_time) ?? 0);
      longest_queue = max_known(disk.in_flight where disk in Disk with disk.in_use);
      Disk slowest =
        first(disk in Disk with surely(disk.in_use and disk.in_flight >= longest_queue));
  in
  condition: waiting >= MUCH_WAITING;
  confidence: 0.55;
  severity: waiting;
  title: "The machine waits for {{ slowest if slowest else 'storage' }}";
  advice: """
    Threads wait for I/O for {{ waiting }} of the time
    {%- if slowest %}, and {{ slowest }} has {{ longest_queue }} requests in flight, at
    {{ slowest.latency }} each{% endif %}.
    Try: find which program waits, and for what:
      xio diagnose --pid PID
  """;

  test "half of the CPUs' time is iowait" {
    given machine.cpu_iowait = 50%, machine.cpu_idle = 40%;
    expect holds and severity == 0.5;
  }
  test "a little iowait" { given machine.cpu_iowait = 5%, machine.cpu_idle = 40%; expect passes; }
}

// From a profile of its calls, such as Darshan's.
property io_wait (Process process) {
  topic: "disk waits";
  how: "its run time, as --set duration=60s";
  applies: known(process.metadata_time);
  tags: limits;

  let ratio on_metadata = process.metadata_time / process.duration;
      ratio share = min(process.io_time / process.duration + on_metadata, 1);
  in
  condition: share >= MUCH_WAITING;
  confidence: BROAD;
  severity: share;
  title: "{{ process }} spends {{ share }} of the run on I/O";
  advice: """
    Opening, closing and looking up files takes {{ on_metadata }}.
    Try: use fewer files, make the I/O collective, or stripe large files over more servers.
  """;

  test "half of the run" {
    given process.io_time = 3 s, process.metadata_time = 2 s, run.duration = 10 s;
    expect holds and severity == 0.5;
  }
}
