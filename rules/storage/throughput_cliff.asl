/// A cliff takes the rate down to this share or less, for at least this long and this much of the run.
const CLIFF = 70%;
const CLIFF_TIME = 3 s;
const CLIFF_SHARE = 10%;

/// `at` is the time before the step, and `late` the share of the time after it.
function falls(float before, float after, s at, ratio late) =
  after <= CLIFF * before and late >= CLIFF_SHARE and at * late / (1 - late) >= CLIFF_TIME;
/// It is seldom low before the step, and nearly always after it.
function stays(bool low, bool during) = before_step(if low then 1 else 0, during) <= 10% and after_step(if low then 1 else 0, during) >= 90%;

/// The rate drops and stays down, as when a write cache fills or burst credits run out. The mean then
/// says little: the rate after the drop is what lasts.
property throughput_cliff (Job j) {
  topic: "benchmarks";
  source: "SNIA's Solid State Storage Performance Test Specification: only the steady state counts.";
  how: "the rate over time: fio --write_bw_log=run --log_avg_msec=1000, or iostat -xt 1 beside it";
  applies: not (j.paced ?? false);

  let by_bytes = known(time_to_step(j.logged_bandwidth));
      // Only ratios of it are used.
      load = if by_bytes then j.logged_bandwidth / 1 B/s else (j.logged_iops ?? j.iops) / 1 IOPS ?? j.bandwidth / 1 B/s;
      before = before_step(load);
      after = after_step(load);
      at = time_to_step(load);
      low = load < (before + after) / 2;
      ratio late = share_of_time(low);
      first = before_step(j.logged_bandwidth ?? j.bandwidth);
      last = after_step(j.logged_bandwidth ?? j.bandwidth);
      first_iops = before_step(j.logged_iops ?? j.iops);
      last_iops = after_step(j.logged_iops ?? j.iops);
      ratio kept = after / before;
  in
  condition: falls(before, after, at, late) and stays(low, true) and at >= 1 s;
  confidence: 0.9;
  severity: late * (1 - kept);
  gain: before / avg_over_time(load);
  from: at;
  until: j.duration;
  explains: tail_latency, io_wait on Workload;
  title: "The rate falls to {{ kept }} after {{ at }}, and stays there";
  advice: """
    It goes from {{ first if first else first_iops }} to {{ last if last else last_iops }}, so the mean overstates what lasts.
    A full write cache, spent burst credits and heat each do that.
    Try: judge the device by the later rate, and leave the burst out of the measurement:
      fio --ramp_time={{ (at | number + 1) | int }} ...
  """;

  test "a write cache fills" {
    given j.logged_bandwidth = [2 GB/s, 2 GB/s, 2 GB/s, 0.5 GB/s, 0.5 GB/s, 0.5 GB/s, 0.5 GB/s, 0.5 GB/s, 0.5 GB/s, 0.5 GB/s], j.duration = 10 s;
    expect holds and at == 3 s and last == 0.5 GB/s and near(severity, 0.7 * 0.75, 0.1%);
  }
  test "a dip that passes" {
    given j.logged_iops = [9 IOPS, 9 IOPS, 1 IOPS, 1 IOPS, 1 IOPS, 1 IOPS, 9 IOPS, 9 IOPS, 9 IOPS, 9 IOPS], j.duration = 10 s;
    expect passes;
  }
  test "only a mean" { given j.bandwidth = 1 GB/s, j.duration = 10 s; expect not checked; }
}

// A monitor cannot see what was asked of the disk, so the queue must stay as full as it was.
property throughput_cliff (Disk d) {
  topic: "drives";
  how: "the rate over time: iostat -xt 1";
  applies: d.in_use and (d.is_busiest ?? false) and count(d.jobs) <= 1 and not (known(max_known(j.logged_bandwidth ?? j.logged_iops * 1 B where j in d.jobs)));

  let busy = d.in_flight >= IDLE_QUEUE;
      before = before_step(d.bandwidth, busy);
      after = after_step(d.bandwidth, busy);
      at = time_to_step(d.bandwidth, busy);
      low = d.bandwidth < (before + after) / 2;
      ratio late = share_of_time(low, busy);
      ratio kept = after / before;
      size = d.bandwidth / d.iops;
      ratio read_share = d.read_bandwidth / d.bandwidth;
      same_demand = avg_over_time(d.in_flight, busy and low) >= 80% * avg_over_time(d.in_flight, busy and not low)
        and near(avg_over_time(size, busy and low), avg_over_time(size, busy and not low), 25%)
        and (abs(avg_over_time(read_share, busy and low) - avg_over_time(read_share, busy and not low)) < 20% ?? true);
  in
  condition: if share_of_time(busy) == 0 then false
    else falls(before, after, at, late) and stays(low, busy) and same_demand and at >= CLIFF_TIME;
  confidence: 0.7;
  severity: late * (1 - kept) * share_of_time(busy);
  explains: tail_latency on d.jobs, io_wait on Workload, io_wait on Host;
  title: "{{ d }} slows to {{ kept }} after {{ at }}, and stays there";
  advice: """
    It goes from {{ before }} to {{ after }} with as many requests waiting, and of the same kind.
    A full write cache, spent burst credits and heat each do that.
    Try: plan for the later rate. To see whether heat is why:
      sudo nvme smart-log {{ ("/dev/" ~ d) | shell }}
  """;

  test "burst credits run out" {
    given d.iops = [9k IOPS, 9k IOPS, 9k IOPS, 9k IOPS, 3k IOPS, 3k IOPS, 3k IOPS, 3k IOPS], d.in_flight = [32, 32, 32, 32, 32, 32, 32, 32];
    given d.bandwidth = [36 MB/s, 36 MB/s, 36 MB/s, 36 MB/s, 12 MB/s, 12 MB/s, 12 MB/s, 12 MB/s];
    expect holds and near(severity, 1 / 3, 0.1%);
  }
  test "less is asked of it" {
    given d.iops = [9k IOPS, 9k IOPS, 9k IOPS, 9k IOPS, 3k IOPS, 3k IOPS, 3k IOPS, 3k IOPS], d.in_flight = [6, 6, 6, 6, 2, 2, 2, 2];
    given d.bandwidth = [36 MB/s, 36 MB/s, 36 MB/s, 36 MB/s, 12 MB/s, 12 MB/s, 12 MB/s, 12 MB/s];
    expect passes;
  }
}
