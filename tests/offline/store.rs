//! The recording file, against a writer that follows only its specification.

use crate::recording::Recording;
use crate::support::{Folder, assert_near};

fn reads() -> Recording {
    Recording::of_counters(&[(["disk", "vda", "reads"], vec![100, 160, 20, 50, 95])])
}

fn folder_with(bytes: &[u8]) -> Folder {
    let folder = Folder::with(&[]);
    folder.write("run.xio", bytes);
    folder
}

#[test]
fn a_counter_reset_leaves_a_gap_and_unknown_frames_are_skipped() {
    let mut recording = reads();
    recording.frame(200, b"from a later release");
    let listing =
        folder_with(&recording.finished()).xio("metrics run.xio --samples --format json").json();
    let samples = listing.row("disk:vda", "reads").unwrap()["samples"].as_array().unwrap();
    let counts: Vec<Option<f64>> = samples.iter().map(|sample| sample[2].as_f64()).collect();
    assert_eq!(counts, [Some(60.0), None, Some(30.0), Some(45.0)]);
}

#[test]
fn a_cut_or_damaged_file_gives_what_came_before() {
    let whole = reads().0;
    let mut flipped = whole.clone();
    *flipped.last_mut().unwrap() ^= 1;
    for bytes in [&whole[..whole.len() - 3], &flipped] {
        folder_with(bytes).xio("metrics run.xio").exits(0).says("first 3.0 s are intact");
    }
    folder_with(&whole[..20]).xio("metrics run.xio").exits(2).says("damaged at byte 8");
    folder_with(b"XIOREC\x09\x00").xio("metrics run.xio").exits(2).says("upgrade xio");
}

#[test]
fn a_recording_holds_what_the_command_did_and_is_never_overwritten() {
    let folder = Folder::with(&[]);
    folder.xio("record -o run.xio -- dd if=/dev/zero of=out bs=1000 count=3000").exits(0);
    let listing = folder.xio("metrics run.xio --format json").json();
    assert_eq!(listing.metric("job:dd", "request_size").round(), 1000.0);
    // dd also writes its three closing lines.
    assert!((3e6..3e6 + 500.0).contains(&listing.metric("process", "bytes_written")));
    folder.xio("record -o run.xio -- true").exits(2).says("already exists");
}

/// `tests/formats` has a file of each version, which is never made again. Each is of a program that
/// flushes 8,000 writes of 200 B.
#[test]
fn every_format_version_still_opens() {
    let folder = crate::support::project().join("tests/formats");
    let mut files = crate::support::files_under(&folder);
    files.retain(|file| file.to_string_lossy().ends_with(".xio.gz"));
    assert_eq!(files.len(), 1);
    for file in files {
        let run = |command| {
            crate::support::xio(&folder, &format!("{command} '{}' --format json", file.display()))
                .exits(0)
                .json()
        };
        assert_near(run("metrics").metric("workload", "bytes_written"), 8000.0 * 200.0, 0.001);
        assert_eq!(run("diagnose").finding("sync_writes")["where"][0]["function"], "append_log");
    }
}

/// Thread n runs for n microseconds of each second, from the 700th second on. That makes 86 million
/// values.
#[test]
fn a_crowded_recording_is_merged_and_keeps_its_totals() {
    let keys: Vec<String> = (1..=2000).map(|thread| thread.to_string()).collect();
    let (series, mut step) =
        (Vec::from_iter(keys.iter().map(|key| (["thread", key, "cpu_time"], 1e-6))), 0);
    let rise = |index: usize| {
        step += 1;
        if (step - 1) / keys.len() > 700 { index as i64 + 1 } else { 0 }
    };
    let folder = folder_with(&Recording::as_recorded(&series, 43_333, rise).finished());
    let metrics = folder.xio("metrics . --format json").exits(0).says("merged, 2 to one").json();
    for thread in [1, 1234, 2000] {
        assert_near(
            metrics.metric(&format!("thread:{thread}"), "cpu_time"),
            f64::from(thread) * 42_633e-6,
            1e-9,
        );
    }
}
