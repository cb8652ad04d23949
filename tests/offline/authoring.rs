//! What a rule's author uses: both spellings, results of other rules, templates, and the tools
//! around them.

use crate::TINY_READS;
use crate::support::{Folder, assert_near, project, xio};

const ASL: &str = r#"const SMALL = 4 KiB;
function mean(float total, float calls) = total / calls;
property tiny_reads (Process p) {
  let size = mean(p.bytes_read, p.num_reads); in
  condition: (small) size < SMALL or (many) p.num_reads > 1 M;
  confidence: max((small) -> 0.9, (many) -> 0.4);
  severity: p.io_time / p.duration;
  gain: speedup(p.io_time / p.duration);
  explains: small_io_requests;
  tags: mine, reads;
  advice: "Reads average {{ size }}.";
}"#;

const YAML: &str = r#"constants:
  SMALL: 4 KiB
functions:
  mean(float total, float calls): total / calls
properties:
  - name: tiny_reads
    for: Process p
    let:
      size: mean(p.bytes_read, p.num_reads)
    condition: { small: size < SMALL, many: p.num_reads > 1 M }
    confidence: { small: 0.9, many: 0.4 }
    severity: p.io_time / p.duration
    gain: speedup(p.io_time / p.duration)
    explains: small_io_requests
    tags: [mine, reads]
    advice: "Reads average {{ size }}."
"#;

fn folder() -> Folder {
    Folder::with(&[("app.csv", TINY_READS), ("r.asl", ASL), ("r.yaml", YAML)])
}

#[test]
fn both_spellings_give_one_diagnosis() {
    let folder = folder();
    let [asl, yaml] = ["r.asl", "r.yaml"]
        .map(|file| folder.xio(&format!("diagnose app.csv --rules {file} --format json")).json());
    assert_eq!(asl.0, yaml.0);
    let finding = yaml.finding("tiny_reads");
    assert_eq!((&finding["confidence"], &finding["severity"]), (&0.9.into(), &0.35.into()));
    assert_eq!(finding["advice"], "Reads average 64 B.");
    assert_near(finding["gain"].as_f64(), 1.0 / 0.65, 1e-4);
}

#[test]
fn every_error_in_a_yaml_file_has_its_line_and_column() {
    let broken = YAML
        .replace("severity: p.io_time /", "severity: p.io_time +  p.bytes_read /")
        .replace("p.bytes_read, p.num_reads", "p.bytes_read, p.num_reds");
    let folder =
        Folder::with(&[("r.yaml", &broken), ("t.yaml", &YAML.replace("{ size }", "{ sise }"))]);
    folder
        .xio("rules check r.yaml")
        .exits(2)
        .says("r.yaml:9:34")
        .says("`num_reads`")
        .says("r.yaml:12:");
    folder.xio("rules check t.yaml").exits(2).says("t.yaml:16:").says("`size`");
}

#[test]
fn an_unused_let_is_a_warning() {
    let folder = Folder::with(&[("r.asl", &ASL.replace("; in", "; spare = 1; in"))]);
    folder.xio("rules check r.asl").exits(0).says("warning").says("spare");
}

#[test]
fn a_rule_reads_another_rules_result_but_not_its_own() {
    let rule = |name: &str, read: &str| {
        format!(
            "property {name} (Process p) {{ condition: holds({read}, p); confidence: 1; severity: severity({read}, p) / 2; }}\n"
        )
    };
    let folder = folder();
    folder.write("half.asl", rule("half", "small_io_requests"));
    let report = folder.xio("diagnose app.csv --rules half.asl --format json").json();
    assert_eq!(report.finding("half")["severity"], 0.175);
    folder.write("cycle.asl", rule("a", "b") + &rule("b", "a"));
    folder.xio("rules check cycle.asl").exits(2).says("depends on itself");
}

#[test]
fn a_rule_reads_the_baseline_though_the_pid_differs() {
    let folder = folder();
    folder.write("old.csv", TINY_READS.replace(":7", ":99").replace("3.5", "0.5"));
    let ran = folder.xio("eval 'io_time / baseline(io_time)' app.csv --baseline old.csv").exits(0);
    assert_eq!(ran.out.trim(), "7");
}

