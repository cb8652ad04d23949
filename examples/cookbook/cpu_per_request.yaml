import: lib/severity.asl

constants:
  CPU_BUDGET: 200 us

properties:
  - name: cpu_per_request
    doc: Each request costs more CPU time than our capacity plan allows.
    for: Process process
    let:
      cost: rate(process.cpu_time) / process.iops
    condition: cost > CPU_BUDGET
    confidence: 1
    severity: share_over(cost, CPU_BUDGET)
    title: "A request costs {{ cost }} of CPU time in {{ process }}"
    advice: "The budget is {{ CPU_BUDGET }}. Try: xio diagnose --pid {{ process }}"
    tests:
      - name: twice the budget
        given: { cpu_time: 4 s, iops: 1k/s, run.duration: 10 s }
        expect: holds and severity == 0.5
