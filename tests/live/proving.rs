//! `xio prove` on programs whose faults are planted, and the library that it preloads.

use std::fs;
use std::time::Duration;

use serde_json::Value;

use crate::lab::Lab;
use crate::support::{Folder, Json, project, shell};

fn prove(lab: &Lab, arguments: &str) -> Json {
    crate::support::xio(lab.path(), &format!("prove --format json {arguments}")).exits(0).json()
}

fn verdicts(report: &Json) -> Vec<(&str, &str)> {
    fn text<'v>(experiment: &'v Value, field: &str) -> &'v str {
        experiment[field].as_str().unwrap()
    }
    let experiments = report.list("experiments").iter();
    experiments
        .map(|experiment| (text(experiment, "action"), text(experiment, "verdict")))
        .collect()
}

fn reason(report: &Json) -> &str {
    report.list("experiments")[0]["reason"].as_str().unwrap()
}

#[test]
fn buffering_changes_nothing_that_a_program_can_see() {
    let folder = Folder::with(&[]);
    folder.write("tally", [0; 48]);
    let source = project().join("tests/live/mixed_calls.c");
    let library = concat!(env!("OUT_DIR"), "/shim.so");
    let script = format!(
        "cc -O1 -w -pthread '{}' -o mixed && mkdir plain buffered || exit
        for seed in $(seq 100); do
          (cd plain && ../mixed $seed >seen 2>&1)
          (cd buffered && XIO_TRIAL_BUFFER_SIZE=$((seed % 2 ? 65536 : 256)) \
            XIO_TRIAL_TALLY=../tally LD_PRELOAD='{library}' ../mixed $seed >seen 2>&1)
          diff -rq plain buffered >&2 || {{ echo seed $seed >&2; exit 1; }}
        done",
        source.display()
    );
    shell(folder.path(), &script).exits(0);
    let tally = fs::read(folder.path().join("tally")).unwrap();
    let count = |place: usize| i64::from_ne_bytes(tally.as_chunks().0[place]);
    assert_eq!(count(1), 0, "some bytes were never written");
    assert!(count(2) > 50_000, "only {} calls were buffered", count(2));
}

#[test]
#[ignore = "it times real programs for about a minute"]
fn two_faults_are_both_proved_in_order() {
    let lab = Lab::new();
    let command = "sh -c './tuning requests 1 14; ./tuning writes 4 1000'";
    let report = prove(&lab, &format!("--runs 24 -- {command}"));
    assert_eq!(verdicts(&report), [("tcp_nodelay", "confirmed"), ("buffer_io", "confirmed")]);
    let gain = |index: usize| report.list("experiments")[index]["gain"].as_f64().unwrap();
    assert!(report.0["total_gain"].as_f64().unwrap() > gain(0).max(gain(1)));
}

#[test]
fn a_trial_is_safe_by_default() {
    let lab = Lab::new();
    let flushes = prove(&lab, "-- ./tuning fsyncs 1 2000");
    assert_eq!(verdicts(&flushes), [("skip_flushes", "skipped")]);
    assert!(reason(&flushes).contains("--accept skip_flushes"));
    assert_eq!(flushes.0["command_runs"], 1);

    let writes = "dd if=/dev/zero of=out bs=1 count=200k status=none";
    let logged =
        format!("sh -c 'echo ${{LD_PRELOAD:+changed}} >>log; setsid sleep 987 & {writes}'");
    let report = prove(&lab, &format!("--runs 9 --prepare 'echo >>prepared' -- {logged}"));
    assert_eq!(verdicts(&report), [("buffer_io", "confirmed")]);
    let lines = |file: &str| fs::read_to_string(lab.path().join(file)).unwrap();
    assert_eq!(report.0["command_runs"], lines("log").lines().count());
    assert_eq!(lines("prepared").lines().count(), lines("log").lines().count());
    assert!(lines("log").lines().count() <= 9);
    assert_eq!(lines("log").lines().last(), Some(""));
    lab.shell("pgrep -fx 'sleep 987'").exits(1);

    for (differs, words) in [("echo $LD_PRELOAD", "output"), ("test -z \"$LD_PRELOAD\"", "status")]
    {
        let report = prove(&lab, &format!("-- sh -c '{writes}; {differs}'"));
        assert_eq!(verdicts(&report), [("buffer_io", "failed")]);
        assert!(reason(&report).contains(words), "{}", reason(&report));
    }

    lab.shell("cc -O2 -w -static -pthread -fopenmp tuning.c -o static").exits(0);
    let report = prove(&lab, "-- ./static writes 4 1000");
    assert_eq!(verdicts(&report), [("buffer_io", "skipped")]);
    assert!(reason(&report).contains("did not take effect"));
}

#[test]
fn an_interrupt_leaves_nothing_behind() {
    let folder = Folder::with(&[("temporary/keep", "")]);
    let mut command = crate::support::command(
        folder.path(),
        "prove -- sh -c 'setsid sleep 986 & touch up; wait'",
    );
    let mut xio = command.env("TMPDIR", folder.path().join("temporary")).spawn().unwrap();
    while !folder.path().join("up").exists() {
        std::thread::sleep(Duration::from_millis(20));
    }
    shell(folder.path(), &format!("kill -TERM {}", xio.id())).exits(0);
    assert_eq!(xio.wait().unwrap().code(), Some(3));
    shell(folder.path(), "pgrep -fx 'sleep 986'").exits(1);
    assert_eq!(fs::read_dir(folder.path().join("temporary")).unwrap().count(), 1);
}

#[test]
fn fio_is_judged_by_its_own_result_and_never_writes_more() {
    let job = "[job]\nfilename=data\nsize=32M\nrw=randwrite\ndirect=1\nioengine=libaio\n\
               iodepth=1\ntime_based\nruntime=400ms\n";
    let rule =
        "experiment jobs (Job job) { proves: queue_depth_too_low; action: fio_jobs; value: 2; }";
    let folder = Folder::with(&[("job.fio", job), ("jobs.asl", rule)]);
    let plan = folder.xio("prove --dry-run --rules jobs.asl -- fio job.fio").exits(0);
    plan.says("fio_depth").says("More jobs would write more");
    let report = folder.xio("prove --format json --runs 8 -- fio job.fio").exits(0).json();
    assert_eq!(report.0["objective"], "bandwidth");
    assert!(report.list("experiments")[0]["gain"].as_f64().unwrap() > 1.5);
    assert_eq!(folder.read("job.fio"), job);
}

#[test]
fn a_setting_is_named_to_open_mpi() {
    let rule = "experiment threads (Workload workload) \
                { proves: cpu_bound; action: openmp_threads; value: 7; }";
    let rank = "echo $OMP_NUM_THREADS >>seen; tr '\\0' ' ' </proc/$PPID/cmdline >>launched\n\
                head -c 150M /dev/zero | sha256sum";
    let folder = Folder::with(&[("threads.asl", rule), ("rank.sh", rank)]);
    let launcher = "mpirun --allow-run-as-root --oversubscribe --host localhost:2 -np 2";
    folder.xio(&format!("prove --runs 6 --rules threads.asl -- {launcher} sh rank.sh")).exits(0);
    assert!(folder.read("seen").contains("7\n7\n"), "{}", folder.read("seen"));
    assert!(folder.read("launched").contains("-x OMP_NUM_THREADS"));
}
