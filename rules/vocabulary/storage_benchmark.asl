// Storage benchmarks: their jobs, their polling threads and their sweeps over queue depths.

/// A benchmark reached the rate that it asked for from this much of it. The rest allows for its
/// start and for the coarseness of its pacing.
const REQUESTED_RATE_MET = 95%;
/// A depth is on the plateau when it gives this much of the sweep's best rate. Chosen to lie
/// beyond the noise between two runs.
const PLATEAU_SHARE = 90%;
/// A plateau is proven by a queue this many times as deep as its start: one more step of the usual
/// sweep, which doubles the depth.
const PLATEAU_DEPTH_FACTOR = 2;

function storage_jobs() = count(job in Job with job.is_storage);

/// One stage of a benchmark: everything in it that ran at the same time. Two jobs never overlap.
entity Job {
  many disks: Disk inverse many jobs;
  one sweep: Sweep inverse many jobs;
  one size_sweep: SizeSweep inverse many jobs;
  many links: PciDevice = disks.links;
  path: disks, links;

  /// As fio, dd, spdk_nvme_perf, bdevperf or wrk.
  fact tool: text;
  /// It tests storage. The rules about storage judge no other job, whose `iops` are its requests
  /// or operations a second.
  fact is_storage: bool = true;
  /// How often it was repeated. Its figures are then means.
  fact repetitions: count;
  /// The standard deviation of its repetitions, over their mean.
  fact noise: ratio;
  fact requests: count;
  /// Those of them that ended in an error.
  fact failed_requests: count;
  /// What a server sent to it.
  fact reply_bandwidth: B/s;
  /// What one operation allocates.
  fact allocations: count;
  fact allocated_bytes: B;
  /// Which of its tool's tests it is, for telling two runs of one test from two tests.
  fact test: text;
  /// As fio's `rw`: read, randread, randrw and so on.
  fact pattern: text;
  /// As fio's `ioengine`.
  fact engine: text;
  /// The files or devices that the job was pointed at.
  fact target: text;
  /// The target is a folder, in which it makes its own files.
  fact targets_folder: bool;
  /// The I/O scheduler that it asked for, or else that of its disks.
  fact scheduler: text = first(disk in disks with known(disk.scheduler)).scheduler;
  /// How many CPUs its threads were confined to.
  fact cpus_allowed: count;
  /// It drives its devices itself, without the kernel.
  fact user_space_driver: bool = polls and tool != "fio";
  /// Its requests bypass the page cache.
  fact direct: bool;
  /// The queue depth that it asked for, in each thread.
  fact depth: count;
  fact threads: count;
  /// It asked for a rate, or to pause between requests.
  fact paced: bool;
  /// The rate that it asked for, over all its threads.
  fact requested_iops: IOPS;
  fact requested_bandwidth: B/s;
  /// It flushes after this many writes; 0 for never.
  fact flush_every: count;
  /// It spins for completions, so it is always 100% busy.
  fact polls: bool = if count(Poller) > 0 then true else unknown;
  /// The error number that it ended with.
  fact error: count;
  fact duration: s = run.recorded_time;
  /// How long the later stages of the same benchmark took.
  fact time_after: s;
  /// When one stage of several ran, in a recording.
  derived stage_start: s = stage_end - duration;
  derived stage_end: s = run.recorded_time - time_after;
  /// The NUMA node that its threads were bound to.
  fact cpu_node: count = run.cpu_node;
  /// The NUMA node that its memory was bound to.
  fact memory_node: count = run.memory_node;

  // An SPDK application has its disks to itself, so their traffic is its own.
  gauge read_iops: IOPS;
  gauge write_iops: IOPS;
  gauge iops: IOPS =
    read_iops + write_iops
    ?? logged_iops
    ?? requests / duration
    ?? (if count(Poller) > 0 then sum_known(disk.iops where disk in disks) else unknown);
  gauge read_bandwidth: B/s;
  gauge write_bandwidth: B/s;
  gauge bandwidth: B/s =
    read_bandwidth + write_bandwidth
    ?? logged_bandwidth
    ?? (if count(Poller) > 0 then sum_known(disk.bandwidth where disk in disks) else unknown);
  fact request_size: B = bandwidth / iops;

  /// The mean time from submission to completion.
  gauge read_latency: s;
  gauge write_latency: s;
  gauge latency: s = mean_latency(read_latency, read_iops, write_latency, write_iops, iops);
  /// fio's `clat`: the mean latency without the time to submit.
  gauge read_completion_latency: s;
  gauge write_completion_latency: s;
  fact read_latency_p50: s;
  fact read_latency_p99: s;
  fact write_latency_p50: s;
  fact write_latency_p99: s;
  /// The percentiles and the bounds of reads and writes together.
  fact latency_p50: s;
  fact latency_p95: s;
  fact latency_p99: s;
  fact latency_p999: s;
  fact latency_p9999: s;
  fact latency_min: s;
  fact latency_max: s;
  /// fio's `slat`: the mean and the least time to submit a request.
  fact submission_latency: s;
  fact submission_latency_min: s;
  /// The mean and the 99th percentile of the time that a flush takes.
  fact sync_latency: s;
  fact sync_latency_p99: s;

  /// Discards, which count in no other figure.
  gauge trim_iops: IOPS;
  gauge trim_bandwidth: B/s;
  gauge trim_latency: s;

  /// The `logged_` figures are series over time, from fio's logs.
  gauge logged_iops: IOPS;
  gauge logged_bandwidth: B/s;
  gauge logged_latency: s;
  gauge logged_completion_latency: s;
  gauge logged_submission_latency: s;
  /// The last rounds of the logged rate: how long each is, how far apart they are, and how far
  /// the line that fits them rises or falls. The last two are shares of their mean.
  fact round_time: s;
  fact round_range: ratio;
  fact round_trend: ratio;

  /// The share of one CPU that its busiest thread used.
  gauge cpu_busy: ratio;
  /// How many CPUs all its threads kept busy, and how many of those were in the kernel.
  fact busy_cpus: count = cpu_busy * threads;
  fact kernel_cpus: count;
  fact context_switches: count;
  /// The share of its busiest poller's time in which that found work.
  gauge poll_busy: ratio = max_known(poller.busy where poller in Poller);
  /// The `disk_` figures are what its disks saw while it ran.
  fact disk_reads: count;
  fact disk_writes: count;
  fact disk_read_bytes: B = if count(Job) == 1 then run.workload.storage_read_bytes else unknown;
  fact disk_write_bytes: B =
    if count(Job) == 1 then sum(disk.bytes_written where disk in disks) else unknown;

  /// Requests in flight, by Little's Law.
  derived in_flight: count = iops * latency;
  /// The requests that all its threads together can keep in flight.
  derived total_depth: count = (if surely(synchronous) then 1 else depth) * threads;
  /// How much of the submitting thread's CPU went to real work.
  derived submitter_busy: ratio = if surely(polls) then poll_busy else cpu_busy;
  /// Its engine has one request in flight on each thread, whatever depth is asked for.
  derived synchronous: bool =
    engine == "psync"
    or engine == "sync"
    or engine == "vsync"
    or engine == "pvsync"
    or engine == "pvsync2"
    or engine == "mmap";
  /// It reached the rate that it asked for, so nothing else limited it.
  derived at_requested_rate: bool =
    surely(iops >= REQUESTED_RATE_MET * requested_iops
      or bandwidth >= REQUESTED_RATE_MET * requested_bandwidth);
  derived random: bool = pattern == "randread" or pattern == "randwrite" or pattern == "randrw";
  derived mostly_reads: bool = read_bandwidth >= write_bandwidth;
  /// It is in no sweep, or is the deepest job of one. A sweep is judged once, by that job.
  derived speaks_for_sweep: bool = possibly(sweep.deepest == total_depth);
  /// What limits it, in a word or two. The table of results shows it.
  derived limited_by: text = if is_storage then job_verdict(self) else unknown;
  /// How much of its rating the fullest of its disks delivers.
  derived share_of_rating: ratio = when_busy(fullest_rating_used(self));
  /// Its `iops`, as they are shown where they are no I/O.
  derived operation_rate: 1/s = iops;

  summary: """
    {{ tool if tool else "workload" }}{% if id != tool and id != "workload" %} {{ id }}{% endif %}:
    {% if bandwidth %}{{ bandwidth }}{% if iops %},{% endif %}{% endif %}
    {% if iops %}{{ iops if is_storage else operation_rate }}{% endif %}
    {% if latency and not iops and not bandwidth %}{{ latency }}{% endif %}
    {% if duration %}over {{ duration }}{% endif %}
    {% if disks and disks != ["disk"] %}on {{ disks | few("disks") }}{% endif %}
  """;
}

