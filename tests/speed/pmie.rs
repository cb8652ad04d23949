//! 50 rules at every sample of 50 counters x 8 instances x 10,001 samples, in xio and in PCP's
//! pmie.

use std::process::Command;

use crate::recording::Recording;
use crate::support::{Folder, Random, command, project};
use crate::timed;

const METRICS: usize = 50;
const INSTANCES: usize = 8;
const SAMPLES: usize = 10_001;
const TURNS: usize = 15;

pub fn compare() {
    let mut random = Random(1);
    let totals: Vec<Vec<i64>> = (0..METRICS * INSTANCES)
        .map(|_| {
            (0..SAMPLES)
                .scan(0, |total, _| {
                    *total += random.below(1000) as i64;
                    Some(*total)
                })
                .collect()
        })
        .collect();
    let operands = |rule: usize| [rule, (rule + 1) % METRICS, (rule + 7) % METRICS];
    let fires = |rule: usize, sample: usize| {
        (0..INSTANCES).any(|instance| {
            let [a, b, c] = operands(rule)
                .map(|metric| &totals[metric * INSTANCES + instance])
                .map(|total| total[sample] - total[sample - 1]);
            a > 990 && b > 20 * (c + 1)
        })
    };
    let expected: usize =
        (0..METRICS).map(|rule| (1..SAMPLES).filter(|&sample| fires(rule, sample)).count()).sum();

    let names: Vec<[String; 2]> = (0..totals.len())
        .map(|index| [(index % INSTANCES).to_string(), format!("m{}", index / INSTANCES)])
        .collect();
    let series =
        Vec::from_iter(names.iter().map(|[key, name]| (["x", key.as_str(), name.as_str()], 1.0)));
    let counters: String =
        (0..METRICS).map(|metric| format!("counter m{metric}: count;")).collect();
    let (mut ours, mut theirs) =
        (format!("entity X {{ {counters} }}"), "delta = 1 sec;\n".to_owned());
    for rule in 0..METRICS {
        let [a, b, c] = operands(rule);
        ours += &format!(
            "property r{rule} (Experiment e) {{ let firings = count_over_time(exists x in X such that
               rate(x.m{a}) > 990/s and rate(x.m{b}) / (rate(x.m{c}) + 1/s) > 20); in
             condition: firings > 0; confidence: 1; severity: 0; title: \"{{{{ firings | number }}}}\"; }}\n"
        );
        theirs += &format!(
            "some_inst (x.m{a} > 990 && x.m{b} / (x.m{c} + 1) > 20) -> print \"r{rule}\";\n"
        );
    }
    let folder = Folder::with(&[("rules.asl", &ours), ("rules.pmie", &theirs)]);
    let mut samples = (0..SAMPLES).flat_map(|sample| std::iter::repeat_n(sample, series.len()));
    let rise = |index: usize| {
        let sample = samples.next().unwrap();
        totals[index][sample] - sample.checked_sub(1).map_or(0, |last| totals[index][last])
    };
    folder.write("run.xio", Recording::as_recorded(&series, SAMPLES - 1, rise).finished());
    let arguments = "diagnose run.xio --rules rules.asl --no-builtin-rules --format json";
    let time_ours = || timed(&mut command(folder.path(), arguments), 5);
    let (our_time, ran) = time_ours();
    crate::files::keep(&folder);
    let firings: f64 = ran
        .json()
        .list("findings")
        .iter()
        .map(|finding| finding["title"].as_str().unwrap().parse::<f64>().unwrap())
        .sum();
    assert_eq!(firings as usize, expected);
    println!("xio, 50 rules over 4 M values: {our_time:.1?}, {firings} firings");

    let Some(root) = std::env::var_os("PCP_ROOT") else {
        return println!("pmie was not run: PCP_ROOT is not set");
    };
    folder.write(
        "totals.bin",
        totals.iter().flatten().flat_map(|total| total.to_ne_bytes()).collect::<Vec<u8>>(),
    );
    let with_pcp = |words: &[&str]| {
        let mut command = Command::new("bash");
        command
            .arg(project().join("tests/speed/with-pcp.sh"))
            .args(words)
            .env("PCP_ROOT", &root)
            .current_dir(folder.path());
        command
    };
    timed(
        &mut with_pcp(&[
            "python3",
            &project().join("tests/speed/pcp_archive.py").to_string_lossy(),
        ]),
        1,
    );
    // The machine's speed drifts, so the two take turns, and each turn gives a ratio.
    let turn = |_| {
        let (our_time, _) = time_ours();
        let (their_time, ran) =
            timed(&mut with_pcp(&["pmie", "-z", "-a", "archive", "-c", "rules.pmie"]), 1);
        assert_eq!(ran.out.lines().filter(|line| line.starts_with("print ")).count(), expected);
        (their_time.div_duration_f64(our_time), our_time, their_time)
    };
    let mut turns: Vec<_> = (0..TURNS).map(turn).collect();
    turns.sort_by(|first, second| first.0.total_cmp(&second.0));
    let (ratio, our_time, their_time) = turns[TURNS / 2];
    println!(
        "pmie: {their_time:.1?} beside {our_time:.1?}; xio is {ratio:.0}x as fast, from {:.0}x to {:.0}x",
        turns[0].0,
        turns[TURNS - 1].0
    );
}
