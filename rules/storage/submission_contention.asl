/// Fewer threads than this seldom make a lock cost many times its own work.
const CONTENDING_THREADS = 4;
/// Submitting takes this many times as long as it does when the way is clear.
const CONTENDED_SUBMISSION = 10;
/// Threads are held up in submission if that takes this much of their time.
const MOSTLY_SUBMITTING = 70%;

function submission_is_held_up(Job job) =
  job.threads >= CONTENDING_THREADS
  and job.submission_latency * job.iops / job.threads >= MOSTLY_SUBMITTING
  and job.submission_latency >= CONTENDED_SUBMISSION * job.submission_latency_min
  and possibly(job.direct)
  and not surely(job.polls);

/// Each request takes more of the kernel's CPU time than any real work on it could.
function spins_on_lock(Job job) =
  surely(submission_is_held_up(job)
    and job.kernel_cpus / job.iops > most_work(job)
    and out_of_cpu(job));

/// A full queue at the drive would hold submission up too, so the drives must have few requests.
function sleeps_on_lock(Job job) =
  surely(submission_is_held_up(job)
    and job.direct
    and job.depth > 1
    and not out_of_cpu(job)
    and sum(part.in_flight where part in job.disk_parts) < job.threads / 2);

/// Threads wait for each other on the way to the drive, at a lock in md, dm or a file system.
property submission_contention (Job job) {
  topic: "benchmarks";
  source: """
    fio's submission latency: its least is the work itself, and the rest of its mean is waiting.
  """;
  how: """
    {% if job %}fio's submission latency, from an asynchronous engine such as libaio
    {% else %}{{ HOW_BENCHMARK }}{% endif %}
  """;
  applies: runs_flat_out(job);

  let spins = spins_on_lock(job);
      ratio submitting = min(job.submission_latency * job.iops / job.threads, 1);
      ratio device_used = fullest_rating_used(job);
  in
  condition:
    (spins or sleeps_on_lock(job)) and possibly(device_used < AT_RATING)
    or (job.threads >= CONTENDING_THREADS and false_if_known(job.submission_latency));
  confidence: if spins then 0.8 else 0.6;
  severity: submitting * (1 - job.submission_latency_min / job.submission_latency);
  gain: 1 / device_used;
  lifts: submitter_cpu;
  explains: cpu_bound on Workload, io_wait on Workload, tail_latency;
  silences: core_bound, queue_depth_too_low;
  title: "{{ job.threads }} threads wait for each other in the kernel's I/O path";
  advice: """
    Submitting a request takes {{ job.submission_latency }}, against
    {{ job.submission_latency_min }} at best, and they {{ "spin" if spins else "sleep" }} meanwhile.
    That is a lock in md, dm, a file system or an I/O scheduler. More threads will not help.
    Try: run the same job on the bare drives, or with a file for each thread. To name the lock:
      sudo perf {{ "record -a -g" if spins else "lock contention -a -b" }} -- sleep 5
  """;

  test "64 threads on one RAID 5" {
    given job.threads = 64, job.iops = 1.26M IOPS, job.request_size = 4 KiB, job.cpu_busy = 97%;
    given job.kernel_cpus = 61, job.submission_latency = 50 us, job.submission_latency_min = 1.5 us;
    expect holds and spins and level == "high";
  }
  test "the same threads on bare drives" {
    given job.threads = 64, job.iops = 16M IOPS, job.request_size = 4 KiB, job.cpu_busy = 67%;
    given job.kernel_cpus = 32, job.submission_latency = 2.4 us;
    given job.submission_latency_min = 1.2 us;
    expect passes;
  }
  test "a synchronous engine" { given job.threads = 64, job.iops = 1M IOPS; expect not checked; }
}
