/// Any card is taken to hold the state of this many queue pairs. Vendors do not publish the size.
const CACHED_QUEUE_PAIRS = 64;
/// A run is compared with those that have this many times fewer queue pairs, or fewer still.
const QUEUE_PAIR_FACTOR = 4;
/// The rate must fall by this much. Chosen to lie well beyond the noise between two runs.
const THRASH_LOSS = 25%;

/// As far as is known, two runs differ only in their queue pairs.
function is_like(Transfer one, Transfer other) =
  possibly(one.protocol == other.protocol)
  and possibly(one.operation == other.operation)
  and possibly(one.message_size == other.message_size);

/// The rate falls as queue pairs are added: their state no longer fits the card's cache. No public
/// counter shows it.
property rdma_nic_cache_thrash (Transfer transfer) {
  topic: "RDMA";
  source: "Kalia et al., Design Guidelines for High Performance RDMA Systems (USENIX ATC 2016).";
  how: "the same benchmark with few queue pairs and with many: ib_write_bw -q 8, then -q 2048";
  // Of like runs, the one with the most queue pairs is judged.
  applies:
    possibly(transfer.protocol == "rdma")
    and known(transfer.one_way)
    and transfer.streams >= CACHED_QUEUE_PAIRS
    and transfer.streams
      >= max(other.streams where other in Transfer with is_like(other, transfer));

  let best_bandwidth =
        max_known(other.bandwidth
          where other in Transfer
          with is_like(other, transfer) and QUEUE_PAIR_FACTOR * other.streams <= transfer.streams);
      best_queue_pairs =
        min_known(other.streams
          where other in Transfer
          with is_like(other, transfer) and other.bandwidth >= best_bandwidth);
      ratio lost = 1 - transfer.bandwidth / best_bandwidth;
  in
  condition: lost >= THRASH_LOSS;
  confidence: 0.7;
  severity: lost;
  gain: speedup(lost);
  explains: rdma_slow_receiver on transfer.nic;
  title: "The rate falls by {{ lost }} with {{ transfer.streams }} queue pairs";
  advice: """
    With {{ best_queue_pairs }} queue pairs it is {{ best_bandwidth | bits }}, and here
    {{ transfer.bandwidth | bits }}. Their state probably no longer fits the card's cache.
    Try: share fewer queue pairs (a pool, or dynamically connected transport), and register fewer,
    larger regions in huge pages.
  """;

  test "half the rate with 2048" {
    given transfer.streams = 2048, transfer.bandwidth = 45 Gb/s;
    given Transfer[1].streams = 8, Transfer[1].bandwidth = 90 Gb/s;
    expect holds and severity == 0.5;
  }
  test "the same rate" {
    given transfer.streams = 2048, transfer.bandwidth = 88 Gb/s;
    given Transfer[1].streams = 8, Transfer[1].bandwidth = 90 Gb/s;
    expect passes;
  }
  test "one run" {
    given transfer.streams = 2048, transfer.bandwidth = 45 Gb/s;
    expect not checked;
  }
}
