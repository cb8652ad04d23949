//! The hardware rules against published measurements, and the readers against their tools' source.

use crate::support::{Folder, Json, Ran, assert_near, shell, xio};
use crate::{rows, shared};

fn run(folder: &str, arguments: &str) -> Ran {
    xio(&shared(&format!("faults/servers/{folder}")), arguments).exits(0)
}

fn json(folder: &str, arguments: &str) -> Json {
    run(folder, &format!("{arguments} --format json")).json()
}

#[test]
fn published_measurements_get_their_cause_and_their_gain() {
    let mut runs = rows("measured/truth.tsv");
    runs.retain(|row| row[0] != "icpe24");
    assert_eq!(runs.len(), 19);
    for row in &runs {
        let [_, name, arguments, cause, expect, _, _, gain, sized] = &row[..] else {
            panic!("{row:?}")
        };
        let command = format!("diagnose {arguments} --format json");
        let report = xio(&shared("measured"), &command).exits(0).json();
        let rule = match cause.as_str() {
            "link" => "pcie_link_bound",
            "small-transfers" => "pcie_tlp_overhead",
            "remote" => "remote_numa",
            "iommu" => "iommu_misses",
            "ddio" => "ddio_misses",
            "line" => "line_rate_bound",
            _ => "memory_bandwidth_bound",
        };
        let finding = report.finding(rule);
        match expect.as_str() {
            "any" => assert!(report.alarms().contains(&rule), "{name}"),
            "minor" => assert!(finding["level"] != "high" && finding["gain"].is_null(), "{name}"),
            "limit" => assert!(report.first() == Some(rule) && finding["gain"].is_null(), "{name}"),
            _ => assert_eq!(report.first(), Some(rule), "{name}"),
        }
        if sized == "yes" {
            assert_near(finding["gain"].as_f64(), gain.parse().unwrap(), 0.3);
        }
    }
}

#[test]
fn a_load_above_its_capacity_says_that_the_capacity_is_wrong() {
    let folder = shared("cases/spark-dram-qpi-saturated");
    xio(&folder, "diagnose pcm-memory.txt mlc.txt").says("the true capacity is higher");
}

#[test]
fn a_node_of_a_socket_has_only_its_own_channels() {
    let folder = Folder::with(&[]);
    let case = shared("faults/servers/snc");
    let case = case.display();
    shell(folder.path(), &format!("tar xf {case}/machine.tar.gz")).exits(0);
    let diagnose = |csv| folder.xio(&format!("diagnose machine {case}/{csv} --format json")).json();
    assert_eq!(diagnose("node-full.csv").alarms(), ["memory_bandwidth_bound"]);
    assert_eq!(diagnose("run.csv").alarms(), [""; 0]);
}

#[test]
fn a_drive_with_multipath_has_the_counts_of_its_paths() {
    for input in ["iostat.txt", "node.prom"] {
        let report = json("nvme-multipath", &format!("diagnose {input} --set rated_iops=460k"));
        assert_eq!(report.finding("device_bound")["subject"]["id"], "nvme0n1");
    }
    for input in ["fio.txt", "fio-no-command.txt"] {
        let report = json("nvme-multipath", &format!("diagnose {input}"));
        assert!(!report.alarms().contains(&"page_cache_measured"), "{input}");
    }
}

#[test]
fn no_advice_confines_the_victim() {
    let report = json("resctrl-advice", "diagnose run.csv facts.csv");
    let advice = report.finding("noisy_neighbor")["advice"].as_str().unwrap();
    assert!(!advice.contains("tasks") && !advice.contains("schemata"), "{advice}");
}

#[test]
fn register_writes_are_not_overcounted() {
    for (folder, input) in [("pcm-wcilf", "pcm-pcie.csv"), ("pcm-pcie-delay", "pcm-pcie.txt")] {
        let report = json(folder, &format!("diagnose {input} --set iops=400k --set busy_cores=4"));
        assert!(report.rules("passed").contains(&"excess_mmio_writes"), "{folder}");
    }
}

#[test]
fn counters_mean_what_their_sources_say() {
    for (folder, input, entity, name, value) in [
        ("node-loads", "perf.txt", "cores", "remote_share", 0.4),
        ("node-loads", "interleaved.txt", "cores", "remote_share", 0.5),
        ("perf-amd", "zen5.csv", "cores", "remote_share", 0.6),
        ("perf-amd", "zen5.csv", "socket", "dram_read_bytes", 64e9),
        ("perf-amd", "zen5.csv", "socket", "inbound_write_bytes", 64e9),
        ("ethtool-i40e", "stats.txt", "nic", "rx_pauses", 900e3),
        ("ethtool-i40e", "stats.txt", "nic", "tx_pauses", 900e3),
        ("ethtool-i40e", "stats.txt", "nic", "rx_port_drops", 500e3),
        ("fio-verify", "verify.json", "job:v", "iops", 11090.9),
        ("fio-verify", "verify.json", "job:v", "threads", 1.0),
        ("fio-verify", "verify.json", "job:v-verify", "iops", 18518.2),
    ] {
        assert_near(json(folder, &format!("metrics {input}")).metric(entity, name), value, 0.001);
    }
}

#[test]
fn fios_quirks_change_no_result() {
    let limits =
        |input| json("fio-terse-slaves", &format!("diagnose {input} --set rated_iops=85k"));
    assert_eq!(limits("lvm.terse").list("limits"), limits("plain.terse").list("limits"));
    let listing = json("fio-globals", "metrics two-globals.json");
    assert!(listing.row("job:first", "depth").is_none());
    assert!(listing.row("job:first", "direct").is_none());
}

#[test]
fn each_port_of_a_stack_is_tied_to_its_device() {
    assert_eq!(json("pcm-iio", "diagnose spr.txt").alarms(), ["pcie_link_bound"; 2]);
    for input in ["spr.txt", "spr.csv"] {
        let listing = json("pcm-iio", &format!("metrics {input} --samples"));
        let sample = &listing.row("io_port", "inbound_write_bandwidth").unwrap()["samples"][1];
        assert_near(sample[1].as_f64().unwrap() - sample[0].as_f64().unwrap(), 3.0, 0.01);
    }
}

#[test]
fn a_unit_whose_ports_are_behind_vmd_is_counted_whole() {
    let folder = Folder::with(&[]);
    let archive = shared("faults/servers/vmd-icelake/machines.tar.gz");
    shell(folder.path(), &format!("tar xf {}", archive.display())).exits(0);
    let report = folder.xio("doctor --root with-vmd --format json").exits(0).json();
    let is_traffic = |event: &serde_json::Value| {
        event["pmu"] == "uncore_iio_3"
            && event["name"].as_str().unwrap().contains("data_req_of_cpu")
    };
    assert!(report.list("events").iter().any(is_traffic));
}

/// The gains are the ratios of the two curves' peaks, which measured/README.md gives.
#[test]
fn curves_give_the_gain_of_local_memory_for_each_share_of_writes() {
    for (reads, gain) in [(100, 3.26), (76, 2.39), (50, 1.91)] {
        let inputs = format!("remote-{reads}-reads.csv curves-local.json curves-remote.json");
        let ran = xio(&shared("measured/profet"), &format!("diagnose {inputs} --format json"));
        assert_near(ran.exits(0).json().finding("remote_numa")["gain"].as_f64(), gain, 0.02);
    }
}
