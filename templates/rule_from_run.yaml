{% set value = example.variable ~ "." ~ example.metric %}
{% set side = "under" if example.is_rate else "over" %}
{% set words = example.metric | replace("_", " ") %}
# Check it with `xio rules test`, and use it with `xio diagnose --rules`.
# `xio rules metrics {{ example.kind }}` lists what a rule can read.
properties:
  - name: {{ name }}
    doc: The {{ words }} is {{ side }} what we promise.
    for: {{ example.kind }} {{ example.variable }}
    let:
      # The run misses this bound by a factor of two. Put your own here.
      bound: {{ example.bound }}
    condition: {{ value ~ " > 0 and " ~ value ~ " <" if example.is_rate else value ~ " >" }} bound
    confidence: 1
    # The share of the run's time that it costs, from 0 to 1.
    severity: 1 - {{ value ~ " / bound" if example.is_rate else "bound / " ~ value }}
    title: "The {{ words }} is {{ "{{ " ~ value ~ " }}" }}"
    advice: "The bound is {{ "{{ bound }}" }}."
    tests:
      - name: as in the run
        given:
{% for given in example.given %}
{% if given.values | length > 1 %}
          {{ given.path }}: [{{ given.values | join(", ") }}]
{% elif given.values[0] is startingwith('"') %}
          {{ given.path }}: '{{ given.values[0] | replace("'", "''") }}'
{% else %}
          {{ given.path }}: {{ given.values[0] }}
{% endif %}
{% endfor %}
        expect: holds
      - name: nothing measured
        expect: not checked
