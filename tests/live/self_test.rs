//! `xio doctor --self-test`, with the kernel's software PMU in the place of hardware.

use crate::support::{Folder, Json, shell};

fn verdict<'r>(report: &'r Json, counter: &str) -> &'r str {
    let row = report.list("counters").iter().find(|row| row["counter"] == counter);
    row.unwrap()["verdict"].as_str().unwrap()
}

/// Software event 2 counts page faults. Event 0 counts nanoseconds, and is passed off here as
/// instructions.
#[test]
fn each_counter_agrees_disagrees_or_is_absent() {
    let folder = Folder::with(&[]);
    shell(folder.path(), "head -c 96M /dev/urandom >data && sync data && cksum data >sum").exits(0);
    let events = "--event page-faults=software/config=2/ --event instructions=software/config=0/";
    let ran = folder.xio(&format!("doctor --self-test --disk data {events} --format json"));
    let report = ran.exits(1).json();
    assert_eq!(verdict(&report, "page faults"), "agrees");
    assert_eq!(verdict(&report, "the disk's bytes"), "agrees");
    assert_eq!(verdict(&report, "instructions"), "disagrees");
    assert_eq!(verdict(&report, "writes through the IRP"), "absent");
    shell(folder.path(), "cksum data | cmp - sum").exits(0);
}
