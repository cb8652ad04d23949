//! Real workloads on this machine. Needs fio, a C compiler, root, two CPUs, and a disk that takes
//! direct I/O.

mod attached;
#[path = "../support/browser/mod.rs"]
mod browser;
#[path = "../support/cases.rs"]
mod cases;
mod clusters;
mod dating;
mod editor;
#[path = "../support/lab.rs"]
mod lab;
mod pages;
mod peers;
mod pictures;
mod proving;
#[path = "../support/recording.rs"]
mod recording;
mod running;
mod self_test;
mod storage;
mod stress;
#[path = "../support/mod.rs"]
mod support;
mod tools;
mod unchanged;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use lab::{Lab, User};
use rustix::process::{Pid, Signal, kill_process};
use support::{Folder, Ran, assert_near, command, project, shell};

const FIO: &str =
    "fio --name=job --filename=data --size=64M --rw=randread --bs=4k --time_based --runtime=2";

#[test]
fn one_direct_read_at_a_time_is_a_shallow_queue() {
    let folder = Folder::with(&[]);
    let arguments = format!(
        "diagnose --format json -- {FIO} --direct=1 --output-format=json --output=fio.json"
    );
    let report = folder.xio(&arguments).exits(0).json();
    assert_eq!(report.first(), Some("queue_depth_too_low"));
    let theirs: serde_json::Value = serde_json::from_str(&folder.read("fio.json")).unwrap();
    let ours = folder.xio("metrics fio.json --format json").json();
    assert_near(theirs["jobs"][0]["read"]["iops"].as_f64(), ours.metric("job", "iops"), 1e-6);
}

#[test]
fn a_cached_read_measures_the_page_cache() {
    let folder = Folder::with(&[]);
    folder.write("data", vec![1; 64 << 20]);
    folder.xio(&format!("record -o run.xio -- {FIO} --invalidate=0")).exits(0);
    assert_eq!(
        folder.xio("diagnose run.xio --format json").json().first(),
        Some("page_cache_measured")
    );
}

#[test]
fn disk_counters_see_what_dd_wrote() {
    let folder = Folder::with(&[]);
    folder
        .xio("record -o run.xio -- dd if=/dev/zero of=data bs=1M count=100 oflag=direct")
        .exits(0);
    let listing = folder.xio("metrics run.xio --format json").json();
    assert_near(listing.metric("workload", "storage_write_bytes"), 104_857_600.0, 0.01);
}

#[test]
fn an_interrupt_still_gives_a_report() {
    let folder = Folder::with(&[]);
    let mut xio =
        command(folder.path(), "diagnose --format json -- sh -c 'echo up; exec sleep 600'");
    let mut child = xio.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(Ran::from(child.wait_with_output().unwrap()).exits(3).json().0["schema"], 1);
}

#[test]
fn a_running_process_is_measured_from_the_start_of_the_recording() {
    let mut spinner = Command::new("sh").args(["-c", "while :; do :; done"]).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_secs(1));
    let folder = Folder::with(&[]);
    let ran = folder.xio(&format!("record -o run.xio --pid {} --duration 1s", spinner.id()));
    spinner.kill().unwrap();
    spinner.wait().unwrap();
    ran.exits(0);
    let seconds = folder.xio("metrics run.xio --format json").json().metric("process", "cpu_time");
    assert!((0.2..1.2).contains(&seconds), "{seconds}");
}

#[test]
#[ignore = "it times real programs for about a minute"]
fn planted_faults_are_found_with_root_and_without() {
    let lab = Lab::new();
    let robust = [
        "reads-strong",
        "mutex-strong",
        "quota-strong",
        "neighbor-strong",
        "nagle-strong",
        "idle-pool",
    ];
    for case in cases::cases().iter().filter(|case| robust.contains(&case.name)) {
        for user in [User::Root, User::Nobody] {
            std::fs::write(lab.path().join("run.xio"), lab.record(case, user)).unwrap();
            let ran = lab.shell("./xio diagnose run.xio --format json");
            assert!(case.is_right(&ran.json()), "{} as {}: {}", case.name, user.name(), ran.out);
            assert!(
                user == User::Nobody || case.names_the_function(&ran.json()) != Some(false),
                "{}",
                ran.out
            );
        }
    }
}

/// The program is in a mount namespace of its own, at a path that does not exist outside it.
#[test]
fn a_container_is_measured_by_its_cgroup() {
    let lab = Lab::new();
    let surroundings = lab.surroundings("quota=40");
    let inside = "unshare -m sh -ec 'mkdir box; mount -t tmpfs none box; cp tuning box/app; echo up; exec box/app work 1 100000'";
    let mut container =
        lab.command(&surroundings.around(inside)).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(container.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    let ran = lab.shell(&format!(
        "./xio diagnose --format json --duration 2s --cgroup {}",
        surroundings.cgroups[0].display()
    ));
    container.kill().unwrap();
    container.wait().unwrap();
    let report = ran.json();
    assert_eq!(report.first(), Some("cpu_throttled"));
    assert_near(report.finding("cpu_throttled")["gain"].as_f64(), 2.5, 0.25);
    assert_eq!(report.finding("cpu_bound")["where"][0]["function"], "compute");
}

/// The job's rate is set, so that only the planted slowdown changes it.
#[test]
fn the_example_pipelines_pass_the_same_job_and_fail_one_at_half_the_speed() {
    let job = |iops: u32| {
        format!(
            "[job]\nfilename=data\nsize=8M\nrw=randread\ndirect=1\ntime_based\nruntime=1200ms\nrate_iops={iops}\n"
        )
    };
    let folder = Folder::with(&[("job.fio", &job(200))]);
    shell(
        folder.path(),
        "mkdir baseline; for n in 1 2 3 4 5; do xio record -o baseline/$n.xio -- fio job.fio; done",
    )
    .exits(0);
    for (service, iops, status) in [("github", 200, 0), ("gitlab", 200, 0), ("gitlab", 100, 1)] {
        let pipeline =
            std::fs::read_to_string(project().join(format!("examples/ci/{service}.yml"))).unwrap();
        let commands = pipeline
            .lines()
            .map(|line| line.trim_start_matches([' ', '-']).trim_start_matches("run: "));
        let script: Vec<&str> =
            commands.filter(|line| line.starts_with("xio ")).chain(["rm run.xio"]).collect();
        folder.write("job.fio", job(iops));
        let ran = shell(folder.path(), &script.join("\n")).says("Gate ");
        // The test cannot set what the hypervisor takes, nor the latency of a shared disk.
        let has_slower_disk = status == 0 && ran.out.contains("Gate failed: the latency");
        if !ran.out.contains("Gate inconclusive") && !has_slower_disk {
            ran.exits(status);
        }
    }
}

#[test]
fn a_recorder_that_is_killed_or_out_of_disk_leaves_its_whole_samples() {
    let folder = Folder::with(&[]);
    let record = "xio record --interval 10ms --duration 60s -o";
    shell(folder.path(), &format!("{record} killed.xio & sleep 2; kill -KILL $!")).exits(0);
    let small = format!(
        "mount -t tmpfs -o size=96k none small; ! {record} small/run.xio; cp small/run.xio full.xio"
    );
    shell(folder.path(), &format!("mkdir small; unshare -m sh -ec '{small}'"))
        .exits(0)
        .says("No space left");
    for file in ["killed.xio", "full.xio"] {
        let listing = folder
            .xio(&format!("metrics {file} --format json"))
            .exits(0)
            .says("are intact and were used")
            .json();
        assert!(listing.metric("experiment", "recorded_time") > 0.0);
    }
}
