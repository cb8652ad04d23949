//! The HTML report, comparisons and redaction.

use crate::recording::Recording;
use crate::support::{Folder, Json, assert_near, link_example, project, shell, xio};

fn recorded(name: &str) -> String {
    format!("'{}'", project().join(format!("tests/scoreboard/recordings/{name}.xio.gz")).display())
}

/// 24 drives read 100 MB/s for an hour. For one second, one of them reads 7.7 GB/s; for another,
/// all stop.
#[test]
fn an_hour_is_a_small_page_that_keeps_its_spikes() {
    let names: Vec<String> = (0..24).map(|disk| format!("nvme{disk}n1")).collect();
    let mut series = Vec::new();
    for (disk, name) in names.iter().enumerate() {
        let rate = |second| match second {
            1234 if disk == 7 => 7_700_000_000,
            2345 => 0,
            _ => 100_000_000,
        };
        let totals = (0..=3600).scan(0, |total, second| {
            *total += rate(second);
            Some(*total)
        });
        series.push((["disk", name, "bytes_read"], totals.collect()));
        series.push((["disk", name, "bytes_written"], vec![0; 3601]));
    }
    // No two neighbouring cells of the CPUs' heat map are alike, which makes it as large as can be.
    let cpus: Vec<String> = (0..256).map(|cpu| cpu.to_string()).collect();
    for (cpu, name) in (0..).zip(&cpus) {
        let idle = (0..=3600).scan(0, |total, second: i64| {
            *total += (second / 30 + cpu) % 2;
            Some(*total)
        });
        series.push((["cpu", name, "idle_time"], idle.collect()));
        series.push((["cpu", name, "iowait_time"], vec![0; 3601]));
    }
    let folder = Folder::with(&[]);
    folder.write("hour.xio", Recording::of_counters(&series).finished());
    let page = folder.xio("diagnose hour.xio --format html").exits(0).out;
    assert!(page.len() < 2_000_000);
    assert!(page.contains("all 24 <output>peak 10 GB/s"));
    // The top of a lane is at 0, and zero at 100.
    assert_eq!((page.matches("V0.0").count(), page.matches("V100.0H").count()), (1, 2));
    assert!(page.contains("How busy each CPU was") && page.contains("CPU 248"));
}

#[test]
fn a_page_marks_the_link_and_leaves_out_what_has_no_data() {
    let page = xio(
        &project().join("examples/pcie-link"),
        "diagnose fio.txt lspci.txt --set rated_bandwidth=6.4GB/s --format html",
    )
    .out;
    let marked = page.split("▲ Bottleneck").nth(1).unwrap();
    assert!(marked.trim_start_matches("</span>").trim_start().starts_with("<b>PCIe Gen4 x2"));
    assert!(page.contains("would be reached at 6.4 GB/s") && !page.contains("id=\"time\""));
}

fn change<'j>(comparison: &'j Json, rule: &str) -> &'j str {
    comparison.finding(rule)["change"].as_str().unwrap()
}

/// The second server has the drive at another address, under another name, on its full link.
#[test]
fn two_servers_are_matched_by_role() {
    let (fio, lspci) = (link_example("fio.txt"), link_example("lspci.txt"));
    let mended = lspci
        .replace("Width x2 (downgraded)", "Width x4")
        .replace("Width x2", "Width x4")
        .replace("3b", "5e")
        .replace("3a", "5d");
    let folder = Folder::with(&[
        ("a/fio.txt", &fio),
        ("a/lspci.txt", &lspci),
        ("b/fio.txt", &fio.replace("nvme0n1", "nvme3n1")),
        ("b/lspci.txt", &mended),
    ]);
    let comparison =
        folder.xio("compare a b --set rated_bandwidth=6.4GB/s --format json").exits(0).json();
    assert_eq!(change(&comparison, "pcie_link_downgraded"), "fixed");
    assert_near(comparison.0["predicted_gain"].as_f64(), 6.4 / 3.32, 0.01);
    assert_eq!(
        comparison.0["configuration"],
        serde_json::json!([{"role": "disk's link", "name": "link_width", "before": ["2"], "after": ["4"]}])
    );
    assert_eq!(
        change(&folder.xio("compare b a --format json").json(), "pcie_link_downgraded"),
        "new"
    );
    // Leaving out the evidence fixes nothing.
    assert_eq!(
        change(&folder.xio("compare a b/fio.txt --format json").json(), "pcie_link_downgraded"),
        "not_checked_after"
    );
    folder
        .xio("compare a b -o c.md -o c.html")
        .exits(0)
        .says("link_width of the disk's link: was 2, now 4")
        .says("only one run");
    folder.xio("compare a b -o c.xml").exits(2).says("names no format");
}

