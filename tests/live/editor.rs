//! The language server, with Neovim as its client.

use serde_json::json;

use crate::support::{Folder, project, shell};

/// The emoji takes four bytes and two UTF-16 units, so each way of counting columns differs.
const ASL: &str = r#"import "lib/común.asl";
property slow(Disk d){
  condition: d.model!="Größe 😀" and d.read_time > 5 kB; confidence: 1; severity: 1;
  title: "😀 {{ d.model }}"; }
"#;

const FORMATTED: &str = r#"import "lib/común.asl";

property slow (Disk d) {
  condition: d.model != "Größe 😀" and d.read_time > LIMIT;
  confidence: 1;
  severity: 1;
  title: "😀 {{ d.model }}";
}"#;

const YAML: &str = r#"properties:
  - name: slow_job
    for: Job j
    let:
      busiest: first(d in j.disks with d.is_busiest)
    condition: busiest.model != "😀é" and j.latncy > 1 ms
    confidence: 1
    severity: 1
"#;

#[test]
fn neovim_checks_completes_explains_and_formats_rules() {
    let folder = Folder::with(&[
        ("règles/slow.asl", ASL),
        ("règles/slow.yaml", YAML),
        ("règles/lib/común.asl", "/* 😀 */ const LIMIT = 5 ms;"),
    ]);
    let script = project().join("tests/live/editor.lua");
    let line =
        format!("XDG_CACHE_HOME=$PWD/cache nvim --headless --clean -n -S '{}'", script.display());
    let seen = shell(folder.path(), &line).exits(0).json();
    let seen = &seen.0;
    assert!(seen["failure"].is_null(), "{seen:#}");

    assert_eq!(seen["unit_error"][0][0], "5 kB");
    assert!(
        seen["unit_error"][0][1].as_str().unwrap().starts_with("cannot compare a time with a size")
    );
    assert_eq!(seen["mended"], json!([]));
    assert_eq!(seen["yaml_error"][0][0], "latncy");
    assert_eq!(seen["formatted"], FORMATTED);
    assert_eq!(seen["constant"], json!(["común.asl", "LIMIT = 5 ms;"]));
    assert_eq!(seen["metric"], json!(["storage.asl", "read_time: s;"]));

    let says = |key: &str, words: &str| seen[key].as_str().unwrap().contains(words);
    assert!(
        says("hover", "counter Disk.read_time: s") && says("hover", "xio's recorder"),
        "{seen:#}"
    );
    assert!(says("hover_in_template", "Disk.model: text") && says("hover_in_template", "nvme-cli"));

    let offers = |key: &str, name: &str| seen[key].as_array().unwrap().contains(&json!(name));
    assert!(offers("members", "link_width") && offers("members", "parent"));
    assert!(!offers("members", "read_time") && !offers("members", "Disk"));
    for name in ["Disk", "j", "x", "longest_time", "clamp", "LIMIT"] {
        assert!(offers("names", name), "{name}");
    }
    assert!(offers("yaml_members", "rotational"));
}
