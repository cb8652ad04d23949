/// A run that decides has this many threads for each drive, each with a queue of this depth. That
/// is twice a deep queue, and enough CPU for the fastest drives.
const DECIDING_THREADS = 4;
const DECIDING_DEPTH = 64;
/// Direct I/O comes in multiples of this on every drive.
const SECTOR = 4 KiB;
/// A disk that a monitor saw is worth a verdict if it had a request in flight for this much time.
const BUSY_DISK = 80%;

/// What limits a job. Each test is that of a rule, and they are in the order in which those rules
/// silence and explain each other.
function job_verdict(Job job) =
  if surely(job.error != 0) then "an error"
  else if surely(job.at_requested_rate) then "its own pace"
  else if measured_cache(job) then "cache"
  else if tests_flushes(job) or flushes_often(job) then "flushes"
  else if surely(forall disk in job.disks such that is_at_rating(disk, job))
    then (if exists disk in job.disks such that known(disk.volume_type) then "cap" else "drive")
  else if surely(exists disk in job.disks such that has_full_link(disk, job)) then "link"
  else if surely(job.paced)
    then (if known(job.requested_iops ?? job.requested_bandwidth / 1 B) then "undecided"
        else "its own pace")
  else if scheduler_is_contended(job) or scheduler_fills_cpus(job) then "scheduler"
  else if spins_on_lock(job) or sleeps_on_lock(job) then "kernel lock"
  else if surely(out_of_cpu(job)) then "CPU"
  else if looks_capped(job) then (if has_even_latency(job) then "cap" else "cap or drive")
  // It is neither computing nor waiting for a request, so it pauses between them.
  else if surely(job.in_flight < IDLE_QUEUE and job.cpu_busy < IDLE_QUEUE) and possibly(job.direct)
    then "its own pace"
  else if answers_too_slowly(job) then "slow drive"
  else if surely(job.total_depth < job.sweep.knee) or has_too_few_in_flight(job) then "depth"
  else if surely(exists disk in job.disks such that is_below_rating(disk, job))
    then "drive, below rating"
  else if surely(exists disk in job.disks such that
        is_at_rating(disk, job)
        or (host_has_room(disk, job) and (job.sweep.levels_off or has_deep_queue(disk, job))))
    then "drive"
  else if surely(job.total_depth == job.sweep.knee and not job.sweep.levels_off) then "depth"
  else "undecided";

/// The other part does the same as this one, on drives of its own.
function is_twin(JobPart part, JobPart other) =
  surely(other != part
    and other.pattern == part.pattern
    and other.request_size == part.request_size
    and other.depth == part.depth
    and other.threads == part.threads);

/// What limits one of several jobs that ran side by side. Jobs that share their drives also share
/// their limit.
function part_verdict(JobPart part, Job job) =
  if surely(part.iops >= REQUESTED_RATE_MET * part.requested_iops
      or part.bandwidth >= REQUESTED_RATE_MET * part.requested_bandwidth) then "its own pace"
  else if surely(part.cpu_busy >= CORE_FULL and not job.polls and job.limited_by == "CPU")
    then "CPU"
  else if possibly(exists disk in part.disks such that count(disk.job_parts) > 1)
    or surely(job.error != 0 or job.paced)
    or measured_cache(job) then job.limited_by
  else if surely(count(other in job.parts with is_twin(part, other)) >= FEWEST_PEERS
      and part.iops
        <= SLOW_RATE * median_known(other.iops where other in job.parts with is_twin(part, other)))
    then "slow drive"
  else if surely(exists disk in part.disks such that is_below_rating(disk, job))
    then "drive, below rating"
  else if surely(forall disk in part.disks such that
        is_at_rating(disk, job) or (has_deep_queue(disk, job) and host_has_room(disk, job)))
    then "drive"
  else if job.limited_by == "drive" or job.limited_by == "drive, below rating" then "undecided"
  else job.limited_by;

