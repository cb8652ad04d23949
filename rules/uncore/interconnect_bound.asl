const SOCKET_LINK_FULL = 80%;

/// A link between two sockets is full in one direction.
property interconnect_bound (SocketLink l) {
  topic: "NUMA";
  source: "Intel PCM's formula for UPI utilisation.";
  how: "sudo xio diagnose -- COMMAND, on a Xeon with several sockets";
  tags: limits;

  let ratio used = when_busy(l.utilization);
      data = when_busy(l.bandwidth);
  in
  condition: used >= SOCKET_LINK_FULL;
  confidence: 0.9;
  severity: min(used, 1) * share_of_time(l.utilization >= SOCKET_LINK_FULL);
  explains: cpu_bound on Workload, memory_latency_bound on Cores;
  title: "The link that leaves socket {{ l.socket }} is full";
  advice: """
    It is {{ used }} busy{% if data %}, and carries {{ data }} of data{% endif %}.
    Try: keep threads, their memory and their devices on one node:
      numactl --cpunodebind=0 --membind=0 COMMAND
  """;

  // At 10.4 GT/s the clock is 1.3 GHz, and a link sends 3.25 G slots a second.
  test "nine tenths full" {
    given l.cycles = 13 G, l.data_slots = 20 G, l.other_slots = 9.25 G, run.duration = 10 s;
    expect holds and near(used, 0.9, 0.1%);
  }
  test "half full" { given l.cycles = 13 G, l.data_slots = 11 G, l.other_slots = 5 G, run.duration = 10 s; expect passes; }
  test "more than the link can send" { given l.cycles = 13 G, l.data_slots = 60 G, l.other_slots = 9 G, run.duration = 10 s; expect not checked; }
  test "a clock that no link has" { given l.cycles = 1 G, l.data_slots = 2 G, l.other_slots = 0.3 G, run.duration = 10 s; expect not checked; }
}

limit socket_link (SocketLink l) {
  title: "the link {{ l }} between sockets";
  load: when_busy(l.bandwidth);
  capacity: when_busy(l.bandwidth) / when_busy(l.utilization);
}
