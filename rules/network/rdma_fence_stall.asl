/// A flow has a queue from this many posted requests. With fewer, the application itself may be
/// sending them one at a time.
const POSTED_QUEUE = 3;
/// Completions in each round trip round to one if they lie within this much of it.
const ONE_PER_TRIP_TOLERANCE = 50%;
/// The line has room while the flows together use under this share of it, far from full.
const LINE_HAS_ROOM = 50%;

/// One request completes in each round trip, although many are posted: each waits for the one
/// before, as behind a fence.
property rdma_fence_stall (Flow flow) {
  topic: "RDMA";
  source: """
    Bai et al., Empowering Azure Storage with RDMA (NSDI 2023): fast memory registration waited for
    earlier requests.
  """;
  how: """
    {% if flow.outstanding %}
    the round trip and the port's rate, as --set rtt=2ms --set line_rate=100Gb/s
    {% else %}
    {{ HOW_FLOWS }}
    {% endif %}
  """;
  applies: known(flow.nic_latency);

  let rtt = run.rtt ?? flow.least_nic_latency;
      per_trip = rate(flow.requests) * rtt;
      one_per_trip =
        per_trip >= 1 - ONE_PER_TRIP_TOLERANCE and per_trip <= 1 + ONE_PER_TRIP_TOLERANCE;
      line_rate = fastest_line_rate();
      // On a full line, large messages also complete one in each of their own latencies. That
      // cannot mislead if the true round trip was given, or if each message is one packet.
      rtt_is_reliable = known(run.rtt) or flow.bytes / flow.requests <= BEST_RDMA_MTU;
      line_has_room =
        all_flows_bandwidth() < LINE_HAS_ROOM * line_rate
        ?? (if rtt_is_reliable then true else unknown);
      // The share of the posted requests that only wait for their turn.
      ratio share = 1 - max(per_trip, 1) / flow.outstanding;
  in
  condition: flow.outstanding >= POSTED_QUEUE and one_per_trip and line_has_room;
  confidence: if known(run.rtt) then 0.9 else 0.7;
  severity: share;
  gain: min(speedup(share), line_rate / flow.bandwidth) ?? speedup(share);
  title: "Flow {{ flow }} completes one request a round trip";
  advice: """
    It keeps {{ flow.outstanding }} requests posted, and completes {{ per_trip }} in each round trip
    of {{ rtt }}.
    Try: look for fenced requests, or memory registrations between the sends; move them to another
    queue pair, or use more queue pairs.
  """;

  test "sixteen posted, one a trip" {
    given flow.requests = 5000, flow.duration = 10 s, flow.nic_latency = 32 ms, run.rtt = 2 ms;
    expect holds and near(severity, 15 / 16, 0.1%);
  }
  test "sixteen a trip" {
    given flow.requests = 80000, flow.duration = 10 s, flow.nic_latency = 2 ms, run.rtt = 2 ms;
    expect passes;
  }
  test "no round trip" {
    given flow.requests = 5000, flow.duration = 10 s, flow.nic_latency = 32 ms;
    expect not checked;
  }
}
