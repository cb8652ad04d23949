// The RDMA and PFC rules, from a packet capture.

const HOW_ROCE_CAPTURE = "a capture of both directions of the RoCE traffic";
/// Lumina measured both of a NAK's latencies at a few microseconds on new cards, and at 150 us or
/// more on the slow ones.
const SLOW_NAK = 50 us;

property rdma_retransmits (RoceFlow flow) {
  topic: "RDMA";
  how: HOW_ROCE_CAPTURE;
  applies: flow.is_main;

  let losses = flow.naks + flow.timeouts;
      ratio share = min((flow.nak_recovery_time + flow.timeout_time) / flow.duration, 1);
      generation = flow.nack_generation_latency ?? 0;
      // The way from the tap to the sender and back is taken to be like that to the receiver.
      reaction = max(0, flow.nack_reaction_latency - (flow.min_rtt ?? 0)) ?? 0;
      is_card_slow =
        max(generation, reaction) >= SLOW_NAK
        and (generation + reaction) * flow.naks >= flow.nak_recovery_time / 2;
  in
  condition: losses >= 2 and (share >= NOTABLE or flow.waste >= NOTABLE);
  confidence: 0.9;
  severity: max(share, flow.waste);
  gain: speedup(max(share, flow.waste));
  explains: rdma_retransmits on RdmaPort;

  evidence timeouts {
    when: flow.timeout_time > flow.nak_recovery_time;
    title: "Lost RDMA packets wait for timeouts";
    advice: """
      {{ flow.timeouts }} of {{ losses }} losses brought no NAK, as when a message's last packet or
      its acknowledgement is lost. The sender stood still for {{ flow.timeout_time }}.
      Try: find where packets are dropped, and check that PFC is on for this priority on every hop.
      Meanwhile, lower the queue pair's ACK timeout.
    """;
  }
  evidence slow_card {
    when: is_card_slow;
    title: """
      The {{ "receiving" if generation | number > reaction | number else "sending" }} NIC is slow to
      recover lost RDMA packets
    """;
    advice: """
      After each of {{ flow.naks }} losses in its {{ flow.operation }}s, the NAK takes
      {{ flow.nack_generation_latency }} to come, and the packet {{ flow.nack_reaction_latency }}
      more. A recent card takes a few microseconds for each.
      Try: keep this traffic lossless with PFC, and update or replace the card.
    """;
  }
  evidence network {
    title: "The network loses RDMA packets";
    advice: """
      The cards recover promptly from each of {{ flow.naks }} losses, but {{ flow.waste }} of all
      packets are sent again, since each loss repeats all that followed it.
      Try: check that PFC is on for this priority on every hop, and look for drops and CRC errors on
      the path.
    """;
  }

  test "a card that takes 80 ms to ask for a read again" {
    given flow.naks = 10, flow.nack_generation_latency = 80 ms, flow.nack_reaction_latency = 5 us;
    given flow.nak_recovery_time = 0.8 s, flow.timeouts = 0, flow.timeout_time = 0;
    given flow.duration = 1 s, flow.packets = 1000, flow.retransmitted_packets = 500;
    expect holds and evidence == "slow_card";
  }
}

property rdma_rnr (RoceFlow flow) {
  topic: "RDMA";
  how: HOW_ROCE_CAPTURE;
  applies: flow.is_main and flow.operation != "read";

  let ratio share = min(flow.rnr_time / flow.duration, 1);
      wait = flow.rnr_time / flow.rnr_naks;
  in
  condition: if flow.has_replies then flow.rnr_naks >= 2 and share >= NOTABLE else unknown;
  confidence: 1;
  severity: share;
  gain: speedup(share);
  explains: rdma_retransmits, rdma_rnr on RdmaPort;
  title: "The receiver runs out of posted receives";
  advice: """
    {{ flow.rnr_naks }} "receiver not ready" replies each stall the queue pair for {{ wait }}. This
    is not packet loss.
    Try: keep more receives posted than the sender has requests in flight, and set min_rnr_timer to
    between 1 and 12.
  """;

  test "waits in a capture" {
    given flow.operation = "send", flow.rnr_naks = 100, flow.rnr_time = 1 s, flow.duration = 2 s;
    expect holds and severity == 0.5;
  }
}

