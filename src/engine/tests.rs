//! That threads can share an evaluation, and that their number changes nothing.

use super::{Data, Diagnosis, diagnose_runs};
use crate::lang::Program;
use crate::model::{self, Axis, EntityKey, Measurement, MetricName, Origin, Quality, Run, Timed};
use crate::model::{kind, metric};

#[test]
fn threads_can_share_a_program_and_its_data() {
    fn is_shareable<T: Send + Sync>() {}
    is_shareable::<Program>();
    is_shareable::<Run>();
    is_shareable::<Data>();
    is_shareable::<Diagnosis>();
}

/// Twenty seconds of a process whose reads have this size. It spends the second half on them.
fn run_with_reads_of(program: &Program, bytes: f64) -> Run {
    let vocabulary = &program.vocabulary;
    let mut run = Run::new(vocabulary);
    let process = run.add(vocabulary, &EntityKey::new(kind::PROCESS, 7)).unwrap();
    let mut set = |name: MetricName, data| {
        let metric = vocabulary.metric_named(run.kind(process), name.as_str(), Origin::BuiltIn);
        let measurement = Measurement { data, source: "test".into(), quality: Quality::default() };
        run.set(process, metric.unwrap(), measurement);
    };
    let axis = Axis::regular(20, 1.0);
    let halves = |first: f64, second: f64| {
        let values = [[first; 10], [second; 10]].concat();
        model::Data::Timed(Timed::new(axis.clone(), 0, values).unwrap())
    };
    set(metric::DURATION, model::Data::Number(20.0));
    set(metric::IO_TIME, halves(0.0, 0.8));
    set(metric::NUM_READS, halves(1.0, 1e5));
    set(metric::BYTES_READ, halves(bytes, 1e5 * bytes));
    run
}

#[test]
fn the_number_of_workers_does_not_change_the_diagnosis() {
    let program = crate::Rules::built_in().unwrap().program;
    let sizes = [64.0, 1e6, 100.0, 64.0, 2e6, 16.0, 1e6];
    let runs = sizes.map(|bytes| run_with_reads_of(&program, bytes)).into();
    let data = Data { runs, ..Data::default() };
    let diagnose = |workers| diagnose_runs(&program, &data, &data.runs, &[], workers).unwrap();

    let on_one_thread = diagnose(1);
    assert_eq!(on_one_thread.runs, sizes.len());
    assert!(on_one_thread.findings.len() > 1 && !on_one_thread.passed.is_empty());
    for workers in [2, 3, 8] {
        assert_eq!(format!("{:?}", diagnose(workers)), format!("{on_one_thread:?}"));
    }
}

/// Each of 40 disks is busy in a share of its 6,000 seconds that grows with its number.
#[test]
fn workers_that_share_one_long_run_find_what_one_finds() {
    let rules = "
        property busy(Disk d) {
          let seconds = count_over_time(d.utilization > 50%); in
          condition: seconds > 3000; confidence: 1; severity: seconds / 6000;
        }
        property crowded(Host h) {
          condition: max_over_time(count(d in Disk with d.utilization > 50%)) == 39;
          confidence: 1; severity: min(avg_over_time(d.utilization) where d in Disk);
        }";
    let builder = crate::Rules::builder().built_ins(crate::BuiltIns::VocabularyOnly);
    let program = builder.asl("rules.asl", rules).build().unwrap().program;
    let vocabulary = &program.vocabulary;
    let mut run = Run::new(vocabulary);
    run.add(vocabulary, &EntityKey::host());
    let axis = Axis::regular(6000, 1.0);
    for number in 0..40 {
        let disk = run.add(vocabulary, &EntityKey::new(kind::DISK, number)).unwrap();
        let values = (0..6000).map(|second| f64::from(second % 40 < number)).collect();
        let data = model::Data::Timed(Timed::new(axis.clone(), 0, values).unwrap());
        let name = metric::UTILIZATION.as_str();
        let metric = vocabulary.metric_named(run.kind(disk), name, Origin::BuiltIn).unwrap();
        run.set(
            disk,
            metric,
            Measurement { data, source: "test".into(), quality: Quality::default() },
        );
    }
    let data = Data { runs: vec![run], ..Data::default() };
    let diagnose = |workers| diagnose_runs(&program, &data, &data.runs, &[], workers).unwrap();

    let on_one_thread = diagnose(1);
    let count_of = |rule| on_one_thread.findings.iter().filter(|found| found.rule == rule).count();
    assert_eq!((count_of("busy"), count_of("crowded")), (19, 1));
    for workers in [2, 8] {
        assert_eq!(format!("{:?}", diagnose(workers)), format!("{on_one_thread:?}"));
    }
}
