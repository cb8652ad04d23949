// A cliff is the one step that best fits the rate over time, if that step is deep, long and clean.
// The bounds are chosen to leave out the dips and the wind-down of an ordinary run.

/// A cliff takes the rate down to this share of what it was, or less.
const CLIFF = 70%;
/// The low rate lasts at least this long, which is three of a monitor's usual samples.
const CLIFF_TIME = 3 s;
/// It also lasts for at least this much of the run.
const CLIFF_SHARE = 10%;
/// A step is clean if the rate is on its wrong side for no more than this much of the time.
const CLIFF_STRAY_SHARE = 10%;
/// A benchmark's high rate must last this long. A shorter burst only fills its queues.
const SHORTEST_BURST = 1 s;

// A disk is asked for the same after the step as before it if all three of these hold.

/// Its queue stays at least this full.
const SAME_QUEUE = 80%;
/// Its mean request size changes by no more than this.
const SAME_REQUEST_SIZE = 25%;
/// The share of its traffic that is reads moves by less than this.
const SAME_READ_SHARE = 20%;

/// The step is deep and long. `low_share` is the share of the time that comes after it.
function falls(float before, float after, s time_before, ratio low_share) =
  after <= CLIFF * before
  and low_share >= CLIFF_SHARE
  and time_before * low_share / (1 - low_share) >= CLIFF_TIME;

/// The step is clean: in the samples that `during` picks, the rate is seldom low before it, and
/// nearly always low after it.
function stays(bool is_low, bool during) =
  before_step(if is_low then 1 else 0, during) <= CLIFF_STRAY_SHARE
  and after_step(if is_low then 1 else 0, during) >= 1 - CLIFF_STRAY_SHARE;

/// The rate drops and stays down, as when a write cache fills or burst credits run out. The mean
/// then says little: the rate after the drop is what lasts.
property throughput_cliff (Job job) {
  topic: "benchmarks";
  source: """
    SNIA's Solid State Storage Performance Test Specification: only the steady state counts.
  """;
  how: "the rate over time: fio's --write_bw_log, or iostat -xt 1";
  applies: job.is_storage and not surely(job.paced);

  let has_bandwidth_log = known(time_to_step(job.logged_bandwidth));
      // Bytes or requests a second. Only its ratios are used, so the unit is dropped.
      load =
        if has_bandwidth_log then job.logged_bandwidth / 1 B/s
        else (job.logged_iops ?? job.iops) / 1 IOPS ?? job.bandwidth / 1 B/s;
      before = before_step(load);
      after = after_step(load);
      step_time = time_to_step(load);
      is_low = load < (before + after) / 2;
      ratio low_share = share_of_time(is_low);
      bandwidth_before = before_step(job.logged_bandwidth ?? job.bandwidth);
      bandwidth_after = after_step(job.logged_bandwidth ?? job.bandwidth);
      iops_before = before_step(job.logged_iops ?? job.iops);
      iops_after = after_step(job.logged_iops ?? job.iops);
      ratio rate_kept = after / before;
  in
  condition:
    falls(before, after, step_time, low_share)
    and stays(is_low, true)
    and step_time >= SHORTEST_BURST;
  confidence: 0.9;
  severity: low_share * (1 - rate_kept);
  from: step_time;
  until: job.duration;
  explains: tail_latency, not_steady, io_wait on Workload;
  title: "The rate falls to {{ rate_kept }} after {{ step_time }}, and stays there";
  advice: """
    The benchmark goes from {{ bandwidth_before if bandwidth_before else iops_before }}
    to {{ bandwidth_after if bandwidth_after else iops_after }}, so its mean overstates what lasts.
    A full write cache, spent burst credits and heat each do that.
    Try: judge the device by the later rate, and leave the burst out of the measurement:
      fio --ramp_time={{ (step_time | number + 1) | int }} ...
  """;

  test "a write cache fills" {
    given job.duration = 10 s,
      job.logged_bandwidth = [2 GB/s, 2 GB/s, 2 GB/s, 0.5 GB/s, 0.5 GB/s, 0.5 GB/s, 0.5 GB/s,
        0.5 GB/s, 0.5 GB/s, 0.5 GB/s];
    expect holds and
      step_time == 3 s and bandwidth_after == 0.5 GB/s and near(severity, 0.7 * 0.75, 0.1%);
  }
  test "a dip that passes" {
    given job.duration = 10 s,
      job.logged_iops = [9 IOPS, 9 IOPS, 1 IOPS, 1 IOPS, 1 IOPS, 1 IOPS, 9 IOPS, 9 IOPS, 9 IOPS,
        9 IOPS];
    expect passes;
  }
  test "only a mean" { given job.bandwidth = 1 GB/s, job.duration = 10 s; expect not checked; }
}