#[test]
fn several_runs_tell_change_from_noise() {
    let folder = Folder::with(&[]);
    for (side, rates) in
        [("old", [95, 100, 105]), ("same", [97, 103, 109]), ("new", [190, 200, 210])]
    {
        for rate in rates {
            folder.write(
                &format!("{side}/{rate}.csv"),
                format!("entity,metric,value,unit\njob:j,bandwidth,{rate},MB/s\n"),
            );
        }
    }
    folder.xio("compare old same").exits(0).says("No change in bandwidth beyond the noise");
    let result = &folder.xio("compare old new --format json").json().0["results"][0];
    assert_near(result["gain"].as_f64(), 2.0, 1e-6);
    assert_eq!(result["exceeds_noise"], true);
}

#[test]
fn a_redacted_recording_gives_the_same_findings_and_no_names() {
    let folder = Folder::with(&[]);
    for (name, private) in [
        ("iperf-window-strong.root", &["192.0.2", "-w 8k"][..]),
        ("fsync-strong.root", &["/var/tmp", "fsyncs 1"]),
    ] {
        let holds = |bytes: &[u8], text: &str| {
            bytes.windows(text.len()).any(|part| part == text.as_bytes())
        };
        let (source, original) = (recorded(name), crate::recording::real(name));
        folder.xio(&format!("redact {source} -o {name}")).exits(0);
        let copy = std::fs::read(folder.path().join(name)).unwrap();
        let reports = ["json", "html", "sarif", "junit"]
            .map(|format| {
                folder.xio(&format!("diagnose {source} --redact --format {format}")).exits(0).out
            })
            .concat();
        for text in private {
            assert!(
                holds(&original, text) && !holds(&copy, text) && !reports.contains(text),
                "{text}"
            );
        }
        let [before, after] = [&source, name]
            .map(|input| folder.xio(&format!("diagnose {input} --format json")).json());
        assert_eq!(before.alarms(), after.alarms());
        assert_eq!(
            before.list("findings")[0]["where"][0]["function"],
            after.list("findings")[0]["where"][0]["function"]
        );
    }
    folder.write("a.csv", crate::TINY_READS);
    folder.xio("redact a.csv -o b").exits(2).says("not a recording");
}

#[test]
#[cfg(target_os = "linux")]
fn a_recording_holds_no_variable_and_when_redacted_no_host() {
    let folder = Folder::with(&[]);
    let script = "export OUTER=secret1
        xio record -o a.xio -- env 'TOKEN=a secret2' sh -c 'KEY=\"x secret3\" B=secret4 sleep 0.05'
        xio record -o b.xio --redact -- sleep 0.05";
    shell(folder.path(), script).exits(0);
    assert!(
        !String::from_utf8_lossy(&std::fs::read(folder.path().join("a.xio")).unwrap())
            .contains("secret")
    );
    let listing = folder.xio("metrics b.xio --format json").json();
    assert!(listing.row("host", "name").unwrap()["value"].as_str().unwrap().starts_with("host-"));
    assert_eq!(listing.row("experiment", "command").unwrap()["value"], "command-1");
}

