//! System monitors, inventories and traces to metrics. The texts are composed, and the expected
//! values are worked out from them.

use crate::importers::{check, metrics};
use crate::support::{Folder, assert_near};

/// Since boot, then a report for each of these read rates, from 12:00:01 on. `sda1` and `dm-0`
/// repeat `sda`.
pub fn iostat(rates: &[u32]) -> String {
    let report = |(second, rate): (usize, &u32)| {
        let row =
            |name| format!("{name} {rate}.00 {}.00 0.50 0.00 0.00 0.00 4.00 99.00\n", rate * 4);
        format!(
            "01/31/26 12:{:02}:{:02}\navg-cpu:  %user %nice %system %iowait %steal %idle\n 1.00 0.00 2.00 3.00 0.00 94.00\n\n\
             Device r/s rkB/s r_await w/s wkB/s w_await aqu-sz %util\n{}sdb 0.00 0.00 0.00 0.00 0.00 0.00 0.00 0.00\n\n",
            second / 60,
            second % 60,
            ["sda", "sda1", "dm-0"].map(row).concat()
        )
    };
    "Linux 6.1.0 (box) \t01/31/26 \t_x86_64_\t(4 CPU)\n\n".to_owned()
        + &[7].iter().chain(rates).enumerate().map(report).collect::<String>()
}

pub const SAR: &str = "Linux 6.1.0 (box) \t01/31/26 \t_x86_64_\t(2 CPU)

11:59:58 PM     CPU     %user     %nice   %system   %iowait    %steal     %idle
11:59:59 PM     all     10.00      0.00      0.00      0.00     30.00     60.00
12:00:01 AM     all     40.00      0.00      0.00      0.00     30.00     30.00
Average:        all     99.00      0.00      0.00      0.00      0.00      1.00

11:59:58 PM       DEV       tps     rkB/s     wkB/s   areq-sz    aqu-sz     await     %util
11:59:59 PM   dev8-16    100.00    400.00      0.00      4.00      0.10      1.00     10.00
12:00:01 AM   dev8-16    400.00   1600.00      0.00      4.00      1.60      4.00     40.00
";

pub const TESTPMD: &str = "testpmd> show port stats all
  ######################## NIC statistics for port 0  ########################
  RX-packets: 1000       RX-missed: 0          RX-bytes:  64000
  TX-packets: 0          TX-errors: 0          TX-bytes:  0
  Rx-pps:            0          Rx-bps:            0
  ############################################################################
  ######################## NIC statistics for port 0  ########################
  RX-packets: 5000       RX-missed: 40         RX-bytes:  320000
  TX-packets: 0          TX-errors: 0          TX-bytes:  0
  Rx-pps:         2000          Rx-bps:      1024000
  ############################################################################
";

pub const STRACE: &str = r#"7 12:00:00.000000 openat(AT_FDCWD, "a", O_RDONLY) = 3 <0.000010>
7 12:00:00.100000 socket(AF_INET, SOCK_STREAM, 0) = 4 <0.000010>
7 12:00:00.200000 read(3,  <unfinished ...>
8 12:00:00.200000 read(4, "x = 1", 64) = 5 <0.900000>
7 12:00:00.300000 <... read resumed>"abc", 64) = 64 <0.100000>
7 12:00:02.000000 read(3, "", 64) = -1 EIO (Input/output error) <0.000010>
"#;

pub const COLLECTOR: &str = "tsc.CLOCK_MONOTONIC_RAW,IOPS.INST,Bytes read.COUNT,pid,tid
1000000000,100,0,7,7
1000000000,300,0,7,8
2000000000,200,1000,7,7
2000000000,400,1000,7,8
3000000000,200,3000,7,7
3000000000,500,2000,7,8
";

pub const DISKSTATS: &str = "100.00 50.00
   8       0 sda 100 0 800 50 0 0 0 0 0 50 50
110.00 55.00
   8       0 sda 1100 0 8800 550 0 0 0 0 0 5050 550