#[test]
fn advice_comes_from_a_file_or_from_the_templates_folder() {
    let folder = folder();
    folder.write("f.asl", ASL.replace(r#""Reads average {{ size }}.""#, r#"file("advice.j2")"#));
    folder.write("advice.j2", "Filed {{ size }}");
    folder.xio("diagnose app.csv --rules f.asl -v").says("Filed 64 B");
    folder.write("own/tiny_reads.j2", "Ours {{ size }}");
    folder.xio("diagnose app.csv --rules r.asl --templates own -v").says("Ours 64 B");
    folder.write("own/diagnosis.txt", "one line");
    assert_eq!(folder.xio("diagnose app.csv --rules r.asl --templates own").out.trim(), "one line");
}

#[test]
fn tests_read_files_and_untested_rules_are_listed() {
    let folder = folder();
    folder.xio("rules test r.asl").says("tiny_reads");
    let test = r#"test "a file" { inputs "app.csv"; expect holds and severity == 0.35; } advice:"#;
    folder.write("r.asl", ASL.replace("advice:", test));
    folder.xio("rules test r.asl -o junit.xml").exits(0).says("1 passed");
    assert!(folder.read("junit.xml").contains(r#"name="a file""#));
}

#[test]
fn starters_pass_and_overwrite_nothing() {
    let folder = Folder::with(&[]);
    folder.xio("rules new one").exits(0);
    folder.xio("rules new two.asl").exits(0);
    folder.xio("rules test one.yaml two.asl").exits(0).says("6 passed");
    folder.xio("rules new one").exits(2);
}

#[test]
fn explain_shows_values_and_sources_either_way() {
    let folder = folder();
    folder
        .xio("explain tiny_reads app.csv --rules r.asl")
        .exits(0)
        .says("holds")
        .says("p.bytes_read 64 kB app.csv");
    folder.xio("explain tiny_reads app.csv --rules r.yaml --set SMALL=8B").exits(0).says("passes");
    folder.xio("explain tiny_read app.csv --rules r.asl").exits(2).says("`tiny_reads`");
}

#[test]
fn the_catalogues_are_current() {
    for (page, listing) in [("rules", "list"), ("metrics", "metrics")] {
        let path = project().join(format!("docs/{page}.md"));
        let made = xio(project(), &format!("rules {listing} --format markdown")).exits(0).out;
        if std::env::var_os("XIO_BLESS").is_some() {
            std::fs::write(&path, &made).unwrap();
        }
        assert!(std::fs::read_to_string(&path).unwrap() == made, "{} is stale", path.display());
    }
}

#[test]
fn slips_that_would_give_a_wrong_answer_are_errors() {
    for (right, wrong, words) in [
        ("{{ size }}", "{% if size > SMALL %}x{% endif %}", "size | number"),
        ("{{ size }}", "{{ size * 2 }}", "size | number"),
        ("max((small) -> 0.9, (many) -> 0.4)", "90", "from 0 to 1"),
    ] {
        Folder::with(&[("r.asl", &ASL.replace(right, wrong))])
            .xio("rules check r.asl")
            .exits(2)
            .says(words);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_technique_names_an_action_from_the_closed_list() {
    for (clauses, error) in [
        ("action: reboot;", "the actions are tcp_nodelay"),
        ("action: \"rm -rf /\";", "this is not an action"),
        ("action: tcp_nodelay;", "Connection"),
        ("action: disk_read_ahead; value: 2 s;", "a size"),
        ("action: disk_read_ahead;", "has no value"),
    ] {
        let folder = Folder::with(&[(
            "a.asl",
            &format!("technique t (Disk d) {{ condition: true; {clauses} }}"),
        )]);
        folder.xio("rules check a.asl").exits(2).says(error);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_plan_says_which_consent_each_technique_needs() {
    let recordings = crate::support::project().join("tests/scoreboard/recordings");
    let plan =
        |name: &str| crate::support::xio(&recordings, &format!("tune {name}.root.xio.gz")).exits(0);
    plan("nagle-strong").says("PLANNED Turn off Nagle's algorithm");
    plan("gzip").says("No technique applies");
    let csv = "entity,metric,value,unit\nrun,duration,10,s\nhost,cpu_interrupts,45,%\ncpu:0,node,0,\ncpu:1,node,0,\ncpu:0,busiest_interrupt,37 (eth0),
cpu:0,interrupt_time,9,s\ncpu:0,idle_time,0,s\ncpu:0,iowait_time,0,s\ncpu:1,interrupt_time,0,s\ncpu:1,idle_time,9,s\ncpu:1,iowait_time,0,s\n";
    Folder::with(&[("a.csv", csv)])
        .xio("tune a.csv")
        .says("from CPU 0 to CPU 1")
        .says("It needs --system");
}

#[test]
fn eval_gives_a_row_for_each_entity() {
    let cookbook = crate::support::project().join("examples/cookbook");
    let eval =
        |arguments: &str| crate::support::xio(&cookbook, &format!("eval {arguments} disks.csv"));
    for latency in ["latency", "d.latency", "disk.latency"] {
        let ran = eval(&format!("--each Disk 'longest_time({latency} > 5 ms)'"));
        assert_eq!(ran.exits(0).out, "sda  0 s\nsdb  0 s\nsdc  40 s\n");
    }
    let rows = eval("--each disk model --format json").json();
    assert_eq!(rows.list("rows")[2]["subject"]["id"], "sdc");
    assert_eq!(rows.list("rows")[2]["value"], "Globex X1");
    eval("--each Dsk iops").exits(2).says("did you mean `Disk`");
    eval("--each Nic rx_bytes").exits(2).says("the inputs hold no Nic");
}

#[test]
fn explain_keeps_the_brackets() {
    let rule = "property p (Process p) {
      condition: (p.num_reads + 1) * (2 + p.num_reads) > (3); confidence: 1; severity: 1; }";
    let folder = Folder::with(&[("p.asl", rule), ("app.csv", crate::TINY_READS)]);
    let ran = folder.xio("explain p --rules p.asl app.csv");
    ran.exits(0).says(" (p.num_reads + 1) * (2 + p.num_reads) ");
}

#[test]
fn a_rule_from_a_run_has_its_values_and_passes_its_tests() {
    for (input, value) in [
        ("examples/device-bound/fio.txt", "\"randread\""),
        // Its slowest disk is the one of another make.
        ("examples/cookbook/disks.csv", "Globex X1"),
        ("examples/slow-program/before.xio.gz", "workload."),
        ("examples/pcie-link/lspci.txt", "device."),
        ("tests/readers/wrk.txt", "36.5169 k IOPS"),
        ("tests/readers/vmstat.txt", "host."),
    ] {
        let input = crate::support::project().join(input).display().to_string();
        for name in ["mine.asl", "mine.yaml"] {
            let folder = Folder::with(&[]);
            folder.xio(&format!("rules new {name} --from '{input}'")).exits(0);
            assert!(folder.read(name).contains(value), "{}", folder.read(name));
            folder.xio(&format!("rules test {name}")).exits(0).says("2 passed");
            let diagnosis =
                format!("diagnose '{input}' --no-builtin-rules --rules {name} --format json");
            assert_eq!(folder.xio(&diagnosis).json().first(), Some("mine"), "{input}");
        }
    }
}

#[test]
fn check_warns_of_a_rule_that_nothing_could_supply() {
    let vocabulary = "entity Disk { counter resets: count; derived resetting: bool = resets > 0; }";
    let warns = |condition: &str, more: &str| {
        let rule = format!(
            "property p (Disk d) {{ condition: {condition}; confidence: 1; severity: 1; }}"
        );
        let folder = Folder::with(&[("p.asl", &format!("{vocabulary}\n{rule}\n{more}"))]);
        let warning = "`p` needs `Disk.resets`, which no reader or recorder supplies";
        folder.xio("rules check p.asl").exits(0).err.contains(warning)
    };
    assert!(warns("d.resets > 0", ""));
    assert!(warns("d.iops > 0 and surely(d.resetting)", ""));
    assert!(warns("d.resets > 0", r#"events misspelt { Disk.resets = "x"; }"#));
    assert!(!warns("d.resets > 0", r#"events prometheus { Disk.resets = "x"; }"#));
    assert!(!warns("d.resets > 0 or d.iops > 0", ""));
    assert!(!warns("(d.resets ?? 0) < d.reads", ""));
}
