/// Errors come back faster than replies, so from this share they flatter a benchmark's rate.
const FAILED_REQUESTS = 1%;

/// The benchmark ended with an error, so its figures say nothing of what limits a working run.
property benchmark_failed (Job job) {
  topic: "benchmarks";
  tags: failure;
  source: "The error number in the benchmark's own report.";
  how: "{% if job %}the benchmark's own report{% else %}{{ HOW_BENCHMARK }}{% endif %}";
  applies: job.is_storage or known(job.error ?? job.failed_requests);

  let ratio failed = job.failed_requests / job.requests;
      lost_requests = surely(failed >= FAILED_REQUESTS);
  in
  // A tool's report that names no error means that there was none.
  condition: lost_requests or (job.error != 0 ?? (if known(job.tool) then false else unknown));
  confidence: 1;
  severity: 0;
  level: medium;
  silences: device_bound on job, core_bound, queue_depth_too_low, page_cache_measured, tail_latency,
    io_rate_limited, sync_writes, pcie_link_bound on job, pcie_tlp_overhead on job,
    below_rating on job, slow_device on job, slow_requests, io_scheduler_bound,
    submission_contention, not_steady, tail_latency on job.parts;
  title: """
    {% if lost_requests %}{{ failed }} of the benchmark's requests failed
    {% else %}The benchmark failed with error {{ job.error }}{% endif %}
  """;
  advice: """
    Its rates are those of a broken run, and were not judged.
    Try: fix what the benchmark's own error messages name, and run it again.
  """;

  test "an I/O error" { given job.error = 5; expect holds and level == "medium"; }
  test "a server that refuses most requests" {
    given job.tool = "wrk", job.is_storage = false, job.requests = 1000, job.failed_requests = 900;
    expect holds;
  }
  test "no error" { given job.tool = "fio"; expect passes; }
  test "only a rate" { given job.iops = 1k IOPS; expect not checked; }
}
