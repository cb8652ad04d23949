// An RNR NAK is the reply "receiver not ready": a message came, and no receive was posted for it.

/// What min_rnr_timer code 0 means, which programs often leave as it is.
const LONGEST_RNR_WAIT = 655.36 ms;
/// At that wait, this many NAKs stall a queue pair for a third of the time.
const RNR_NAKS_THAT_MATTER = 0.5/s;
/// Fewer NAKs than this in a whole run are taken for the harmless ones of its start.
const FEWEST_RNR_NAKS = 5;

/// Receives are posted late, so the sender is told to wait and try again. No packet is lost, though
/// the retry counters rise. It can stall the card's other tenants too.
property rdma_rnr (RdmaPort port) {
  topic: "RDMA";
  source: """
    The kernel's ib_verbs.h for the timer; Kong et al., Understanding RDMA Microarchitecture
    Resources for Performance Isolation (NSDI 2023).
  """;
  how: HOW_RDMA;

  let naks = port.rnr_rate;
      is_frequent = possibly(naks / port.packet_rate >= RETRIES_THAT_MATTER);
      ratio stalled = min(naks * (port.rnr_timer ?? LONGEST_RNR_WAIT), 1);
      is_receiver = surely(rate(port.no_receives) >= naks);
  in
  condition:
    naks >= RNR_NAKS_THAT_MATTER
    and sum_of_known(port.rnr_naks, port.no_receives) >= FEWEST_RNR_NAKS;

  evidence timed {
    when: known(port.rnr_timer);
    confidence: 0.9;
    severity: stalled;
    gain: speedup(stalled);
  }
  evidence stalls { when: is_frequent; confidence: 0.8; severity: stalled; }
  // With so many packets between the NAKs, the waits cannot have been as long as is assumed.
  evidence rare {
    confidence: 0.4;
    severity: UNSIZED_SEVERITY;
    unsized: "the queue pairs' min_rnr_timer, as --set rnr_timer=0.64ms";
  }
  explains: cpu_bound on Workload;
  title: "{{ 'The peer of ' if not is_receiver }}{{ port }} runs out of posted receives";
  advice: """
    "Receiver not ready" replies (RNR NAKs) come at a rate of {{ naks }}. Each stalls a queue pair
    {% if port.rnr_timer %}
    for {{ port.rnr_timer }}.
    {% else %}
    for its min_rnr_timer, which is 655 ms if left at 0, so even a few a second can stop it.
    {% endif %}
    This is not packet loss.
    Try: keep more receives posted than the sender has requests in flight (a deeper or shared
    receive queue), and set min_rnr_timer to between 1 and 12.
  """;

  test "one queue pair, always waiting" {
    given port.rnr_naks = 15, run.duration = 10 s;
    expect holds and near(severity, 0.98, 1%);
  }
  test "a few at start-up" {
    given port.rnr_naks = 3, port.no_receives = 0, run.duration = 2 s;
    expect passes;
  }
  test "one snapshot" { given port.rnr_naks = 15; expect not checked; }
}