// The same from a monitor, for a disk whose benchmark logged no rates. A monitor cannot see what
// was asked of the disk, so a fall counts only if the queue stays as it was.
property throughput_cliff (Disk disk) {
  topic: "drives";
  how: "the rate over time: iostat -xt 1";
  applies:
    disk.in_use
    and surely(disk.is_busiest)
    and count(disk.jobs) <= 1
    and count(job in disk.jobs with known(job.logged_bandwidth) or known(job.logged_iops)) == 0;

  let is_busy = disk.in_flight >= IDLE_QUEUE;
      before = before_step(disk.bandwidth, is_busy);
      after = after_step(disk.bandwidth, is_busy);
      step_time = time_to_step(disk.bandwidth, is_busy);
      is_low = disk.bandwidth < (before + after) / 2;
      ratio low_share = share_of_time(is_low, is_busy);
      ratio rate_kept = after / before;

      when_slow = is_busy and is_low;
      when_fast = is_busy and not is_low;
      size = disk.bandwidth / disk.iops;
      ratio read_share = disk.read_bandwidth / disk.bandwidth;
      same_queue =
        avg_over_time(disk.in_flight, when_slow)
        >= SAME_QUEUE * avg_over_time(disk.in_flight, when_fast);
      same_size =
        near(avg_over_time(size, when_slow), avg_over_time(size, when_fast), SAME_REQUEST_SIZE);
      same_mix =
        abs(avg_over_time(read_share, when_slow) - avg_over_time(read_share, when_fast))
        < SAME_READ_SHARE;
      same_demand = same_queue and same_size and possibly(same_mix);
  in
  condition:
    if share_of_time(is_busy) == 0 then false
    else falls(before, after, step_time, low_share)
      and stays(is_low, is_busy)
      and same_demand
      and step_time >= CLIFF_TIME;
  confidence: 0.7;
  severity: low_share * (1 - rate_kept) * share_of_time(is_busy);
  explains: tail_latency on disk.jobs, io_wait on Workload, io_wait on Host;
  title: "{{ disk }} slows to {{ rate_kept }} of its rate after {{ step_time }}, and stays there";
  advice: """
    It goes from {{ before }} to {{ after }} with as many requests waiting, and of the same kind.
    A full write cache, spent burst credits and heat each do that.
    Try: plan for the later rate. To see whether heat is why:
      sudo nvme smart-log {{ ("/dev/" ~ disk) | shell }}
  """;

  test "burst credits run out" {
    given disk.iops = [9k IOPS, 9k IOPS, 9k IOPS, 9k IOPS, 3k IOPS, 3k IOPS, 3k IOPS, 3k IOPS];
    given disk.bandwidth = [36 MB/s, 36 MB/s, 36 MB/s, 36 MB/s, 12 MB/s, 12 MB/s, 12 MB/s, 12 MB/s];
    given disk.in_flight = [32, 32, 32, 32, 32, 32, 32, 32];
    expect holds and near(severity, 1 / 3, 0.1%);
  }
  test "less is asked of it" {
    given disk.iops = [9k IOPS, 9k IOPS, 9k IOPS, 9k IOPS, 3k IOPS, 3k IOPS, 3k IOPS, 3k IOPS];
    given disk.bandwidth = [36 MB/s, 36 MB/s, 36 MB/s, 36 MB/s, 12 MB/s, 12 MB/s, 12 MB/s, 12 MB/s];
    given disk.in_flight = [6, 6, 6, 6, 2, 2, 2, 2];
    expect passes;
  }
}