/// The inputs do not say what limits a benchmark. The finding names the run that would.
property limit_unknown (Job job) {
  topic: "benchmarks";
  tags: fallback;
  source: "What is left when no rule finds the limit.";
  how: HOW_BENCHMARK;
  applies: runs_flat_out(job) and known(job.tool) and known(job.in_flight);

  let drives = max(count(job.disks), 1);
      threads = max(DECIDING_THREADS * drives, job.threads ?? 1);
      depth = DECIDING_DEPTH;
      B size = max(floor(job.request_size / SECTOR + 0.5), 1) * SECTOR;
      // A job may write only a part of its target, and the command would write all of it.
      spares_target = job.pattern == "read" or job.pattern == "randread" or job.targets_folder;
      uses_target = known(job.target) and surely(spares_target);
      cpu_unknown = not known(out_of_cpu(job));
      is_buffered = surely(not job.direct);
  in
  condition: job.limited_by == "undecided";
  confidence: 1;
  severity: HARMLESS_SEVERITY;
  unsized: "that run";
  level: low;
  title: "This run does not show what limits the job";
  advice: """
    With {{ job.in_flight }} in flight it may be the drive, a cap, too shallow a queue
    {%- if cpu_unknown %}, the submitting CPU{% endif %}
    {%- if is_buffered %}, the page cache{% endif %} or the link.
    Try: a run that fills the drive, and give xio both results:
      fio --name=deep
      {%- if not uses_target %} --filename=FILE --size=1g
      {%- elif job.targets_folder is true %} --directory={{ job.target | shell }} --size=1g
      {%- else %} --filename={{ job.target | shell }}{% endif %}
      {{- " " }}--rw={{ job.pattern | shell if job.pattern else "randread" }}
      {{- " " }}--bs={{ size | number | int if size else "4k" }}
      {{- " " }}--direct=1 --ioengine=libaio --iodepth={{ depth }} --numjobs={{ threads }}
      {{- " " }}--time_based --runtime=30 --group_reporting
  """;

  test "a SATA drive's queue, with no rating" {
    given job.tool = "fio", job.iops = 91k IOPS, job.latency = 350 us, job.cpu_busy = 30%;
    given job.threads = 1, job.request_size = 4 KiB;
    expect holds and level == "low";
  }
  test "the command never writes to the job's device" {
    given job.tool = "fio", job.iops = 91k IOPS, job.latency = 350 us, job.cpu_busy = 30%;
    given job.pattern = "randwrite", job.target = "/dev/sdb", job.targets_folder = false;
    expect holds and not uses_target;
  }
  test "the submitter is out of CPU" {
    given job.tool = "fio", job.iops = 91k IOPS, job.latency = 350 us, job.cpu_busy = 99%;
    expect passes;
  }
  test "no benchmark's report" { given job.iops = 91k IOPS; expect does not apply; }
}

// The same for a busy disk that only a monitor saw.
property limit_unknown (Disk disk, Job job in disk.jobs) {
  topic: "drives";
  tags: fallback;
  how: "iostat -x";
  applies: surely(disk.is_only_account and disk.utilization >= BUSY_DISK and known(disk.in_flight));

  let queue = drive_queue(disk, job);
      size = request_size(disk, job);
      depth = DECIDING_DEPTH;
      threads = DECIDING_THREADS;
  in
  condition:
    not surely(holds(device_bound, disk)
      or holds(queue_depth_too_low, disk)
      or holds(below_rating, disk)
      or holds(slow_requests, disk)
      or holds(slow_device, disk));
  confidence: 1;
  severity: HARMLESS_SEVERITY;
  unsized: "that run";
  level: low;
  title: "{{ disk }} is busy, but that does not show that it is full";
  advice: """
    With {{ queue }} in flight the limit may be the drive, a cap, or a program that asks for no
    more.
    Try: see how much it can read, while it is otherwise idle:
      fio --name=deep --readonly --filename={{ ("/dev/" ~ disk) | shell }} --rw=randread
      {{- " " }}--bs={{ "128k" if size and size | number > 16384 else "4k" }}
      {{- " " }}--direct=1 --ioengine=libaio --iodepth={{ depth }} --numjobs={{ threads }}
      {{- " " }}--time_based --runtime=30 --group_reporting
  """;

  test "twenty requests in flight" {
    given disk.iops = 90k IOPS, disk.bandwidth = 370 MB/s, disk.in_flight = 20;
    given disk.utilization = 100%;
    expect holds;
  }
}
