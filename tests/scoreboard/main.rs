//! Plants each fault, diagnoses it with and without root, and times it beside its fixed twin.
//! docs/accuracy.md gives the method. Arguments pick cases by name or group.

#[path = "../support/cases.rs"]
mod cases;
#[path = "../support/lab.rs"]
mod lab;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;

use cases::{Case, cases};
use flate2::{Compression, write::GzEncoder};
use lab::{Lab, User};

#[derive(Default)]
struct Score {
    right: Vec<bool>,
    functions: Vec<bool>,
    gain_errors: Vec<f64>,
}

fn main() {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let is_wanted = |case: &Case| {
        wanted.is_empty()
            || wanted.iter().any(|word| case.name.starts_with(word) || case.group == word)
    };
    let timings: usize = std::env::var("XIO_TIMINGS").map_or(5, |count| count.parse().unwrap());
    let (lab, mut scores) = (Lab::new(), BTreeMap::<_, Score>::new());
    println!(
        "| Case | User | Right | First finding | Its function | Gain predicted | Gain measured |\n|---|---|---|---|---|---|---|"
    );
    for case in cases().into_iter().filter(is_wanted) {
        let pairs = case.twin.iter().flat_map(|twin| {
            (0..timings).map(|_| {
                (
                    lab.time(case.command, case.surroundings).as_secs_f64(),
                    lab.time(twin, case.twins_surroundings()).as_secs_f64(),
                )
            })
        });
        let (faulty, fixed): (Vec<f64>, Vec<f64>) = pairs.unzip();
        let measured = median(faulty).zip(median(fixed)).map(|(faulty, fixed)| faulty / fixed);
        for user in [User::Root, User::Nobody] {
            let mut packed = GzEncoder::new(Vec::new(), Compression::best());
            packed.write_all(&lab.record(&case, user)).unwrap();
            let file = std::env::var_os("XIO_RECORDINGS")
                .map_or(lab.path().into(), std::path::PathBuf::from)
                .join(format!("{}.{}.xio.gz", case.name, user.name()));
            fs::write(&file, packed.finish().unwrap()).unwrap();
            let report = support::xio(
                lab.path(),
                &format!(
                    "diagnose --format json '{}' {}",
                    file.display(),
                    case.setting().map_or(String::new(), |setting| format!("--set {setting}"))
                ),
            )
            .json();
            let (right, named) = (case.is_right(&report), case.names_the_function(&report));
            let predicted = case.planted(&report).and_then(|finding| finding["gain"].as_f64());
            let score = scores.entry((case.group, user.name())).or_default();
            score.right.push(right);
            score.functions.extend(named);
            // A gain that was not predicted counts as none.
            score
                .gain_errors
                .extend(measured.map(|measured| (predicted.unwrap_or(1.0) / measured - 1.0).abs()));
            let word = |truth: bool| if truth { "yes" } else { "**no**" };
            let [predicted, measured] = [predicted, measured]
                .map(|gain| gain.map_or(String::new(), |gain| format!("{gain:.2}")));
            println!(
                "| {} | {} | {} | {} | {} | {predicted} | {measured} |",
                case.name,
                user.name(),
                word(right),
                report.first().unwrap_or(""),
                named.map_or("", word)
            );
        }
    }
    println!(
        "\n| Cases | User | Right | Function first | Median error of the gain |\n|---|---|---|---|---|"
    );
    for ((group, user), score) in scores {
        let count = |truths: &[bool]| {
            if truths.is_empty() {
                String::new()
            } else {
                format!("{} of {}", truths.iter().filter(|&&truth| truth).count(), truths.len())
            }
        };
        let error = median(score.gain_errors)
            .map_or(String::new(), |error| format!("{:.0}%", 100.0 * error));
        println!(
            "| {group} | {user} | {} | {} | {error} |",
            count(&score.right),
            count(&score.functions)
        );
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}
