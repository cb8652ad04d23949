//! A slip in a rule or a setting is refused or does no harm. It never changes a verdict unseen.

use crate::benchmarks::{QUEUE_RULES, fio_text};
use crate::support::{Folder, shell};

fn folder_with_fio() -> Folder {
    Folder::with(&[("fio.txt", &fio_text(50_000))])
}

#[test]
fn rules_test_runs_the_tests_of_the_rules_that_the_configuration_names() {
    let wrong_severity = "    tests:
      - name: twice the budget
        given: { requests: 1000, waiting: 4 s }
        expect: holds and severity == 0.9
";
    let folder = Folder::with(&[
        ("xio.yaml", "rules: rules\n"),
        ("rules/queue.yaml", &format!("{QUEUE_RULES}{wrong_severity}")),
        ("ci/gate.yaml", "rules: [slow.asl]\n"),
        (
            "ci/slow.asl",
            r#"property slow (Job j) {
              condition: j.latency > 5 ms; confidence: 1; severity: 0.5;
              test "a quick job" { given j.latency = 1 ms; expect holds; }
            }"#,
        ),
    ]);
    folder.xio("rules test").exits(1).says("long_queue: twice the budget");
    folder.xio("rules test --config ci/gate.yaml").exits(1).says("slow: a quick job");
}

#[test]
fn a_share_that_is_set_without_its_percent_sign_is_refused() {
    let folder = folder_with_fio();
    let gate = "diagnose fio.txt --set rated_iops=51k --fail-on high";
    folder.xio(&format!("{gate} --set AT_RATING=80%")).exits(1);
    folder.xio(&format!("{gate} --set AT_RATING=80")).exits(2).says("write 80%");
    folder.write("xio.yaml", "set: { poll_busy: 95 }\n");
    folder.xio(gate).exits(2).says("write 95%");
}

#[test]
fn a_percentile_without_its_percent_sign_is_refused() {
    for condition in [
        "percentile_over_time(j.latency, 99) > 1 ms",
        "j.latency > 1 ms and percentile_over_time(j.iops, 2.5) < 10 IOPS",
    ] {
        let rule = format!(
            "property slow (Job j) {{ condition: {condition}; confidence: 1; severity: 1; }}"
        );
        Folder::with(&[("slow.asl", &rule)]).xio("rules check slow.asl").exits(2).says("100%");
    }
}

/// YAML folds these lines into one. The job is busy but quick, so the rule must pass.
#[test]
fn a_comment_in_folded_yaml_does_not_swallow_the_next_line() {
    let folder = folder_with_fio();
    for condition in [
        ">\n      j.iops > 1k IOPS  // busy\n      and j.latency > 1 s",
        "\"j.iops > 1k IOPS // busy\n      and j.iops > 2k IOPS // very\n      and j.latency > 1 s\"",
    ] {
        let rule = format!(
            "properties:
  - name: busy_and_slow
    for: Job j
    condition: {condition}
    confidence: 1
    severity: 0.5
"
        );
        folder.write("rule.yaml", rule);
        let report = folder.xio("diagnose fio.txt --rules rule.yaml --format json").exits(0).json();
        assert!(report.rules("passed").contains(&"busy_and_slow"), "{condition}");
    }
}

/// The folder has a rule `busy` in `busy.asl`, which holds for its fio report.
fn folder_with_advice(advice: &str) -> Folder {
    let folder = folder_with_fio();
    let rule = format!(
        r#"property busy (Job j) {{
          condition: j.iops > 1 IOPS; confidence: 1; severity: 0.5;
          advice: """{advice}""";
        }}"#
    );
    folder.write("busy.asl", rule);
    folder
}

