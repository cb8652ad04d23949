readers:
  - name: kvbench
    detect: '^kvbench '
    patterns:
      - entity: 'job:{name}'
        match: '^(?<name>\w+): (?<iops>[\d.]+) ops/s, p99 (?<latency_p99>[\d.]+ ?\w+)'

properties:
  - name: slow_lookups
    doc: Lookups fall short of the rate that we promise.
    for: Job job
    applies: job.id in ["get", "multiget"]
    let:
      promised: 100k/s
      ratio reached: job.iops / promised
    condition: job.iops < promised
    confidence: 1
    severity: 1 - reached
    title: "{{ job }} reaches {{ reached }} of the promised rate"
    advice: "We promise {{ promised }}. Try: check the cache's size."
    tests:
      - name: a real report
        inputs: kvbench.txt
        expect: holds and severity == 0.4
