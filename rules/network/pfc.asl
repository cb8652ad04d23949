// Priority flow control, as a host and a switch see it.

/// A port is stopped from this share of the time, with under this share of its line in use.
const STOPPED = 90%;
const NO_TRAFFIC = 2%;
const HOW_SWITCH = "two snapshots of SONiC's show pfc counters, and their duration";

/// A queue is or was paused with no traffic getting through, or the watchdog fired.
property pfc_storm (Nic n) {
  topic: "PFC";
  source: "Guo et al., RDMA over Commodity Ethernet at Scale (SIGCOMM 2016); Bai et al., Empowering Azure Storage with RDMA (NSDI 2023).";
  how: HOW_NIC;
  applies: n.in_use and (known(n.rx_paused_time) or known(n.pause_storms) or not known(run.recorded_time));

  let quiet = NO_TRAFFIC * (n.line_rate ?? ASSUMED_LINE_RATE);
      ratio as_victim = share_of_time(n.rx_paused >= STOPPED and (n.tx_load < quiet ?? true));
      ratio as_culprit = share_of_time(n.tx_paused >= STOPPED and (n.rx_load < quiet ?? true));
      is_culprit = (rate(n.pause_storms) > 0 ?? false) or (as_culprit > 0 ?? false);
      ratio stopped = max(as_victim, as_culprit) ?? as_victim ?? as_culprit;
  in
  condition: is_culprit or stopped > 0;
  confidence: 1;
  evidence timed { when: stopped > 0; severity: stopped; }
  evidence events { severity: 0.29; unsized: "ethtool -S each second, while it lasts"; }
  explains: rdma_retransmits on n.ports, pfc_storm on SwitchQueue;
  silences: pfc_backpressure, pfc_before_ecn, rdma_slow_receiver;
  title: "{% if is_culprit %}{{ n }} pauses its peer without end{% else %}{{ n }} is paused, and nothing gets through{% endif %}";
  advice: """
    {% if is_culprit %}This host has stopped taking packets, and its pauses can spread through the fabric.
    Try: look for a hung card or PCIe link in dmesg, and turn on the card's storm prevention:
      sudo ethtool --set-tunable {{ n | shell }} pfc-prevention-tout 100
    {% else %}This host is a victim: the cause is further on, at the port that sends pauses and receives none.
    Try: follow the pauses through the switches:
      show pfc counters; show pfcwd stats
    {% endif %}
  """;

  test "paused throughout" { given n.rx_paused_time = 9.9 s, n.tx_bytes = 1 MB, run.duration = 10 s; expect holds and severity == 1 and not is_culprit; }
  test "paused, with traffic flowing" { given n.rx_paused_time = 5 s, n.tx_bytes = 60 GB, run.duration = 10 s; expect passes; }
  test "no pause counters" { given n.tx_bytes = 1 GB, run.duration = 10 s; expect not checked; }
}

property pfc_storm (SwitchQueue q) {
  topic: "PFC";
  how: "show pfcwd stats";
  applies: known(q.is_stormed);

  evidence now { when: q.is_stormed; condition: true; confidence: 1; severity: 1; }
  evidence earlier { condition: q.storms > 0; confidence: 0.9; severity: UNSIZED_SEVERITY; unsized: "the times of the storms, from the switch's log"; }
  silences: pfc_backpressure on q.port;
  title: "{% if q.is_stormed %}Queue {{ q }} is in a pause storm{% else %}The watchdog fired on queue {{ q }}{% endif %}";
  advice: """
    The device on {{ q.port }} paused it for so long that the watchdog stepped in{% if q.storms %}, {{ q.storms }} time(s), and dropped {{ q.storm_drops }} packets{% endif %}.
    Try: find what is on that port, and why it takes no packets:
      show lldp neighbors {{ q.port | shell }}
  """;

  test "stormed now" { given q.is_stormed = true; expect holds and level == "high"; }
}

