//! Packet captures. Those in `tests/packets` are real, and each has one planted fault or none.

use std::fs;
use std::path::PathBuf;

use crate::support::{Folder, Json, assert_near, project, xio};

fn captures() -> PathBuf {
    project().join("tests/packets")
}

/// The sum of one metric over the entities of a kind.
fn total(folder: &std::path::Path, file: &str, kind: &str, metric: &str) -> f64 {
    let listing = xio(folder, &format!("metrics {file} --format csv")).exits(0).out;
    let rows = listing.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let wanted = rows.filter(|cells| cells[0].starts_with(kind) && cells[1] == metric);
    wanted.map(|cells| cells[2].parse::<f64>().unwrap()).sum()
}

#[test]
fn the_planted_cause_comes_first_at_either_end() {
    let first = |file: &str| {
        let report = xio(&captures(), &format!("diagnose {file} --format json")).exits(0).json();
        report.first().map(str::to_owned)
    };
    for (case, cause) in [
        ("clean", None),
        ("paced", None),
        ("requests", None),
        ("loss", Some("tcp_retransmits")),
        ("small-window", Some("tcp_window_limited")),
        ("shaper", Some("traffic_shaped")),
        ("slow-reader", Some("slow_peer")),
        ("slow-server", Some("slow_peer")),
        ("nagle", Some("tcp_nagle_delay")),
    ] {
        for end in ["client.pcap", "server.pcapng"] {
            assert_eq!(first(&format!("{case}.{end}.xz")).as_deref(), cause, "{case}.{end}");
        }
    }
    assert_eq!(first("rdma-clean.pcap.xz"), None);
    assert_eq!(first("rdma-loss.pcap.xz").unwrap(), "rdma_retransmits");
    assert_eq!(first("rdma-few-receives.pcap.xz").unwrap(), "rdma_rnr");
}

#[test]
fn the_counts_are_those_of_tshark() {
    for row in fs::read_to_string(captures().join("tshark.txt")).unwrap().lines().skip(1) {
        let (file, theirs) = row.split_once(' ').unwrap();
        let of_tcp = |metric| total(&captures(), file, "tcp_flow", metric);
        let ours = [
            total(&captures(), file, "capture", "packets"),
            of_tcp("packets"),
            of_tcp("retransmitted_packets") + of_tcp("reordered_packets"),
            of_tcp("zero_windows"),
        ];
        assert_eq!(ours.map(|count| count.to_string()).join(" "), theirs, "{file}");
    }
}

/// A pcap file that is composed of Ethernet frames, cut after their headers.
struct Composed(Vec<u8>);

const SENDER: u8 = 1;
const RECEIVER: u8 = 2;
const WRITE_MIDDLE: u8 = 7;
const READ_REQUEST: u8 = 12;
const READ_RESPONSE: u8 = 14;
const ACKNOWLEDGE: u8 = 17;
const CNP: u8 = 0x81;

impl Composed {
    fn new() -> Self {
        Self([0xa1b2_3c4d_u32, 0x0004_0002, 0, 0, 128, 1].map(u32::to_le_bytes).concat())
    }

    fn frame(&mut self, microseconds: f64, ether_type: u16, headers: &[u8], payload: usize) {
        let nanoseconds = (microseconds * 1e3) as u64;
        let captured = 14 + headers.len();
        let record = [
            nanoseconds / 1_000_000_000,
            nanoseconds % 1_000_000_000,
            captured as u64,
            (captured + payload) as u64,
        ];
        self.0.extend(record.map(|field| (field as u32).to_le_bytes()).concat());
        self.0.extend([&[2; 12][..], &ether_type.to_be_bytes(), headers].concat());
    }

    /// It goes under a VLAN tag, as lossless traffic does.
    fn ip(&mut self, time: f64, from: u8, [ecn, protocol]: [u8; 2], header: &[u8], payload: usize) {
        let length = ((20 + header.len() + payload) as u16).to_be_bytes();
        let ip = [0x45, ecn, length[0], length[1], 0, 0, 0x40, 0, 64, protocol, 0, 0];
        let addresses = [192, 0, 2, from, 192, 0, 2, 3 - from];
        self.frame(
            time,
            0x8100,
            &[&[0x60, 5, 8, 0][..], &ip, &addresses, header].concat(),
            payload,
        );
    }

