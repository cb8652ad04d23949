//! Imports, and packs of rules that use the same names.

use crate::TINY_READS;
use crate::support::Folder;

/// A rule whose severity is the constant of its pack's library.
const RULE: &str = r#"import "lib/common.asl";
entity Queue { counter requests: count; }
property slow (Process p) { condition: true; confidence: 1; severity: half(LEVEL); }
property follows (Process p) { condition: holds(slow, p); confidence: 1; severity: severity(slow, p); }
"#;

fn two_packs() -> Folder {
    let library = |level| format!("const LEVEL = {level}; function half(float x) = x / 2;");
    Folder::with(&[
        ("packs/a/rule.asl", RULE),
        ("packs/a/lib/common.asl", &library(0.8)),
        ("packs/b/rule.asl", RULE),
        ("packs/b/lib/common.asl", &library(0.4)),
        ("app.csv", TINY_READS),
    ])
}

fn severity(folder: &Folder, flags: &str, rule: &str) -> f64 {
    let ran = folder.xio(&format!("diagnose app.csv --no-builtin-rules --format json {flags}"));
    ran.json().finding(rule)["severity"].as_f64().unwrap()
}

#[test]
fn each_pack_keeps_its_own_names() {
    let folder = two_packs();
    for flags in [
        "--rules packs",
        "--rules packs/a/rule.asl --rules packs/b/rule.asl",
        "--rules packs/b --rules packs/a --expect 'num_reads > 1'",
    ] {
        for (rule, expected) in
            [("a/slow", 0.4), ("b/slow", 0.2), ("a/follows", 0.4), ("b/follows", 0.2)]
        {
            assert_eq!(severity(&folder, flags, rule), expected, "{rule} with {flags}");
        }
    }
    assert_eq!(severity(&folder, "--rules packs/a/rule.asl", "slow"), 0.4);
}

#[test]
fn a_setting_names_the_rule_whose_constant_it_changes() {
    let folder = two_packs();
    let flags = "--rules packs --set b/slow.LEVEL=0.6";
    assert_eq!(
        (severity(&folder, flags, "a/slow"), severity(&folder, flags, "b/slow")),
        (0.4, 0.3)
    );
    folder.xio("diagnose app.csv --rules packs --set LEVEL=0.6").exits(2).says("RULE.LEVEL");
}

#[test]
fn a_library_shadows_a_built_in_name_only_for_those_who_import_it() {
    let folder = Folder::with(&[
        ("lib.asl", "function clamp(float x, float low, float high) = 7;"),
        ("a.asl", r#"import "lib.asl"; test "own" { expect clamp(5, 0, 1) == 7; }"#),
        ("b.asl", r#"test "built in" { expect clamp(5, 0, 1) == 1; }"#),
    ]);
    folder.xio("rules test a.asl b.asl").exits(0).says("2 passed");
}

#[test]
fn a_name_with_two_equally_near_meanings_is_an_error() {
    let folder = Folder::with(&[
        ("a.asl", "const LEVEL = 1;"),
        ("b.asl", "const LEVEL = 2;"),
        ("c.asl", "const TWICE = 2 * LEVEL;"),
    ]);
    folder.xio("rules check a.asl b.asl").exits(0);
    folder.xio("rules check .").exits(2).says("`LEVEL` has two meanings");
}

#[test]
fn two_packs_must_agree_on_a_metric() {
    let folder = Folder::with(&[
        ("a.asl", "entity Queue { counter work: count; }"),
        ("b.asl", "entity Queue { counter work: B; }"),
    ]);
    folder.xio("rules check .").exits(2).says("`work` is declared twice");
}

#[test]
fn files_may_import_each_other_in_either_spelling() {
    let folder = Folder::with(&[
        ("a.asl", r#"import "b.yaml"; const ONE = 1; test "sees b" { expect TWO == 2; }"#),
        ("b.yaml", "import: [./a.asl]\nconstants: { TWO: ONE + ONE }"),
    ]);
    folder.xio("rules test a.asl").exits(0).says("1 passed");
}

#[test]
fn an_import_stays_within_the_limits_of_a_template() {
    let folder = Folder::with(&[
        ("outside.asl", "const A = 1;"),
        ("project/.hidden/a.asl", "const A = 1;"),
        ("project/notes.txt", "private"),
    ]);
    std::os::unix::fs::symlink("notes.txt", folder.path().join("project/link.asl")).unwrap();
    let absolute = folder.path().join("outside.asl").display().to_string();
    for (path, message) in [
        ("../outside.asl", "is outside"),
        (absolute.as_str(), "is outside"),
        (".hidden/a.asl", "is hidden"),
        ("notes.txt", "names an .asl or .yaml"),
        ("link.asl", "names an .asl or .yaml"),
        ("missing.asl", "cannot read"),
    ] {
        folder.write("project/rule.asl", format!("import {path:?};"));
        let ran = crate::support::xio(&folder.path().join("project"), "rules check rule.asl");
        assert!(!ran.exits(2).says(message).err.contains("private"));
    }
}
