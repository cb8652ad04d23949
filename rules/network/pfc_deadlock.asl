function peer_of(SwitchPort port) = port.peer ?? first(other in port.named_by with true);

/// What the port sent lies in the next switch, and may be queued for that other port.
function waits_for(SwitchPort port, SwitchPort other) =
  surely(other.switch == peer_of(port).switch and other != peer_of(port));

function waits_through_one(SwitchPort port, SwitchPort other) =
  exists between in SwitchPort such that
    surely(between.is_stopped) and waits_for(port, between) and waits_for(between, other);

/// Each paused port waits for the next one's queue to drain, and the last waits for the first.
property pfc_deadlock (SwitchPort port) {
  topic: "PFC";
  source: "Hu et al., Deadlocks in Datacenter Networks (HotNets 2016): a cyclic buffer dependency.";
  how: "a metrics CSV with each port's switch, peer and rx_pauses, and the duration";
  applies: known(port.switch) and known(peer_of(port));

  // Each step follows two more links. A fabric of three tiers has cycles of up to 8.
  let setof SwitchPort stopped = {other in SwitchPort with surely(other.is_stopped)};
      setof SwitchPort within_2 =
        {other in stopped with waits_for(port, other) or waits_through_one(port, other)};
      setof SwitchPort within_4 =
        {other in stopped
          with exists reached in within_2 such that
              reached == other or waits_for(reached, other) or waits_through_one(reached, other)};
      setof SwitchPort within_6 =
        {other in stopped
          with exists reached in within_4 such that
              reached == other or waits_for(reached, other) or waits_through_one(reached, other)};
      setof SwitchPort cycle =
        {other in stopped
          with exists reached in within_6 such that
              reached == other or waits_for(reached, other) or waits_through_one(reached, other)};
  in
  condition: if port.is_stopped then (exists other in cycle such that other == port) else false;
  confidence: 0.8;
  severity: 1;
  explains: pfc_backpressure on SwitchPort, pfc_storm on SwitchQueue, pfc_storm on Nic;
  title: "Paused queues wait for each other in a cycle";
  advice: """
    These ports are paused, and each waits for the next: {{ cycle | join(", ") }}. No host is to
    blame, and it will not clear by itself.
    Try: turn on the PFC watchdog to break it. Then find the loop or the flooding that sends
    lossless traffic back up the fabric:
      pfcwd start_default
  """;

  test "a few pauses" {
    given port.switch = "a", port.peer.switch = "b", port.rx_pauses = 10, run.duration = 1 s;
    given port.peer.rx_pauses = 10;
    expect passes;
  }
  test "a cable from a switch to itself" {
    given port.switch = "a", port.peer.switch = "a", port.rx_pauses = 100 k, run.duration = 1 s;
    expect holds and level == "high";
  }
  test "no counters" { given port.switch = "a", port.peer.switch = "b"; expect not checked; }
}
