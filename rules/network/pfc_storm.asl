// In a storm a port is paused nearly all the time, and nearly nothing gets through. No source gives
// thresholds, so these two are chosen close to those extremes.

/// A port is stopped if it is paused for this share of the time.
const STOPPED = 90%;
/// Nothing gets through if under this share of its line is in use.
const NO_TRAFFIC = 2%;

/// The share of the run in which one direction of a port stands still.
function time_stopped(Nic nic, ratio paused, float load) =
  share_of_time(paused >= STOPPED
    and possibly(load < NO_TRAFFIC * (nic.line_rate ?? ASSUMED_LINE_RATE)));

/// A queue is or was paused with no traffic getting through, or the watchdog fired.
property pfc_storm (Nic nic) {
  topic: "PFC";
  source: """
    Guo et al., RDMA over Commodity Ethernet at Scale (SIGCOMM 2016); Bai et al., Empowering Azure
    Storage with RDMA (NSDI 2023).
  """;
  how: HOW_NIC;
  applies: nic.in_use and could_be_counted(known(nic.rx_paused_time) or known(nic.pause_storms));

  let ratio as_victim = time_stopped(nic, nic.rx_paused, nic.tx_load);
      ratio as_culprit = time_stopped(nic, nic.tx_paused, nic.rx_load);
      is_culprit = surely(rate(nic.pause_storms) > 0) or surely(as_culprit > 0);
      ratio stopped = larger_known(as_victim, as_culprit);
  in
  condition: is_culprit or stopped > 0;
  confidence: 1;

  evidence timed { when: stopped > 0; severity: stopped; }
  evidence events { severity: HARMFUL_SEVERITY; unsized: "ethtool -S each second, while it lasts"; }
  explains: rdma_retransmits on nic.ports, pfc_storm on SwitchQueue;
  silences: pfc_backpressure, pfc_before_ecn, rdma_slow_receiver;
  title: """
    {% if is_culprit %}{{ nic }} pauses its peer without end
    {% else %}{{ nic }} is paused, and nothing gets through{% endif %}
  """;
  advice: """
    {% if is_culprit %}
    This host has stopped taking packets, and its pauses can spread through the fabric.
    Try: look for a hung card or PCIe link in dmesg, and turn on the card's storm prevention:
      sudo ethtool --set-tunable {{ nic | shell }} pfc-prevention-tout 100
    {% else %}
    This host is a victim: the cause is further on, at the port that sends pauses and receives none.
    Try: follow the pauses through the switches:
      show pfc counters; show pfcwd stats
    {% endif %}
  """;

  test "paused throughout" {
    given nic.rx_paused_time = 9.9 s, nic.tx_bytes = 1 MB, run.duration = 10 s;
    expect holds and severity == 1 and not is_culprit;
  }
  test "paused, with traffic flowing" {
    given nic.rx_paused_time = 5 s, nic.tx_bytes = 60 GB, run.duration = 10 s;
    expect passes;
  }
  test "no pause counters" { given nic.tx_bytes = 1 GB, run.duration = 10 s; expect not checked; }
}

// The same as a switch's watchdog sees it.
property pfc_storm (SwitchQueue queue) {
  topic: "PFC";
  how: "show pfcwd stats";
  applies: known(queue.is_stormed);

  evidence now {
    when: queue.is_stormed;
    condition: true;
    confidence: 1;
    severity: 1;
    title: "Queue {{ queue }} is in a pause storm";
  }
  evidence earlier {
    condition: queue.storms > 0;
    confidence: 0.9;
    severity: UNSIZED_SEVERITY;
    unsized: "the times of the storms, from the switch's log";
    title: "The watchdog fired on queue {{ queue }}";
  }
  silences: pfc_backpressure on queue.port;
  advice: """
    The device on {{ queue.port }} paused the queue for so long that the watchdog stepped in
    {%- if queue.storms %}
    {{ "once" if queue.storms | number == 1 else queue.storms ~ " times" }},
    and dropped {{ queue.storm_drops }} packets
    {%- endif %}.
    Try: find what is on that port, and why it takes no packets:
      show lldp neighbors {{ queue.port | shell }}
  """;

  test "stormed now" { given queue.is_stormed = true; expect holds and level == "high"; }
}
