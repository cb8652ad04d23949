//! Readers that rule files declare, other profilers' samples, and archives. The samples in
//! `tests/readers` are the real tools' output, and each expected figure is one that they print.

use std::fs;
use std::path::PathBuf;

use crate::support::{Folder, assert_near, project, shell, xio};

const MIB: f64 = 1024.0 * 1024.0;
const KVBENCH: &str = "kvbench 1.2\nget: 120000 ops/s, p99 1.2 ms\nput: 300 ops/s, p99 850us\n";

fn samples() -> PathBuf {
    project().join("tests/readers")
}

fn sample(name: &str) -> String {
    fs::read_to_string(samples().join(name)).unwrap()
}

/// A folder with the manual's two readers in `readers.yaml`.
fn with_readers(files: &[(&str, &str)]) -> Folder {
    let manual = fs::read_to_string(project().join("docs/readers.md")).unwrap();
    let folder = Folder::with(files);
    folder.write("readers.yaml", manual.split("```").nth(1).unwrap().trim_start_matches("yaml"));
    folder
}

#[test]
fn each_tools_own_figures_are_read() {
    for (file, entity, metric, printed) in [
        ("hyperfine.txt", "job:sleep 0.05", "latency", 52.7e-3),
        ("hyperfine.txt", "job:sleep 0.05", "repetitions", 5.0),
        ("hyperfine.json", "job:sleep 0.02", "latency", 0.0226249572),
        ("google-benchmark.txt", "job:BM_Sort/65536", "latency", 10477e-6),
        ("google-benchmark.txt", "job:BM_Sort/65536", "noise", 0.039),
        ("google-benchmark.json", "job:BM_Sort/64", "latency", 4.86e-6),
        ("go-bench.txt", "job:BenchmarkHash-2", "latency", (8153.0 + 13030.0 + 9249.0) / 3e9),
        ("pgbench.txt", "job", "iops", 454.676514),
        ("pgbench.txt", "job", "latency", 4.399e-3),
        ("sysbench-cpu.txt", "job", "iops", 3383.5),
        ("sysbench-memory.txt", "job", "bandwidth", 4859.09 * MIB),
        ("redis-benchmark.txt", "job:GET", "iops", 40733.2),
        ("redis-benchmark-quiet.txt", "job:GET", "iops", 43668.12),
        ("redis-benchmark.csv", "job:SET", "latency_p99", 5.575e-3),
        ("wrk.txt", "job", "iops", 36516.86),
        ("wrk.txt", "job", "latency_p99", 4.47e-3),
        ("wrk.txt", "job", "reply_bandwidth", 5.19 * MIB),
        ("ab.txt", "job", "iops", 6794.62),
        ("ab.txt", "job", "latency", 0.589e-3),
        ("db_bench.txt", "job:readrandom", "iops", 856017.0),
        ("db_bench.txt", "job:fillseq", "bandwidth", 23.0 * MIB),
        ("vmstat.txt", "host", "cpu_user", 0.67),
        ("top.txt", "host", "cpu_user", 0.668),
        ("pidstat.txt", "process:4784", "resident_memory", 6680.0 * 1024.0),
        ("sar-b.txt", "host", "disk_write_bandwidth", 184.0 * 512.0),
        ("free.txt", "host", "available_share", 23652.0 / 24102.0),
        ("ifconfig.txt", "nic:lo", "rx_packets", 518702.0),
        ("ip-link.txt", "nic:lo", "rx_packets", 518702.0),
        ("hwloc.xml", "host", "cpus", 2.0),
    ] {
        let listing = xio(&samples(), &format!("metrics {file} --format json")).exits(0).json();
        let found = listing.metric(entity, metric);
        assert!((found / printed - 1.0).abs() < 0.01, "{file}: {metric} is {found}");
    }
}

#[test]
fn the_built_in_readers_fill_only_declared_metrics() {
    let ran = xio(project(), "rules check rules/readers").exits(0);
    assert!(!ran.err.contains("warning"), "{}", ran.err);
}

