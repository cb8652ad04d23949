//! The table of which folder in `src` may import which. docs/code.md explains it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::support::{files_under, project};

/// Every folder may import `model` too. Each row names only rows above it, so there is no cycle.
const MAY_IMPORT: &[(&str, &str)] = &[
    ("model", ""),
    ("generated", ""),
    ("lang", "generated"),
    ("linux", ""),
    ("store", ""),
    ("waits", ""),
    ("assemble", ""),
    ("classify", "lang"),
    ("import", "lang linux waits"),
    ("input", "lang linux import store"),
    ("record", "lang linux store"),
    ("engine", "lang"),
    ("analysis", "lang engine"),
    ("redact", "store"),
    ("report", "lang engine analysis"),
    (
        "pipeline",
        "lang linux store waits assemble classify import input engine analysis redact report",
    ),
    ("live", "lang linux store input record engine analysis report pipeline"),
    ("editor", "lang pipeline"),
    ("cli", "report pipeline live editor"),
];

/// The first word of each path from the crate's root, outside comments and unit tests.
fn imports(file: &Path) -> BTreeSet<String> {
    let text = fs::read_to_string(file).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let first_word = |path: &str| {
        let is_part_of_name = |letter: &char| letter.is_alphanumeric() || "_{".contains(*letter);
        path.chars().take_while(is_part_of_name).collect()
    };
    lines.flat_map(|line| line.split("crate::").skip(1)).map(first_word).collect()
}

#[test]
fn each_folder_imports_only_what_its_row_names() {
    let source = project().join("src");
    let mut offences = Vec::new();
    for file in files_under(&source) {
        let path = file.strip_prefix(&source).unwrap();
        if path.iter().count() == 1 || path.ends_with("tests.rs") {
            continue;
        }
        let folder = path.iter().next().unwrap().to_str().unwrap();
        let row = MAY_IMPORT.iter().find(|(name, _)| *name == folder);
        let (_, allowed) = row.unwrap_or_else(|| panic!("src/{folder} has no row in the table"));
        for import in imports(&file) {
            if !allowed.split(' ').chain(["model", folder]).any(|name| name == import) {
                offences.push(format!("src/{} imports crate::{import}", path.display()));
            }
        }
    }
    assert!(offences.is_empty(), "{}", offences.join("\n"));
}

#[test]
fn no_two_folders_may_import_each_other() {
    for (index, (folder, allowed)) in MAY_IMPORT.iter().enumerate() {
        for import in allowed.split_whitespace() {
            let is_above = MAY_IMPORT[..index].iter().any(|(name, _)| *name == import);
            assert!(is_above, "{folder} names {import}, which is not above it");
        }
    }
}
