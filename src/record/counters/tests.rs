//! From counters' values to findings, with only the system call replaced.

use std::time::Duration;

use super::fake_xeon::server::{self, DRIVE, GENERATIONS, IMC};
use super::fake_xeon::{
    BRIEF_THREAD, DMA_WRITE_LATENCY, FakeXeon, ICE_LAKE, Load, SAPPHIRE_RAPIDS,
};
use super::{Counters, Plan, load_tables};
use crate::linux::settings;
use crate::linux::sys::perf::Scope;
use crate::model::{EntityKey, metric};
use crate::record::machine::Machine;
use crate::record::sink::Sink;
use crate::record::{Sources, cores};
use crate::{Inputs, Report, Rules, Value};

const SECONDS: u64 = 60;

const HEALTHY: Load = Load {
    iops: 400e3,
    request_bytes: 4096.0,
    ddio_miss_share: 0.02,
    doorbells_an_io: 0.5,
    register_reads: 10.0,
    partial_writes: 400e3,
    dram_bytes: 2e9,
    remote_share: 0.02,
    stalled_share: 0.02,
    iotlb_miss_share: 0.01,
    link_share: 0.1,
};

fn record(xeon: &mut FakeXeon) -> Vec<u8> {
    let root = tempfile::tempdir().unwrap();
    server::build(root.path(), xeon.model);
    if let Some(stack) = xeon.listed_stack {
        server::add_stack_list(root.path(), stack);
    }
    let sources = Sources::under(root.path());
    let mut file = Vec::new();
    let mut sink = Sink::new(&mut file).unwrap();
    Machine::describe(&sources, &mut sink.facts);

    let (platform, sets) = load_tables(&[], &[]).unwrap().of(&settings::cpu_id(root.path()));
    let plan = Plan::new(&sets, &platform.unwrap(), &sources, &mut sink.facts);
    let mut counters =
        Counters::open(xeon, plan, &[(Scope::Thread(1), None), (BRIEF_THREAD, None)]);
    for second in 0..=SECONDS {
        xeon.seconds.set(second);
        let interval = Duration::from_secs(second.min(1));
        counters.sample(&mut sink, interval);
        sink.row(&cores()).total(metric::CPU_TIME, second, 1.0);
        sink.end_sample(Duration::from_secs(second)).unwrap();
    }
    counters.finish(&mut sink.facts);
    sink.facts.number(&EntityKey::experiment(), metric::RECORDED_TIME, SECONDS as f64);
    sink.write_facts().unwrap();
    { sink }.writer.finish().unwrap();
    file
}

/// `more_facts` are further rows of a metrics CSV.
fn diagnose(rules: &Rules, mut xeon: FakeXeon, more_facts: &str) -> Report {
    let iops = xeon.load.iops;
    let bandwidth = iops * xeon.load.request_bytes;
    let facts = format!(
        "entity,metric,value,unit\n\
         job:read,disks,nvme0n1,\n\
         job:read,read_iops,{iops},\n\
         job:read,write_iops,0,\n\
         job:read,read_bandwidth,{bandwidth},\n\
         job:read,write_bandwidth,0,\n\
         disk:nvme0n1,pci,{DRIVE},\n\
         host,peak_bandwidth,200,GB/s\n\
         host,sockets,2,\n\
         pci_device:{DRIVE},max_payload_supported,512,B\n\
         {more_facts}"
    );
    let mut inputs = Inputs::new();
    inputs.add_bytes("run.xio", record(&mut xeon)).unwrap();
    inputs.add_bytes("facts.csv", facts.into()).unwrap();
    crate::diagnose(rules, &inputs).unwrap()
}

#[test]
fn each_generation_finds_each_problem_and_nothing_when_healthy() {
    let rules = Rules::built_in().unwrap();
    let large_requests = Load { iops: 30e3, request_bytes: 131072.0, ..HEALTHY };
    let small_packets = format!(
        "pci_device:{DRIVE},transfer_size,32,B\n\
         pci_device:{DRIVE},max_payload,512,B\n\
         pci_device:{DRIVE},max_read_request,512,B\n"
    );
    let cases = [
        (HEALTHY, "", None),
        (HEALTHY, "disk:nvme0n1,rated_iops,405000,\n", Some("device_bound")),
        (large_requests, &small_packets, Some("pcie_tlp_overhead")),
        (Load { ddio_miss_share: 0.7, ..HEALTHY }, "", Some("ddio_misses")),
        (Load { remote_share: 0.9, ..HEALTHY }, "", Some("remote_numa")),
        (Load { doorbells_an_io: 4.0, ..HEALTHY }, "", Some("excess_mmio_writes")),
        (Load { register_reads: 400e3, ..HEALTHY }, "", Some("mmio_reads")),
        (Load { partial_writes: 40e6, ..HEALTHY }, "", Some("partial_line_writes")),
        (Load { dram_bytes: 95e9, ..HEALTHY }, "", Some("memory_bandwidth_bound")),
        (Load { stalled_share: 0.8, ..HEALTHY }, "", Some("memory_latency_bound")),
        (Load { iotlb_miss_share: 0.5, ..HEALTHY }, "", Some("iommu_misses")),
        (Load { link_share: 0.95, ..HEALTHY }, "", Some("interconnect_bound")),
    ];
    for (generation, model) in GENERATIONS {
        for (load, facts, expected) in cases {
            let report = diagnose(&rules, FakeXeon::new(model, load), facts);
            let found: Vec<&str> = report.findings.iter().map(|finding| &*finding.rule).collect();
            assert_eq!(found.first().copied(), expected, "{generation}: {found:?}");
            assert!(report.notes.is_empty(), "{generation}: {:?}", report.notes);
        }
    }
}

