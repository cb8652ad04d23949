//! Rule text to errors and to values.

use crate::TINY_READS;
use crate::support::Folder;

#[test]
fn the_published_asl_example_runs_as_it_stands() {
    let rule = "property small_io_requests (Process p, Experiment e) {
  let float cost = profile(p,e).io_time;
      int num_reads = profile(p,e).num_reads;
      int bytes_read = profile(p,e).bytes_read;
  in
  condition:  cost > 0 and bytes_read/num_reads < SMALL_IO_THRESHOLD;
  confidence: 1;
  severity:   cost/duration(p, e);
}";
    let folder = Folder::with(&[("rule.asl", rule), ("app.csv", TINY_READS)]);
    for flags in ["--no-builtin-rules", ""] {
        let report =
            folder.xio(&format!("diagnose app.csv --rules rule.asl --format json {flags}")).json();
        assert_eq!(report.rules("findings"), ["small_io_requests"]);
        let finding = report.finding("small_io_requests");
        assert_eq!((&finding["confidence"], &finding["severity"]), (&1.0.into(), &0.35.into()));
    }
}

fn check_truths(given: &str, truths: &[&str]) {
    let tests =
        truths.iter().map(|truth| format!("test {truth:?} {{ {given} expect {truth}; }}\n"));
    let ran = Folder::with(&[("t.asl", &tests.collect::<String>())]).xio("rules test t.asl");
    ran.exits(0).says(&format!("{} passed", truths.len()));
}

#[test]
fn logic_is_kleenes() {
    check_truths(
        "",
        &[
            "not (false and unknown) and not (unknown and false)",
            "(true or unknown) and (unknown or true)",
            "not known(true and unknown) and not known(false or unknown) and not known(not unknown)",
            "not known(0 / 0) and not known(1 / 0) and not known(run.iops > 0)",
            "(run.iops ?? 5 IOPS) == 5 IOPS",
            "not known(sum(d.iops where d in Disk)) and count(Disk) == 0",
            "not known(if unknown then 1 else 1)",
        ],
    );
}

#[test]
fn units_and_precedence() {
    check_truths(
        "",
        &[
            "4 KiB == 4096 B and 3 kB == 3000 B and 8 Gb/s == 1 GB/s and 2 min == 120 s",
            "2 + 3 * 4 == 14 and 10 - 3 - 2 == 5 and -2 * 3 == -6 and 7 / 2 == 3.5",
            "near(120 ns * 25 GB/s, 3000 B, 0.001%)",
            "near(lines_in_flight(25 GB/s, 120 ns, 128 B), 23.4, 0.2%)",
        ],
    );
}

#[test]
fn aggregates_over_time_and_entities() {
    check_truths(
        "given Disk[0].reads = [10, 30, unknown, 20], Disk[1].reads = [1, 1, 1, 1], Disk[2].writes = [1];",
        &[
            "max_known(max_over_time(d.reads) where d in Disk) == 30",
            "max_known(d.reads where d in Disk) == 80",
            "max_known(percentile_over_time(d.reads, 50%) where d in Disk) == 20",
            "near(max_known(share_of_time(d.reads > 15) where d in Disk), 2 / 3, 0.001%)",
            "not known(sum(d.reads where d in Disk))",
            "exists d in Disk such that d.reads == 4",
            "not known(forall d in Disk such that d.reads > 0)",
            "count(d in Disk with known(d.reads)) == 2",
        ],
    );
}

#[test]
fn errors_say_where_and_what() {
    let rule = |condition: &str| {
        format!("property p (Job j) {{\n condition: {condition};\n confidence: 1; severity: 1; }}")
    };
    for (text, words) in [
        (rule("j.latency + j.bandwidth > 0"), &["bad.asl:2:", "a time", "a data rate", "^"][..]),
        (rule("j.bandwidth > 400 MiB"), &["a data rate", "a size"]),
        (rule("j.latncy > 0"), &["did you mean `latency`?"]),
        (rule("j.iops > 3 parsecs"), &["unknown unit `parsecs`"]),
        (rule("j.iops = 0"), &["write `==`"]),
        (rule("j.nope > 0 and j.nada > 0"), &["nope", "nada"]),
        (rule(&format!("{}true{}", "(".repeat(5000), ")".repeat(5000))), &["nested"]),
        (rule(&["true"; 500].join(" and ")), &["more than 200 terms"]),
        ("const A = B; const B = A;".into(), &["depends on itself", "A -> B -> A"]),
        ("function f(float x) = f(x);".into(), &["depends on itself"]),
        ("property p (Job j) { condition: true; confidence: 1; }".into(), &["has no severity"]),
        ("property p (Jop j) { }".into(), &["did you mean `Job`?"]),
        (rule("true; advice: \"{{ sise }}\""), &["sise"]),
        (rule("true; explains: core_bond"), &["did you mean `core_bound`?"]),
    ] {
        let ran = Folder::with(&[("bad.asl", &text)]).xio("rules check bad.asl").exits(2);
        words.iter().fold(ran, |ran, words| ran.says(words));
    }
}

