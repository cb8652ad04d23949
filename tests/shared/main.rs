//! Real files from other machines, read in place from `../shared`. Fails if they are not there.

mod encodings;
#[path = "../support/server.rs"]
mod server;
mod servers;
mod storage;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::PathBuf;

use support::{Folder, files_under, is_near, project, xio};

fn shared(path: &str) -> PathBuf {
    let path = project().join("../shared").join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// The cells of each row of a table, after its header.
fn rows(path: &str) -> Vec<Vec<String>> {
    let table = fs::read_to_string(shared(path)).unwrap();
    table.lines().skip(1).map(|row| row.split('\t').map(str::to_owned).collect()).collect()
}

/// facts.txt restates the corpus's indexes in xio's names and base units.
#[test]
fn the_corpus_gives_the_facts_of_its_index() {
    let mut wrong = Vec::new();
    for block in include_str!("facts.txt").split("\n== ").skip(1) {
        let (file, facts) = block.split_once('\n').unwrap();
        let ran = xio(&shared("corpus"), &format!("metrics {file} --format json --samples"));
        if let Some(words) = facts.trim().strip_prefix("refused: ") {
            ran.exits(2).says(words);
            continue;
        }
        let listing = ran.exits(0).json();
        for fact in facts.lines().filter(|line| !line.is_empty()) {
            let [entity, name, value] = fact.split(" | ").collect::<Vec<_>>()[..] else {
                panic!("{fact}")
            };
            let (name, sample) = name
                .split_once('@')
                .map_or((name, None), |(name, index)| (name, index.parse::<usize>().ok()));
            let row = listing.row(entity, name);
            let found = row.and_then(|row| {
                sample.map_or(&row["value"], |index| &row["samples"][index][2]).as_f64()
            });
            let factors = value.split(" x ").map(|factor| factor.parse::<f64>().ok());
            let agrees = match (found, factors.product::<Option<f64>>()) {
                (Some(found), Some(expected)) => is_near(found, expected, 0.005),
                (None, None) => {
                    row.map_or("none".into(), |row| row["value"].to_string()).trim_matches('"')
                        == value.replace("none", if row.is_some() { "null" } else { "none" })
                }
                _ => false,
            };
            if !agrees {
                wrong.push(format!("{file}: {fact}, but found {found:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn no_corpus_file_causes_a_crash() {
    for file in files_under(&shared("corpus"))
        .iter()
        .filter(|file| !file.to_string_lossy().contains("/sysfs/"))
    {
        let ran = xio(project(), &format!("diagnose -v '{}'", file.display()));
        assert!(matches!(ran.status, Some(0 | 2)), "{}: {}", file.display(), ran.err);
    }
}

/// Files that only describe a machine or its set-up are left out.
#[test]
fn nine_in_ten_measurements_get_a_rule_checked() {
    let folders = ["lspci/", "lscpu/", "sysfs/", "hwloc/", "mlc/", "stream/"];
    let files = ["numactl", "numastat-m", "nvme/id", "nvme/list", "config_db", "pg_profile"];
    let corpus = shared("corpus");
    let mut measurements = 0;
    let mut unchecked = Vec::new();
    for file in files_under(&corpus) {
        let name = file.strip_prefix(&corpus).unwrap().to_string_lossy();
        let is_inventory = folders.iter().any(|folder| name.starts_with(folder))
            || files.iter().any(|part| name.contains(part));
        if is_inventory || name.matches('/').count() != 1 {
            continue;
        }
        let ran = xio(&corpus, &format!("diagnose '{name}' --format json"));
        if ran.status != Some(0) {
            continue;
        }
        measurements += 1;
        let report = ran.json();
        if report.list("findings").is_empty() && report.list("passed").is_empty() {
            unchecked.push(name.into_owned());
        }
    }
    assert!(measurements > 100 && unchecked.len() * 10 <= measurements, "{unchecked:?}");
}

/// The figures are the sums of a channel's reads and writes in each file's first sample.
#[test]
fn each_memory_channel_has_its_own_traffic() {
    for (file, channel, metric, expected) in [
        ("pcm/memory-2s-leading-space.txt", "1:1", "bandwidth", (444.88 + 7.96) * 1e6),
        ("perf/csv-per-socket-imc-triad.csv", "0:3", "bytes", (16893.38 + 6799.90) * 1048576.0),
    ] {
        let metrics = xio(&shared("corpus"), &format!("metrics {file} --format json")).json();
        let found = metrics.metric(&format!("memory_channel:{channel}"), metric);
        assert!(is_near(found, expected, 1e-6), "{file}: {found}");
    }
}

#[test]
fn a_drawn_tree_gives_each_device_its_bridge() {
    let count = |test: &str| {
        xio(
            &shared("corpus/lspci"),
            &format!("eval 'count(d in PciDevice with {test} ?? false)' epyc-tree-tv.txt"),
        )
        .exits(0)
        .out
    };
    assert!(count(r#"d.id == "0000:02:00.0" and d.parent.id == "0000:00:05.1""#).starts_with('1'));
    assert!(
        count(r#"d.id == "0000:6e:00.0" and d.parent.parent.parent.id == "0000:62:04.0""#)
            .starts_with('1')
    );
    assert!(count(r#"d.class == "nvme""#).starts_with("20"));
}

#[test]
fn saved_trees_give_the_facts_of_the_index() {
    for (archive, facts) in [
        (
            "xeon-2s-switches-8-accelerators",
            &[
                ("node:0", "distance to 1", 21.0),
                ("pci_device:0000:60:00.1", "link_speed", 2.5e9),
                ("pci_device:0000:60:00.1", "link_width", 1.0),
            ][..],
        ),
        ("xeon-2s-nvme-ib-old-kernel", &[("pci_device:0000:83:00.0", "numa_node", 1.0)]),
        (
            "xeon-4-nodes-pci",
            &[
                ("node:0", "distance to 3", 20.0),
                ("pci_device:0000:43:00.0", "numa_node", 2.0),
                ("pci_device:0000:43:00.0", "link_speed", 8e9),
            ],
        ),
        ("power9-gpu-memory-nodes", &[("node:0", "distance to 8", 40.0), ("host", "cpus", 32.0)]),
        ("vm-32bit-pci-domains", &[("node:0", "distance to 0", 10.0)]),
    ] {
        let folder = Folder::with(&[]);
        let archive = shared(&format!("corpus/sysfs/{archive}.tar.bz2"));
        support::shell(folder.path(), &format!("tar xf '{}'", archive.display())).exits(0);
        let listing = folder.xio("metrics . --format json").exits(0).json();
        facts.iter().for_each(|&(entity, name, value)| {
            assert_eq!(listing.metric(entity, name), value, "{name}")
        });
        assert_eq!(
            folder.xio("diagnose . --format json").json().alarms(),
            [""; 0],
            "{}",
            archive.display()
        );
    }
}

#[test]
fn idle_and_broken_captures_raise_no_alarm() {
    let folders = [
        "lspci", "iostat", "numa", "lscpu", "nvme", "strace", "ethtool", "rdma", "perftest", "nccl",
    ]
    .map(|folder| files_under(&shared(&format!("corpus/{folder}"))));
    let others = [
        "sar/sar-A-rhel7-am-pm.txt",
        "sar/sar-A-11.6.1.txt",
        "sar/sadf-d.csv",
        "sar/sadf-j.json",
        "mpstat/A-interrupt-tables.txt",
        "perf/toplev-csv-nonsense.csv",
        "sonic/config_db-s6000.json",
        "sonic/config_db-7060-buffers.json",
        "sonic/pg_profile_lookup-7060.ini",
        "iperf3/tcp-3.0.json",
        "iperf3/tcp-4streams-mininet.json",
        "pqos/stuck-misses.txt",
        "pqos/os-interface-socket-values.txt",
        "pqos/llc-only.txt",
        "pqos/wrapped-mbr.txt",
        "pcm/pcie-hit-miss-aggregate.txt",
        "pcm/pcie-icx-two-samples.txt",
        "pcm/pcm-csv-1510b.csv",
        "pcm/memory-2s-leading-space.txt",
        "spdk/bdev_get_iostat-manual-example.json",
    ];
    for file in
        folders.concat().into_iter().chain(others.map(|file| shared(&format!("corpus/{file}"))))
    {
        let report = xio(project(), &format!("diagnose --format json '{}'", file.display())).json();
        assert_eq!(report.alarms(), [""; 0], "{}", file.display());
    }
}

#[test]
fn cases_with_a_known_cause() {
    let cases = rows("cases/open.tsv");
    for row in cases.iter().chain(&rows("cases/expected.tsv")) {
        let [case, arguments, first, present, quiet, ..] = &row[..] else { panic!("{row:?}") };
        let report =
            xio(&shared("cases").join(case), &format!("diagnose {arguments} --format json")).json();
        let is_first = |rule| report.first() == Some(rule);
        assert!(first.is_empty() || first.split('|').any(is_first), "{row:?}");
        assert!(present.is_empty() || report.rules("findings").contains(&&**present), "{row:?}");
        assert!(quiet.split(' ').all(|rule| !report.alarms().contains(&rule)), "{row:?}");
    }
}

#[test]
fn the_pcie_model_gives_the_published_figures() {
    let (page, mut tests, mut rows) =
        (fs::read_to_string(shared("reference/pcie.md")).unwrap(), String::new(), 0);
    for line in page.lines() {
        let cells: Vec<f64> = line.split('|').filter_map(|cell| cell.trim().parse().ok()).collect();
        let [generation @ ..=5.0, lanes, mps, mrrs, size, capacity, write, read, _, both, bound] =
            cells[..]
        else {
            continue;
        };
        let link = format!(
            "{} GT/s, {lanes}, {mps} B",
            [2.5, 5.0, 8.0, 16.0, 32.0][generation as usize - 1]
        );
        let mut figures = vec![
            (format!("pcie_tlp_capacity({link})"), capacity),
            (format!("pcie_write({link}, {size} B)"), write),
            (format!("pcie_write_bound({link}, {size} B)"), bound),
        ];
        if mrrs >= mps {
            figures.push((format!("pcie_read({link}, {mrrs} B, {size} B)"), read));
            figures.push((format!("pcie_both({link}, {mrrs} B, {size} B)"), both));
        }
        tests.extend(figures.iter().map(|(call, value)| {
            format!("test {call:?} {{ expect near({call}, {value} Gb/s, 1%); }}\n")
        }));
        rows += 1;
    }
    assert_eq!(rows, 27);
    Folder::with(&[("model.asl", &tests)]).xio("rules test model.asl").exits(0);
}

#[test]
fn goodput_and_headroom_are_those_of_the_reference() {
    let (page, mut calls) = (fs::read_to_string(shared("reference/rdma.md")).unwrap(), Vec::new());
    for line in page.lines() {
        let cells: Vec<&str> = line.split('|').map(str::trim).collect();
        let link = cells.get(1).and_then(|link| link.split_once("G, "));
        if let Some((gigabits, length)) = link {
            let metres = length.replace(" km", "000").replace(" m", "");
            calls.push(format!(
                "pfc_headroom({gigabits} Gb/s, {metres}, 9100 B), {} B",
                cells[3].replace(',', "")
            ));
        } else if let Some(tag) =
            [("IPv4", 0), ("IPv4 + VLAN", 4)].iter().find(|row| cells.get(1) == Some(&row.0))
        {
            let figure = |(mtu, share)| {
                format!("{mtu} B / ({mtu} B / roce_efficiency({mtu} B) + {} B), {share}", tag.1)
            };
            calls.extend([256, 512, 1024, 2048, 4096].into_iter().zip(&cells[2..]).map(figure));
        }
    }
    assert_eq!(calls.len(), 18);
    let tests: String = calls
        .iter()
        .map(|call| format!("test {call:?} {{ expect near({call}, 0.01%); }}\n"))
        .collect();
    Folder::with(&[("model.asl", &tests)]).xio("rules test model.asl").exits(0);
}
