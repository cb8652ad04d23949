//! Benchmarks of the whole process. docs/performance.md gives the method.

mod pmie;
#[path = "../support/recording.rs"]
mod recording;
#[path = "../support/mod.rs"]
mod support;

use std::process::Command;
use std::time::{Duration, Instant};

use support::{Folder, Ran, command, link_example};

fn main() {
    small_diagnosis();
    pmie::compare();
}

/// The median wall time, and the last run's output.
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

/// A server's 500 functions: 24 drives, their root ports, and the processors' own, of 70 lines each.
fn small_diagnosis() {
    let padding =
        "\t\tUESta:\tDLP- SDES- TLP- FCP- CmpltTO- CmpltAbrt- UnxCmplt- RxOF-\n".repeat(60);
    let pair = link_example("lspci.txt").replace("\t\tLnkSta", &format!("{padding}\t\tLnkSta"));
    let drives = (0..24).map(|domain| {
        pair.replace("\n3a:", &format!("\n{domain:04x}:3a:"))
            .replace("\n3b:", &format!("\n{domain:04x}:3b:"))
    });
    let others = (0..452)
        .map(|domain| format!("{domain:04x}:7f:00.0 System peripheral: Example\n{padding}"));
    let dump: String = drives.chain(others).collect();
    let folder = Folder::with(&[("fio.txt", &link_example("fio.txt")), ("lspci.txt", &dump)]);
    for arguments in ["diagnose fio.txt", "diagnose fio.txt lspci.txt"] {
        println!("xio {arguments}: {:.1?}", timed(&mut command(folder.path(), arguments), 31).0);
    }
}
