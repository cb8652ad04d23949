/// A shorter run is mostly start-up, and fits in a drive's cache or a volume's burst allowance.
const SHORTEST_RUN = 1 s;

/// A benchmark that ends within a second measures caches and start-up as much as the
/// device. Every other finding about it is less certain.
property run_too_short (Job job) {
  topic: "benchmarks";
  source: "Drive caches and burst allowances absorb the first moments of a run.";
  how: "{% if job %}--set duration=60s{% else %}{{ HOW_BENCHMARK }}{% endif %}";
  applies: job.is_storage;

  condition: job.duration < SHORTEST_RUN;
  confidence: 1;
  severity: 0;
  discounts: 0.7;
  title: "The benchmark ran for only {{ job.duration }}";
  advice: """
    That is too short to reach a steady state, so other findings are less certain.
    Try: run it for longer (fio --time_based --runtime=30).
  """;

  test "a third of a second" { given job.duration = 330 ms; expect holds and severity == 0; }
  test "one second" { given job.duration = 1 s; expect passes; }
  test "no duration" { given job.iops = 1k IOPS; expect not checked; }
}
