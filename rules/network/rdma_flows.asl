// What only an application's own timestamps and rates show.

const HOW_FLOWS = "the application's timestamps, as a CSV of posted,completed,polled";
/// A shorter wait for a poll is the cost of polling at all.
const SLOW_POLL = 2 us;

/// Completions wait in their queue for the application to poll. The card and the network have done their part.
property rdma_polling_delay (Flow f) {
  topic: "RDMA";
  source: "RDMA Estats, in Bai et al., Empowering Azure Storage with RDMA (NSDI 2023).";
  how: HOW_FLOWS;
  applies: known(f.nic_latency);

  let ratio share = f.polling_delay / f.latency; in
  condition: share >= 30% and f.polling_delay >= SLOW_POLL;
  confidence: 1;
  severity: share;
  gain: speedup(share);
  title: "Completions wait {{ f.polling_delay }} to be polled";
  advice: """
    That is {{ share }} of a request's {{ f.latency }}; the card and the network take {{ f.nic_latency }}.
    Try: poll from a thread that does nothing else, on a core of its own, or check why the polling thread is not running.
  """;

  test "three quarters on the host" { given f.nic_latency = 10 us, f.polling_delay = 30 us; expect holds and near(severity, 0.75, 0.1%); }
  test "a tight loop" { given f.nic_latency = 2 us, f.polling_delay = 1 us; expect passes; }
  test "no polling times" { given f.nic_latency = 10 us; expect not checked; }
}

/// One request completes in each round trip, although many are posted: each waits for the one before, as behind a fence.
property rdma_fence_stall (Flow f) {
  topic: "RDMA";
  source: "Bai et al., Empowering Azure Storage with RDMA (NSDI 2023): fast memory registration waited for earlier requests.";
  how: "{% if f.outstanding %}the round trip and the port's rate, as --set rtt=2ms --set line_rate=100Gb/s{% else %}{{ HOW_FLOWS }}{% endif %}";
  applies: known(f.nic_latency);

  let rtt = run.rtt ?? f.least_nic_latency;
      per_trip = rate(f.requests) * rtt;
      line = run.line_rate ?? max_known(n.line_rate where n in Nic);
      // Large messages on a full line also come one for each of their own latencies.
      has_room = sum_known(g.bandwidth where g in Flow) < 50% * line ?? (if known(run.rtt) or f.bytes / f.requests <= 4 KiB then true else unknown);
      ratio share = 1 - max(per_trip, 1) / f.outstanding;
  in
  condition: f.outstanding >= 3 and per_trip >= 0.5 and per_trip <= 1.5 and has_room;
  confidence: if known(run.rtt) then 0.9 else 0.7;
  severity: share;
  gain: min(speedup(share), line / f.bandwidth) ?? speedup(share);
  title: "Flow {{ f }} completes one request a round trip";
  advice: """
    It keeps {{ f.outstanding }} posted, and completes {{ per_trip }} in each {{ rtt }}.
    Try: look for fenced requests, or memory registrations between the sends; move them to another queue pair, or use more queue pairs.
  """;

  test "sixteen posted, one a trip" { given f.requests = 5000, f.duration = 10 s, f.nic_latency = 32 ms, run.rtt = 2 ms; expect holds and near(severity, 15 / 16, 0.1%); }
  test "sixteen a trip" { given f.requests = 80000, f.duration = 10 s, f.nic_latency = 2 ms, run.rtt = 2 ms; expect passes; }
  test "no round trip" { given f.requests = 5000, f.duration = 10 s, f.nic_latency = 32 ms; expect not checked; }
}

