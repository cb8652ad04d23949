// What a packet capture shows. It is taken at one point of the path, which is here called the tap.

/// A flow or a service counts from this share of the largest flow's bytes, or of the capture's
/// packets. A capture also holds its own shell's traffic and the like.
const MAIN_TRAFFIC = 10%;

entity Capture {
  fact packets: count;
  fact bytes: B;
  fact duration: s;
  derived tcp_flows: count = count(TcpFlow);
  derived roce_flows: count = count(RoceFlow);
  derived largest_tcp_flow: B = max_known(flow.bytes where flow in TcpFlow);
  derived largest_roce_flow: B = max_known(flow.bytes where flow in RoceFlow);
  /// The share of TCP's bytes that were acknowledged, and that the capture itself dropped.
  derived uncaptured: ratio =
    sum_known(flow.uncaptured_bytes where flow in TcpFlow)
    / sum_known(flow.bytes where flow in TcpFlow);

  summary: """
    capture: {{ packets }} packets ({{ bytes }}) over {{ duration }}
    {%- if tcp_flows | number %}, TCP flows: {{ tcp_flows }}{% endif %}
    {%- if roce_flows | number %}, RoCE flows: {{ roce_flows }}{% endif %}
    {%- if uncaptured and uncaptured | number >= 0.01 %}.
    The capture itself dropped {{ uncaptured }} of the data, which is no fault of the network
    {%- endif %}
  """;
}

/// One direction of a TCP connection. Its id is `sender>receiver`.
entity TcpFlow {
  /// From its first data to its last.
  fact duration: s;
  /// Each byte counts once.
  fact bytes: B;
  /// Those of them that were acknowledged, and that the capture lacks.
  fact uncaptured_bytes: B;
  /// Packets with data. With offload, one holds many segments.
  fact packets: count;
  fact segments: count;
  fact segment_size: B;
  fact retransmitted_packets: count;
  /// The same in segments.
  fact retransmits: count;
  fact reordered_packets: count;
  /// Retransmissions after a silence of 200 ms or more, and those silences.
  fact timeouts: count;
  fact timeout_time: s;
  fact rtt: s;
  fact min_rtt: s;
  /// The largest window that the receiver offered. Only the handshake gives its scale.
  fact peer_window: B;
  fact zero_windows: count;
  /// Time with data on its way past the tap, or with no room for any.
  fact busy_time: s;
  /// The part of that in which the window was full, and near its largest.
  fact full_window_time: s;
  /// The part in which it was full because unread data had shrunk it.
  fact closed_window_time: s;
  /// The standard deviation of its rate from one fifth of a second to the next, over the mean.
  fact rate_variation: ratio;

  derived bandwidth: B/s = bytes / duration;
  derived best_goodput: B/s = run.line_rate * tcp_efficiency(segment_size ?? ASSUMED_SEGMENT);
  derived is_main: bool = possibly(bytes >= MAIN_TRAFFIC * the_capture().largest_tcp_flow);
  derived is_largest: bool = surely(bytes == the_capture().largest_tcp_flow);

  summary: """
    {% if is_largest and bandwidth %}
    largest TCP flow, {{ id }}: {{ bandwidth | bits }} over {{ duration }}
    {%- if rtt %}, round trip {{ rtt }}{% endif %}
    {% endif %}
  """;
}

function the_capture() = first(capture in Capture with true);

/// All the TCP connections to one server's address and port.
entity TcpService {
  fact connections: count;
  /// Its share of the capture's TCP packets with data.
  fact packet_share: ratio;
  /// From each connection's first data to its last, summed.
  fact time: s;
  /// Requests that got a reply.
  fact exchanges: count;
  /// From the end of each request to the start of its reply, at the server.
  fact server_time: s;
  /// The geometric mean of those times, which a few long ones move little.
  fact typical_reply_time: s;
  /// One least round trip for each exchange.
  fact network_time: s;
  /// Small segments that were held back until a delayed acknowledgement came, and those delays.
  fact nagle_stalls: count;
  fact nagle_time: s;
  derived is_main: bool = possibly(packet_share >= MAIN_TRAFFIC);
}

/// The requests of one RoCEv2 queue pair, and the responses.
/// Its id is `requester>responder/number`.
entity RoceFlow {
  /// `send`, `write` or `read`, whichever has most packets.
  fact operation: text;
  /// The capture holds the other direction too.
  fact has_replies: bool = true;
  fact duration: s;
  fact bytes: B;
  fact packets: count;
  fact retransmitted_packets: count;
  /// From the tap to the responder and back.
  fact min_rtt: s;
  /// Reports of a gap in the sequence. For a read, that is asking for it again. Those that only
  /// follow a "receiver not ready" are left out.
  fact naks: count;
  /// From the first packet after a lost one to the receiver's NAK.
  fact nack_generation_latency: s;
  /// From the NAK to the lost packet's coming again.
  fact nack_reaction_latency: s;
  /// The time between those two ends, in all. Whatever is sent in it is wasted.
  fact nak_recovery_time: s;
  /// The times that it went back with no NAK, and the silences before them.
  fact timeouts: count;
  fact timeout_time: s;
  /// "Receiver not ready" replies, and the waits after them.
  fact rnr_naks: count;
  fact rnr_time: s;

  fact ecn_marks: count;
  /// Congestion notification packets.
  fact cnps: count;
  /// When its first mark or CNP passed, from the start of the capture.
  fact first_signal: s;
  /// From a mark to the CNP for it.
  fact cnp_delay: s;
  /// How much of its rate it gives up after CNPs.
  fact rate_cut: ratio;
  /// From the last CNP until it has 90% of its rate again.
  fact rate_recovery_time: s;
  /// The time that the lower rate costs after the last CNPs, in all.
  fact rate_recovery_loss: s;

  derived bandwidth: B/s = bytes / duration;
  /// Go-back-N sends again all that followed a lost packet.
  derived waste: ratio = retransmitted_packets / packets;
  derived is_main: bool = possibly(bytes >= MAIN_TRAFFIC * the_capture().largest_roce_flow);
  derived is_largest: bool = surely(bytes == the_capture().largest_roce_flow);

  summary: """
    {% if is_largest and bandwidth %}
    largest RoCE flow, {{ id }}: {{ operation }}s at {{ bandwidth | bits }} over {{ duration }}
    {% endif %}
  """;
}

/// The pause frames that one port sent for one priority. Its id is `address/priority`.
entity PausedPriority {
  /// It has none if the frames pause the whole link.
  fact priority: count;
  fact pauses: count;
  /// From the start of the capture.
  fact first_pause: s;
  fact duration: s;
  /// The pauses that a frame of no quanta ended: how long they lasted, and what they asked for.
  fact resumed_time: s;
  fact resumed_quanta: count;
  /// The same of the others, up to the next frame.
  fact renewed_time: s;
  fact renewed_quanta: count;

  derived quantum: s = PAUSE_QUANTUM / (run.line_rate ?? ASSUMED_LINE_RATE);
  derived paused_time: s =
    min(resumed_time, resumed_quanta * quantum) + min(renewed_time, renewed_quanta * quantum);
  derived paused: ratio = paused_time / duration;
}
