//! Ten times the input must cost at most twelve times the time and the memory.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::{Folder, Random};
use crate::usage;

const MOST_GROWTH: f64 = 12.0;

/// Writes the input at some size, and gives xio's arguments.
type Work = fn(&Folder, usize) -> &'static str;

pub fn all() {
    let rows: [(&str, usize, Work); 7] = [
        ("entities against a baseline", 1000, entities),
        ("fio files in a folder", 300, fio_files),
        ("groups in one fio file", 200, fio_groups),
        ("minutes of iostat in windows of 2 s", 6, iostat),
        ("threads in strace", 80, strace),
        ("threads in strace", 800, strace),
        ("paths to redact", 200, paths),
    ];
    for (name, size, work) in rows {
        let [small, large] = [size, 10 * size].map(|size| {
            let folder = Folder::with(&[]);
            let line = format!("xio {}", work(&folder, size));
            crate::files::keep(&folder);
            let tries = [(); 3].map(|()| usage(&folder, &line));
            tries.into_iter().min_by(|first, second| first[0].total_cmp(&second[0])).unwrap()
        });
        let [time, memory] = [0, 1].map(|figure| large[figure] / small[figure]);
        println!(
            "{size} and {} {name}: {:.2} and {:.2} s of CPU ({time:.1}x), {:.0} and {:.0} MB ({memory:.1}x){}",
            10 * size,
            small[0],
            large[0],
            small[1] / 1e6,
            large[1] / 1e6,
            if time.max(memory) > MOST_GROWTH { "  NOT LINEAR" } else { "" }
        );
    }
}

/// Each has a finding, in the run and in its baseline.
fn entities(folder: &Folder, count: usize) -> &'static str {
    for (file, reads) in [("old.csv", 900_000), ("new.csv", 1_000_000)] {
        let mut rows = String::from("entity,metric,value\n");
        for id in 0..count {
            let figures = [
                ("io_time", 4),
                ("num_reads", reads),
                ("bytes_read", 64 * reads),
                ("duration", 10),
            ];
            for (metric, value) in figures {
                writeln!(rows, "process:{id},{metric},{value}").unwrap();
            }
        }
        folder.write(file, rows);
    }
    "diagnose new.csv --baseline old.csv"
}

fn fio_job(index: usize) -> Value {
    let depth = 1 << (index % 8);
    let iops = f64::from(depth.min(32)) * 1e4 + index as f64;
    json!({
        "jobname": format!("job{index}"), "groupid": index, "usr_cpu": 5, "sys_cpu": 15,
        "job options": { "filename": "/dev/nvme0n1", "rw": "randread", "bs": "4k", "direct": "1",
            "ioengine": "libaio", "iodepth": depth.to_string() },
        "read": { "iops": iops, "bw_bytes": iops * 4096.0, "runtime": 60_000,
            "lat_ns": { "mean": f64::from(depth) / iops * 1e9 } },
        "write": { "iops": 0, "bw_bytes": 0, "runtime": 0 },
    })
}

fn fio_report(jobs: &[Value]) -> String {
    json!({ "fio version": "fio-3.36", "jobs": jobs }).to_string()
}

fn fio_files(folder: &Folder, count: usize) -> &'static str {
    for index in 0..count {
        folder.write(&format!("runs/{index}.json"), fio_report(&[fio_job(index)]));
    }
    "diagnose runs"
}

fn fio_groups(folder: &Folder, count: usize) -> &'static str {
    folder.write("groups.json", fio_report(&Vec::from_iter((0..count).map(fio_job))));
    "diagnose groups.json"
}

/// Eight disks, once a second.
fn iostat(folder: &Folder, minutes: usize) -> &'static str {
    let mut random = Random(1);
    let mut text = String::from("Linux 6.1.0 (box) \t12/31/26 \t_x86_64_\t(8 CPU)\n\n");
    for _ in 0..minutes * 60 {
        text += "Device r/s rkB/s r_await w/s wkB/s w_await aqu-sz %util\n";
        for disk in 0..8 {
            let reads = 50_000 + random.below(5000);
            writeln!(
                text,
                "nvme{disk}n1 {reads}.00 {}.00 0.20 0.00 0.00 0.00 10.00 99.00",
                4 * reads
            )
            .unwrap();
        }
        text += "\n";
    }
    folder.write("iostat.txt", text);
    "diagnose iostat.txt --window 2s"
}

/// Each thread makes 20 calls, at a time of its own.
fn strace(folder: &Folder, threads: usize) -> &'static str {
    let mut text = String::new();
    for call in 0..20 * threads {
        let (thread, seconds) = (1000 + call / 20, call as f64 * 2e-4);
        writeln!(text, "{thread} 10:00:{seconds:09.6} read(3, \"x\", 64) = 64 <0.000100>").unwrap();
    }
    folder.write("strace.txt", text);
    "diagnose strace.txt"
}

fn paths(folder: &Folder, count: usize) -> &'static str {
    let mut rows = String::from("entity,metric,value\n");
    for id in 0..count {
        writeln!(rows, "process:{id},name,/srv/team{id}/bin/worker").unwrap();
    }
    folder.write("paths.csv", rows);
    "diagnose paths.csv --redact"
}
