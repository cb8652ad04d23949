//! Benchmarks of the whole process, each beside its peer. Arguments pick them by name.
//! docs/performance.md gives the method.

mod editor;
mod files;
mod growth;
mod pmie;
mod recorder;
#[path = "../support/recording.rs"]
mod recording;
#[path = "../support/mod.rs"]
mod support;

use std::process::Command;
use std::time::{Duration, Instant};

use support::{Folder, Ran};

fn main() {
    let all: [(&str, fn()); 10] = [
        ("editor", editor::edit),
        ("small", files::small_diagnosis),
        ("pmie", pmie::compare),
        ("gawk", files::perf_csv),
        ("hour", files::large_server),
        ("growth", growth::all),
        ("fleet", files::fleet),
        ("sadc", recorder::beside_sadc),
        ("threads", recorder::beside_many_threads),
        ("overhead", recorder::overhead),
    ];
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    all.iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
        .for_each(|(_, run)| run());
}

/// The median wall time, and that run's output.
fn timed(command: &mut Command, runs: usize) -> (Duration, Ran) {
    let mut results: Vec<(Duration, Ran)> = (0..runs)
        .map(|_| {
            let start = Instant::now();
            let output = command.output().unwrap();
            (start.elapsed(), Ran::from(output).exits(0))
        })
        .collect();
    results.sort_by_key(|result| result.0);
    results.swap_remove(runs / 2)
}

/// Its CPU time in seconds and its peak memory in bytes, as `wait4` gives them.
fn usage(folder: &Folder, line: &str) -> [f64; 2] {
    let script = "import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, used = os.wait4(child.pid, 0)
assert status == 0
print(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024)";
    let ran = support::shell(folder.path(), &format!("python3 -c '{script}' {line}")).exits(0);
    let (time, bytes) = ran.out.trim().split_once(' ').unwrap();
    [time, bytes].map(|figure| figure.parse().unwrap())
}