";

pub fn bdev_iostat(seconds: u64, reads: u64) -> String {
    let bdev = |name| {
        serde_json::json!({"name": name, "num_read_ops": reads, "bytes_read": reads * 4096, "num_write_ops": 0, "bytes_written": 0,
            "read_latency_ticks": reads / 10, "write_latency_ticks": 0})
    };
    format!(
        "{:#}\n",
        serde_json::json!({"tick_rate": 1000, "ticks": seconds * 1000, "bdevs": [bdev("Nvme0n1"), bdev("lvol0")]})
    )
}

#[test]
fn iostat_leaves_out_its_first_report_and_counts_a_disk_once() {
    let facts = [
        ("disk:sda", "iops", 2000.0),
        ("experiment", "bandwidth", 8192e3),
        ("disk:sda", "latency", 0.5e-3),
        ("host", "cpu_iowait", 0.03),
    ];
    check(&iostat(&[1000, 3000]), &facts);
    check(&iostat(&[1000, 3000]).replace(".00", ",00").replace("0.50", "0,50"), &facts);
    check(&iostat(&[]), &[("disk:sda", "iops", 7.0)]);
}

#[test]
fn a_lone_report_counts_for_less() {
    let confidence = |text: String| {
        let report =
            Folder::with(&[("i", &text)]).xio("diagnose i --set rated_iops=7 --format json").json();
        report.finding("device_bound")["confidence"].as_f64().unwrap()
    };
    assert_eq!([confidence(iostat(&[7, 7])), confidence(iostat(&[]))], [1.0, 0.5]);
}

#[test]
fn sar_weighs_its_samples_across_midnight() {
    check(
        SAR,
        &[
            ("host", "cpu_user", 0.3),
            ("disk:sdb", "iops", 300.0),
            ("disk:sdb", "latency", 3.3 / 900.0),
        ],
    );
    assert_eq!(
        Folder::with(&[("s", SAR)]).xio("diagnose s --format json").json().first(),
        Some("cpu_steal")
    );
}

#[test]
fn totals_are_differenced() {
    check(
        TESTPMD,
        &[
            ("nic:port0", "rx_packet_rate", 2000.0),
            ("nic:port0", "rx_missed", 40.0),
            ("nic:port0", "rx_bandwidth", 128e3),
        ],
    );
    check(
        DISKSTATS,
        &[
            ("disk:sda", "iops", 100.0),
            ("disk:sda", "bandwidth", 409600.0),
            ("disk:sda", "utilization", 0.5),
        ],
    );
    check(
        &(bdev_iostat(5, 1000) + &bdev_iostat(7, 9000)),
        &[("experiment", "iops", 4000.0), ("disk:Nvme0n1", "latency", 1e-4)],
    );
    assert!(metrics(&bdev_iostat(5, 1000)).row("disk", "iops").is_none());
}

#[test]
fn a_trace_counts_files_and_not_sockets() {
    check(
        STRACE,
        &[
            ("process:7", "num_reads", 1.0),
            ("process:7", "bytes_read", 64.0),
            ("process:7", "io_time", 0.1),
            ("process:7", "duration", 2.0),
        ],
    );
}

#[test]
fn a_collectors_threads_add_up() {
    check(COLLECTOR, &[("process:7", "iops", 1700.0 / 3.0), ("process:7", "bytes_read", 5000.0)]);
}

#[test]
fn a_pollers_busy_share_decides_core_bound() {
    let threads = |busy: u32, idle: u32| {
        format!(
            r#"{{"tick_rate": 100, "threads": [{{"name": "nvmf_0", "busy": {busy}, "idle": {idle}}}]}}"#
        )
    };
    let first = |busy: u32, idle: u32| {
        let folder =
            Folder::with(&[("before", &threads(0, 9000)), ("after", &threads(busy, 9000 + idle))]);
        folder.xio("diagnose . --format json").json().first().map(str::to_owned)
    };
    assert_eq!([first(980, 20), first(300, 700)], [Some("core_bound".into()), None]);
}

