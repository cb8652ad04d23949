# Check it with `xio rules test`, and use it with `xio diagnose --rules`.
# `xio rules metrics Job` lists what a rule can read.
properties:
  - name: {{ name }}
    doc: Requests take longer than we promise.
    for: Job j
    let:
      budget: 2 ms
    condition: j.latency > budget
    confidence: 1
    # The share of the run's time that it costs, from 0 to 1.
    severity: 1 - budget / j.latency
{% raw %}
    title: "Requests take {{ j.latency }}"
    advice: "The budget is {{ budget }}. Try a lower queue depth."
{% endraw %}
    tests:
      - name: twice the budget
        given: { latency: 4 ms }
        expect: holds and severity == 0.5
      - name: just within it
        given: { latency: 1.9 ms }
        expect: passes
      - name: no latency
        expect: not checked