/// Pauses take a share of the time while traffic still flows. They stop every flow of that priority, and not only the congested one.
property pfc_backpressure (Nic n) {
  topic: "PFC";
  source: "The drivers' pause timers. A frame asks for at most 65,535 quanta, so frames alone give an upper bound.";
  how: HOW_NIC;
  applies: n.in_use and (known(n.rx_pauses) or known(n.rx_paused_time) or known(n.tx_paused_time) or not known(run.recorded_time));

  let ratio paused = max(n.rx_paused, n.tx_paused) ?? n.rx_paused ?? n.tx_paused;
      ratio most = max(n.most_rx_paused, n.most_tx_paused) ?? n.most_rx_paused ?? n.most_tx_paused;
      is_sender = (if known(paused) then n.rx_paused >= paused else n.most_rx_paused >= most) ?? false;
  in
  evidence timers { when: known(paused); condition: paused >= PAUSED; confidence: 0.9; severity: paused; gain: speedup(paused); }
  evidence frames { condition: most >= 2 * PAUSED; confidence: 0.6; severity: UNSIZED_SEVERITY; unsized: "a driver that times its pauses"; }
  explains: cpu_bound on Workload;
  title: """{% if is_sender %}{{ n }} is paused{% else %}{{ n }} pauses its peer{% endif %} for {{ paused if paused else "up to " ~ most }} of the time""";
  advice: """
    {% if is_sender %}Something further on takes less than is sent: a congested switch port, or a slow receiver.
    Try: diagnose the receivers, and follow the pauses through the switch:
      show pfc counters
    {% else %}This host takes packets more slowly than they come.
    Try: look at its PCIe link, its NUMA placement and its IOMMU:
      sudo xio diagnose --duration 10s
    {% endif %}
  """;

  test "paused for a third" { given n.rx_paused_time = 3 s, run.duration = 10 s; expect holds and severity == 0.3 and is_sender; }
  test "a moment" { given n.rx_paused_time = 20 ms, n.rx_pauses = 9 k, run.duration = 10 s; expect passes; }
  test "frames since boot" { given n.rx_pauses = 9 M; expect not checked; }
}

function most_paused(SwitchPort p, float frames) = min(frames * LONGEST_PAUSE / (p.speed ?? run.line_rate ?? ASSUMED_LINE_RATE), 1);

property pfc_backpressure (SwitchPort p) {
  topic: "PFC";
  how: HOW_SWITCH;
  applies: known(p.rx_pauses);

  let frames = max(rate(p.rx_pauses), rate(p.tx_pauses) ?? 0);
      ratio most = most_paused(p, frames);
      from_peer = rate(p.rx_pauses) >= frames;
  in
  condition: most >= 2 * PAUSED;
  confidence: 0.7;
  severity: UNSIZED_SEVERITY;
  unsized: "the hosts' pause timers, from ethtool -S";
  title: "{% if from_peer %}{{ p }} is paused by its peer{% else %}{{ p }} pauses its peer{% endif %}";
  advice: """
    {{ frames }} pause frames can stop it for up to {{ most }} of the time.
    Try: {% if from_peer %}diagnose the device on that port, which takes less than it is sent{% else %}find the port that receives pauses, or the queue that is congested{% endif %}.
  """;

  test "thousands of frames a second" { given p.rx_pauses = 50 k, run.duration = 10 s; expect holds; }
}

/// Pauses come without ECN marks, or the thresholds make it so. Marks slow only the flows at fault, so they should come first.
property pfc_before_ecn (Nic n) {
  topic: "PFC";
  source: "Zhu et al., Congestion Control for Large-Scale RDMA Deployments (SIGCOMM 2015).";
  how: "two snapshots each of ethtool -S and rdma statistic, and their duration";
  applies: n.in_use and count(p in n.ports with p.link_layer == "Ethernet" ?? true) > 0 and (known(n.rx_pauses) or known(n.rx_paused_time));

  let ratio paused = n.rx_paused ?? n.most_rx_paused / 2;
      notified = sum_known(rate(p.cnps_received) where p in n.ports);
  in
  condition: paused >= PAUSED and notified < 1/s;
  confidence: 0.8;
  severity: if known(n.rx_paused) then paused else unknown;
  explains: pfc_backpressure;
  title: "{{ n }} is paused, and is never told to slow down";
  advice: """
    No congestion notification arrives, so either ECN is off somewhere on the path, or the switch pauses before it marks.
    Try: check that ECN is on for this priority at both hosts, and compare the switch's thresholds:
      xio diagnose config_db.json
  """;

  test "pauses and no notifications" { given n.rx_paused_time = 3 s, n.ports.cnps_received = 0, run.duration = 10 s; expect holds; }
  test "both" { given n.rx_paused_time = 3 s, n.ports.cnps_received = 80 k, run.duration = 10 s; expect passes; }
  test "no RDMA counters" { given n.rx_paused_time = 3 s, n.ports.rx_bytes = 1 GB, run.duration = 10 s; expect not checked; }
}

