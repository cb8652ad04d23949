/// A link between sockets is full from this much of its slots. Chosen to match `DRAM_FULL`, since
/// any queue's delay climbs steeply from about there.
const SOCKET_LINK_FULL = 80%;

/// A link between two sockets is full in one direction.
property interconnect_bound (SocketLink link) {
  topic: "NUMA";
  source: "Intel PCM's formula for UPI utilisation.";
  how: "sudo xio diagnose -- COMMAND, on a Xeon with several sockets";
  tags: limits;

  let ratio used = when_busy(link.utilization);
      bandwidth = when_busy(link.bandwidth);
      ratio full_time = link.full_time_share;
  in
  condition: used >= SOCKET_LINK_FULL ?? full_time >= 2 * NOTABLE;
  confidence: 0.9;
  severity: min(used, 1) * share_of_time(link.utilization >= SOCKET_LINK_FULL) ?? full_time;
  explains: cpu_bound on Workload, memory_latency_bound on Cores, pipeline_stalls on Cores;
  title: """
    The link {% if link.socket %}from socket {{ link.socket }} to another socket
    {%- else %}between the sockets{% endif %} is full
  """;
  advice: """
    {% if used %}It is {{ used }} busy{% else %}It is so for {{ full_time }} of the run{% endif %}
    {%- if bandwidth %}, and carries {{ bandwidth }} of data{% endif %}.
    Try: {{ KEEP_ON_ONE_NODE }}:
      numactl --cpunodebind=0 --membind=0 COMMAND
  """;

  // At 10.4 GT/s the clock is 1.3 GHz, and a link sends 3.25 G slots a second.
  test "nine tenths full" {
    given link.cycles = 13 G, link.data_slots = 20 G, link.other_slots = 9.25 G;
    given run.duration = 10 s;
    expect holds and near(used, 0.9, 0.1%);
  }
  test "by VTune's own measure" { given link.full_time_share = 66%; expect holds; }
  test "half full" {
    given link.cycles = 13 G, link.data_slots = 11 G, link.other_slots = 5 G, run.duration = 10 s;
    expect passes;
  }
  test "more than the link can send" {
    given link.cycles = 13 G, link.data_slots = 60 G, link.other_slots = 9 G, run.duration = 10 s;
    expect not checked;
  }
  test "a clock that no link has" {
    given link.cycles = 1 G, link.data_slots = 2 G, link.other_slots = 0.3 G, run.duration = 10 s;
    expect not checked;
  }
}

limit socket_link (SocketLink link) {
  title: "the link {{ link }} between sockets";
  load: when_busy(link.bandwidth);
  capacity: when_busy(link.bandwidth) / when_busy(link.utilization);
}
