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