#[test]
fn the_filters_of_the_reference_can_be_used_in_advice() {
    // 50,000 reads of 4 KiB a second are 1.64 Gb/s.
    let folder = folder_with_advice("It moves {{ j.bandwidth | bits }}.");
    folder.xio("rules check busy.asl").exits(0);
    folder.xio("diagnose fio.txt --rules busy.asl").says("It moves 1.64 Gb/s.");
    let folder = folder_with_advice("Try: ls {{ 'two words' | shell }}");
    folder.xio("diagnose fio.txt --rules busy.asl").says("ls 'two words'");
}

/// Built-in advice makes a bit mask this way, and a user's copy of that rule must check.
#[test]
fn advice_may_raise_a_number_to_a_power() {
    let folder = folder_with_advice("The mask is {{ '%x' | format(2 ** (2 + 2) - 1) }}.");
    folder.xio("diagnose fio.txt --rules busy.asl").says("The mask is f.");
}

#[test]
fn a_technique_has_no_result_that_a_rule_could_read() {
    let rules = "technique read_more (Process p) { condition: true; action: file_read_ahead; }
      property slow (Process p) { condition: holds(read_more, p); confidence: 1; severity: 1; }";
    let folder = Folder::with(&[("slow.asl", rules)]);
    folder.xio("rules check slow.asl").exits(2).says("unknown rule `read_more`");
}

#[test]
fn a_syntax_error_hides_only_the_errors_that_may_follow_from_it() {
    let rules = "const SLOW = wrong 5 ms;
property slow (Job j) { condition: j.latency > SLOW; confidence: 1; severity: 1; wrong: 1; }";
    let ran = Folder::with(&[("slow.asl", rules)]).xio("rules check slow.asl").exits(2);
    assert!(ran.err.contains("unknown clause `wrong`"), "{}", ran.err);
    assert!(!ran.err.contains("unknown name"), "{}", ran.err);
}

#[test]
fn an_unknown_value_in_advice_does_not_lose_the_finding() {
    for advice in [
        "The host has {{ (host.memory | number / 1e9) | round }} GB.",
        "{% if host.cpus | number - 1 > 0 %}Use the other CPUs.{% endif %}",
    ] {
        let ran = folder_with_advice(advice).xio("diagnose fio.txt --rules busy.asl --format json");
        assert!(ran.exits(0).json().rules("findings").contains(&"busy"), "{advice}");
    }
}

#[test]
fn advice_that_cannot_be_rendered_is_an_error_and_no_crash() {
    for advice in [
        "{% for n in [1] %}{{ loop.cycle() }}{% endfor %}",
        "{% for n in [1] %}{% set other = loop %}{{ other.cycle(*[]) }}{% endfor %}",
        "{{ '%.65535e' | format(1.0) }}",
        "{% set pattern = '%.655' ~ '35f' %}{{ pattern | format(1.0) }}",
        "{{ [1] | tojson(indent=3000000000) }}",
        "{{ ([1] * 3000000000) | tojson }}",
        "{{ ([1] * 2 ** 32) | tojson }}",
        "{{ (2 ** --32 * [1]) | tojson }}",
        "{{ (3000000000 // --1 * [1]) | tojson }}",
    ] {
        let script = "ulimit -v 2000000; xio diagnose fio.txt --rules busy.asl";
        let ran = shell(folder_with_advice(advice).path(), script).exits(2);
        assert!(ran.err.starts_with("error: "), "{advice}: {}", ran.err);
    }
}

#[test]
fn a_habit_from_another_language_is_answered_with_the_way_to_say_it_here() {
    for (condition, help) in [
        ("(j.iops > 0 ? 1 : 2) > 1", "if TEST then A else B"),
        ("avg_over_time(j.latency where j.iops > 0) > 1 ms", "to pick samples"),
        ("mean_over_time(j.latency) > 1 ms", "write `avg_over_time`"),
        ("coalesce(j.latency, 0) > 1 ms", "`x ?? y`"),
    ] {
        let rule = format!(
            "property slow (Job j) {{ condition: {condition}; confidence: 1; severity: 1; }}"
        );
        Folder::with(&[("slow.asl", &rule)]).xio("rules check slow.asl").exits(2).says(help);
    }
}
