/// The thread that submits I/O is out of CPU while the device has room. A poller is always
/// 100% busy, so it is judged by the share of its polls that find work, or by its rate.
property core_bound (Job job) {
  topic: "benchmarks";
  source: """
    A thread that sleeps for I/O cannot reach 90% of a CPU unless its own work is the limit.
  """;
  how: """
    {% if may_poll %}its command line, saved with the report: it may have been polling
    {% elif job.polls %}the poller's busy share, as --set poll_busy=95%
    {% elif job %}the submitter's CPU use, as --set cpu_busy=95%
    {% else %}{{ HOW_BENCHMARK }}{% endif %}
  """;
  applies: runs_flat_out(job);

  let busy = job.submitter_busy ?? job.cpu_busy;
      ratio device_used = fullest_rating_used(job);
      busy_cpus = working_cpus(job) ?? job.busy_cpus;
      cpu_per_request = busy_cpus / job.iops;
      // If the rule holds and no one thread has a CPU to itself, they fill the CPUs together.
      threads_share_cpus = surely(busy < CORE_FULL);
      cpus = job_cpus(job);
      may_poll = may_poll(job);
      is_confined = surely(job.cpus_allowed < usable_cpus() ?? known(job.cpus_allowed));
      has_small_requests = possibly(job.request_size <= RATED_REQUEST);
      // More threads can use only the machine's other CPUs. Once it has none, the fix is to spend
      // less on each request, and only the device bounds that.
      by_more_cpus =
        if busy_cpus < CORE_FULL * usable_cpus() then usable_cpus() / busy_cpus else unknown;
  in
  condition: out_of_cpu(job) and possibly(device_used < AT_RATING);
  confidence: if known(device_used) and known(job.submitter_busy) then 1 else 0.8;
  severity: if threads_share_cpus then busy_cpus / cpus ?? 1 else busy ?? 1;
  gain: min(1 / device_used, by_more_cpus) ?? 1 / device_used;
  lifts: submitter_cpu;
  explains: cpu_bound on Workload, io_wait on Workload;
  silences: load_imbalance on Workload;
  title: """
    {% if threads_share_cpus %}The submitting threads have used up the CPUs
    {% else %}The submitting thread is out of CPU{% endif %}
  """;
  advice: """
    {% if threads_share_cpus %}{{ job.threads }} threads fill the {{ cpus if cpus }}
    CPU{{ "s" if cpus | number != 1 }} that they may use
    {%- elif busy %}It uses {{ busy }} of a CPU{% else %}Its polls always find work{% endif %}
    {%- if cpu_per_request %}, {{ cpu_per_request }} for each request{% endif %}.
    {% if device_used %}The device is at {{ device_used }} of its rating.
    {% else %}The device may have more to give; its rating would say how much.{% endif %}
    Try: {% if not threads_share_cpus %}submit from more threads (fio --numjobs)
    {%- elif is_confined %}allow it more CPUs (fio --cpus_allowed)
    {%- else %}give it more CPUs{% endif %}
    {%- if has_small_requests and job.polls is not true %},
    or spend less on each request: larger requests, or io_uring with batches
    (fio --ioengine=io_uring --iodepth_batch_submit=16)
    {%- endif %}.
  """;

  test "256 threads on the one CPU that they are allowed" {
    given job.cpu_busy = 0.39%, job.threads = 256, job.cpus_allowed = 1, host.cpus = 10;
    expect holds;
  }
  test "more threads meet the CPUs before the drives" {
    given job.cpu_busy = 100%, job.threads = 1, job.iops = 300k IOPS, host.cpus = 10;
    given job.disks.rated_iops = 6M IOPS;
    expect holds and gain == 10;
  }
  test "a poller with 0.75 us for each request" {
    given job.cpu_busy = 100%, job.threads = 1, job.polls = true, job.user_space_driver = true;
    given job.iops = 1.33M IOPS;
    expect holds;
  }
  test "a full core and a half-idle drive" {
    given job.cpu_busy = 99%, job.threads = 1, job.iops = 300k IOPS;
    given job.disks.rated_iops = 600k IOPS;
    expect holds and confidence == 1 and near(gain, 2, 0.1%);
  }
  test "eight threads on two CPUs" {
    given job.cpu_busy = 24%, job.threads = 8, host.cpus = 2;
    expect holds and near(severity, 0.96, 0.1%) and not known(gain);
  }
  test "90 us of CPU for one request looks like polling" {
    given job.cpu_busy = 99%, job.threads = 1, job.iops = 11k IOPS, job.latency = 90 us;
    given job.request_size = 4 KiB;
    expect not checked;
  }
  test "CPU to spare" { given job.cpu_busy = 80%, job.threads = 1; expect passes; }
  test "the drive is full too" {
    given job.cpu_busy = 99%, job.iops = 590k IOPS, job.disks.rated_iops = 600k IOPS;
    expect passes;
  }
  test "a poller is always busy" {
    given job.cpu_busy = 100%, job.polls = true;
    expect not checked;
  }
  test "a poller that always finds work" {
    given job.cpu_busy = 100%, job.polls = true, job.poll_busy = 98%;
    expect holds;
  }
}

limit submitter_cpu (Job job) {
  title: "the submitting thread's CPU";
  applies: job.is_storage;
  let ratio used = max(job.submitter_busy, working_cpus(job) / job_cpus(job) ?? 0);
      // With a deeper queue it would no longer sleep for each request.
      cheaper =
        if surely(out_of_cpu(job)) then 1 else 1 + SLEEP_COST * (sleeps_per_request(job) ?? 0);
  in
  load: job.iops;
  capacity: job.iops / used * cheaper;
}
