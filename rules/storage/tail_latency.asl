/// A tail is long from this many times the median. Queueing alone (M/M/1) gives under 7.
const LONG_TAIL = 10;
/// It must also be this long outright, since the scheduler alone can add less to a fast request.
const SLOW_REQUEST = 1 ms;

/// One request in a thousand stalls if it takes this many times the median, and this long outright.
const STALL = 100;
const SHORTEST_STALL = 10 ms;
/// With fewer requests than this, the 99.9th percentile is only a few of them.
const REQUESTS_FOR_P999 = 100k;

/// A benchmark's p99 or p99.9 latency is far above its median.
property tail_latency (Job job) {
  topic: "benchmarks";
  source: """
    Dean and Barroso, The Tail at Scale (2013). In an M/M/1 queue p99 is under 7 times the median.
  """;
  how: """
    {% if job %}fio's latency percentiles
    {% else %}{{ HOW_BENCHMARK }}{% endif %}
  """;
  // Jobs that ran side by side each have their own tail. A test of flushes is judged by those.
  applies: job.is_storage and count(job.parts) == 0 and not tests_flushes(job);

  // Of reads and writes, those with the longer tail are judged.
  let writing =
        surely(job.write_latency_p99 / job.write_latency_p50
          > (job.read_latency_p99 / job.read_latency_p50 ?? 0));
      median = if writing then job.write_latency_p50 else job.read_latency_p50;
      tail = if writing then job.write_latency_p99 else job.read_latency_p99;
      mean = if writing then job.write_completion_latency else job.read_completion_latency;
      // Their share of all the time that the job's requests spend in flight.
      ratio direction_share =
        (if writing then job.write_iops else job.read_iops) * mean / job.in_flight;
      // The slow requests are what lifts the mean above the median.
      ratio share = max(0, 1 - median / mean) * min(direction_share, 1);
      times_median = tail / median;
      has_long_tail = times_median >= LONG_TAIL and tail >= SLOW_REQUEST;
  in
  confidence: 0.5;

  evidence stalls {
    when:
      not surely(has_long_tail)
      and job.latency_p999 >= STALL * job.latency_p50
      and job.latency_p999 >= SHORTEST_STALL
      and job.iops * job.duration >= REQUESTS_FOR_P999;
    condition: true;
    severity: max(share, UNSIZED_SEVERITY);
    title: "One request in a thousand stalls for {{ job.latency_p999 }} or more";
  }
  evidence p99 { condition: has_long_tail; severity: share; }
  title: """
    One {{ "write" if writing else "read" }} in a hundred takes {{ times_median }} times the median
  """;
  advice: """
    The median latency is {{ median }} and p99 is {{ tail }}. Garbage collection in the drive, a
    rate limit or a neighbour can each do that.
    Try: see whether the slow requests come in bursts:
      fio --write_lat_log=run --log_avg_msec=100 ...
  """;

  test "p99 at 50 times the median" {
    given job.read_latency_p50 = 100 us, job.read_latency_p99 = 5 ms;
    given job.read_completion_latency = 250 us, job.latency = 250 us;
    given job.read_iops = 4k IOPS, job.iops = 4k IOPS;
    expect holds and near(severity, 0.6, 0.1%);
  }
  test "p99.9 at 300 times the median" {
    given job.latency_p50 = 200 us, job.latency_p999 = 60 ms;
    given job.iops = 100k IOPS, job.duration = 60 s;
    expect holds and evidence == "stalls";
  }
  test "an ordinary tail" {
    given job.read_latency_p50 = 400 us, job.read_latency_p99 = 2 ms;
    expect passes;
  }
  test "only a mean" { given job.latency = 250 us; expect not checked; }
}

property tail_latency (JobPart part) {
  topic: "benchmarks";
  how: "fio's latency percentiles";

  let times_median = part.latency_p99 / part.latency_p50; in
  condition: times_median >= LONG_TAIL and part.latency_p99 >= SLOW_REQUEST;
  confidence: 0.5;
  severity: max(0, 1 - part.latency_p50 / part.latency);
  title: "One request of {{ part }} in a hundred takes {{ times_median }} times the median";
  advice: """
    The median latency is {{ part.latency_p50 }} and p99 is {{ part.latency_p99 }}. Its requests may
    be queueing behind those of the jobs beside it.
    Try: run it alone, to see whether the tail is its own.
  """;

  test "p99 at 50 times the median" {
    given part.latency_p50 = 100 us, part.latency_p99 = 5 ms, part.latency = 250 us;
    expect holds and near(severity, 0.6, 0.1%);
  }
}
