//! Replays the manual and the examples. `XIO_BLESS=1 cargo test` rewrites their output.

use std::fs;
use std::path::PathBuf;

use crate::support::{Folder, assert_near, files_under, project, shell, xio};

fn pages() -> Vec<PathBuf> {
    let mut pages =
        [files_under(&project().join("docs")), files_under(&project().join("examples"))].concat();
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.push(project().join("README.md"));
    pages
}

#[test]
fn output_in_the_docs_is_current() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        // The tutorial starts in an empty folder, and its scripts are run too.
        let scratch = page.ends_with("tutorial.md").then(|| Folder::with(&[]));
        let folder = scratch.as_ref().map_or(page.parent().unwrap(), Folder::path);
        // Every second piece is inside a fence.
        let replayed = text.split("```").map(|piece| {
            if let Some(script) = piece.strip_prefix("sh\n").filter(|_| scratch.is_some()) {
                shell(folder, script).exits(0);
            }
            let command = piece.strip_prefix("console\n$ ").and_then(|rest| rest.lines().next());
            let Some(command) = command else { return piece.to_owned() };
            let ran = shell(folder, command);
            // What standard error only repeats is shown once.
            let errors = if ran.out.ends_with(&ran.err) { "" } else { &ran.err };
            format!("console\n$ {command}\n{}{errors}", ran.out)
        });
        let replayed = replayed.collect::<Vec<_>>().join("```");
        if std::env::var_os("XIO_BLESS").is_some() {
            fs::write(&page, replayed).unwrap();
        } else {
            assert!(text == replayed, "{} is stale; it should be:\n{replayed}", page.display());
        }
    }
}

/// The blocks of one page are one file, since a later block may use an earlier one's names.
#[test]
fn rules_in_the_manual_check_and_pass_their_tests() {
    // These pages' YAML is a configuration, a table of counters and a Prometheus alert.
    let other_yaml = ["docs/ci.md", "docs/counters.md", "cookbook/README.md"];
    let mut files_checked = 0;
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for ending in ["asl", "yaml"] {
            let blocks =
                text.split("```").filter_map(|piece| piece.strip_prefix(&format!("{ending}\n")));
            let (name, rules) = (format!("all.{ending}"), blocks.collect::<String>());
            let is_other = ending == "yaml" && other_yaml.iter().any(|other| page.ends_with(other));
            if rules.is_empty() || is_other {
                continue;
            }
            let ran = Folder::with(&[(&name, &rules)]).xio(&format!("rules test {name}")).exits(0);
            if page.ends_with("language.md") {
                ran.says(&format!("{} passed", rules.matches("expect").count()));
            }
            files_checked += 1;
        }
    }
    assert!(files_checked >= 8, "{files_checked}");
}

#[test]
fn the_manuals_yaml_events_fill_their_metrics() {
    let text = fs::read_to_string(project().join("docs/language.md")).unwrap();
    let rules = text.split("```").find_map(|piece| piece.strip_prefix("yaml\n")).unwrap();
    let scrape = |time: u32, hits: u32, misses: u32| {
        format!(
            "cache_lookups_total{{cache=\"pages\",result=\"hit\"}} {hits} {time}000
cache_lookups_total{{cache=\"pages\",result=\"miss\"}} {misses} {time}000\n"
        )
    };
    let scrapes =
        format!("# TYPE cache_lookups_total counter\n{}{}", scrape(10, 5, 5), scrape(20, 35, 15));
    let folder = Folder::with(&[("cache.yaml", rules), ("app.prom", &scrapes)]);
    folder
        .xio("eval --each Cache miss_share --rules cache.yaml app.prom")
        .exits(0)
        .says("pages  25%");
}

#[test]
fn links_lead_somewhere() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for target in text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            let found = target.starts_with("https://") || page.with_file_name(target).exists();
            assert!(found, "{} links to {target}", page.display());
        }
    }
}

/// The faults were put into the inputs, and the gains follow from their figures.
#[test]
fn each_story_finds_its_fault() {
    for (folder, arguments, rule, gain) in [
        ("device-bound", "fio.txt lspci.txt --set rated_iops=460k", "device_bound", None),
        (
            "pcie-link",
            "fio.txt lspci.txt --set rated_bandwidth=6.4GB/s",
            "pcie_link_downgraded",
            Some(6.4 / 3.316),
        ),
        ("ddio", "pcm-pcie.txt --set duration=1s", "ddio_misses", None),
        ("remote-numa", "perf.txt mlc.txt", "remote_numa", Some(10.0 / (10.0 - 52e6 * 55e-9))),
        ("mmio", "pcm-pcie.txt --set iops=2M --set duration=1s", "excess_mmio_writes", None),
        ("memory", "perf-chase.txt mlc.txt", "memory_latency_bound", None),
        ("memory", "perf-stream.txt mlc.txt", "memory_bandwidth_bound", None),
    ] {
        let folder = project().join("examples").join(folder);
        let report = xio(&folder, &format!("diagnose {arguments} --format json")).json();
        assert_eq!(report.first(), Some(rule));
        match gain {
            Some(gain) => assert_near(report.finding(rule)["gain"].as_f64(), gain, 0.01),
            None => assert!(report.finding(rule)["gain"].is_null(), "{rule}"),
        }
    }
}