property pfc_before_ecn (SwitchPort p) {
  topic: "PFC";
  how: "a config_db.json with the lossless profiles, or two snapshots of show pfc counters and show queue wredcounters";
  applies: known(p.marks_ecn) or known(p.tx_pauses);

  let marks = sum_known(rate(q.ecn_marks) where q in SwitchQueue);
      is_seen = most_paused(p, rate(p.tx_pauses)) >= 2 * PAUSED and marks < 1/s;
  in
  evidence counters { when: is_seen; condition: true; confidence: 0.9; severity: 0.29; unsized: "the hosts' pause timers, from ethtool -S"; }
  evidence thresholds {
    condition: (not p.marks_ecn or p.ecn_threshold >= p.pause_threshold) ?? is_seen;
    confidence: 0.7;
    severity: UNSIZED_SEVERITY;
    unsized: "two snapshots of show pfc counters: so far this is a risk, and no fault";
  }
  explains: pfc_backpressure;
  title: "{{ p }} {{ 'pauses' if is_seen else 'would pause' }} before it marks packets";
  advice: """
    {% if p.ecn_threshold %}It marks from {{ p.ecn_threshold }}, and a lone congested priority pauses at {{ p.pause_threshold }}.
    {% elif is_seen %}It sends pauses, and no queue marks any packet.{% else %}Its lossless queues have no ECN profile.{% endif %}
    Try: mark well below the point of pausing, or raise dynamic_th:
      ecnconfig -l; mmuconfig -l
  """;

  test "marking starts too late" { given p.marks_ecn = true, p.ecn_threshold = 2 MiB, p.pool_size = 12766208 B, p.alpha = 0.125; expect holds and level == "medium"; }
  test "as the S6000 ships" {
    given p.marks_ecn = true, p.ecn_threshold = 1 MiB, p.pool_size = 12766208 B, p.alpha = 0.125;
    expect passes and near(p.pause_threshold, 1418468 B, 0.001%);
  }
}

/// A lossless priority has too little buffer for what still arrives after a pause, given the cable, the speed and the MTU.
property pfc_headroom_short (SwitchPort p) {
  topic: "PFC";
  source: "IEEE 802.1Qbb, annex N. Shipped values lie on both sides of the formula, so only drops prove it.";
  how: "a config_db.json with ports, cables and lossless profiles, or two snapshots of show priority-group drop counters";
  applies: known(p.headroom) or known(p.cable_length) or known(p.lossless_drops);

  let needed = p.needed_headroom;
      drops = rate(p.lossless_drops);
  in
  evidence drops { when: drops > 0; condition: true; confidence: 0.9; severity: 0.29; unsized: "the hosts' RDMA counters"; }
  evidence formula {
    condition: p.headroom < needed ?? drops > 0;
    confidence: if p.headroom < needed / 2 then 0.8 else 0.4;
    severity: UNSIZED_SEVERITY;
    unsized: "two snapshots of show priority-group drop counters: so far this is a risk, and no fault";
  }
  explains: rdma_retransmits on RdmaPort;
  title: "{{ p }} {{ 'drops' if drops and drops | number > 0 else 'could drop' }} lossless packets for want of headroom";
  advice: """
    {% if needed and p.headroom %}It has {{ p.headroom }}, and {{ p.cable_length }} m at {{ p.speed | bits }} needs about {{ needed }}.{% endif %}
    Try: set the cable's true length, so that the switch sizes the buffer for it:
      sudo config interface cable-length {{ p | shell }} 300m
  """;

  test "a long cable with a short one's profile" { given p.speed = 100 Gb/s, p.cable_length = 2000, p.headroom = 78848 B; expect holds and level == "medium"; }
  test "enough" { given p.speed = 40 Gb/s, p.cable_length = 300, p.headroom = 55120 B; expect passes; }
  test "no profile" { given p.speed = 40 Gb/s, p.cable_length = 300; expect not checked; }
}