    fn roce(&mut self, time: f64, from: u8, opcode: u8, sequence: u32, detail: u8) {
        let is_data = opcode == WRITE_MIDDLE || opcode == READ_RESPONSE;
        let udp = [0xc0, 0, 0x12, 0xb7, 0, 0, 0, 0];
        let transport = [opcode, 0, 0xff, 0xff, 0, 0, 0, 16 + from];
        let header =
            [&udp[..], &transport, &(sequence & 0xff_ffff).to_be_bytes(), &[detail, 0, 0, 0]]
                .concat();
        // The detail is a packet of data's ECN bits, or an acknowledgement's syndrome.
        self.ip(
            time,
            from,
            [if is_data { detail } else { 0 }, 17],
            &header,
            if is_data { 1024 } else { 4 },
        );
    }

    fn tcp(&mut self, time: f64, from: u8, [sequence, acknowledged]: [u32; 2], payload: usize) {
        let ports = [40, from, 40, 3 - from];
        let rest = [0x50, 0x10, 0xff, 0xff, 0, 0, 0, 0];
        let header =
            [&ports[..], &sequence.to_be_bytes(), &acknowledged.to_be_bytes(), &rest].concat();
        self.ip(time, from, [0, 6], &header, payload);
    }

    fn pause(&mut self, time: f64, quanta: u16) {
        let mut frame = vec![1, 1, 0, 1 << 3];
        frame.extend([0, 0, 0, quanta, 0, 0, 0, 0].map(u16::to_be_bytes).concat());
        self.frame(time, 0x8808, &frame, 0);
    }

    fn saved(&self) -> Folder {
        let folder = Folder::with(&[]);
        folder.write("trace.pcap", &self.0);
        folder
    }

    fn report(&self) -> Json {
        self.saved().xio("diagnose trace.pcap --format json").exits(0).json()
    }
}

#[test]
fn what_the_capture_dropped_is_no_loss() {
    let mut capture = Composed::new();
    for index in 0..2000_u32 {
        // The sequence numbers wrap on the way.
        let sequence = (u32::MAX - 1_000_000).wrapping_add(index * 1448);
        if index % 10 != 5 {
            capture.tcp(f64::from(index) * 100.0, SENDER, [sequence, 1], 1448);
        }
        capture.tcp(f64::from(index) * 100.0 + 30.0, RECEIVER, [1, sequence.wrapping_add(1448)], 0);
    }
    assert_eq!(capture.report().rules("findings"), [""; 0]);
    let folder = capture.saved();
    assert_eq!(total(folder.path(), "trace.pcap", "tcp_flow", "uncaptured_bytes"), 200.0 * 1448.0);

    folder.write("cut.pcap", &capture.0[..capture.0.len() - 9]);
    folder.xio("diagnose cut.pcap --fail-on high").exits(2).says("cut short");
    let shared = folder.xio("diagnose trace.pcap --redact -v").exits(0).out;
    assert!(!shared.contains("192.0.2"), "{shared}");
}

/// Lumina's experiment: the 50th packet of each message of 100 is lost.
fn with_losses(is_read: bool, generation: f64, reaction: f64) -> Composed {
    let (mut capture, mut time) = (Composed::new(), 0.0);
    let (data_from, opcode) =
        if is_read { (RECEIVER, READ_RESPONSE) } else { (SENDER, WRITE_MIDDLE) };
    for first in (0xff_fe00..).step_by(100).take(20) {
        if is_read {
            capture.roce(time, SENDER, READ_REQUEST, first, 0);
        }
        let noticed = time + 51.0 * 0.1 + generation;
        for index in (0..100).filter(|&index| index != 50) {
            time += 0.1;
            capture.roce(time, data_from, opcode, first + index, 0);
        }
        if is_read {
            capture.roce(noticed, SENDER, READ_REQUEST, first + 50, 0);
        } else {
            capture.roce(noticed, RECEIVER, ACKNOWLEDGE, first + 50, 0x60);
        }
        for index in 50..100 {
            time = noticed + reaction + f64::from(index - 50) * 0.1;
            capture.roce(time, data_from, opcode, first + index, 0);
        }
        if !is_read {
            capture.roce(time, RECEIVER, ACKNOWLEDGE, first + 99, 0);
        }
    }
    capture
}

#[test]
fn a_slow_nic_is_told_from_a_lossy_network() {
    for (is_read, generation, reaction, basis) in [
        (false, 6.0, 3.0, "network"),
        (false, 6.0, 200.0, "slow_card"),
        (true, 6.0, 3.0, "network"),
        (true, 83_000.0, 3.0, "slow_card"),
    ] {
        let capture = with_losses(is_read, generation, reaction);
        assert_eq!(capture.report().finding("rdma_retransmits")["basis"], basis);
        let folder = capture.saved();
        let figure = |metric| total(folder.path(), "trace.pcap", "roce_flow", metric);
        assert_eq!(
            [figure("naks"), figure("timeouts"), figure("retransmitted_packets")],
            [20.0, 0.0, 1000.0]
        );
        assert_near(figure("nack_generation_latency"), generation * 1e-6, 0.01);
        assert_near(figure("nack_reaction_latency"), reaction * 1e-6, 0.01);
    }
}

