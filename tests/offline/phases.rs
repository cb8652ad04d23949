//! Time: change points, start-up, `--from`, `--to` and `--window`.

use std::ops::Range;

use serde_json::json;

use crate::support::{Folder, Random, assert_near};

/// 100 s of a busy thread that spends 80% of these seconds in `metric`, with some noise.
fn run_with(metric: &str, seconds: Range<u32>) -> Folder {
    let mut random = Random(3);
    let mut csv = "time,entity,metric,value,unit\n,run,duration,100,s\n,run,workload,all,\n,workload:all,kernel_sampled,true,\n".to_owned();
    for second in 0..100 {
        let share =
            if seconds.contains(&second) { 0.8 } else { 0.0 } + random.below(30) as f64 / 1000.0;
        let on_cpu = if metric == "fault_time" { 1.0 } else { 1.0 - share };
        for (name, value) in [
            (metric, share),
            ("user_time", on_cpu),
            ("system_time", 0.0),
            ("minor_faults", share * 1e6),
        ] {
            csv += &format!("{},workload:all,{name},{value},\n", second + 1);
        }
    }
    Folder::with(&[("run.csv", &csv)])
}

#[test]
fn a_problem_in_a_fifth_of_the_run_is_found_dated_and_sized() {
    let report = run_with("disk_wait_time", 50..70).xio("diagnose run.csv --format json").json();
    let finding = report.finding("io_wait");
    assert_eq!(finding["when"], json!([{"start": 50.0, "end": 70.0}]));
    assert_near(finding["severity"].as_f64(), 0.2 * 0.815, 0.02);
    assert_eq!(report.list("phases").len(), 3);
}

#[test]
fn noise_makes_no_phases() {
    assert_eq!(
        run_with("disk_wait_time", 0..0)
            .xio("diagnose run.csv --format json")
            .json()
            .list("phases")
            .len(),
        1
    );
}

#[test]
fn start_up_is_not_blamed_but_the_same_later_is() {
    let early = run_with("fault_time", 0..22).xio("diagnose run.csv --format json").json();
    assert_eq!(
        (early.alarms(), &early.finding("page_fault_overhead")["start_up"]),
        (vec!["cpu_bound"], &json!(true))
    );
    let late = run_with("fault_time", 60..82).xio("diagnose run.csv --format json").json();
    assert!(late.alarms().contains(&"page_fault_overhead"));
    assert_near(
        late.finding("page_fault_overhead")["gain"].as_f64(),
        1.0 / (1.0 - 0.22 * 0.815),
        0.01,
    );
}

#[test]
fn a_span_or_a_step_can_be_chosen() {
    let folder = run_with("disk_wait_time", 50..70);
    let inside = folder.xio("diagnose run.csv --from 55 --to 65s --format json").json();
    assert_eq!(inside.rules("findings"), ["io_wait"]);
    assert_near(inside.finding("io_wait")["severity"].as_f64(), 0.815, 0.02);
    assert_eq!(
        folder.xio("diagnose run.csv --to 40s --format json").json().rules("findings"),
        ["cpu_bound"]
    );
    let stepped = folder.xio("diagnose run.csv --window 25s --format json").json();
    assert_eq!(stepped.finding("io_wait")["when"], json!([{"start": 50.0, "end": 75.0}]));
    folder.xio("diagnose run.csv --from 200s").exits(2).says("samples from 0 to 100 s");
    folder.xio("diagnose run.csv --window 1ms").exits(2).says("more than 2000 windows");
}

#[test]
fn a_total_is_judged_over_the_whole_run_and_a_cause_must_overlap_its_symptom() {
    let folder = run_with("disk_wait_time", 50..70);
    folder.write("r.asl", "property little (Workload w) { condition: w.disk_wait_time < 10 s; confidence: 1; severity: 1; }
        property busy (Workload w) { condition: rate(w.user_time) > 90%; confidence: 1; severity: 1; explains: io_wait; }");
    let report = folder.xio("diagnose run.csv --rules r.asl --format json").json();
    assert!(report.rules("passed").contains(&"little"));
    assert_eq!(report.finding("busy")["explains"], json!([]));
}

/// In the cookbook's run, sdc is slow from 30 s to 70 s.
#[test]
fn the_longest_stretch_dates_its_finding() {
    let cookbook = crate::support::project().join("examples/cookbook");
    let line = "diagnose --no-builtin-rules --rules latency_objective.asl disks.csv --format json";
    let report = crate::support::xio(&cookbook, line).json();
    let when = &report.finding("latency_objective")["when"];
    assert_eq!(*when, serde_json::json!([{ "start": 30.0, "end": 70.0 }]));
}

#[test]
fn one_tooth_of_a_saw_is_no_trend() {
    let row = |second: u32| {
        format!("{second},process:1,resident_memory,{},MB\n", 10 * second.min(60 - second))
    };
    let rows: String = (1..60).map(row).collect();
    let rule = "property leak (Process p) {
      condition: trend(p.resident_memory) > 1 MB/s; confidence: 1; severity: 1; }";
    let folder = Folder::with(&[
        ("leak.asl", rule),
        ("app.csv", &format!("time,entity,metric,value,unit\n{rows}")),
    ]);
    let report =
        folder.xio("diagnose --no-builtin-rules --rules leak.asl app.csv --format json").json();
    assert_eq!(report.rules("passed"), ["leak"]);
}
