// Groups of threads or cores whose use of L3 and memory is monitored, by resctrl or pqos.

/// A group streams from this much traffic, and does no more than compute under this much and this much of L3.
const STREAMING_RATE = 1 GB/s;
const QUIET_RATE = 100 MB/s;
const SMALL_FOOTPRINT = 2 MiB;
/// Lines that stay in the cache for less than this are not used again.
const SHORT_STAY = 20 ms;

/// A thread, process, container, VM or set of cores. A control group's figures include its monitor groups'.
entity CacheGroup {
  one parent: CacheGroup inverse many children;

  /// Its folder in resctrl; or for pqos, its cores or its process.
  fact folder: text;
  fact cores: text;
  fact pid: count;
  /// The measured command is in it.
  fact is_workload: bool;
  /// The ways of L3 that it may fill.
  fact first_way: count;
  fact ways: count;

  gauge occupancy: B;
  /// Its cores' traffic with memory, which leaves out DMA.
  counter local_bytes: B;
  counter total_bytes: B;
  gauge local_bandwidth: B/s = rate(local_bytes);
  gauge remote_bandwidth: B/s = max(rate(total_bytes - local_bytes), 0);
  gauge bandwidth: B/s = rate(total_bytes) ?? local_bandwidth + remote_bandwidth ?? local_bandwidth;
  counter misses: count;
  gauge ipc: count;

  /// Without its monitor groups.
  derived own_bandwidth: B/s = max(0, bandwidth - (sum_known(g.bandwidth where g in children) ?? 0));
  derived own_occupancy: B = max(0, occupancy - (sum_known(g.occupancy where g in children) ?? 0));
  /// How fast it brings lines into the cache.
  derived fill_rate: B/s = own_bandwidth ?? rate(misses) * CACHE_LINE;
  /// `compute-bound`, `cache-sensitive` or `streaming`. An idle group looks like the first.
  fact fingerprint: text =
    if fill_rate >= STREAMING_RATE and (own_occupancy / fill_rate < SHORT_STAY ?? true) then "streaming"
    else if fill_rate < QUIET_RATE and own_occupancy < SMALL_FOOTPRINT then "compute-bound"
    else "cache-sensitive";
  derived is_notable: bool = count(CacheGroup) <= 6 or (is_workload ?? false) or fill_rate >= 15% * host.group_fill_rate;

  summary: """
    {% if is_notable and (fill_rate or own_occupancy) %}{{ "core " if cores }}{{ id }}{% if fingerprint %} ({{ fingerprint }}){% endif %}:
    {% if own_occupancy %}{{ own_occupancy }} of L3{{ "," if fill_rate }}{% endif %}
    {% if own_bandwidth %}{{ own_bandwidth }}{% elif fill_rate %}{{ misses }} misses{% endif %}{% endif %}
  """;
}

/// A group's part in one L3 cache, where there are several.
entity CacheShare {
  one group: CacheGroup inverse many shares;

  fact cache: count;
  gauge occupancy: B;
}

entity Host {
  derived group_bandwidth: B/s = sum_known(g.own_bandwidth where g in CacheGroup);
  derived group_fill_rate: B/s = sum_known(g.fill_rate where g in CacheGroup);
}