#[test]
fn a_failed_rule_test_exits_with_1() {
    let rule = "property p (Job j) { condition: j.iops > 5 IOPS; confidence: 1; severity: 1;
      test \"wrong\" { given j.iops = 1 IOPS; expect holds; } }";
    Folder::with(&[("t.asl", rule)])
        .xio("rules test t.asl")
        .exits(1)
        .says("expected `holds`, found `passes`");
}

/// The expected values are worked out by hand from the samples, which last a second each.
#[test]
fn series_have_stretches_trends_and_a_past() {
    let of_disk = |truth: &str| format!("forall d in Disk such that {truth}");
    let truths = [
        "longest_time(d.latency > 5 ms) == 3 s",
        "longest_time(d.latency > 1 s) == 0",
        r#"longest_time(d.id == "other" and d.latency > 5 ms) == 0"#,
        "median_over_time(d.latency) == 6 ms",
        "trend(d.iops) * 1 s == 10/s",
        "near(stddev_over_time(d.iops), 20/s, 0.0001%)",
        "min_over_time(d.iops - offset(d.iops, 2 s)) == 20/s",
        "d.iops - offset(d.iops, 2 s) == 20/s",
        "count_over_time(offset(d.iops, 2 s) > 0) == 5",
        "max_over_time(offset(d.iops, -1 s) - d.iops) == 10/s",
        "not known(offset(d.iops, 1 min))",
        "rate(offset(d.reads, 6 s)) == 1/s",
        "not known(longest_time(d.size > 0)) and not known(trend(d.size))",
    ]
    .map(of_disk);
    check_truths(
        "given Disk.latency = [6 ms, 6 ms, unknown, 6 ms, 7 ms, 8 ms, 1 ms], Disk.size = 1 TB;
         given Disk.iops = [10/s, 20/s, 30/s, 40/s, 50/s, 60/s, 70/s];
         given Disk.reads = [1, 2, 3, 4, 5, 6, 7];",
        &truths.each_ref().map(String::as_str),
    );
}

/// numpy gives 3.85 for `percentile([1, 2, 3, 4], 95)`, and the root of 1.25 for `std`.
#[test]
fn sets_have_percentiles_and_a_deviation() {
    check_truths(
        "given Disk[0].latency = 4 ms, Disk[1].latency = 1 ms, Disk[2].latency = 3 ms;
         given Disk[3].latency = 2 ms, Disk[4].size = 1 TB;",
        &[
            "percentile_known(d.latency where d in Disk, 95%) == 3.85 ms",
            "percentile(d.latency where d in Disk and known(d.latency), 0) == 1 ms",
            "stddev_known(d.latency where d in Disk) == sqrt(1.25) * 1 ms",
            "median_known(d.latency where d in Disk) == 2.5 ms",
            "not known(stddev(d.latency where d in Disk))",
        ],
    );
}

#[test]
fn values_have_lists_patterns_and_powers() {
    check_truths(
        "",
        &[
            "1 ms + 1 ms in [1 ms, 2000 us] and 5 not in [1, 2] and not 1 in [2]",
            "not known(unknown in [1]) and 1 in [unknown, 1] and not known(2 in [unknown, 1])",
            r#"matches("nvme12n1", "^nvme\d+n") and matches("nvme12n1", "e\\d")"#,
            r#"not matches("nvmed", "\d") and not matches("a-b", "a\.b")"#,
            "not known(matches(first(d in Disk).model, \"x\"))",
            "floor(log(1000, 10)) == 3 and log(8, 2) == 3 and log(1) == 0",
            "not known(log(0)) and not known(pow(-1, 0.5)) and not known(pow(unknown, 0))",
            "pow(2, 10) == 1024 and pow(3 ms, 2) / 1 ms == 9 ms",
        ],
    );
}

#[test]
fn lists_patterns_and_series_check_their_units() {
    for (expression, message) in [
        ("1 ms in [2 B]", "cannot compare a time with a size"),
        ("log(1 ms)", "expected a plain number, found a time"),
        ("pow(1 ms, 0.5)", "a power of a time has no unit"),
        ("offset(1, 2 B)", "expected a time, found a size"),
        ("longest_time(1 ms)", "expected a truth value"),
        ("trend(1 B) > 1 B", "cannot compare a data rate with a size"),
        (r#"matches(1, "a")"#, "expected text"),
        (r#"matches("a", "(")"#, "bad regular expression"),
        ("percentile(d.iops where d in Disk)", "takes one rank"),
        ("percentile(d.iops where d in Disk, 95)", "between 0% and 100%"),
        ("sum(d.iops where d in Disk, 1)", "nothing follows the set"),
    ] {
        let folder = Folder::with(&[("rule.asl", &format!("const X = {expression};"))]);
        folder.xio("rules check rule.asl").exits(2).says(message);
    }
}
