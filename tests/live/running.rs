//! `watch` and `tune`, on real programs.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{Folder, Ran, assert_near, project, shell};

fn lab() -> Folder {
    let folder = Folder::with(&[]);
    let source = project().join("tests/live/tunable.c");
    shell(folder.path(), &format!("cc -O2 -g -pthread '{}' -o tunable", source.display())).exits(0);
    folder
}

fn lines(ran: &Ran) -> Vec<Value> {
    ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn verdicts(steps: &[Value]) -> Vec<[&str; 2]> {
    steps
        .iter()
        .map(|step| ["technique", "verdict"].map(|field| step[field].as_str().unwrap()))
        .collect()
}

/// Tunes a program that is already running. Also gives its own account of how much faster it ended
/// than it began.
fn tuned(folder: &Folder, program: &str, options: &str) -> (Vec<Value>, f64) {
    let script = format!(
        "./tunable {program} >out 2>rates & sleep 0.1; xio tune --pid $! --apply --journal j --format json {options}; wait $!"
    );
    let steps = lines(&shell(folder.path(), &script).exits(0));
    let rates: Vec<f64> =
        folder.read("rates").split_whitespace().map(|rate| rate.parse().unwrap()).collect();
    (steps, rates[1] / rates[0])
}

#[test]
#[ignore = "it times real programs for about a minute"]
fn planted_faults_get_faster_with_the_same_output() {
    let folder = lab();
    let squares = |count: u64| (0..count).map(|index| index * index).sum();
    for (program, options, technique, checksum) in [
        ("requests 1 800", "", "send_at_once", squares(800)),
        ("pinned 1 4000", "--progress progress", "more_cpus", squares(4000)),
        ("stream 1 12000", "", "larger_receive_buffer", 12000_u64 << 20),
    ] {
        let (steps, gain) = tuned(&folder, program, options);
        assert_eq!(verdicts(&steps).first(), Some(&[technique, "kept"]), "{steps:?}");
        assert!(gain >= 1.5, "{program}: {gain}");
        assert_eq!(folder.read("out"), format!("checksum {checksum}\n"));
    }
}

#[test]
fn a_healthy_program_and_a_plan_change_nothing() {
    let folder = lab();
    assert_eq!(tuned(&folder, "requests 0 600", "").0, [Value::Null; 0]);
    let script = "./tunable pinned 1 9000 >out & sleep 0.1; xio tune --pid $! --journal j; taskset -p $!; kill $!";
    shell(folder.path(), script)
        .exits(0)
        .says("PLANNED Let its threads run on 2 CPUs")
        .says("affinity mask: 1");
    shell(folder.path(), "xio tune --pid $$ --apply --journal j --window 200ms --progress none")
        .exits(2)
        .says("no number");
    assert!(!folder.path().join("j").exists());
}

#[test]
fn a_parameter_rises_while_that_helps_and_a_useless_change_is_reverted() {
    let folder = lab();
    folder.write("mine.yaml", "techniques:\n  - {name: double, for: Parameter p, condition: p.value < 100, action: parameter, value: 4 * p.value}\n");
    folder.write("batch", "1");
    let (steps, _) = tuned(
        &folder,
        "batches 0 2400",
        "--window 1s --progress progress --rules mine.yaml --parameter batch=batch",
    );
    assert_eq!(verdicts(&steps), [["double", "kept"], ["double", "reverted"]]);
    assert_near(steps[0]["gain"].as_f64(), 4.0, 0.2);
    assert_eq!(folder.read("batch"), "4\n");
    folder.xio("tune --undo --journal j").exits(0).says("Restored");
    assert_eq!(folder.read("batch"), "1");
}

#[test]
fn two_tuners_never_change_one_setting() {
    let folder = lab();
    folder.write("mine.yaml", "techniques:\n  - {name: double, for: Parameter p, condition: p.value < 100, action: parameter, value: 4 * p.value}\n");
    let tune = "xio tune --apply --window 0.6s --progress progress --rules mine.yaml --parameter batch=batch";
    // The second tuner has the same program and another journal, or another program and the same
    // journal.
    for (second, refusal) in [
        ("--pid $program --journal other", "another xio is tuning this program"),
        ("--pid $$ --journal j", "Another xio is tuning /"),
    ] {
        folder.write("batch", "1");
        let script = format!(
            "./tunable batches 0 99999 >out & program=$!; trap 'kill $program' EXIT
            sleep 0.2; {tune} --pid $program --journal j & first=$!
            until [ $(cat batch) != 1 ]; do sleep 0.02; done 2>/dev/null
            {tune} {second} || true
            wait $first; xio tune --undo --journal j"
        );
        shell(folder.path(), &script).exits(0).says(refusal);
        assert_eq!(folder.read("batch"), "1");
    }
}

#[test]
fn a_progress_file_without_a_number_is_an_error() {
    let folder = Folder::with(&[("words", "starting up\n")]);
    for file in ["words", "absent"] {
        folder.xio(&format!("diagnose --progress {file} -- sleep 0.2")).exits(2).says("no number");
        folder.xio(&format!("watch --progress {file} -- sleep 1.6")).exits(2).says("no number");
    }
    folder.xio("diagnose --progress late -- sh -c 'sleep 0.3; echo 5 >late; sleep 0.3'").exits(0);
}

#[test]
fn an_allocator_is_tried_on_a_rerun_only_with_consent() {
    let (folder, tune) = (lab(), "tune --apply --journal j --window 400ms");
    folder
        .xio(&format!("{tune} -- ./tunable churn 0 120"))
        .exits(0)
        .says("SKIPPED")
        .says("--accept allocator");
    folder
        .xio(&format!("{tune} --accept allocator -- ./tunable churn 0 120"))
        .exits(0)
        .says("KEPT")
        .says("MALLOC_TRIM_THRESHOLD_=");
}

/// strace kills it on entering the nth such call.
#[test]
fn an_undo_restores_everything_wherever_the_tuner_was_killed() {
    let steps = "fsync:1 fdatasync:1 sched_setaffinity:1 sched_setaffinity:2 sched_setaffinity:3 fdatasync:2 exit_group:1";
    let script = format!(
        "./tunable pinned 1 900000 >out & pid=$!; trap 'kill $pid' EXIT; sleep 0.1
        masks() {{ grep -h Cpus_allowed_list /proc/$pid/task/*/status | cut -f2 | xargs; }}
        for step in {steps}; do
          strace -o /dev/null -e trace=${{step%:*}} -e inject=${{step%:*}}:signal=KILL:when=${{step#*:}} \
            xio tune --pid $pid --apply --journal j --window 800ms --progress progress >/dev/null && exit 1
          killed=$(masks); xio tune --undo --journal j >/dev/null; echo \"$killed, $(masks)\"
        done; ls j"
    );
    let ran = shell(lab().path(), &script).exits(0);
    let states: Vec<_> = ran.out.lines().map(|line| line.split_once(", ").unwrap()).collect();
    assert!(states.iter().all(|state| state.1 == "0 0 0"), "{states:?}");
    let changed: Vec<usize> =
        states.iter().map(|state| state.0.split(' ').filter(|&mask| mask != "0").count()).collect();
    assert_eq!(changed[..6], [0, 0, 0, 1, 2, 3]);
}

#[test]
fn a_probe_gives_rules_calls_time_and_an_argument() {
    let folder = lab();
    shell(folder.path(), "./tunable naps 0 400 >out & sleep 0.1; xio record -o a.xio --pid $! --duration 2s --probe nap:2 --progress progress; wait").exits(0);
    let metrics = folder.xio("metrics a.xio --format json").json();
    assert_near(
        metrics.metric("probe:nap", "calls"),
        metrics.metric("experiment", "progress"),
        0.02,
    );
    assert_near(metrics.metric("probe:nap", "argument"), 4000.0, 0.01);
    assert!((0.004..0.006).contains(&metrics.metric("probe:nap", "latency")));
    shell(folder.path(), "xio diagnose --pid $$ --probe no_such")
        .exits(2)
        .says("neither the program nor its libraries");
}

#[test]
fn piped_it_prints_a_line_as_a_finding_opens_and_closes() {
    let script = "(sleep 1; touch fault; sleep 3; rm fault) & xio watch --window 2s --budget 50% -- ./tunable episodes 0 11";
    let events = lines(&shell(lab().path(), script).exits(0));
    let own = events
        .iter()
        .filter(|event| event["finding"]["rule"] == "sync_writes" && event["event"] != "changed");
    let [opened, closed] = own.collect::<Vec<_>>()[..] else { panic!("{events:?}") };
    assert!(
        opened["event"] == "opened" && (1.0..4.0).contains(&opened["time"].as_f64().unwrap()),
        "{opened}"
    );
    assert!((4.0..10.5).contains(&closed["time"].as_f64().unwrap()), "{closed}");
}

#[test]
fn in_a_terminal_it_shows_a_fault_clears_it_resizes_and_restores() {
    let folder = lab();
    let tmux = |arguments: &str| {
        shell(folder.path(), &format!("tmux -u -f /dev/null -S socket {arguments}")).exits(0).out
    };
    let until = |seconds: f64, shown: &dyn Fn(&str) -> bool| {
        let start = Instant::now();
        while !shown(&tmux("capture-pane -p")) {
            assert!(start.elapsed().as_secs_f64() < seconds, "{}", tmux("capture-pane -p"));
            std::thread::sleep(Duration::from_millis(50));
        }
    };
    tmux(
        "new-session -d -x 100 -y 30 'stty -g >before; echo earlier; xio watch --budget 50% -- ./tunable episodes 0 40; stty -g >after; echo over; sleep 5'",
    );
    until(10.0, &|screen| screen.contains("No findings"));
    folder.write("fault", "");
    until(3.0, &|screen| screen.contains("It waits for a flush"));
    tmux("resize-window -x 50 -y 16");
    until(3.0, &|screen| {
        screen.starts_with("xio watch") && screen.contains("It waits for a flush")
    });
    std::fs::remove_file(folder.path().join("fault")).unwrap();
    until(12.0, &|screen| screen.contains("No findings") && screen.contains("closed sync_writes"));
    tmux("send-keys q");
    until(3.0, &|screen| screen.contains("over") && !screen.contains("xio watch"));
    assert_eq!(tmux("display -p '#{alternate_on} #{cursor_flag} #{wrap_flag}'"), "0 1 1\n");
    assert_eq!(folder.read("before"), folder.read("after"));
    tmux("kill-server");
}

#[test]
fn a_file_that_is_renamed_is_not_temporary() {
    for (last_step, temporary_bytes) in [("mv part whole", 0.0), ("rm part", 8e6)] {
        let folder = Folder::with(&[]);
        let script = format!("(head -c 8MB /dev/zero; sleep 0.3) >part; {last_step}; sleep 0.3");
        folder.xio(&format!("record -o run.xio -- sh -c '{script}'")).exits(0);
        let listing = folder.xio("metrics run.xio --format json").json();
        assert_eq!(listing.metric("workload", "temporary_bytes"), temporary_bytes);
    }
}
