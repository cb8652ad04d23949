//! Storage benchmarks, composed so that the right answer is known.

use serde_json::{Value, json};

use crate::support::{Folder, Json, assert_near};

/// One thread of 4 KiB random reads on a drive, with its latency by Little's Law.
fn job(drive: &str, depth: f64, iops: f64) -> Value {
    json!({
        "jobname": drive,
        "usr_cpu": 5,
        "sys_cpu": 15,
        "job options": {
            "filename": format!("/dev/{drive}"), "rw": "randread", "bs": "4k", "direct": "1",
            "ioengine": "libaio", "iodepth": depth.to_string(),
        },
        "read": {
            "iops": iops, "bw_bytes": iops * 4096.0, "runtime": 60000,
            "lat_ns": { "mean": depth / iops * 1e9 },
        },
        "write": { "iops": 0, "bw_bytes": 0, "runtime": 0 },
    })
}

fn report_of(jobs: &[Value]) -> String {
    json!({ "fio version": "fio-3.36", "jobs": jobs }).to_string()
}

fn diagnose(folder: &Folder, arguments: &str) -> Json {
    folder.xio(&format!("diagnose {arguments} --format json")).exits(0).json()
}

#[test]
fn histograms_merge_to_the_percentiles_of_all_the_requests() {
    let thread = |iops, bins| {
        let mut thread = job("sda", 1.0, iops);
        thread["read"]["clat_ns"] = json!({ "bins": bins });
        thread
    };
    // Of 60,000 requests, 54,000 take 100 us, 5,700 take 1 ms, and 300 take 9 ms.
    let fast = thread(900.0, json!({ "100000": 54_000 }));
    let slow = thread(100.0, json!({ "1000000": 5_700, "9000000": 300 }));
    let folder = Folder::with(&[("fio.json", &report_of(&[fast, slow]))]);
    let report = diagnose(&folder, "fio.json");
    for (name, seconds) in [("latency_p50", 100e-6), ("latency_p99", 1e-3), ("latency_p999", 9e-3)]
    {
        assert_near(report.list("jobs")[0][name].as_f64(), seconds, 1e-6);
    }
}

#[test]
fn drives_that_are_tested_in_turn_are_compared() {
    let folder = Folder::with(&[]);
    for (drive, iops) in [("nvme0n1", 400e3), ("nvme1n1", 150e3), ("nvme2n1", 410e3), ("sda", 90e3)]
    {
        folder.write(&format!("{drive}.json"), report_of(&[job(drive, 64.0, iops)]));
    }
    let report = diagnose(&folder, ".");
    assert_eq!(report.alarms(), ["slow_device"]);
    assert_eq!(report.finding("slow_device")["subject"]["id"], "nvme1n1");
}

#[test]
fn a_rating_comes_from_the_user_then_from_a_table() {
    let table = "ratings:\n  - { model: 'acme fast*', read_iops: 800k }\n";
    let fio = report_of(&[job("nvme0n1", 128.0, 80e3)]);
    let folder = Folder::with(&[("fio.json", &fio), ("drives.yaml", table)]);
    let listed = "fio.json --rules drives.yaml --set 'nvme*.model=ACME Fast 2TB'";
    assert_near(diagnose(&folder, listed).finding("below_rating")["severity"].as_f64(), 0.9, 0.01);
    let given = diagnose(&folder, &format!("{listed} --set rated_iops=82k"));
    assert_eq!(given.alarms(), ["device_bound"]);
    let other = diagnose(&folder, "fio.json --rules drives.yaml --set 'nvme*.model=Other'");
    assert!(!other.alarms().contains(&"below_rating"));
    folder.xio("diagnose fio.json --set 'sd*.rated_iops=1k'").exits(2).says("nothing called `sd*`");
}

#[test]
fn a_cloud_volume_is_rated_by_its_type() {
    let folder = Folder::with(&[("fio.json", &report_of(&[job("nvme1n1", 32.0, 3060.0)]))]);
    let report = diagnose(&folder, "fio.json --set volume_type=gp3 --set instance_type=i4i.large");
    assert_eq!(report.alarms(), ["device_bound"]);
    assert_eq!(report.list("jobs")[0]["limited_by"], "cap");
}

