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

/// Each of 3,000 threads wakes once a second.
pub fn beside_many_threads() {
    let source = "#include <pthread.h>\n#include <stdlib.h>\n#include <unistd.h>
        static void *rest(void *unused) { for (;;) sleep(1); }
        int main(int count, char **words) {
          pthread_t thread;
          for (int index = 0; index < 3000; index++) pthread_create(&thread, 0, rest, 0);
          sleep(atoi(words[1]));
        }";
    let folder = Folder::with(&[("many.c", source)]);
    shell(folder.path(), "cc -O2 -pthread many.c -o many").exits(0);
    for seconds in [5, 30] {
        let report = folder.xio(&format!("diagnose -- ./many {seconds}")).exits(0);
        println!("3,000 threads: {}", report.out.trim().lines().next().unwrap());
    }
}

/// The machine's speed drifts by more than xio costs. So the command counts the time that is taken
/// from it: a round lasts under a microsecond, and one that lasts longer was interrupted.
pub fn overhead() {
    const PAIRS: usize = 9;
    let source = "#include <stdio.h>\n#include <time.h>\n#include <unistd.h>
        static double now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec + t.tv_nsec / 1e9; }
        int main(int count, char **words) {
          double start = now(), last = start, taken = 0;
          while (last < start + 2) {
            if (count > 1) getppid();
            double time = now();
            if (time - last > 1.5e-6) taken += time - last;
            last = time;
          }
          printf(\"%f\\n\", 100 * taken / (last - start));
        }";
    let folder = Folder::with(&[("work.c", source)]);
    shell(folder.path(), "cc -O2 work.c -o work").exits(0);
    let percent_taken = |line: &str| {
        shell(folder.path(), line).exits(0).out.lines().next().unwrap().parse::<f64>().unwrap()
    };
    for (name, command) in [("CPU-bound", "./work"), ("making system calls", "./work calls")] {
        let pair =
            |_| percent_taken(&format!("xio diagnose -- {command}")) - percent_taken(command);
        let mut differences: Vec<f64> = (0..PAIRS).map(pair).collect();
        differences.sort_by(f64::total_cmp);
        let [low, median, high] = [1, 2, 3].map(|quarter| differences[PAIRS * quarter / 4]);
        println!("a command {name} loses {median:.2}% (quartiles {low:.2}% and {high:.2}%)");
    }
}
