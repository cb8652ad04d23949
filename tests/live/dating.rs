//! What holds in one part of a run is dated to that part.

use crate::lab::Lab;
use crate::support::{Folder, assert_near, shell};

const IN_C: &str = r#"#include <fcntl.h>
#include <time.h>
#include <unistd.h>
static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + t.tv_nsec / 1e9;
}
__attribute__((noinline)) void compute(double seconds) {
  for (double end = now() + seconds; now() < end;)
    for (volatile int i = 0; i < 100000; i++) {}
}
int main(void) {
  char bytes[32];
  int file = open("/dev/zero", O_RDONLY);
  compute(1.5);
  for (double end = now() + 1.5; now() < end;) (void)!read(file, bytes, sizeof bytes);
  compute(1);
}"#;

const IN_PYTHON: &str = "import os, time
def repeat(seconds, work):
    end = time.time() + seconds
    while time.time() < end:
        for _ in range(100): work()
file = os.open('data', os.O_WRONLY | os.O_CREAT)
repeat(1.5, lambda: sum(range(100)))
repeat(1.5, lambda: os.write(file, b'sixteen bytes...'))
repeat(1, lambda: sum(range(100)))";

#[test]
fn small_requests_in_the_middle_of_a_run_leave_the_computing_in_sight() {
    let folder = Folder::with(&[("phases.c", IN_C), ("phases.py", IN_PYTHON)]);
    shell(folder.path(), "cc -O2 -g phases.c -o phases").exits(0);
    for (name, command) in [("c", "./phases"), ("python", "/usr/bin/python3 phases.py")] {
        folder.xio(&format!("record -o {name} -- {command}")).exits(0);
        let report = folder.xio(&format!("diagnose {name} --format json")).json();
        let finding = report.finding("small_io_requests");
        assert_eq!(finding["throughout"], false, "{name}");
        assert_near(finding["when"][0]["start"].as_f64(), 1.5, 0.2);
        // The program's start delays it, and the samples are by then 0.15 s apart.
        assert_near(finding["when"][0]["end"].as_f64(), 3.1, 0.12);
        folder.xio(&format!("diagnose {name}")).says("The time goes to computing");
    }
}

#[test]
fn each_span_is_judged_by_the_cpu_quota_that_held_in_it() {
    let lab = Lab::new();
    // Each is the later quota for cgroup 1 and for cgroup 2, and its size in CPUs.
    for (later_v1, later_v2, later_cpus) in [("80000", "80000", Some(0.8)), ("-1", "max", None)] {
        let surroundings = lab.surroundings("quota=30");
        let group = surroundings.cgroups[0].display();
        let change = format!(
            "echo {later_v1} >{group}/cpu.cfs_quota_us || echo {later_v2} >{group}/cpu.max"
        );
        let work = surroundings.around("bash -c 'while [ $SECONDS -lt 4 ]; do :; done'");
        let work = shlex::try_quote(&work).unwrap();
        lab.shell(&format!(
            "rm -f *.xio; (sleep 1.8; {change}) & ./xio record -o run.xio -- sh -c {work}"
        ))
        .exits(0);
        lab.shell("./xio redact run.xio -o redacted.xio").exits(0);
        for file in ["run.xio", "redacted.xio"] {
            let quota = |span: &str| {
                let listing =
                    lab.shell(&format!("./xio metrics {file} {span} --format json")).json();
                listing.row("cgroup", "cpu_quota").and_then(|row| row["value"].as_f64())
            };
            assert_near(quota("--to 1s"), 0.3, 1e-6);
            assert_eq!(quota("--from 2.4s").map(|cpus| (cpus * 100.0).round() / 100.0), later_cpus);
        }
        lab.shell("./xio diagnose run.xio --to 1s").says("A CPU quota of 0.3 CPUs");
    }
}