#[test]
fn a_mistake_in_a_rating_is_named() {
    for (entry, words) in [
        ("{ read_iops: 1k }", "needs a `model`"),
        ("{ model: a }", "needs a figure"),
        ("{ model: a, read_bandwidth: 3200 }", "with its unit"),
        ("{ model: a, reed_iops: 1k }", "reed_iops"),
    ] {
        let folder = Folder::with(&[("drives.yaml", &format!("ratings:\n  - {entry}\n"))]);
        folder.xio("rules check drives.yaml").exits(2).says(words);
    }
}

#[test]
fn a_steady_state_is_judged_by_the_last_five_minutes() {
    let is_steady = |iops_at: fn(u32) -> u32| {
        let line = |second: u32| format!("{}, {}, 1, 0, 0\n", second * 1000, iops_at(second));
        let log: String = (1..=900).map(line).collect();
        let report = diagnose(&Folder::with(&[("run_iops.1.log", &log)]), "run_iops.1.log");
        assert_ne!(
            report.rules("passed").contains(&"not_steady"),
            report.alarms().contains(&"not_steady")
        );
        report.rules("passed").contains(&"not_steady")
    };
    assert!(is_steady(|second| 100_000 - 100 * second.min(500)));
    // The last rounds have 68.5 to 56.5 k: within 20% of their mean, but with a trend of 19%.
    assert!(!is_steady(|second| 100_000 - 50 * second));
}

#[test]
fn a_lone_monitor_gets_a_verdict() {
    for (in_flight, rule) in
        [(0.95, "queue_depth_too_low"), (20.0, "limit_unknown"), (250.0, "device_bound")]
    {
        let wait = in_flight / 10.0;
        let iostat = format!(
            "Device r/s rkB/s r_await w/s wkB/s w_await aqu-sz %util\n\
             nvme0n1 10000.00 40000.00 {wait:.3} 0.00 0.00 0.00 {in_flight:.2} 99.00\n\n"
        );
        let report = diagnose(&Folder::with(&[("iostat.txt", &iostat.repeat(4))]), "iostat.txt");
        assert_eq!(report.rules("findings"), [rule]);
        assert_ne!(report.finding(rule)["level"], "high");
    }
}

#[test]
fn text_stays_text_in_a_metrics_csv() {
    let folder = Folder::with(&[("fio.json", &report_of(&[job("sda", 1.0, 100.0)]))]);
    let csv = folder.xio("metrics fio.json --set 'sda.model==1+1' --format csv").exits(0);
    assert!(csv.out.contains("disk:sda,model,'=1+1,"), "{}", csv.out);
    folder.write("run.csv", &csv.out);
    let listing = folder.xio("metrics run.csv --format json").json();
    assert_eq!(listing.row("disk:sda", "model").unwrap()["value"], "=1+1");
}

#[test]
fn a_table_of_times_may_have_remarks_and_gaps() {
    let table = "time,tps,remark\n1,n/a,warm-up\n2,600,steady\n3,600,done\n";
    let listing = Folder::with(&[("tps.csv", table)]).xio("metrics tps.csv --format json").json();
    assert_eq!(listing.metric("experiment", "tps"), 600.0);
}

/// The jobs ran in turn, and the best of them was not the last.
#[test]
fn the_limits_and_the_drawn_rate_of_a_sweep_are_those_of_its_best_job() {
    let in_turn = |(group, (depth, iops)): (usize, (f64, f64))| {
        let mut job = job("nvme0n1", depth, iops);
        job["jobname"] = json!(format!("depth-{depth}"));
        job["groupid"] = json!(group);
        job["sys_cpu"] = json!(iops / 2000.0);
        job
    };
    let results = [(4.0, 40e3), (32.0, 100e3), (1.0, 10e3)];
    let jobs: Vec<Value> = results.into_iter().enumerate().map(in_turn).collect();
    let folder = Folder::with(&[("fio.json", &report_of(&jobs))]);
    let page = folder.xio("diagnose fio.json --format html").says("<span>410 MB/s</span>").out;
    let ladder = page.split("<ol class=\"ladder\">").nth(1).unwrap().split("</ol>").next().unwrap();
    assert_eq!(ladder.matches("<li>").count(), 1);
    assert!(ladder.contains("for job depth-32"), "{ladder}");
}