#[test]
fn a_declared_reader_serves_every_command() {
    let slower = KVBENCH.replace("120000", "80000");
    let json = r#"{"tool": "loadgen", "results": [{"test": "login", "rps": 1200}]}"#;
    let folder = with_readers(&[("old.txt", KVBENCH), ("new.txt", &slower), ("load.json", json)]);
    folder.xio("metrics old.txt").exits(2).says("declare a reader");
    folder.write("xio.yaml", "rules: [readers.yaml]\n");
    folder.xio("rules test").exits(0);

    let listing = folder.xio("metrics old.txt load.json --format json").json();
    assert_near(listing.metric("job:put", "latency_p99"), 850e-6, 1e-9);
    assert_eq!(listing.metric("job:login", "iops"), 1200.0);
    folder.xio("compare old.txt new.txt").says("1.5x worse");
    folder.xio("diagnose new.txt --baseline old.txt --max-regression 10%").exits(1);
    folder.xio("diagnose old.txt --baseline new.txt --max-regression 10%").exits(0);
    folder.xio("diagnose load.json --expect 'iops > 2k'").exits(1);
}

#[test]
fn storage_rules_leave_other_benchmarks_alone() {
    let long_tail = sample("wrk.txt").replace("4.47ms", "900.00ms");
    let report = Folder::with(&[("wrk.txt", &long_tail)]).xio("diagnose wrk.txt --format json");
    assert_eq!(report.json().rules("findings"), [""; 0]);
}

#[test]
fn a_mistake_in_a_reader_is_shown_at_its_line() {
    let folder = with_readers(&[]);
    let whole = folder.read("readers.yaml");
    for (right, wrong, words) in [
        ("(?<iops>", "(?<iops", "bad regular expression"),
        ("<latency_p99>", "<latncy_p99>", "did you mean `latency_p99`?"),
        ("$.rps", "$.[rps", "bad JSONPath"),
        ("each:", "eech:", "`each`"),
    ] {
        let line = 1 + whole.lines().position(|line| line.contains(right)).unwrap();
        folder.write("wrong.yaml", whole.replace(right, wrong));
        let place = format!("wrong.yaml:{line}:");
        folder.xio("rules check wrong.yaml").exits(2).says(words).says(&place);
    }
}

#[test]
fn a_benchmarks_own_repetitions_are_its_noise() {
    let report = |times: [u32; 3]| {
        times.map(|time| format!("BenchmarkHash-2 \t 100\t {time} ns/op\n")).concat()
    };
    let folder = Folder::with(&[
        ("steady/old.txt", &report([990, 1000, 1010])),
        ("steady/new.txt", &report([1190, 1200, 1210])),
        ("noisy/old.txt", &report([700, 1000, 1300])),
        ("noisy/new.txt", &report([900, 1200, 1500])),
    ]);
    let gate = |name: &str| {
        let arguments = format!("{name}/new.txt --baseline {name}/old.txt --max-regression 10%");
        folder.xio(&format!("diagnose {arguments}"))
    };
    gate("steady").exits(1);
    assert_ne!(gate("noisy").status, Some(1));
}

/// The profiled program does nothing but call `stat` from `is_stopped`.
#[test]
fn a_profile_gets_a_finding_with_its_place() {
    let folded = "app;main;is_stopped;stat;entry_SYSCALL_64;__x64_sys_newstat;vfs_statx 900\n\
                  app;main;parse 100\n";
    let folder =
        Folder::with(&[("folded.txt", folded), ("script.txt", &sample("perf-script.txt"))]);
    for file in ["folded.txt", "script.txt"] {
        let report = folder.xio(&format!("diagnose {file} --format json")).json();
        assert_eq!(report.first(), Some("syscall_overhead"), "{file}");
        let finding = report.finding("syscall_overhead");
        assert!(finding["severity"].as_f64().unwrap() > 0.8, "{finding}");
        assert!(finding["where"].to_string().contains("is_stopped"), "{finding}");
    }
}