/// All of a card's flows sink to the rate of a congested one, though their own paths are free.
property rdma_congestion_leak (Experiment e) {
  topic: "RDMA";
  source: "Bai et al., Empowering Azure Storage with RDMA (NSDI 2023): head-of-line blocking in the card's firmware.";
  how: "each flow's bandwidth and is_congested, in a metrics CSV";
  applies: count(Flow) > 1;

  let slowest = min_known(f.bandwidth where f in Flow with f.is_congested ?? false);
      free = count(f in Flow with not f.is_congested ?? false);
      fastest_free = max_known(f.bandwidth where f in Flow with not f.is_congested ?? false);
      all = sum_known(f.bandwidth where f in Flow);
      line = e.line_rate ?? max_known(n.line_rate where n in Nic);
      ratio unused = 1 - all / line;
  in
  condition: if count(f in Flow with known(f.is_congested)) == 0 then unknown
    else known(slowest) and free > 0 and near(fastest_free, slowest, 15%) and (unused >= 30% ?? true);
  confidence: if known(line) then 0.8 else 0.6;
  severity: unused;
  title: "Flows with a free path are as slow as the congested one";
  advice: """
    {{ free }} flow(s) without congestion get no more than {{ fastest_free | bits }}, and the congested one {{ slowest | bits }}.
    Try: update the card's firmware, and until then give the congested peers another card or priority.
  """;

  test "three flows at one low rate" {
    given Flow[0].bandwidth = 2 Gb/s, Flow[0].is_congested = true, Flow[1].bandwidth = 2.1 Gb/s, Flow[1].is_congested = false;
    given Flow[2].bandwidth = 2 Gb/s, Flow[2].is_congested = false, e.line_rate = 100 Gb/s;
    expect holds and level == "high";
  }
  test "only the congested one is slow" {
    given Flow[0].bandwidth = 2 Gb/s, Flow[0].is_congested = true, Flow[1].bandwidth = 40 Gb/s, Flow[1].is_congested = false;
    expect passes;
  }
  test "equal rates alone" { given Flow[0].bandwidth = 2 Gb/s, Flow[1].bandwidth = 2 Gb/s; expect not checked; }
}

/// A card holds the state of at least this many queue pairs.
const CACHED_QUEUE_PAIRS = 64;

function is_like(Transfer a, Transfer b) = (a.protocol == b.protocol ?? true) and (a.operation == b.operation ?? true) and (a.message_size == b.message_size ?? true);

/// The rate falls as queue pairs are added: their state no longer fits the card's cache. No public counter shows it.
property rdma_nic_cache_thrash (Transfer t) {
  topic: "RDMA";
  source: "Kalia et al., Design Guidelines for High Performance RDMA Systems (USENIX ATC 2016).";
  how: "the same benchmark with few queue pairs and with many: ib_write_bw -q 8, then -q 2048";
  applies: (t.protocol == "rdma" ?? true) and known(t.one_way) and t.streams >= CACHED_QUEUE_PAIRS
    and t.streams >= max(o.streams where o in Transfer with is_like(o, t));

  let best = max_known(o.bandwidth where o in Transfer with is_like(o, t) and 4 * o.streams <= t.streams);
      few = min_known(o.streams where o in Transfer with is_like(o, t) and o.bandwidth >= best);
      ratio lost = 1 - t.bandwidth / best;
  in
  condition: lost >= 25%;
  confidence: 0.7;
  severity: lost;
  gain: speedup(lost);
  explains: rdma_slow_receiver on t.nic;
  title: "The rate falls by {{ lost }} with {{ t.streams }} queue pairs";
  advice: """
    With {{ few }} it is {{ best | bits }}, and here {{ t.bandwidth | bits }}.
    Try: share fewer queue pairs (a pool, or dynamically connected transport), and register fewer, larger regions in huge pages.
  """;

  test "half the rate with 2048" { given t.streams = 2048, t.bandwidth = 45 Gb/s, Transfer[1].streams = 8, Transfer[1].bandwidth = 90 Gb/s; expect holds and severity == 0.5; }
  test "the same rate" { given t.streams = 2048, t.bandwidth = 88 Gb/s, Transfer[1].streams = 8, Transfer[1].bandwidth = 90 Gb/s; expect passes; }
  test "one run" { given t.streams = 2048, t.bandwidth = 45 Gb/s; expect not checked; }
}
