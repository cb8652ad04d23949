// A control group's limit can be read. A cloud volume's cap cannot, so it is recognised by its
// marks: a round figure, a flat rate and an even latency. Their bounds are chosen tight, since a
// drive's own limit can show each of them by chance.

/// A cgroup's limit is reached from this much of it. The rest allows for the program's start.
const AT_LIMIT = 85%;
/// A capped rate strays less than this from its mean.
const FLAT = 2%;
/// It does so for at least this much of the run, which leaves out the start and the end.
const FLAT_TIME_SHARE = 80%;
/// A capped rate lies within this much of a round figure.
const ROUND_FIGURE_TOLERANCE = 0.7%;
/// A cloud lets a little more through than it sells: up to this much.
const CAP_ALLOWANCE = 2.6%;
/// A flat rate limits a program only if that waits for the disk for most of its time.
const CAPPED_WAIT_SHARE = 50%;
/// Behind a cap, requests queue for at least this long, which is far longer than an SSD takes.
const CAPPED_LATENCY = 2 ms;
/// A queue takes at least this many requests in flight.
const CAPPED_QUEUE = 2;
/// A cap lets requests through at an even pace, so p99 is under this many times the median.
const EVEN_LATENCY = 1.5;
/// Where many threads share the cap, their turns vary, and p99 is under this many times the median.
const FAIRLY_EVEN_LATENCY = 2.5;
/// Higher rates than these two are not taken for caps, since they are those of local drives too.
const HIGHEST_IOPS_CAP = 100k IOPS;
const HIGHEST_BANDWIDTH_CAP = 1050 MiB/s;

// The share in use of a cgroup's fullest limit: on requests, on bytes, and of all four.
function iops_limit_used(Cgroup group) =
  max(rate(group.reads) / group.read_iops_limit ?? 0,
    rate(group.writes) / group.write_iops_limit ?? 0);
function bandwidth_limit_used(Cgroup group) =
  max(rate(group.bytes_read) / group.read_bandwidth_limit ?? 0,
    rate(group.bytes_written) / group.write_bandwidth_limit ?? 0);
function limit_used(Cgroup group) = max(iops_limit_used(group), bandwidth_limit_used(group));

function whole_steps(float value, float step) = max(floor(value / step + 0.5), 1) * step;
/// The value is one or more whole steps, within the tolerance.
function near_multiple(float value, float step) =
  near(value, whole_steps(value, step), ROUND_FIGURE_TOLERANCE);
/// The same, or above that by the allowance and by a quarter of a step at most.
function about_multiple(float value, float step) =
  near_multiple(value, step)
  or (value > whole_steps(value, step)
    and value - whole_steps(value, step)
      <= min(CAP_ALLOWANCE * whole_steps(value, step), step / 4));

// Cloud volumes are sold in steps such as these. `megabytes` is 1 MB/s or 1 MiB/s: both are used.
function iops_step(float iops) =
  if iops < 1k IOPS then 100 IOPS
  else if iops < 10k IOPS then 500 IOPS
  else if iops < 20k IOPS then 2k IOPS
  else 10k IOPS;
function bandwidth_step(float bandwidth, float megabytes) =
  if bandwidth < 260 * megabytes then 25 * megabytes else 250 * megabytes;

function round_iops(float iops) =
  iops <= HIGHEST_IOPS_CAP and about_multiple(iops, iops_step(iops));
function round_bandwidth(float bandwidth) =
  bandwidth <= HIGHEST_BANDWIDTH_CAP
  and (about_multiple(bandwidth, bandwidth_step(bandwidth, 1 MiB/s))
    or about_multiple(bandwidth, bandwidth_step(bandwidth, 1 MB/s)));

// Small requests meet a cap on IOPS first, and no volume with such a cap is very fast.
function has_round_iops(Job job) =
  round_iops(job.iops) and possibly(job.bandwidth <= HIGHEST_BANDWIDTH_CAP);
function has_round_bandwidth(Job job) =
  round_bandwidth(job.bandwidth) and possibly(job.request_size >= RATED_REQUEST);
function median_latency(Job job) =
  if job.mostly_reads then job.read_latency_p50 else job.write_latency_p50;
function p99_latency(Job job) =
  if job.mostly_reads then job.read_latency_p99 else job.write_latency_p99;

function has_even_latency(Job job) = p99_latency(job) < EVEN_LATENCY * median_latency(job);

/// Round bandwidths lie so close together that one counts only with very even latency.
function has_marks_of_cap(Job job) =
  ((has_round_iops(job) and p99_latency(job) < FAIRLY_EVEN_LATENCY * median_latency(job))
    or (has_round_bandwidth(job) and has_even_latency(job)))
  and job.latency >= CAPPED_LATENCY
  and job.in_flight >= CAPPED_QUEUE
  and possibly(job.duration >= SHORTEST_RUN)
  and possibly(not out_of_cpu(job));
function looks_capped(Job job) = surely(has_marks_of_cap(job));

