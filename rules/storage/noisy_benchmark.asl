/// From this much noise, a change of a tenth is lost in it unless there are many repetitions.
const MUCH_NOISE = 10%;

/// A benchmark's own repetitions differ so much that its mean says little.
property noisy_benchmark (Job job) {
  topic: "benchmarks";
  source: "The standard deviation of the repetitions, over their mean.";
  how: "a benchmark that is repeated";
  applies: known(job.noise);

  condition: job.noise >= MUCH_NOISE;
  confidence: 1;
  severity: HARMLESS_SEVERITY;
  unsized: "a steadier run";
  level: low;
  title: "The repetitions of {{ job }} differ by {{ job.noise }}";
  advice: "Try: warm it up, repeat it more often, or run it on a quieter machine.";

  test "a fifth" { given job.noise = 20%; expect holds and level == "low"; }
  test "steady" { given job.noise = 2%; expect passes; }
  test "one run" { given job.iops = 1k IOPS; expect does not apply; }
}
