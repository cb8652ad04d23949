/// Pauses take a share of the time while traffic still flows. They stop every flow of that
/// priority, and not only the congested one.
property pfc_backpressure (Nic nic) {
  topic: "PFC";
  source: """
    The drivers' pause timers. A frame asks for at most 65,535 quanta, so frames alone give an upper
    bound.
  """;
  how: HOW_NIC;
  applies:
    nic.in_use
    and could_be_counted(known(nic.rx_pauses)
      or known(nic.rx_paused_time)
      or known(nic.tx_paused_time));

  // The direction with more pauses is judged.
  let ratio paused = larger_known(nic.rx_paused, nic.tx_paused);
      // Snapshots without times are taken to have been made around the benchmark.
      frames = larger_known(nic.rx_pauses, nic.tx_pauses);
      ratio paused_at_most =
        larger_known(nic.most_rx_paused, nic.most_tx_paused)
        ?? paused_at_most(frames / max_known(transfer.duration where transfer in nic.transfers),
          nic.line_rate);
      paused_by_peer =
        surely(if known(paused) then nic.rx_paused >= paused else nic.rx_pauses >= frames);
  in
  evidence timers {
    when: known(paused);
    condition: paused >= PAUSED;
    confidence: 0.9;
    severity: paused;
    gain: speedup(paused);
  }
  evidence frames {
    condition: bound_shows_pauses(paused_at_most);
    confidence: 0.6;
    severity: UNSIZED_SEVERITY;
    unsized: "a driver that times its pauses";
  }
  explains: cpu_bound on Workload;
  title: """
    {{ nic }} {{ "is paused" if paused_by_peer else "pauses its peer" }}
    for {{ paused if paused else "up to " ~ paused_at_most }} of the time
  """;
  advice: """
    {% if paused_by_peer %}
    Something further on takes less than is sent: a congested switch port, or a slow receiver.
    Try: diagnose the receivers, and follow the pauses through the switch:
      show pfc counters
    {% else %}
    This host takes packets more slowly than they come.
    Try: look at its PCIe link, its NUMA placement and its IOMMU:
      sudo xio diagnose --duration 10s
    {% endif %}
  """;

  test "paused for a third" {
    given nic.rx_paused_time = 3 s, run.duration = 10 s;
    expect holds and severity == 0.3 and paused_by_peer;
  }
  test "a moment" {
    given nic.rx_paused_time = 20 ms, nic.rx_pauses = 9 k, run.duration = 10 s;
    expect passes;
  }
  test "frames since boot" { given nic.rx_pauses = 9 M; expect not checked; }
}

// The same on a switch, which counts only frames.
property pfc_backpressure (SwitchPort port) {
  topic: "PFC";
  how: HOW_SWITCH;
  applies: known(port.rx_pauses);

  let frame_rate = max(rate(port.rx_pauses), rate(port.tx_pauses) ?? 0);
      ratio paused_at_most = most_paused(port, frame_rate);
      paused_by_peer = rate(port.rx_pauses) >= frame_rate;
  in
  condition: bound_shows_pauses(paused_at_most);
  confidence: 0.7;
  severity: UNSIZED_SEVERITY;
  unsized: "the hosts' pause timers, from ethtool -S";
  title: "{{ port }} {{ 'is paused by its peer' if paused_by_peer else 'pauses its peer' }}";
  advice: """
    Pause frames come at a rate of {{ frame_rate }}, which can stop the link for up to
    {{ paused_at_most }} of the time.
    {% if paused_by_peer %}
    Try: diagnose the device on that port, which takes less than it is sent.
    {% else %}
    Try: find the port that receives pauses, or the queue that is congested.
    {% endif %}
  """;

  test "thousands of frames a second" {
    given port.rx_pauses = 50 k, run.duration = 10 s;
    expect holds;
  }
}