/// The mean over reads and writes together. One of the two may be missing.
function mean_latency(float read_latency, float read_iops, float write_latency, float write_iops,
  float iops) =
  ((read_latency * read_iops ?? 0) + (write_latency * write_iops ?? 0))
  / (if known(read_latency ?? write_latency) then iops else unknown);

/// One of several different jobs that ran at the same time, and are summed in a Job.
entity JobPart {
  one job: Job inverse many parts;
  many disks: Disk inverse many job_parts;

  fact pattern: text;
  fact request_size: B = bandwidth / iops;
  fact depth: count;
  fact threads: count;
  fact requested_iops: IOPS;
  fact requested_bandwidth: B/s;
  gauge cpu_busy: ratio;
  derived in_flight: count = iops * latency;
  derived limited_by: text = part_verdict(self, job);

  gauge read_iops: IOPS;
  gauge write_iops: IOPS;
  gauge trim_iops: IOPS;
  gauge iops: IOPS = read_iops + write_iops;
  gauge read_bandwidth: B/s;
  gauge write_bandwidth: B/s;
  gauge trim_bandwidth: B/s;
  gauge bandwidth: B/s = read_bandwidth + write_bandwidth;
  gauge read_latency: s;
  gauge write_latency: s;
  gauge trim_latency: s;
  gauge latency: s = mean_latency(read_latency, read_iops, write_latency, write_iops, iops);
  gauge read_completion_latency: s;
  gauge write_completion_latency: s;
  fact read_latency_p50: s;
  fact read_latency_p99: s;
  fact write_latency_p50: s;
  fact write_latency_p99: s;
  /// The percentiles and the bounds of reads and writes together.
  fact latency_p50: s;
  fact latency_p99: s;
  fact latency_p999: s;
  fact latency_p9999: s;
  fact latency_min: s;
  fact latency_max: s;
  /// fio's `slat`: the mean and the least time to submit a request.
  fact submission_latency: s;
  fact submission_latency_min: s;
  /// The mean and the 99th percentile of the time that a flush takes.
  fact sync_latency: s;
  fact sync_latency_p99: s;
}

