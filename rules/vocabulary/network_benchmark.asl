// What a network benchmark, or an application, says of its own traffic.

/// The TCP payload of a packet at Ethernet's default MTU of 1500 B.
const ASSUMED_SEGMENT = 1448 B;
/// A report lists the flows if there are no more than this, which keeps its head short.
const FLOWS_ALL_LISTED = 4;

/// One run of a network benchmark.
entity Transfer {
  one nic: Nic inverse many transfers;
  one port: RdmaPort inverse many transfers;
  many links: PciDevice = nic.links;
  path: nic, links;

  /// iperf3, perftest or nccl-tests.
  fact tool: text;
  /// `tcp`, `udp` or `rdma`.
  fact protocol: text;
  fact operation: text;
  fact link_layer: text = port.link_layer;
  /// The data came to this end.
  fact receives: bool = false;
  /// The data went both ways, and its figures are sums.
  fact both_ways: bool = false;
  /// Both ends were on one host or card.
  fact is_loopback: bool = false;
  fact duration: s;
  /// Connections or queue pairs.
  fact streams: count = 1;
  /// Requests in flight on each stream.
  fact depth: count;
  fact ranks: count;
  fact hosts: count;
  fact message_size: B;
  fact mtu: B = port.mtu;
  fact segment_size: B = nic.mtu - TCP_HEADERS ?? ASSUMED_SEGMENT;

  /// Goodput; for nccl-tests, the bus bandwidth of the largest size.
  gauge bandwidth: B/s;
  fact requested_bandwidth: B/s;
  /// It reached the rate that it asked for, so nothing else limited it.
  fact paced: bool = surely(bandwidth >= REQUESTED_RATE_MET * requested_bandwidth);
  gauge message_rate: 1/s;
  gauge latency: s;
  fact latency_p50: s;
  fact latency_p99: s;
  fact latency_p999: s;
  fact rtt: s = run.rtt;
  fact jitter: s;
  fact retransmits: count;
  fact packets: count;
  fact lost_packets: count;
  /// The window that `-w` asked for, for each stream.
  fact requested_window: B;
  /// The largest window that the peer offered a stream.
  fact peer_window: B;
  /// The sender's mean window for a stream.
  fact congestion_window: B;
  /// The share of one CPU that the busier end used.
  gauge cpu_busy: ratio = max(sender_cpu, receiver_cpu);
  gauge sender_cpu: ratio;
  gauge receiver_cpu: ratio;
  fact min_rtt: s;
  /// The standard deviation of its intervals' rates over their mean, without the first.
  fact rate_variation: ratio;
  /// The rate of the best size, where several were tried.
  fact best_bandwidth: B/s;

  /// Goodput in one direction. A collective's bus bandwidth does not give it.
  derived one_way: B/s =
    if surely(tool == "nccl-tests") then unknown
    else if both_ways then bandwidth / 2
    else bandwidth;
  derived line_rate: B/s = run.line_rate ?? nic.line_rate;
  /// The share of the line rate that can be payload.
  derived efficiency: ratio =
    if surely(protocol == "tcp") then tcp_efficiency(segment_size)
    else if surely(protocol == "udp")
      then tcp_efficiency(min(message_size, segment_size) ?? segment_size)
    else rdma_efficiency(self, min(mtu ?? BEST_RDMA_MTU, message_size ?? BEST_RDMA_MTU));
  /// What headers leave of the line rate.
  derived best_goodput: B/s = line_rate * efficiency;

  summary: """
    {{ tool if tool else "transfer" }} {{ id }}:
    {% if bandwidth %}{{ bandwidth }} ({{ bandwidth | bits }})
    {%- else %}{{ latency_p50 if latency_p50 else latency }}{% endif %}
    {%- if duration %} over {{ duration }}{% endif %}
    {%- if protocol != "tcp" and message_size %}, in messages of {{ message_size }}{% endif %}
    {%- if lost_packets %}, {{ lost_packets }} of {{ packets }} packets lost{% endif %}
  """;
}

function goodput_received(Transfer transfer) =
  if transfer.receives or transfer.both_ways or transfer.is_loopback then transfer.one_way else 0;
function goodput_sent(Transfer transfer) =
  if transfer.receives and not transfer.is_loopback then 0 else transfer.one_way;

/// A queue pair of an application, from its own timestamps or rates.
entity Flow {
  /// The host at its other end.
  fact peer: text;
  /// Its path gave it congestion notifications.
  fact is_congested: bool;
  fact duration: s = run.duration;
  counter requests: count;
  counter bytes: B;
  gauge bandwidth: B/s = rate(bytes);
  /// From posting a request to the NIC's completion.
  gauge nic_latency: s;
  fact least_nic_latency: s;
  fact nic_latency_p99: s;
  /// From the NIC's completion to the poll that found it.
  gauge polling_delay: s;
  /// Requests that were sent again.
  counter retransmitted: count;
  /// The mean `nic_latency` of those requests.
  gauge retransmitted_latency: s;

  derived latency: s = nic_latency + (polling_delay ?? 0);
  /// Requests that are posted and not yet complete, by Little's Law.
  derived outstanding: count = rate(requests) * nic_latency;
  /// What a retransmission adds to a request: its latency, less the mean of all other requests.
  derived retransmission_delay: s =
    retransmitted_latency
    - (nic_latency * requests - retransmitted_latency * retransmitted) / (requests - retransmitted);
  /// The head of a report lists it.
  derived is_one_of_few: bool = count(Flow) <= FLOWS_ALL_LISTED;

  summary: """
    {% if polling_delay and is_one_of_few %}
    flow {{ id }}: {{ latency }} a request, {{ nic_latency }} of it on the NIC and the network
    {% endif %}
  """;
}
