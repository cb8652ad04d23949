/// A count since boot shows a habit from this many resets.
const REPEATED_RESETS = 3;

/// The driver finds the card or one of its transmit queues hung, and resets it.
property nic_resets (Nic nic) {
  topic: "networks";
  source: """
    The kernel's transmit watchdog fires after a queue has been stopped for seconds, five by
    default. Nothing is sent on that queue meanwhile.
  """;
  how: HOW_NIC;
  applies: known(nic.resets) and possibly(nic.in_use);

  let is_timed = known(rate(nic.resets)); in
  condition: nic.resets >= (if is_timed then 1 else REPEATED_RESETS);
  confidence: if is_timed then 0.9 else 0.4;
  severity: HARMFUL_SEVERITY;
  unsized: "a second run without resets";
  explains: tcp_retransmits on Connection, tcp_retransmits on nic.transfers;
  title: "{{ nic }} hangs and is reset";
  advice: """
    Its count of resets is {{ nic.resets }}{{ "" if is_timed else " since boot" }}.
    Try: update its driver and firmware, and read why it hung:
      sudo dmesg | grep -i -e watchdog -e timeout; ethtool -i {{ nic | shell }}
  """;

  test "one in the run" { given nic.resets = 1, run.duration = 60 s; expect holds; }
  test "one since boot" { given nic.resets = 1; expect passes; }
  test "many since boot" { given nic.resets = 40; expect holds and confidence == 0.4; }
  test "a driver that does not count them" { given nic.rx_bytes = 1 GB; expect does not apply; }
}
