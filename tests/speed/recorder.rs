//! What measuring costs.

use crate::support::{Folder, shell};
use crate::usage;

/// The difference between a long run and a short one leaves out starting up.
pub fn beside_sadc() {
    const SAMPLES: [u32; 2] = [10, 70];
    let folder = Folder::with(&[]);
    for (name, line) in [
        ("xio", "xio record --interval 1s --duration Ns -o out"),
        ("sadc", "/usr/lib/sysstat/sadc -S XALL 1 N out"),
    ] {
        let [short, long] = SAMPLES.map(|samples| {
            let time = usage(&folder, &line.replace(" N", &format!(" {samples}")))[0];
            let size: f64 = shell(folder.path(), "wc -c <out; rm out").out.trim().parse().unwrap();
            [time, size]
        });
        let [time, size] = [0, 1]
            .map(|figure| (long[figure] - short[figure]) / f64::from(SAMPLES[1] - SAMPLES[0]));
        println!("{name} at 1 Hz: {:.2} ms of CPU and {size:.0} B a sample", time * 1e3);
    }
}

/// The command times itself, so the report's own time is not counted.
pub fn overhead() {
    const PAIRS: usize = 21;
    let source = "#include <stdio.h>\n#include <time.h>\n#include <unistd.h>
        static double now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec + t.tv_nsec / 1e9; }
        int main(int count, char **words) {
          double start = now();
          unsigned long state = 1;
          for (long round = 0; round < 3000000; round++) {
            if (count > 1) getppid();
            for (int step = 0; step < 400; step++) { state = state * 6364136223846793005UL + 1; __asm__ volatile(\"\" : \"+r\"(state)); }
          }
          printf(\"%f\\n\", now() - start);
        }";
    let folder = Folder::with(&[("work.c", source)]);
    shell(folder.path(), "cc -O2 work.c -o work").exits(0);
    let seconds = |line: &str| {
        shell(folder.path(), line).exits(0).out.lines().next().unwrap().parse::<f64>().unwrap()
    };
    for (name, command) in [("CPU-bound", "./work"), ("making system calls", "./work calls")] {
        let mut pairs: Vec<[f64; 2]> = (0..PAIRS)
            .map(|_| [seconds(command), seconds(&format!("xio diagnose -- {command}"))])
            .collect();
        pairs.sort_by(|a, b| (a[1] / a[0]).total_cmp(&(b[1] / b[0])));
        let [low, median, high] = [1, 2, 3]
            .map(|quarter| pairs[PAIRS * quarter / 4])
            .map(|pair| 100.0 * (pair[1] / pair[0] - 1.0));
        println!(
            "a command {name}, {:.1} M rounds a second: slowed by {median:.2}% (quartiles {low:.2}% and {high:.2}%)",
            3.0 / pairs[PAIRS / 2][0]
        );
    }
}