#[test]
fn a_drive_that_throttled_between_two_smart_logs() {
    let log = |seconds| {
        format!(
            "Smart Log for NVME device:nvme0 namespace-id:ffffffff\ntemperature : 170 °F (350 K)\nThermal Management T1 Total Time : {seconds}\nThermal Management T2 Total Time : 0\n"
        )
    };
    let folder = Folder::with(&[
        ("a", &log(100)),
        ("b", &log(108)),
        ("i", &iostat(&[900; 10]).replace("sda ", "nvme0n1 ")),
    ]);
    let report = folder.xio("diagnose a b i --set duration=10s --format json").json();
    assert_eq!(report.finding("thermal_throttling")["subject"]["id"], "nvme0n1");
    assert_near(
        folder.xio("metrics a b --format json").json().metric("disk", "temperature"),
        77.0,
        0.0,
    );
}

#[test]
fn fio_logs_show_a_cliff() {
    let log = |late: u32| {
        (1..=20)
            .map(|second| {
                format!("{second}000, {}, 1, 0, 0\n", if second <= 5 { 1000 } else { late })
            })
            .collect::<String>()
    };
    let diagnose = |late| {
        Folder::with(&[("w_bw.1.log", &log(late)), ("w_bw.2.log", &log(late))])
            .xio("diagnose . --format json")
            .json()
    };
    let report = diagnose(250);
    assert_near(report.finding("throughput_cliff")["severity"].as_f64(), 0.75 * 0.75, 0.01);
    assert!(
        report.finding("throughput_cliff")["advice"]
            .as_str()
            .unwrap()
            .contains("2.05 MB/s to 512 kB/s")
    );
    assert_eq!(diagnose(900).first(), None);
    Folder::with(&[("log", &log(1))])
        .xio("diagnose log")
        .exits(2)
        .says("keep the name that fio gave it");
}

#[test]
fn straces_other_options() {
    let trace = r#"[pid 7<dd>] 12:00:00.000000 (+     0.000000) [ 257] [00007f01] openat(AT_FDCWD, "a", O_WRONLY) = 3 <0.000010>
[pid 7<dd>] 12:00:00.100000 (+     0.100000) [  33] [00007f02] dup2(3, 1) = 1 <0.000010>
[pid 7<dd>] 12:00:01.000000 (+     0.900000) [   1] [00007f03] write(1, "a", 1) = 1 <0.500000>
% time     seconds  usecs/call     calls    errors syscall
100.00    0.500000      500000         1           write
"#;
    check(
        trace,
        &[
            ("process:7", "num_writes", 1.0),
            ("process:7", "io_time", 0.5),
            ("process:7", "duration", 1.0),
        ],
    );
}

#[test]
fn other_tools_may_follow_a_table() {
    let lscpu = "Architecture: x86_64\nCPU(s): 4\nSocket(s): 2\nnode 0 size: 9 MB\n";
    check(
        &(iostat(&[5, 5]) + lscpu + DISKSTATS.replace("sda", "sdz").as_str()),
        &[("disk:sda", "iops", 5.0), ("host", "sockets", 2.0)],
    );
    check(&format!("{SAR}{lscpu}"), &[("disk:sdb", "iops", 300.0), ("host", "sockets", 2.0)]);
}

#[test]
fn top_gives_its_memory_in_any_language() {
    let english = std::fs::read_to_string(crate::support::project().join("tests/readers/top.txt"));
    let english = english.unwrap();
    let russian = english.replace("MiB", "МиБ");
    assert_ne!(english, russian);
    let folder = Folder::with(&[("english.txt", &english), ("russian.txt", &russian)]);
    let memory = |file: &str| folder.xio(&format!("eval host.memory {file}")).exits(0).out;
    assert!(!memory("english.txt").contains("unknown"));
    assert_eq!(memory("russian.txt"), memory("english.txt"));
}