#[test]
fn a_name_is_quoted_in_a_suggested_command() {
    let rows = "throttles,5, throttled_time,8,s bandwidth,1,GB/s"
        .split(' ')
        .map(|row| format!("disk:a;reboot,{row}\n"));
    let csv = format!("entity,metric,value,unit\nrun,duration,10,s\n{}", rows.collect::<String>());
    Folder::with(&[("a.csv", &csv)]).xio("diagnose a.csv").says("smart-log '/dev/a;reboot'");
}

#[test]
fn every_help_ends_with_examples() {
    let mut pending = vec![String::new()];
    while let Some(command) = pending.pop() {
        let help = xio(project(), &format!("{command} --help")).exits(0).out;
        assert!(help.contains("\nExamples:\n  "), "{command}");
        let listed = help
            .split("Commands:\n")
            .nth(1)
            .unwrap_or_default()
            .lines()
            .take_while(|line| !line.is_empty());
        let names = listed
            .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
            .filter(|name| !["", "help"].contains(name));
        pending.extend(names.map(|name| format!("{command} {name}")));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_failed_run_is_no_gain_and_a_report_replaces_no_input() {
    let folder =
        Folder::with(&[("old/a.json", &crate::importers::fio_json(&[("a", 0, 1, 1000.0)]))]);
    shell(folder.path(), "xio record -o good -- sleep 0.2; xio record -o bad -- false || true")
        .exits(0);
    folder.xio("compare good bad").says("A run failed after");
    folder.xio("compare good good").says("Time taken is the same");
    folder.xio("compare old old -o old/a.json").exits(2).says("is no report of xio's");
    (0..2).for_each(|_| drop(folder.xio("diagnose old -o old/report.json").exits(0)));
}

/// The recording names line 25 of `./tuning.c`, in the function `append_log`.
#[test]
fn source_lines_are_shown_only_where_they_are_asked_for() {
    let source = format!("void append_log() {{\n{}  fsync(<private>);\n}}\n", "\n".repeat(23));
    let folder = Folder::with(&[("tuning.c", &source)]);
    let diagnose = |options: &str| {
        folder.xio(&format!("diagnose {} {options}", recorded("late-fsync-strong.root")))
    };
    diagnose("-v -o r.txt -o r.html -o r.json -o r.md").says(">     25    fsync(<private>);");
    for file in ["r.txt", "r.html", "r.json", "r.md"] {
        assert!(!folder.read(file).contains("private"), "{file}");
    }
    diagnose("--source --format html").says("data-line=\"25\">  fsync(&lt;private&gt;);");
    diagnose("--source --redact").exits(2);
    for options in ["", "-v --redact", "-v --format json", "-v --format html"] {
        assert!(!diagnose(options).exits(0).out.contains("private"), "{options}");
    }

    folder.write("tuning.c", source.replace("append_log", "another_program"));
    assert!(!diagnose("-v").out.contains("private"));
    folder.write("key.pem", &source);
    shell(folder.path(), "ln -sf key.pem tuning.c").exits(0);
    assert!(!diagnose("-v").out.contains("private"));
}

#[test]
fn a_comparison_draws_the_calls_that_have_gone() {
    let page = xio(
        &project().join("examples/slow-program"),
        "compare before.xio.gz after.xio.gz --format html",
    );
    let page = page.exits(0).says("<h1 class=\"better\">").out;
    let wait = page.lines().find(|line| line.contains(">socket wait (off CPU)<")).unwrap();
    assert!(wait.starts_with("<div class=\"much-shorter\""), "{wait}");
}

#[test]
fn a_page_draws_the_chain_of_waits_from_the_client_to_the_server() {
    xio(&project().join("examples/slow-program"), "diagnose before.xio.gz --format html")
        .says("<div class=\"wait chain\">")
        .says("for a reply from");
}
