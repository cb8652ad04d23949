//! Rules that are too big, or that reach for files, are refused within 1 GB and 20 s of CPU time.

use std::process::Command;

use crate::TINY_READS;
use crate::support::{Folder, Ran, XIO};

#[track_caller]
fn refused(name: &str, text: &str, words: &str) {
    let folder = Folder::with(&[("app.csv", TINY_READS), (name, text)]);
    let script =
        format!(r#"ulimit -v 1000000; ulimit -t 20; exec "$0" diagnose app.csv --rules {name}"#);
    let output = Command::new("sh").args(["-c", &script, XIO]).current_dir(folder.path()).output();
    Ran::from(output.unwrap()).exits(2).says(words);
}

fn advising(advice: &str) -> String {
    format!(
        "property r (Process p) {{ condition: true; confidence: 1; severity: 1; advice: {advice}; }}"
    )
}

#[test]
fn oversized_and_nested_rules() {
    refused("r.asl", &"// padding\n".repeat(100_000), "1 MiB");
    refused(
        "r.asl",
        &format!("const A = {}1{};", "(".repeat(100_000), ")".repeat(100_000)),
        "too deeply",
    );
    refused("r.asl", &format!("const A = {}1;", "1 + ".repeat(100_000)), "200");
    refused("r.yaml", &"[".repeat(100_000), "limit");
    refused("r.yaml", &format!("{}{}", "[".repeat(17), "]".repeat(17)), "more than 16 deep");
}

#[test]
fn recursive_and_exploding_functions() {
    refused(
        "r.asl",
        "function f(float x) = g(x); function g(float x) = f(x); const A = f(1);",
        "itself",
    );
    let doubling: String = (1..60)
        .map(|n| format!("function f{n}(float x) = f{0}(x) + f{0}(x + 1);\n", n - 1))
        .collect();
    let rule = advising("\"\"").replace("true", "f59(p.num_reads) > 0");
    refused("r.asl", &format!("function f0(float x) = x;\n{doubling}{rule}"), "error");
}

#[test]
fn yaml_aliases() {
    let levels: String = (1..12)
        .map(|n| format!("k{n}: &k{n} [{}]\n", vec![format!("*k{}", n - 1); 9].join(",")))
        .collect();
    refused("r.yaml", &format!("k0: &k0 [x]\n{levels}"), "alias");
}

#[test]
fn templates_that_loop_or_grow() {
    let each = "{% for i in range(1000) %}";
    for template in [
        format!("{}x{}", each.repeat(4), "{% endfor %}".repeat(4)),
        "{{ 'x' * 99999999999 }}".into(),
        "{% for i in range(99999999) %}{% endfor %}".into(),
        format!("{{% set s = 'xx' %}}{}", "{% set s = s ~ s %}".repeat(60)),
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}".into(),
    ] {
        refused("r.asl", &advising(&format!("\"{template}\"")), "error");
    }
}

#[test]
fn rules_read_no_files_of_their_choosing() {
    refused("r.asl", &advising(r#""{% include 'app.csv' %}""#), "include");
    let elsewhere = Folder::with(&[("secret.j2", "secret")]);
    refused(
        "r.asl",
        &advising(&format!("file({:?})", elsewhere.path().join("secret.j2"))),
        "folder",
    );
}
