/// Rarer retries than this, for each packet, are lost in the traffic. No source gives a threshold.
const RETRIES_THAT_MATTER = 0.01%;
/// Rarer losses than this are strays: even timeouts then take under 7% of a queue pair's time.
const STRAY_LOSSES = 1/s;
/// Each RNR NAK also raises the counters of loss, by up to this many.
const ECHOES_OF_RNR = 3;
/// What going back to a gap takes. It is a few microseconds on new cards and 200 on old ones.
const GAP_COST = 50 us;

/// Packets are lost or come out of order, and RDMA goes back and sends again. A timeout takes tens
/// of milliseconds.
property rdma_retransmits (RdmaPort port) {
  topic: "RDMA";
  source: """
    The drivers' sequence and timeout counters, less what RNR NAKs add to them; Yu et al., Lumina
    (SIGCOMM 2023).
  """;
  how: HOW_RDMA;

  let caused_by_rnr = ECHOES_OF_RNR * (port.rnr_rate ?? 0);
      gaps =
        max(0, sum_of_known(rate(port.sequence_naks), rate(port.sequence_gaps)) - caused_by_rnr);
      timeouts = max(0, rate(port.timeouts) - caused_by_rnr);
      losses = sum_of_known(gaps, timeouts);
      ratio lost = losses / port.packet_rate;
      ratio stalled =
        min((timeouts ?? 0) * port.ack_timeout + (gaps ?? 0) * (GAP_COST + (run.rtt ?? 0)), 1);
      is_frequent = possibly(lost >= RETRIES_THAT_MATTER);
      by_congestion = surely(rate(port.nic.rx_port_drops) > 0 or rate(port.discards) > 0);
  in
  condition: losses >= STRAY_LOSSES and possibly(lost >= RETRIES_THAT_MATTER or stalled >= NOTABLE);
  confidence: 0.8;

  // Timeouts of different queue pairs overlap, so they did not stop a port that is busy all the
  // same. They size the finding only if they are frequent among its packets.
  evidence stalls { when: stalled >= NOTABLE and is_frequent; severity: stalled; }
  evidence counts { severity: UNSIZED_SEVERITY; unsized: "the application's own timestamps"; }
  explains: cpu_bound on Workload;
  title: "RDMA packets of {{ port }} are lost and sent again";
  advice: """
    {% if gaps and timeouts %}
    Gaps in the sequence come at a rate of {{ gaps }}, and timeouts at {{ timeouts }}.
    {% elif gaps %}
    Gaps in the sequence come at a rate of {{ gaps }}.
    {% else %}
    Timeouts come at a rate of {{ timeouts }}.
    {% endif %}
    {% if lost %}That is {{ lost }} of the packets.{% endif %}
    {% if by_congestion %}The port discards packets, so congestion is the likely cause.{% endif %}
    Try: check that PFC is on for this priority on every hop and that the MTUs agree, and look for
    drops and CRC errors on the path:
      ethtool -S {{ port.nic | shell if port.nic else "DEVICE" }} | grep -E 'discard|crc'
  """;

  test "5% loss" {
    given port.sequence_naks = 28, port.timeouts = 36, port.rnr_naks = 0;
    given port.tx_packets = 2748, port.rx_packets = 300, run.duration = 3 s;
    expect holds and level == "high";
  }
  test "the retries that RNR causes" {
    given port.rnr_naks = 252, port.timeouts = 236, port.sequence_gaps = 247, run.duration = 3 s;
    expect passes;
  }
  test "no counters of loss" {
    given port.tx_packets = 1 M, run.duration = 3 s;
    expect not checked;
  }
}

// The same from an application's own timestamps, which give the delay itself.
property rdma_retransmits (Flow flow) {
  topic: "RDMA";
  how: "a `retransmitted` column beside the timestamps";
  applies: known(flow.retransmitted);

  let ratio share = flow.retransmitted * flow.retransmission_delay / (flow.requests * flow.latency);
  in
  condition: flow.retransmitted > 0 and share >= NOTABLE;
  confidence: 1;
  severity: share;
  gain: speedup(share);
  title: "Retransmissions take {{ share }} of flow {{ flow }}'s latency";
  advice: """
    {{ flow.retransmitted }} of {{ flow.requests }} requests were sent again, and each took
    {{ flow.retransmission_delay }} longer for it.
    Try: find where packets are dropped; a delay of tens of milliseconds is a timeout, which a lower
    ACK timeout would shorten.
  """;

  test "one request in a hundred waits 1 ms" {
    given flow.requests = 1000, flow.retransmitted = 10;
    given flow.nic_latency = 20 us, flow.retransmitted_latency = 1010 us;
    expect holds and near(flow.retransmission_delay, 1 ms, 0.1%) and near(severity, 0.5, 0.1%);
  }
}
