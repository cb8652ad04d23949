//! An expression means the same on a large run as on a small one, or else it is an error.

use std::fmt::Write;

use crate::support::{Folder, assert_near};

/// All that the workload's formulas need of a thread.
const THREAD_TIMES: [&str; 6] = [
    "user_time",
    "system_time",
    "disk_wait_time",
    "flush_wait_time",
    "lock_wait_time",
    "sleep_time",
];
const HEADING: &str = "time,entity,metric,value\n";

/// Identical processes. Their `num_reads` was sampled only while each read took 100 B.
fn processes(count: usize) -> Folder {
    let mut csv = HEADING.to_owned();
    for (second, bytes) in [(1, 100), (2, 100), (3, 900), (4, 900)] {
        for process in 0..count {
            writeln!(csv, "{second},process:{process},bytes_read,{bytes}").unwrap();
            if second <= 2 {
                writeln!(csv, "{second},process:{process},num_reads,1").unwrap();
            }
        }
    }
    Folder::with(&[("run.csv", &csv)])
}

#[test]
fn operands_are_cut_to_their_shared_time_among_any_number_of_entities() {
    for count in [50, 40_000] {
        let command = "eval 'max(p.bytes_read / p.num_reads where p in Process)' run.csv";
        processes(count).xio(command).exits(0).says("100 B");
    }
}

#[test]
fn entities_of_one_lifetime_share_what_they_read_of_all_the_others() {
    let folder = processes(10_000);
    let total =
        "entity Experiment { derived all_bytes: B = sum(p.bytes_read where p in Process); }";
    folder.write("total.asl", total);
    let command = "eval 'max(run.all_bytes / p.num_reads where p in Process)' run.csv";
    folder.xio(&format!("{command} --rules total.asl")).exits(0).says("1 MB");
}

#[test]
fn built_in_rules_cope_with_many_threads_that_each_have_their_own_lifetime() {
    const STARTS: usize = 60;
    const LENGTHS: usize = 20;
    let mut csv = format!("{HEADING},run,duration,80\n,run,workload,all\n");
    for second in 1..=STARTS + LENGTHS {
        for (name, seconds) in [("user_time", 1), ("system_time", 0), ("disk_wait_time", 99)] {
            writeln!(csv, "{second},workload:all,{name},{seconds}").unwrap();
        }
        for thread in 0..STARTS * LENGTHS {
            let start = 1 + thread / LENGTHS;
            if !(start..=start + 1 + thread % LENGTHS).contains(&second) {
                continue;
            }
            for name in THREAD_TIMES {
                writeln!(csv, "{second},thread:{thread},{name},0.01").unwrap();
            }
        }
    }
    let folder = Folder::with(&[("run.csv", &csv)]);
    let report = folder.xio("diagnose run.csv --format json").exits(0).json();
    assert_near(report.finding("io_wait")["severity"].as_f64(), 0.97, 0.03);
}

#[test]
fn a_listing_of_metrics_that_runs_out_of_steps_is_an_error() {
    let folder = processes(200);
    let cube = "sum(sum(sum(a.num_reads + b.num_reads + c.num_reads where a in Process) where b in Process) where c in Process)";
    folder.write("cube.asl", format!("entity Experiment {{ derived cube: count = {cube}; }}"));
    folder.xio("metrics run.csv --rules cube.asl").exits(2).says("steps");
}
