import: lib/severity.asl

properties:
  - name: tail_budget
    doc: The 99th percentile is more than a fifth above the worst of the baseline's runs.
    for: Job job
    let:
      budget: 1.2 * baseline_max(job.latency_p99)
    condition: job.latency_p99 > budget
    confidence: 1
    severity: share_over(job.latency_p99, budget)
    title: "The p99 of {{ job }} is {{ job.latency_p99 }}, over its budget of {{ budget }}"
    advice: "Try: xio compare with the baseline."
    tests:
      - name: twice the budget
        given: { latency_p99: 2.4 ms, baseline.latency_p99: 1 ms }
        expect: holds and severity == 0.5
      - name: a tenth slower
        given: { latency_p99: 1.1 ms, baseline.latency_p99: 1 ms }
        expect: passes
