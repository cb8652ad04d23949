/// A peer sends pauses for a priority that the switch does not seem to keep lossless.
property pfc_priority_mismatch (SwitchPort port) {
  topic: "PFC";
  source: """
    IEEE 802.1Qbb: a port obeys pauses only for the priorities on which PFC is enabled. SONiC
    enables 3 and 4 by default.
  """;
  how: HOW_SWITCH;
  applies: known(port.lossy_rx_pauses) and known(port.lossy_tx_pauses);

  let switch_pauses_them = exists other in SwitchPort such that surely(other.lossy_tx_pauses > 0);
  in
  condition: port.lossy_rx_pauses >= MANY_SINCE_BOOT and not switch_pauses_them;
  // The switch may keep that priority lossless, and never have needed to pause it.
  confidence: 0.4;
  severity: UNSIZED_SEVERITY;
  unsized: "the peer's drops, from ethtool -S";
  title: "The peer of {{ port }} pauses a priority that the switch may ignore";
  advice: """
    It sent {{ port.lossy_rx_pauses }} pauses outside priorities 3 and 4, and no port of the switch
    sends any there. If they are ignored, the peer drops what it cannot take.
    Try: enable the same priorities on both ends:
      show pfc priority
  """;

  test "a host set up for priority 5" {
    given port.lossy_rx_pauses = 80 k, port.lossy_tx_pauses = 0;
    expect holds and level == "low";
  }
  test "the switch pauses that priority too" {
    given port.lossy_rx_pauses = 80 k, port.lossy_tx_pauses = 300;
    expect passes;
  }
  test "no table of pauses" { given port.speed = 100 Gb/s; expect does not apply; }
}
