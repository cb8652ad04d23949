/// A scheduler's own work is too slight to matter below this rate.
const SCHEDULED_RATE = 50k IOPS;
/// Threads that spend this much of their CPU time in the kernel do little else.
const MOSTLY_KERNEL = 70%;
/// A drive's lock is fought over if this many CPUs work for the one drive.
const CONTENDING_CPUS = 1.8;
/// Each request then takes this many times the CPU that it would without the wait.
const CONTENDED_COST = 2;

function has_busy_scheduler(Job job) =
  surely(job.scheduler != "none"
    and job.threads > 1
    and job.iops >= SCHEDULED_RATE
    and job.kernel_cpus >= MOSTLY_KERNEL * job.busy_cpus)
  and possibly(job.request_size <= RATED_REQUEST)
  and possibly(job.direct)
  and not surely(job.polls)
  and possibly(fullest_rating_used(job) < AT_RATING);

/// bfq and mq-deadline each have one lock for a drive, which every request takes several times.
function scheduler_is_contended(Job job) =
  has_busy_scheduler(job)
  and (job.scheduler == "bfq" or job.scheduler == "mq-deadline")
  and surely(job.busy_cpus / max(count(job.disks), 1) >= CONTENDING_CPUS)
  and surely(out_of_cpu(job)
    or job.busy_cpus / job.iops
      > CONTENDED_COST * PLAIN_REQUEST_WORK * (1 + SLEEP_COST * (sleeps_per_request(job) ?? 1)));

/// A guest's requests cost so much anyway that the scheduler's part is small.
function scheduler_fills_cpus(Job job) =
  has_busy_scheduler(job)
  and cpus_full(job)
  and not queue_is_at_drives(job)
  and job.busy_cpus >= CONTENDING_CPUS
  and not surely(host.virtual);

/// The kernel's I/O scheduler is the limit: threads queue for its lock, or its work fills the CPUs.
property io_scheduler_bound (Job job) {
  topic: "benchmarks";
  source: "Ren et al., BFQ, Multiqueue-Deadline, or Kyber? (ICPE 2024).";
  how: """
    {% if job %}the disk's scheduler, as --set scheduler=bfq or a copy of /sys/block
    {% else %}{{ HOW_BENCHMARK }}{% endif %}
  """;
  applies: runs_flat_out(job);

  let s cpu_per_request = job.busy_cpus / job.iops;
      ratio device_used = fullest_rating_used(job);
      IOPS without_scheduler =
        max_known(other.iops
          where other in Job
          with surely(other.scheduler == "none"
              and other.pattern == job.pattern
              and other.request_size == job.request_size
              and other.total_depth == job.total_depth
              and count(other.disks) == count(job.disks)));
      IOPS cpu_ceiling = (min(job.threads, job_cpus(job)) ?? job.threads) / PLAIN_REQUEST_WORK;
      faster = without_scheduler / job.iops ?? min(1 / device_used, cpu_ceiling / job.iops);
      is_contended = scheduler_is_contended(job);
  in
  condition:
    is_contended
    or scheduler_fills_cpus(job)
    or (if known(job.scheduler) or surely(job.threads == 1) then false else unknown);
  confidence: if is_contended then 0.9 else 0.7;
  severity: job.kernel_cpus / job.busy_cpus;
  gain: faster;
  lifts: submitter_cpu;
  explains: core_bound, cpu_bound on Workload, io_wait on Workload;
  silences: submission_contention, queue_depth_too_low;
  title: """
    {% if is_contended %}{{ job.threads }} threads queue for the lock of the {{ job.scheduler }}
    scheduler{% else %}The {{ job.scheduler }} scheduler's work helps to fill the CPUs{% endif %}
  """;
  advice: """
    A request takes {{ cpu_per_request }} of CPU, mostly in the kernel
    {%- if device_used %}, and the device is at {{ device_used }} of its rating{% endif %}.
    {% if without_scheduler %}The same job gives {{ without_scheduler }} with none.{% endif %}
    {% if is_contended %}More threads will not help.{% endif %}
    Try: a fast drive needs no scheduler:
      echo none | sudo tee /sys/block/{{ job.disks[0] | shell if job.disks else "DISK" }}
      {{- "/queue/scheduler" }}
  """;

  test "ten threads under bfq" {
    given job.scheduler = "bfq", job.threads = 10, job.cpu_busy = 100%, job.kernel_cpus = 9.8;
    given job.iops = 260k IOPS, job.disks.rated_iops = 780k IOPS;
    expect holds and near(gain, 3, 0.1%);
  }
  test "no scheduler" {
    given job.scheduler = "none", job.threads = 10, job.cpu_busy = 100%, job.kernel_cpus = 9.8;
    given job.iops = 260k IOPS;
    expect passes;
  }
  test "a few threads that mostly wait for the drive" {
    given job.scheduler = "bfq", job.threads = 4, job.cpu_busy = 13%, job.kernel_cpus = 0.4;
    given job.iops = 58k IOPS;
    expect passes;
  }
  test "the scheduler is not known" { given job.iops = 260k IOPS; expect not checked; }
}