/// A capture shows more retransmissions than the card's own counters admit.
property rdma_counters_wrong (Capture capture) {
  topic: "RDMA";
  source: "Yu et al., Lumina (SIGCOMM 2023), which found counters that stay at 0 on two cards.";
  how: "a capture, and snapshots of the sender's rdma statistic from before it and after it";
  applies: count(RoceFlow) > 0;

  let seen = sum_known(flow.naks + flow.timeouts where flow in RoceFlow);
      counted =
        sum_known(sum_of_known(sum_of_known(port.sequence_naks, port.timeouts),
            sum_of_known(port.sequence_gaps, port.duplicates)) where port in RdmaPort);
  in
  condition: seen >= SEVERAL_EVENTS and counted < seen / 2;
  confidence: 0.8;
  severity: UNSIZED_SEVERITY;
  level: low;
  unsized: "nothing: it costs no time";
  title: "The NIC's counters of retransmissions are wrong";
  advice: """
    The capture shows {{ seen }} recoveries, and the counters {{ counted }}.
    Try: check that the snapshots span the capture. If they do, trust the packets, and do not base
    alerts on these counters.
  """;

  test "a counter that stays at 0" {
    given RoceFlow.naks = 100, RoceFlow.timeouts = 0, RdmaPort.sequence_naks = 0;
    expect holds;
  }
  test "they agree" {
    given RoceFlow.naks = 100, RoceFlow.timeouts = 0, RdmaPort.sequence_naks = 100;
    expect passes;
  }
  test "no counters" { given RoceFlow.naks = 100, RoceFlow.timeouts = 0; expect not checked; }
}

property pfc_backpressure (PausedPriority queue) {
  topic: "PFC";
  how: HOW_ROCE_CAPTURE;

  condition: queue.paused >= PAUSED;
  confidence: if known(run.line_rate) then 0.9 else 0.7;
  severity: queue.paused;
  gain: speedup(queue.paused);
  title: """
    {{ "Priority " ~ queue.priority if queue.priority else "The link" }} is paused for
    {{ queue.paused }} of the time
  """;
  advice: """
    The port sent {{ queue.pauses }} pause frames, so it, or something behind it, takes packets more
    slowly than they come.
    Try: diagnose the receiver, or follow the pauses through the switch:
      show pfc counters
  """;

  test "pauses that are ended early" {
    given queue.resumed_time = 0.3 s, queue.resumed_quanta = 10000 * 65535, queue.duration = 1 s;
    given queue.renewed_time = 0, queue.renewed_quanta = 0;
    expect holds and near(severity, 0.3, 0.1%);
  }
}

property pfc_storm (PausedPriority queue) {
  topic: "PFC";
  how: HOW_ROCE_CAPTURE;

  condition: queue.paused >= STOPPED and queue.paused_time >= LASTING_FLOW;
  confidence: 0.9;
  severity: queue.paused;
  explains: rdma_retransmits on RoceFlow;
  silences: pfc_backpressure, pfc_before_ecn;
  title: "{{ queue }} pauses its peer without end";
  advice: "Try: find what is behind that port, and why it takes no packets.";

  test "each pause is renewed" {
    given queue.renewed_time = 1 s, queue.renewed_quanta = 10000 * 65535, queue.duration = 1 s;
    given queue.resumed_time = 0, queue.resumed_quanta = 0;
    expect holds;
  }
}

property pfc_before_ecn (PausedPriority queue) {
  topic: "PFC";
  how: HOW_ROCE_CAPTURE;
  applies: count(RoceFlow) > 0;

  let first_signal = min_known(flow.first_signal where flow in RoceFlow);
      signals = sum_known(flow.ecn_marks + flow.cnps where flow in RoceFlow);
  in
  // A capture that begins in the midst of congestion has either first, by chance.
  condition:
    queue.paused >= PAUSED
    and (signals == 0 or (queue.first_pause < first_signal and signals < queue.pauses));
  confidence: 0.8;
  severity: queue.paused;
  explains: pfc_backpressure;
  title: "Pauses come before any packet is marked";
  advice: """
    There are {{ queue.pauses }} pauses, and {{ signals }} marks and notifications. So every flow of
    the priority is stopped, where marks would slow only those at fault.
    Try: turn ECN on for this priority, with the switch's Kmin well below its pause threshold:
      ecnconfig -l; mmuconfig -l
  """;

  test "pauses and no marks, in a capture" {
    given queue.resumed_time = 0.3 s, queue.resumed_quanta = 1 G, queue.duration = 1 s;
    given queue.renewed_time = 0, queue.renewed_quanta = 0;
    given RoceFlow.ecn_marks = 0, RoceFlow.cnps = 0;
    expect holds;
  }
}
