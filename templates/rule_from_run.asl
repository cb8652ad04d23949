{% set value = example.variable ~ "." ~ example.metric %}
{% set side = "under" if example.is_rate else "over" %}
{% set words = example.metric | replace("_", " ") %}
// Check it with `xio rules test`, and use it with `xio diagnose --rules`.
// `xio rules metrics {{ example.kind }}` lists what a rule can read.

/// The {{ words }} is {{ side }} what we promise.
property {{ name }} ({{ example.kind }} {{ example.variable }}) {
  // The run misses this bound by a factor of two. Put your own here.
  let bound = {{ example.bound }}; in
  condition: {{ value ~ " > 0 and " ~ value ~ " <" if example.is_rate else value ~ " >" }} bound;
  confidence: 1;
  // The share of the run's time that it costs, from 0 to 1.
  severity: 1 - {{ value ~ " / bound" if example.is_rate else "bound / " ~ value }};
  title: "The {{ words }} is {{ "{{ " ~ value ~ " }}" }}";
  advice: "The bound is {{ "{{ bound }}" }}.";

  test "as in the run" {
{% for given in example.given %}
    given {{ given.path }} = {{ given.values[0] if given.values | length == 1 else "[" ~ given.values | join(", ") ~ "]" }};
{% endfor %}
    expect holds;
  }
  test "nothing measured" { expect not checked; }
}