#[test]
fn perf_data_holds_the_samples_that_perf_lists() {
    let listed = sample("perf-script.txt").matches("cpu-clock").count() as f64;
    for file in ["perf.data.gz", "perf-script.txt", "perf-report.txt"] {
        let listing = xio(&samples(), &format!("metrics {file} --format json")).exits(0).json();
        assert_eq!(listing.metric("cpu_profile", "samples"), listed, "{file}");
    }
    let cut = format!("gzip -dc '{}/perf.data.gz' | head -c 60000 >perf.data", samples().display());
    let folder = Folder::with(&[]);
    shell(folder.path(), &cut);
    folder.xio("diagnose perf.data").exits(2).says("it is cut");
    // In the first, an event has no size. The others say that they have four billion events, and
    // an event with four billion ids.
    let describing = |events: [u64; 2]| {
        [&[104, 136, 0, 0, 104, 0, 0, 0, 1 << 12, 0, 0, 0, 120, 16], &events[..]].concat()
    };
    for words in [vec![0; 16], describing([0xffff_ffff, 0]), describing([1, 0xffff_ffff])] {
        let header: Vec<u8> = words.into_iter().flat_map(u64::to_le_bytes).collect();
        folder.write("perf.data", [&b"PERFILE2"[..], &header].concat());
        folder.xio("diagnose perf.data").exits(2).says("perf did not finish it");
    }
    // A sample says that its stack has more calls than there are bytes in memory.
    let header = [104, 80, 104, 80, 184, 16, 0, 0, 0, 0, 0, 0];
    let event_with_stacks = [1 | 64 << 32, 0, 1, 1 << 5, 0, 0, 0, 0, 0, 0];
    let sample = [9 | 2 << 32 | 16 << 48, u64::MAX];
    let words = [&header[..], &event_with_stacks, &sample].concat();
    let file: Vec<u8> = words.into_iter().flat_map(u64::to_le_bytes).collect();
    folder.write("perf.data", [&b"PERFILE2"[..], &file].concat());
    folder.xio("diagnose perf.data").exits(2).says("this perf.data cannot be read");
}

#[test]
fn an_archive_reads_as_its_folder_does() {
    let folder =
        Folder::with(&[("run/wrk", &sample("wrk.txt")), ("run/vm", &sample("vmstat.txt"))]);
    shell(folder.path(), "tar cf run.tar run && tar czf run.tgz run").exits(0);
    let unpacked = folder.xio("diagnose run").exits(0).says("cpu_bound").out;
    for archive in ["run.tar", "run.tgz"] {
        assert_eq!(folder.xio(&format!("diagnose {archive}")).out, unpacked);
    }
    for archive in ["run.tar.bz2", "run.tar.xz", "run.tar.zst", "run.zip"] {
        assert_eq!(xio(&samples(), &format!("diagnose {archive}")).out, unpacked, "{archive}");
    }
}

#[test]
fn a_spreadsheets_numbers_keep_their_value() {
    for row in ["SET,\"43,668.12\"", "SET;43668,12", "\"SET\";\"43.668,12\""] {
        let header = if row.contains(';') { "test;rps" } else { "test,rps" };
        let folder = Folder::with(&[("redis.csv", &format!("{header}\n{row}\n"))]);
        let metrics = folder.xio("metrics redis.csv --format json").exits(0).json();
        assert_eq!(metrics.metric("job:SET", "iops"), 43668.12, "{row}");
    }
}

