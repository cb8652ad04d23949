// The rules about a benchmark's own figures, for network benchmarks.

/// A collective's largest size is past a cliff under this share of the best size's rate.
const COLLECTIVE_CLIFF = 70%;
/// On an idle fabric, RDMA's 99th percentile is within twice its median.
const RDMA_TAIL = 5;

property core_bound (Transfer transfer) {
  topic: "CPU";
  how: "iperf3 -V, or --json";
  tags: limits;
  applies: transfer.tool == "iperf3" and not transfer.paced;

  let end = if transfer.sender_cpu >= transfer.cpu_busy then "sender" else "receiver"; in
  // Since version 3.16 each stream has a thread of its own.
  condition:
    transfer.cpu_busy >= CORE_FULL
    and (transfer.cpu_busy <= MOST_AT_WORK or transfer.cpu_busy >= CORE_FULL * transfer.streams)
    and possibly(transfer.one_way < LINE_FULL * transfer.best_goodput);
  confidence: 0.9;
  severity: min(transfer.cpu_busy, 1);
  level: medium;
  explains: cpu_bound on Workload, slow_peer on Dependency;
  title: "iperf3's {{ end }} is out of CPU";
  advice: """
    It uses {{ transfer.cpu_busy }} of a CPU at {{ transfer.bandwidth | bits }}, so this measures
    that CPU, and not the network.
    Try: more streams (-P 4 from iperf 3.16 on, or several processes), -Z to send without copying,
    or a larger MTU.
  """;

  test "a sender at 100%" {
    given transfer.tool = "iperf3", transfer.sender_cpu = 100%, transfer.receiver_cpu = 69%;
    expect holds and end == "sender";
  }
}

property throughput_cliff (Transfer transfer) {
  topic: "networks";
  how: "a run over several sizes";
  applies: known(transfer.best_bandwidth);

  let ratio kept = transfer.bandwidth / transfer.best_bandwidth; in
  condition: kept < COLLECTIVE_CLIFF;
  confidence: 0.8;
  severity: 1 - kept;
  title: "The largest messages get only {{ kept }} of the best size's rate";
  advice: """
    Messages of {{ transfer.message_size }} reach {{ transfer.bandwidth }}, and smaller ones
    {{ transfer.best_bandwidth }}. Long bursts meet congestion, or another algorithm is chosen.
    Try: look for pauses and retransmissions in two snapshots of ethtool -S, and compare
    NCCL_ALGO=Ring with NCCL_ALGO=Tree.
  """;

  test "a collective that collapses" {
    given transfer.bandwidth = 5 GB/s, transfer.best_bandwidth = 20 GB/s;
    expect holds and severity == 0.75;
  }
}

property tail_latency (Transfer transfer) {
  topic: "RDMA";
  how: "perftest's latency table";
  applies: known(transfer.latency_p99);

  let times = transfer.latency_p99 / transfer.latency_p50; in
  condition: times >= RDMA_TAIL;
  confidence: 0.8;
  severity: UNSIZED_SEVERITY;
  unsized: "the application's own timestamps";
  title: "One message in a hundred takes {{ times }} times the median";
  advice: """
    The median is {{ transfer.latency_p50 }}, and the 99th percentile {{ transfer.latency_p99 }}.
    Try: pin it to a quiet CPU beside the card, turn off deep sleep states, and look for pauses.
  """;

  test "a long tail in perftest" {
    given transfer.latency_p50 = 2 us, transfer.latency_p99 = 40 us;
    expect holds;
  }
}