/// What the kernel counted on one of a job's disks. The counts take in any ramp time, so only
/// their ratios are used.
entity DiskPart {
  one job: Job inverse many disk_parts;
  one disk: Disk inverse many disk_parts;

  fact requests: count;
  /// Summed over the requests.
  fact wait_time: s;
  derived share: ratio = requests / sum(part.requests where part in job.disk_parts);
  derived iops: IOPS = share * job.iops;
  derived bandwidth: B/s = share * job.bandwidth;
  derived latency: s = wait_time / requests;
  derived in_flight: count = iops * latency;
}

/// A thread of an SPDK application.
entity Poller {
  /// Time in polls that found work.
  counter busy_time: s;
  /// Time in polls that found none.
  counter idle_time: s;
  derived busy: ratio = busy_time / (busy_time + idle_time);
}

/// Jobs that differ only in how many requests they keep in flight.
entity Sweep {
  /// The largest queue depth that was tried.
  derived deepest: count = max(job.total_depth where job in jobs);
  derived best_bandwidth: B/s = max(job.bandwidth where job in jobs);
  derived best_iops: IOPS = max(job.iops where job in jobs);
  /// The least depth that reaches the plateau.
  derived knee: count =
    min(job.total_depth where job in jobs with job.bandwidth >= best_bandwidth * PLATEAU_SHARE);
  derived knee_latency: s = min(job.latency where job in jobs with job.total_depth == knee);
  /// Twice the knee's depth, or more, was tried and gained nothing.
  derived levels_off: bool = deepest >= PLATEAU_DEPTH_FACTOR * knee;
  derived varies: text =
    if possibly(min(job.threads where job in jobs) == max(job.threads where job in jobs))
      then "depth"
    else if min(job.depth where job in jobs) == max(job.depth where job in jobs) then "threads"
    else "depth and threads";
}

/// Jobs that differ only in the size of their requests.
entity SizeSweep {
  derived best_bandwidth: B/s = max(job.bandwidth where job in jobs);
  /// The least size that reaches the plateau.
  derived knee: B =
    min(job.request_size where job in jobs with job.bandwidth >= best_bandwidth * PLATEAU_SHARE);
  /// A larger size was tried and gained nothing.
  derived levels_off: bool = max(job.request_size where job in jobs) > knee;
  derived varies: text = "size";
}
