/// A tail is long from this many times the median, and this long outright.
const LONG_TAIL = 10;
const SLOW_REQUEST = 1 ms;

/// A benchmark's p99 latency is far above its median.
property tail_latency (Job j) {
  topic: "benchmarks";
  source: "Dean and Barroso, The Tail at Scale (2013). In an M/M/1 queue p99 is under 7 times the median.";
  how: "{% if j %}latency percentiles, from one fio job or group{% else %}{{ HOW_BENCHMARK }}{% endif %}";
  applies: j.speaks_for_sweep;

  let writing = j.write_latency_p99 / j.write_latency_p50 > (j.read_latency_p99 / j.read_latency_p50 ?? 0) ?? false;
      median = if writing then j.write_latency_p50 else j.read_latency_p50;
      tail = if writing then j.write_latency_p99 else j.read_latency_p99;
      mean = if writing then j.write_completion_latency else j.read_completion_latency;
      ratio part = (if writing then j.write_iops else j.read_iops) * mean / j.in_flight;
      // What the slow requests add to the mean.
      ratio share = max(0, 1 - median / mean) * min(part, 1);
      times = tail / median;
  in
  condition: times >= LONG_TAIL and tail >= SLOW_REQUEST;
  confidence: 0.5;
  severity: share;
  title: "One {{ 'write' if writing else 'read' }} in a hundred takes {{ times }} times the median";
  advice: """
    The median is {{ median }} and p99 is {{ tail }}. Garbage collection in the drive, a rate limit or a neighbour can each do that.
    Try: see whether the slow requests come in bursts:
      fio --write_lat_log=run --log_avg_msec=100 ...
  """;

  test "p99 at 50 times the median" {
    given j.read_latency_p50 = 100 us, j.read_latency_p99 = 5 ms, j.read_completion_latency = 250 us;
    given j.read_iops = 4k IOPS, j.iops = 4k IOPS, j.latency = 250 us;
    expect holds and near(severity, 0.6, 0.1%);
  }
  test "an ordinary tail" { given j.read_latency_p50 = 400 us, j.read_latency_p99 = 2 ms; expect passes; }
  test "only a mean" { given j.latency = 250 us; expect not checked; }
}
