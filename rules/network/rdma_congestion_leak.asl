/// Two flows run at one rate if they are within this much of each other. Chosen to cover the
/// unevenness of flows that share a queue.
const SAME_FLOW_RATE = 15%;
/// Flows that share a full line are equal too, so at least this much of it must lie unused.
const LINE_UNUSED = 30%;

/// All of a card's flows sink to the rate of a congested one, though their own paths are free.
property rdma_congestion_leak (Experiment run) {
  topic: "RDMA";
  source: """
    Bai et al., Empowering Azure Storage with RDMA (NSDI 2023): head-of-line blocking in the card's
    firmware.
  """;
  how: "each flow's bandwidth and is_congested, in a metrics CSV";
  applies: count(Flow) > 1;

  let slowest_congested =
        min_known(flow.bandwidth where flow in Flow with surely(flow.is_congested));
      free_flows = count(flow in Flow with surely(not flow.is_congested));
      fastest_free =
        max_known(flow.bandwidth where flow in Flow with surely(not flow.is_congested));
      total_bandwidth = all_flows_bandwidth();
      line_rate = fastest_line_rate();
      ratio unused = 1 - total_bandwidth / line_rate;
  in
  condition:
    if count(flow in Flow with known(flow.is_congested)) == 0 then unknown
    else known(slowest_congested)
      and free_flows > 0
      and near(fastest_free, slowest_congested, SAME_FLOW_RATE)
      and possibly(unused >= LINE_UNUSED);
  confidence: if known(line_rate) then 0.8 else 0.6;
  severity: unused;
  title: "Flows with a free path are as slow as the congested one";
  advice: """
    The fastest flow without congestion gets {{ fastest_free | bits }}, and the congested one
    {{ slowest_congested | bits }}.
    Try: update the card's firmware, and until then give the congested peers another card or
    priority.
  """;

  test "three flows at one low rate" {
    given Flow[0].bandwidth = 2 Gb/s, Flow[0].is_congested = true;
    given Flow[1].bandwidth = 2.1 Gb/s, Flow[1].is_congested = false;
    given Flow[2].bandwidth = 2 Gb/s, Flow[2].is_congested = false, run.line_rate = 100 Gb/s;
    expect holds and level == "high";
  }
  test "only the congested one is slow" {
    given Flow[0].bandwidth = 2 Gb/s, Flow[0].is_congested = true;
    given Flow[1].bandwidth = 40 Gb/s, Flow[1].is_congested = false;
    expect passes;
  }
  test "equal rates alone" {
    given Flow[0].bandwidth = 2 Gb/s, Flow[1].bandwidth = 2 Gb/s;
    expect not checked;
  }
}
