/// A job's threads between them use every CPU that they may run on.
function cpus_full(Job j) = j.submitter_busy * j.threads >= CORE_FULL * usable_cpus() ?? false;
function usable_cpus() = if count(c in Cpu with c.allowed ?? false) > 0 then count(c in Cpu with c.allowed ?? false) else host.cpus;

/// The thread that submits I/O is out of CPU while the device has room. A poller is always
/// 100% busy, so it is judged only by the share of its polls that find work.
property core_bound (Job j) {
  topic: "benchmarks";
  source: "A thread that sleeps for I/O cannot reach 90% of a CPU unless its own work is the limit.";
  how: """
    {% if may_poll %}its command line, saved with the report: it may have been polling
    {% elif j.polls %}the poller's busy share, as --set poll_busy=95%
    {% elif j %}the submitter's CPU use, as --set cpu_busy=95%
    {% else %}{{ HOW_BENCHMARK }}{% endif %}
  """;
  applies: j.speaks_for_sweep and not (j.paced ?? false);

  let busy = j.submitter_busy;
      ratio device_used = max(rating_used(d, j) where d in j.disks);
      per_request = busy * j.threads / j.iops;
      crowded = busy < CORE_FULL;
      cpus = usable_cpus();
      // No request takes this much work: without the options, it may have been spinning.
      may_poll = not known(j.direct) and j.in_flight < 1.5 * j.threads and per_request > 20 us + j.request_size / 1 GB/s ?? false;
  in
  condition: (if may_poll then unknown else busy >= CORE_FULL or cpus_full(j)) and (device_used < AT_RATING ?? true);
  confidence: if known(device_used) then 1 else 0.8;
  severity: if crowded then busy * j.threads / cpus else busy;
  gain: 1 / device_used;
  lifts: submitter_cpu;
  explains: cpu_bound on Workload, io_wait on Workload;
  silences: load_imbalance on Workload;
  title: "{% if crowded %}The submitting threads have used up the CPUs{% else %}The submitting thread is out of CPU{% endif %}";
  advice: """
    {% if crowded %}{{ j.threads }} threads fill the {{ cpus }} CPUs that they may use
    {%- else %}It uses {{ busy }} of a CPU{% endif %}
    {%- if per_request %}, {{ per_request }} for each request{% endif %}.
    {% if device_used %}The device is at {{ device_used }} of its rating.
    {% else %}The device may have more to give; its rating would say how much.{% endif %}
    Try: {% if crowded %}give it more CPUs{% else %}submit from more threads (fio --numjobs){% endif %}, or spend less on each request:
    larger requests, or io_uring with batches (fio --ioengine=io_uring --iodepth_batch_submit=16).
  """;

  test "a full core and a half-idle drive" {
    given j.cpu_busy = 99%, j.threads = 1, j.iops = 300k IOPS, j.disks.rated_iops = 600k IOPS;
    expect holds and confidence == 1 and near(gain, 2, 0.1%);
  }
  test "eight threads on two CPUs" {
    given j.cpu_busy = 24%, j.threads = 8, host.cpus = 2;
    expect holds and near(severity, 0.96, 0.1%) and not known(gain);
  }
  test "90 us of CPU for one request looks like polling" {
    given j.cpu_busy = 99%, j.threads = 1, j.iops = 11k IOPS, j.latency = 90 us, j.request_size = 4 KiB;
    expect not checked;
  }
  test "CPU to spare" {
    given j.cpu_busy = 80%, j.threads = 1;
    expect passes;
  }
  test "the drive is full too" {
    given j.cpu_busy = 99%, j.iops = 590k IOPS, j.disks.rated_iops = 600k IOPS;
    expect passes;
  }
  test "a poller is always busy" {
    given j.cpu_busy = 100%, j.polls = true;
    expect not checked;
  }
  test "a poller that always finds work" {
    given j.cpu_busy = 100%, j.polls = true, j.poll_busy = 98%;
    expect holds;
  }
}

limit submitter_cpu (Job j) {
  title: "the submitting thread's CPU";
  load: j.iops;
  capacity: j.iops / j.submitter_busy;
}
