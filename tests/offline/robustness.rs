//! Cut and mangled inputs give a report or an error, never a panic.

use std::fs;

use xio::{BuiltIns, Colour, Detail, Inputs, Rules};

use crate::recording::Recording;
use crate::support::{Folder, Random, files_under, project};

fn mangled(original: &[u8], random: &mut Random) -> Vec<u8> {
    let mut bytes = original.to_vec();
    let at = random.below(bytes.len());
    let noise =
        ["", "é", "-1", "0", "1e999", "99999999999999999999", "\n", ",", "(", "\"", "nan", " "];
    match random.below(4) {
        0 => bytes.truncate(at),
        _ => drop(
            bytes.splice(at..(at + random.below(9)).min(bytes.len()), random.pick(&noise).bytes()),
        ),
    }
    bytes
}

#[test]
fn mangled_inputs() {
    let mut files = files_under(&project().join("examples"));
    files.retain(|file| file.extension().is_some_and(|extension| extension == "txt"));
    let mut originals: Vec<Vec<u8>> = files.iter().map(|file| fs::read(file).unwrap()).collect();
    originals.extend(crate::arrival::samples().into_iter().map(Vec::from));
    originals.push(Recording::of_counters(&[(["disk", "a", "reads"], vec![1, 5, 9])]).finished());
    let (rules, mut random, mut outcomes) = (Rules::built_in().unwrap(), Random(1), [0; 2]);
    for original in &originals {
        for _ in 0..40 {
            let mut inputs = Inputs::new();
            let report = inputs
                .add_bytes("input", mangled(original, &mut random))
                .and_then(|()| xio::diagnose(&rules, &inputs));
            outcomes[usize::from(report.is_ok())] += 1;
            match report {
                Ok(report) => {
                    assert!(!report.to_text(Detail::Full, Colour::Never).unwrap().contains("NaN"))
                }
                Err(error) => assert!(error.to_string().starts_with("input"), "{error}"),
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 50), "{outcomes:?}");
}

#[test]
fn mangled_rules() {
    let original = fs::read(project().join("rules/storage/device_bound.asl")).unwrap();
    let (folder, mut random) = (Folder::with(&[]), Random(2));
    for _ in 0..30 {
        folder.write("r.asl", mangled(&original, &mut random));
        if let Err(error) = Rules::load(&[folder.path().join("r.asl")], BuiltIns::VocabularyOnly) {
            assert!(error.to_string().contains("r.asl:"), "{error}");
        }
    }
}

/// Found by fuzzing: each of these CPUs became an entity, and was compared with every other.
#[test]
fn a_list_of_impossibly_many_cpus() {
    let folder =
        Folder::with(&[("l", "Architecture: x86_64\nCPU(s): 2\nNUMA node0 CPU(s): 0-60000\n")]);
    assert_eq!(folder.xio("metrics l --format json").json().metric("node:0", "cpu_count"), 0.0);
}
