// Why RDMA sends again: no receive was posted, or a packet was lost.

const HOW_RDMA = "two snapshots of rdma statistic and their duration, or xio diagnose -- COMMAND";
/// What min_rnr_timer code 0 means, which programs often leave as it is.
const LONGEST_RNR_WAIT = 655.36 ms;
/// Rarer retries than this, for each packet, are lost in the traffic.
const RETRIES_THAT_MATTER = 0.01%;
/// Each RNR NAK also raises the counters of loss, by up to this many.
const ECHOES_OF_RNR = 3;
/// What going back to a gap takes. It is a few microseconds on new cards and 200 on old ones.
const GAP_COST = 50 us;

/// Receives are posted late, so the sender is told to wait and try again. No packet is lost, though the
/// retry counters rise. It can stall the card's other tenants too.
property rdma_rnr (RdmaPort p) {
  topic: "RDMA";
  source: "The kernel's ib_verbs.h for the timer; Kong et al., Understanding RDMA Microarchitecture Resources for Performance Isolation (NSDI 2023).";
  how: HOW_RDMA;

  let naks = p.rnr_rate;
      is_frequent = naks / p.packet_rate >= RETRIES_THAT_MATTER ?? true;
      ratio stalled = min(naks * (p.rnr_timer ?? LONGEST_RNR_WAIT), 1);
      is_receiver = rate(p.no_receives) >= naks ?? false;
  in
  // A few at start-up are harmless.
  condition: naks >= 0.5/s and (p.rnr_naks ?? 0) + (p.no_receives ?? 0) >= 5;
  evidence timed { when: known(p.rnr_timer); confidence: 0.9; severity: stalled; gain: speedup(stalled); }
  evidence stalls { when: is_frequent; confidence: 0.8; severity: stalled; }
  evidence rare { confidence: 0.4; severity: UNSIZED_SEVERITY; unsized: "the queue pairs' min_rnr_timer, as --set rnr_timer=0.64ms"; }
  explains: cpu_bound on Workload;
  title: "{% if is_receiver %}{{ p }} runs out of posted receives{% else %}The peer of {{ p }} runs out of posted receives{% endif %}";
  advice: """
    There are {{ naks }} RNR NAKs. Each stalls a queue pair for {% if p.rnr_timer %}{{ p.rnr_timer }}{% else %}its min_rnr_timer, which is 655 ms if left at 0, so even a few
    a second can stop it{% endif %}. This is not packet loss.
    Try: keep more receives posted than the sender has requests in flight (a deeper or shared receive queue), and set min_rnr_timer to 12 or less.
  """;

  test "one queue pair, always waiting" { given p.rnr_naks = 15, run.duration = 10 s; expect holds and near(severity, 0.98, 1%); }
  test "a few at start-up" { given p.rnr_naks = 3, p.no_receives = 0, run.duration = 2 s; expect passes; }
  test "one snapshot" { given p.rnr_naks = 15; expect not checked; }
}

/// Packets are lost or come out of order, and RDMA goes back and sends again. A timeout takes tens of milliseconds.
property rdma_retransmits (RdmaPort p) {
  topic: "RDMA";
  source: "The drivers' sequence and timeout counters, less what RNR NAKs add to them; Yu et al., Lumina (SIGCOMM 2023).";
  how: HOW_RDMA;

  let echoes = ECHOES_OF_RNR * (p.rnr_rate ?? 0);
      gaps = max(0, (rate(p.sequence_naks + p.sequence_gaps) ?? rate(p.sequence_naks) ?? rate(p.sequence_gaps)) - echoes);
      timeouts = max(0, rate(p.timeouts) - echoes);
      losses = gaps + timeouts ?? gaps ?? timeouts;
      ratio lost = losses / p.packet_rate;
      ratio stalled = min((timeouts ?? 0) * p.ack_timeout + (gaps ?? 0) * (GAP_COST + (run.rtt ?? 0)), 1);
      by_congestion = rate(p.nic.rx_port_drops) > 0 or rate(p.discards) > 0 ?? false;
  in
  condition: losses >= 1/s and (lost >= RETRIES_THAT_MATTER or stalled >= NOTABLE ?? true);
  confidence: 0.8;
  // Timeouts of different queue pairs overlap, so a port that is busy all the same was not stopped by them.
  evidence stalls { when: stalled >= NOTABLE and (lost >= RETRIES_THAT_MATTER ?? true); severity: stalled; }
  evidence counts { severity: UNSIZED_SEVERITY; unsized: "the application's own timestamps"; }
  explains: cpu_bound on Workload;
  title: "RDMA packets of {{ p }} are lost and sent again";
  advice: """
    There are {% if gaps %}{{ gaps }} gaps in the sequence{{ " and" if timeouts }}{% endif %} {% if timeouts %}{{ timeouts }} timeouts{% endif %}{% if lost %}, for {{ lost }} of the packets{% endif %}.
    {% if by_congestion %}The port discards packets, so congestion is the likely cause.{% endif %}
    Try: check that PFC is on for this priority on every hop and that the MTUs agree, and look for drops and CRC errors on the path:
      ethtool -S {{ p.nic | shell if p.nic else "DEVICE" }} | grep -E 'discard|crc'
  """;

  test "5% loss" {
    given p.sequence_naks = 28, p.timeouts = 36, p.rnr_naks = 0, p.tx_packets = 2748, p.rx_packets = 300, run.duration = 3 s;
    expect holds and level == "high";
  }
  test "the retries that RNR causes" { given p.rnr_naks = 252, p.timeouts = 236, p.sequence_gaps = 247, run.duration = 3 s; expect passes; }
  test "no counters of loss" { given p.tx_packets = 1 M, run.duration = 3 s; expect not checked; }
}

property rdma_retransmits (Flow f) {
  topic: "RDMA";
  how: "a `retransmitted` column beside the timestamps";
  applies: known(f.retransmitted);

  let ratio share = f.retransmitted * f.retransmission_delay / (f.requests * f.latency); in
  condition: f.retransmitted > 0 and share >= NOTABLE;
  confidence: 1;
  severity: share;
  gain: speedup(share);
  title: "Retransmissions take {{ share }} of flow {{ f }}'s latency";
  advice: """
    {{ f.retransmitted }} of {{ f.requests }} requests were sent again, and each took {{ f.retransmission_delay }} longer for it.
    Try: find where packets are dropped; a delay of tens of milliseconds is a timeout, which a lower ACK timeout would shorten.
  """;

  test "one request in a hundred waits 1 ms" {
    given f.requests = 1000, f.retransmitted = 10, f.nic_latency = 20 us, f.retransmitted_latency = 1010 us;
    expect holds and near(f.retransmission_delay, 1 ms, 0.1%) and near(severity, 0.5, 0.1%);
  }
}
