// Check it with `xio rules test`, and use it with `xio diagnose --rules`.
// `xio rules metrics Job` lists what a rule can read.

/// Requests take longer than we promise.
property {{ name }} (Job j) {
  let budget = 2 ms; in
  condition: j.latency > budget;
  confidence: 1;
  // The share of the run's time that it costs, from 0 to 1.
  severity: 1 - budget / j.latency;
{% raw %}
  title: "Requests take {{ j.latency }}";
  advice: "The budget is {{ budget }}. Try a lower queue depth.";
{% endraw %}

  test "twice the budget" { given j.latency = 4 ms; expect holds and severity == 0.5; }
  test "just within it" { given j.latency = 1.9 ms; expect passes; }
  test "no latency" { expect not checked; }
}