/// A cap, not the drive, sets the rate: a control group's limit is reached, or the rate is flat at
/// a round figure with very even latency, as on a cloud volume. A deeper queue will not help.
property io_rate_limited (Workload workload) {
  topic: "disk waits";
  source: "io.max and blkio.throttle, against the group's own counts.";
  how: HOW_LIVE;
  applies: not surely(exists job in Job such that job.at_requested_rate);

  let used = max_known(limit_used(cgroup) where cgroup in workload.cgroups) ?? 0;
      Cgroup group = first(cgroup in workload.cgroups with limit_used(cgroup) >= used);
      by_iops = iops_limit_used(group) >= used;
      IOPS iops = rate(group.reads + group.writes);
      bandwidth = rate(group.bytes_read + group.bytes_written);
      // The program waits in its calls or for asynchronous I/O, but not while it computes.
      ratio waiting =
        min(max(workload.disk_share, workload.async_wait_time / workload.span ?? 0),
          1 - cpu_share(workload, workload.cpu_time));
      // The limit holds a request before the disk sees it, so the disk's own time would remain.
      disk_time =
        min(sum_known(disk.busy_time where disk in workload.disks),
          sum_known(disk.read_time + disk.write_time where disk in workload.disks))
        ?? 0;
      ratio held_by_limit = max(0, waiting - disk_time / run.duration);

      disk_iops = sum_known(disk.iops where disk in workload.disks);
      disk_bandwidth = sum_known(disk.bandwidth where disk in workload.disks);
      iops_are_round = round_iops(disk_iops);
      is_flat =
        run.duration >= SHORTEST_RUN
        and share_of_time(near(disk_iops, avg_over_time(disk_iops), FLAT)) >= FLAT_TIME_SHARE;
  in
  explains: io_wait, sync_writes, small_io_requests on Process, tail_latency on Job;
  silences: queue_depth_too_low, queue_depth_too_low on Job, device_bound on workload.disks,
    io_rate_limited on Job, below_rating on workload.disks, limit_unknown on Job;
  where: disk_wait, flush_wait, async_wait, page_wait;

  evidence cgroup {
    when: used >= AT_LIMIT;
    condition: waiting >= NOTABLE;
    confidence: 1;
    severity: waiting;
    gain: speedup(held_by_limit);
    lifts: io_limit on workload.cgroups;
    title: "A cgroup's limit holds the program's I/O at {{ iops if by_iops else bandwidth }}";
    advice: """
      The program waits for I/O for {{ waiting }} of its time, mostly before the disk sees the
      request. A deeper queue will not help.
      Try: raise io.max, or blkio.throttle, of the cgroup {{ group }}
      {%- if by_iops %}, or move more data in each request{% endif %}.
    """;
  }
  evidence flat_rate {
    condition:
      workload.disk_share >= CAPPED_WAIT_SHARE
      and is_flat
      and (iops_are_round or round_bandwidth(disk_bandwidth));
    confidence: 0.6;
    severity: workload.disk_share;
    title: """
      The disk's rate is flat at {{ disk_iops if iops_are_round else disk_bandwidth }}, like a
      volume's cap
    """;
    advice: """
      Try: check what the volume and the instance are provisioned for. A deeper queue will not help.
    """;
  }

  test "a limit of 500 IOPS" {
    given workload.cpu_time = 1 s, workload.disk_wait_time = 9 s, run.duration = 10 s;
    given workload.cgroups.read_iops_limit = 500 IOPS, workload.cgroups.reads = 4990, host.cpus = 2;
    given workload.experiment.disks.busy_time = 1 s, workload.experiment.disks.read_time = 1 s;
    given workload.experiment.disks.write_time = 0;
    expect holds and severity == 0.9 and near(gain, 5, 0.1%);
  }
  test "half of the limit" {
    given workload.cpu_time = 9 s, workload.disk_wait_time = 1 s, run.duration = 10 s;
    given workload.cgroups.read_iops_limit = 500 IOPS, workload.cgroups.reads = 2500, host.cpus = 2;
    expect passes;
  }
  test "flat at 3000 IOPS" {
    given workload.cpu_time = 0.1 s, workload.disk_wait_time = 3.9 s, run.duration = 4 s;
    given workload.experiment.disks.reads = [3001, 2999, 3000, 3002];
    given workload.experiment.disks.writes = [0, 0, 0, 0];
    expect holds and evidence == "flat_rate";
  }
  test "no waits were seen" {
    given workload.cpu_time = 1 s, run.duration = 10 s, host.cpus = 2;
    expect not checked;
  }
}

// The same from a benchmark's report, which has latencies but no rate over time.
property io_rate_limited (Job job) {
  topic: "disk waits";
  how: "fio's latency percentiles";
  applies: runs_flat_out(job);

  let median = median_latency(job);
      tail = p99_latency(job);
      iops_are_round = surely(has_round_iops(job));
  in
  condition: has_marks_of_cap(job);
  // A drive's own limit can be round by chance, and its latency is often fairly even.
  confidence: if has_even_latency(job) then 0.6 else 0.25;
  severity: 1;
  explains: io_wait on Workload;
  silences: queue_depth_too_low;
  title: """
    The rate is flat at {{ job.iops if iops_are_round else job.bandwidth }}, like a volume's cap
  """;
  advice: """
    That is about a round figure, and latency is even: {{ median }} at the median and {{ tail }} at
    p99.
    Try: check what the volume and the instance are provisioned for. A deeper queue will not help.
  """;

  test "3000 IOPS at 10.6 ms" {
    given job.read_iops = 3004 IOPS, job.write_iops = 0;
    given job.read_bandwidth = 12.3 MB/s, job.write_bandwidth = 0;
    given job.latency = 10.6 ms, job.read_latency_p50 = 10.6 ms, job.read_latency_p99 = 11.5 ms;
    expect holds;
  }
  test "2% above 30,000 IOPS" {
    given job.read_iops = 30.6k IOPS, job.write_iops = 0;
    given job.read_bandwidth = 501 MB/s, job.write_bandwidth = 0;
    given job.latency = 16 ms, job.read_latency_p50 = 15 ms, job.read_latency_p99 = 33 ms;
    expect holds and level == "medium";
  }
  test "3170 IOPS" { given job.iops = 3170 IOPS, job.bandwidth = 13 MB/s; expect passes; }
}

limit io_limit (Cgroup group) {
  title: "the I/O limit of {{ group }}";
  let bandwidth = rate(group.bytes_read + group.bytes_written); in
  load: bandwidth;
  capacity: bandwidth / limit_used(group);
}