#[test]
fn a_tables_cells_are_found_by_their_headings() {
    let table = "Results of Monday\n\
                 p95_latency_ms;rps;test;Avg Latency Ms\n\
                 2,327;43668,12;9 µm, № 91;0,808\n\
                 ;;;\n\
                 2,599;;\"two\nlines\";0,787\n";
    let folder = Folder::with(&[("redis.csv", table)]);
    let metrics = folder.xio("metrics redis.csv --format json").exits(0).json();
    assert_eq!(metrics.metric("job:9 µm, № 91", "iops"), 43668.12);
    assert_eq!(metrics.metric("job:9 µm, № 91", "latency_p95"), 2.327e-3);
    assert_eq!(metrics.metric("job:two lines", "latency"), 0.787e-3);
}

#[test]
fn a_name_that_looks_like_a_number_stays_as_it_is() {
    for name in ["192.168.100.200", "1,500", "1.500"] {
        let folder = Folder::with(&[("redis.csv", &format!("test;rps\n{name};2,5\n"))]);
        let metrics = folder.xio("metrics redis.csv --format json").exits(0).json();
        assert_eq!(metrics.metric(&format!("job:{name}"), "iops"), 2.5);
    }
}

#[test]
fn a_damaged_row_of_a_table_is_not_passed_over() {
    let header = "test,rps,avg_latency_ms";
    for row in ["GET,5", "GET,5,1,7", "\"GET,5,1\nINCR,6,1"] {
        let folder = Folder::with(&[("redis.csv", &format!("{header}\nSET,4,1\n\n{row}\n"))]);
        folder.xio("metrics redis.csv").exits(2).says("redis.csv:4").says("a cell for each");
    }
    let folder = Folder::with(&[("redis.csv", &format!("{header}\nSET,4,1\nGET,,\n"))]);
    folder.xio("metrics redis.csv").exits(0).says("no results");
}

#[test]
fn a_users_reader_has_its_table_to_itself() {
    let reader = "
readers:
  - name: mybench
    detect: '^test,rps'
    comma: grouping
    tables:
      - { entity: 'job:{name}', columns: { name: test, iops: rps, latency: mean, depth: clients } }";
    let table = "test,rps,mean\nget,\"30,000\",2 ms\n";
    let cut = format!("{table}put");
    let folder = Folder::with(&[("mine.yaml", reader), ("a.csv", table), ("cut.csv", &cut)]);
    let ran = folder.xio("metrics --rules mine.yaml a.csv").exits(0).says("no column clients");
    assert!(!ran.out.contains("redis"), "{}", ran.out);
    let gate = |file| folder.xio(&format!("diagnose --rules mine.yaml {file} --expect iops==30k"));
    gate("a.csv").exits(0);
    gate("cut.csv").exits(2).says("cut");
}

#[test]
fn a_files_name_stays_text_in_the_legend() {
    let name = "a-name-that-is-too-long-for-a-column-\x1b[31m\nred.txt";
    let folder = Folder::with(&[(name, &sample("wrk.txt"))]);
    let ran = shell(folder.path(), "xio metrics a-name-*").exits(0);
    let legend = ran.out.lines().find(|line| line.starts_with("File 1 is")).unwrap();
    assert!(legend.ends_with("red.txt") && !ran.out.contains('\x1b'), "{}", ran.out);
}

#[test]
fn padding_after_a_heading_loses_no_column() {
    let padded = sample("vmstat.txt").replace("wa st\n", "wa st\0\n").replace("0  0\n", "0  7\n");
    let folder = Folder::with(&[("vmstat.txt", &padded)]);
    let metrics = folder.xio("metrics vmstat.txt --format json").exits(0).json();
    assert!((metrics.metric("host:host", "cpu_steal") - 0.07).abs() < 1e-9);
}

#[test]
fn an_unreadable_repetition_is_not_averaged_away() {
    let repetition = |unit: &str| {
        format!(
            r#"{{"name": "BM_a", "run_type": "iteration", "real_time": 5, "time_unit": "{unit}"}}"#
        )
    };
    let report = format!(r#"{{"benchmarks": [{}, {}]}}"#, repetition("ticks"), repetition("us"));
    Folder::with(&[("run.json", &report)]).xio("metrics run.json").exits(2).says("5");
}