/// Every 20 ms, packets are marked for a while. `rate` is the sender's at each time since then.
fn congested(is_marked: bool, is_notified: bool, rate: impl Fn(f64) -> f64) -> Composed {
    let (mut capture, mut time) = (Composed::new(), 0.0);
    for sequence in 0..30_000 {
        let since = (time + 19_000.0) % 20_000.0;
        let is_congested = since < 200.0 && is_marked;
        capture.roce(time, SENDER, WRITE_MIDDLE, sequence, if is_congested { 3 } else { 2 });
        if sequence % 16 == 0 {
            capture.roce(time, RECEIVER, ACKNOWLEDGE, sequence, 0);
        }
        if is_congested && is_notified && sequence % 4 == 0 {
            capture.roce(time, RECEIVER, CNP, 0, 0);
        }
        if !is_marked && sequence % 100 == 0 {
            capture.pause(time, u16::MAX);
        } else if !is_marked && sequence % 100 == 30 {
            capture.pause(time, 0);
        }
        time += 2.0 / if time < 1000.0 { 1.0 } else { rate(since) };
    }
    capture
}

#[test]
fn each_step_of_congestion_control_is_judged() {
    let recovering_in = |time: f64| {
        move |since: f64| if since < 20.0 { 1.0 } else { (0.2 + 0.8 * since / time).min(1.0) }
    };
    assert_eq!(congested(true, true, recovering_in(1000.0)).report().first(), None);
    assert_eq!(congested(true, false, |_| 1.0).report().first(), Some("dcqcn_no_cnp"));
    assert_eq!(congested(true, true, |_| 1.0).report().first(), Some("dcqcn_no_rate_cut"));
    let slow = congested(true, true, recovering_in(18_000.0)).report();
    assert_eq!(slow.first(), Some("dcqcn_slow_recovery"));
    let paused = congested(false, false, |_| 1.0).report();
    assert_eq!(paused.first(), Some("pfc_before_ecn"));
    assert_near(paused.finding("pfc_backpressure")["severity"].as_f64(), 0.3, 0.01);
}

#[test]
fn a_cycle_of_paused_ports_is_a_deadlock_and_a_chain_is_not() {
    let ring = |paused: &[&str]| {
        let mut table = String::from("entity,metric,value,unit\nrun,duration,10,s\n");
        for (switch, next) in [("a", "b"), ("b", "c"), ("c", "d"), ("d", "a")] {
            let pauses = if paused.contains(&switch) { 40_000 } else { 0 };
            table += &format!(
                "switch_port:{switch}/out,switch,{switch},\nswitch_port:{switch}/in,switch,{switch},\n\
                 switch_port:{switch}/out,peer,switch_port:{next}/in,\n\
                 switch_port:{switch}/out,rx_pauses,{pauses},\nswitch_port:{switch}/in,rx_pauses,0,\n"
            );
        }
        Folder::with(&[("ring.csv", &table)]).xio("diagnose ring.csv --format json").json()
    };
    let cycle = ring(&["a", "b", "c", "d"]);
    assert_eq!(cycle.first(), Some("pfc_deadlock"));
    assert!(cycle.finding("pfc_deadlock")["advice"].to_string().contains("c/out"));
    assert!(!ring(&["a", "b", "c"]).rules("findings").contains(&"pfc_deadlock"));
}

#[test]
fn iperf3s_stream_and_an_extract_of_sonic_are_read() {
    let stream = r#"{"event":"start","data":{"test_start":{"protocol":"UDP","num_streams":1}}}
{"event":"interval","data":{"sum":{"bits_per_second":9e8}}}
{"event":"end","data":{"sum":{"seconds":1,"bits_per_second":9e8,"lost_packets":670,"packets":1000,"lost_percent":67}}}
"#;
    let extract = r#"{"BUFFER_PROFILE": {"pg_lossless_100000_300m_profile": {"xoff": "9000"}}}"#;
    let folder = Folder::with(&[("stream.json", stream), ("config_db.json", extract)]);
    let first = |file| folder.xio(&format!("diagnose {file} --format json")).json();
    assert_eq!(first("stream.json").finding("udp_loss")["severity"], 0.67);
    assert_eq!(first("config_db.json").first(), Some("pfc_headroom_short"));
}