#[test]
fn multiplexed_counts_are_scaled_and_lower_the_confidence() {
    let rules = Rules::built_in().unwrap();
    let load = Load { ddio_miss_share: 0.5, ..HEALTHY };
    let misses_a_second = load.iops * load.request_bytes / 64.0 * load.ddio_miss_share;
    for (generation, model) in GENERATIONS {
        let report = diagnose(&rules, FakeXeon::new(model, load), "");
        let finding = &report.findings[0];
        let misses = finding.evidence.iter().find(|figure| figure.name == "inbound_write_misses");
        let misses = misses.unwrap();
        let Value::Number(count) = misses.value else { panic!("{misses:?}") };
        // The series start once every group has had a turn, which takes a few samples.
        let seconds = count / misses_a_second;
        assert!((seconds - seconds.round()).abs() < 1e-3, "{generation}: {seconds}");
        assert!((SECONDS - 8..=SECONDS).contains(&(seconds.round() as u64)), "{generation}");
        assert!(misses.counted < 0.5 && finding.confidence < 0.9, "{generation}");
    }
}

#[test]
fn a_busy_unit_costs_only_its_own_metrics() {
    let load = Load { ddio_miss_share: 0.7, dram_bytes: 95e9, ..HEALTHY };
    for (errno, notes) in [(libc::EBUSY, 1), (libc::EACCES, 0)] {
        let mut xeon = FakeXeon::new(SAPPHIRE_RAPIDS, load);
        xeon.refusal = Some((IMC + 1, errno));
        let report = diagnose(&Rules::built_in().unwrap(), xeon, "");
        assert_eq!(report.findings[0].rule, "ddio_misses");
        assert_eq!(report.notes.len(), notes);
        assert!(report.not_checked.iter().any(|entry| entry.rule == "memory_bandwidth_bound"));
    }
}

#[test]
fn an_impossible_count_is_a_note_and_no_finding() {
    let xeon = FakeXeon::new(ICE_LAKE, Load { dram_bytes: 9e12, ..HEALTHY });
    let report = diagnose(&Rules::built_in().unwrap(), xeon, "");
    assert!(report.notes.iter().any(|note| note.starts_with("unc_m_cas_count.rd counted more")));
    assert!(report.findings.iter().all(|finding| finding.rule != "memory_bandwidth_bound"));
}

#[test]
fn a_port_that_saw_less_than_its_disk_is_not_believed() {
    let disk = "disk:nvme0n1,bandwidth,6,GB/s\n";
    let report = diagnose(&Rules::built_in().unwrap(), FakeXeon::new(ICE_LAKE, HEALTHY), disk);
    let is_doubt = |line: &String| line.contains("0000:3a:03.0 saw far less");
    assert!(report.summary.iter().any(is_doubt), "{:?}", report.summary);
}

#[test]
fn the_irp_gives_the_latency_of_writes() {
    let xeon = FakeXeon::new(ICE_LAKE, Load { ddio_miss_share: 0.7, ..HEALTHY });
    let report = diagnose(&Rules::built_in().unwrap(), xeon, "");
    let latency = report.findings[0].evidence.iter().find(|figure| figure.name == "latency");
    let Value::Number(latency) = latency.unwrap().value else { panic!("{latency:?}") };
    assert!((latency / DMA_WRITE_LATENCY - 1.0).abs() < 1e-3, "{latency}");
}

/// On the largest die, PCM has stack 1 on the drive's unit, and stack 0 on another.
#[test]
fn a_listed_bus_ties_a_unit_to_its_drive_and_a_wrong_one_spoils_no_sum() {
    let rules = Rules::built_in().unwrap();
    for (stack, is_tied) in [(1, true), (0, false)] {
        let mut xeon = FakeXeon::new(SAPPHIRE_RAPIDS, Load { doorbells_an_io: 4.0, ..HEALTHY });
        xeon.listed_stack = Some(stack);
        let report = diagnose(&rules, xeon, "disk:nvme0n1,bandwidth,1.6,GB/s\n");
        assert_eq!(report.findings[0].rule, "excess_mmio_writes");
        let device = Value::Text(DRIVE.into());
        let row = report.io.iter().find(|row| row.figures.get("device_address") == Some(&device));
        let doorbells = row.map(|row| row.figures["mmio_writes_per_io"].clone());
        let is_right =
            matches!(doorbells, Some(Value::Number(count)) if (count - 4.0).abs() < 0.01);
        assert_eq!(is_right, is_tied, "{:?}", report.io);
    }
}
