//! Network files, and chains of causes from the PCIe slot to the switch. The texts are composed.

use crate::importers::check;
use crate::support::{Folder, assert_near, link_example};

/// mlx5's counters after this many seconds of pausing its peer for 40% of the time.
pub fn ethtool(seconds: u64, wire_rate: u64, rdma_rate: u64) -> String {
    format!(
        "NIC statistics:\n rx_packets: 5\n rx_bytes: 500\n tx_bytes: 0\n rx_bytes_phy: {}\n tx_bytes_phy: 0\n rx_vport_rdma_unicast_bytes: {}\n \
         tx_vport_rdma_unicast_bytes: 0\n tx_prio3_pause: {}\n tx_prio3_pause_duration: {}\n rx_prio3_pause: 0\n rx_prio3_pause_duration: 0\n outbound_pci_stalled_wr: {}\n",
        seconds * wire_rate,
        seconds * rdma_rate,
        seconds * 9000,
        seconds * 400_000,
        60 - seconds
    )
}

pub const IPERF: &str = "$ iperf3 -c 192.0.2.2 -P 2 -w 8k
Connecting to host 192.0.2.2, port 5201
[  5] local 192.0.2.1 port 40000 connected to 192.0.2.2 port 5201
[  7] local 192.0.2.1 port 40002 connected to 192.0.2.2 port 5201
[ ID] Interval           Transfer     Bitrate         Retr  Cwnd
[  5]   0.00-10.00  sec   596 MBytes   500 Mbits/sec    1   64.0 KBytes
- - - - - - - - - - - - - - - - - - - - - - - - -
[  5]   0.00-10.00  sec   596 MBytes   500 Mbits/sec    1             sender
[  5]   0.00-10.04  sec   590 MBytes   490 Mbits/sec                  receiver
[SUM]   0.00-10.00  sec  1.16 GBytes  1.00 Gbits/sec    3             sender
[SUM]   0.00-10.04  sec  1.15 GBytes   980 Mbits/sec                  receiver
";

pub const TIMESTAMPS: &str = "flow,posted (ns),completed (ns),polled (ns),bytes,retransmitted
7,1769850000000000000,1769850000000010000,1769850000000040000,4096,0
7,1769850000000050000,1769850000000060000,1769850000000090000,4096,0
7,1769850000000100000,1769850000000140000,1769850000000170000,4096,1
";

fn chain(wire_rate: u64, rdma_rate: u64, other: &str, settings: &str) -> Vec<String> {
    let switch = |frames| format!("Port Rx  PFC0  PFC3\n---  ---  ---\nEthernet8  0  {frames}\n");
    let folder = Folder::with(&[
        ("eth0-before", &ethtool(1, wire_rate, rdma_rate)),
        ("eth0-after", &ethtool(11, wire_rate, rdma_rate)),
        ("switch-before", &switch("1,000")),
        ("switch-after", &switch("91,000")),
        ("other", other),
    ]);
    let report = folder
        .xio(&format!("diagnose . --set duration=10s --format json {settings}"))
        .exits(0)
        .json();
    let mut rules: Vec<String> = report.rules("findings").into_iter().map(str::to_owned).collect();
    rules.dedup();
    rules
}

#[test]
fn each_cause_explains_the_slow_receiver_and_that_the_pauses() {
    let card =
        link_example("lspci.txt").replace("Non-Volatile memory controller", "Ethernet controller");
    let symptoms = ["rdma_slow_receiver", "pfc_backpressure"];
    assert_eq!(chain(3_300_000_000, 3_300_000_000, "", ""), symptoms);
    assert_eq!(
        chain(3_300_000_000, 3_300_000_000, &card, ""),
        [&["pcie_link_downgraded", "pcie_link_bound"][..], &symptoms].concat()
    );
    assert_eq!(
        chain(3_000_000_000, 6_000_000_000, "", ""),
        [&["rdma_loopback_contention"][..], &symptoms].concat()
    );
    for (facts, settings, cause) in [
        ("nic:eth0,pci,3b:00.0\npci_device:3b:00.0,numa_node,0", "--set cpu_node=1", "remote_numa"),
        ("socket:0,iotlb_miss_rate,3M/s\nsocket:0,iotlb_lookup_rate,9M/s", "", "iommu_misses"),
    ] {
        assert_eq!(
            chain(
                3_000_000_000,
                3_000_000_000,
                &format!("entity,metric,value\n{facts}\n"),
                settings
            ),
            [&[cause][..], &symptoms].concat()
        );
    }
}

#[test]
fn one_snapshot_gives_no_rate_and_asks_for_another() {
    let folder = Folder::with(&[("e", &ethtool(11, 1 << 30, 1 << 30))]);
    assert_eq!(folder.xio("diagnose e --set duration=10s --format json").json().first(), None);
    folder.xio("diagnose e").says("Add a second snapshot");
}

#[test]
fn iperfs_text_gives_the_receivers_sum() {
    check(
        IPERF,
        &[
            ("transfer", "bandwidth", 980e6 / 8.0),
            ("transfer", "retransmits", 3.0),
            ("transfer", "streams", 2.0),
            ("transfer", "requested_window", 8192.0),
        ],
    );
    let folder = Folder::with(&[("i", IPERF)]);
    let first = |settings: &str| {
        folder
            .xio(&format!("diagnose i --format json {settings}"))
            .json()
            .first()
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        [first(""), first("--set line_rate=1Gb/s")],
        ["tcp_window_limited", "line_rate_bound"]
    );
}

#[test]
fn timestamps_split_latency_between_host_and_nic() {
    check(
        TIMESTAMPS,
        &[
            ("flow:7", "nic_latency", 20e-6),
            ("flow:7", "polling_delay", 30e-6),
            ("flow:7", "retransmission_delay", 30e-6),
        ],
    );
    let report = Folder::with(&[("t", TIMESTAMPS)]).xio("diagnose t --format json").json();
    assert_near(report.finding("rdma_polling_delay")["severity"].as_f64(), 0.6, 1e-6);
    Folder::with(&[("t", "posted,completed\n2,1\n")])
        .xio("diagnose t")
        .exits(2)
        .says("t:2: this request's times are out of order");
}

#[test]
fn perftests_json_without_quotes_in_gigabits() {
    let text = "{\ntest_info: {\ntest: RDMA_Read_BW_Test,\nMtu: 4096,\n},\nresults: {\nMsgSize: 65536,\nn_iterations: 5000,\nBW_peak: 0.00,\nBW_average: 98.00,\nMsgRate: 0.186920,\n},\n}\n";
    check(
        text,
        &[("transfer:read_bw", "bandwidth", 98e9 / 8.0), ("transfer:read_bw", "mtu", 4096.0)],
    );
}
