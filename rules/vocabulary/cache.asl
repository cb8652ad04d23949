// Groups of threads or cores whose use of L3 and memory is monitored, by resctrl or pqos.

// These four sort the groups into three kinds. They are chosen round figures.

/// A group streams from this much memory traffic, about a tenth of what one core can move.
const STREAMING_RATE = 1 GB/s;
/// Under this much memory traffic, a group is quiet.
const QUIET_RATE = 100 MB/s;
/// Under this much of L3, a group holds about one core's slice of it, or less.
const SMALL_FOOTPRINT = 2 MiB;
/// Lines that stay in the cache for less than this are taken not to be used again.
const SHORT_STAY = 20 ms;

/// A report lists every group if there are no more than this, which keeps its head short.
const GROUPS_ALL_LISTED = 6;
/// Otherwise it lists those with this share of the traffic, of which there are six at most.
const LISTED_GROUP_SHARE = 15%;

/// A thread, process, container, VM or set of cores. A control group's figures include those of
/// its monitor groups.
entity CacheGroup {
  one parent: CacheGroup inverse many children;

  /// Its folder in resctrl.
  fact folder: text;
  /// Its cores, if pqos monitors cores.
  fact cores: text;
  /// Its process, if pqos monitors processes.
  fact pid: count;
  /// The measured command is in it.
  fact is_workload: bool;
  /// The first way of L3 that it may fill.
  fact first_way: count;
  /// How many ways of L3 it may fill.
  fact ways: count;

  /// How much of L3 it holds.
  gauge occupancy: B;
  /// Its cores' traffic with their own node's memory. DMA is left out.
  counter local_bytes: B;
  /// Its cores' traffic with all memory. DMA is left out.
  counter total_bytes: B;
  gauge local_bandwidth: B/s = rate(local_bytes);
  gauge remote_bandwidth: B/s = max(rate(total_bytes - local_bytes), 0);
  gauge bandwidth: B/s = rate(total_bytes) ?? local_bandwidth + remote_bandwidth ?? local_bandwidth;
  /// Its misses of L3.
  counter misses: count;
  /// Instructions a cycle.
  gauge ipc: count;

  /// Its bandwidth without that of its monitor groups.
  derived own_bandwidth: B/s =
    max(0, bandwidth - (sum_known(child.bandwidth where child in children) ?? 0));
  /// Its occupancy without that of its monitor groups.
  derived own_occupancy: B =
    max(0, occupancy - (sum_known(child.occupancy where child in children) ?? 0));
  /// How fast it brings lines into the cache.
  derived fill_rate: B/s = own_bandwidth ?? rate(misses) * CACHE_LINE;
  /// `compute-bound`, `cache-sensitive` or `streaming`. An idle group looks like the first.
  fact fingerprint: text =
    if fill_rate >= STREAMING_RATE and possibly(own_occupancy / fill_rate < SHORT_STAY)
      then "streaming"
    else if fill_rate < QUIET_RATE and own_occupancy < SMALL_FOOTPRINT then "compute-bound"
    else "cache-sensitive";
  /// The head of a report lists it.
  derived is_notable: bool =
    count(CacheGroup) <= GROUPS_ALL_LISTED
    or surely(is_workload)
    or fill_rate >= LISTED_GROUP_SHARE * host.group_fill_rate;

  summary: """
    {% if is_notable and (fill_rate or own_occupancy) %}
    {{ "core " if cores }}{{ id }}{% if fingerprint %} ({{ fingerprint }}){% endif %}:
    {% if own_occupancy %}{{ own_occupancy }} of L3{{ "," if fill_rate }}{% endif %}
    {% if own_bandwidth %}{{ own_bandwidth }}{% elif fill_rate %}{{ misses }} misses{% endif %}
    {% endif %}
  """;
}

/// A group's part in one L3 cache, where there are several.
entity CacheShare {
  one group: CacheGroup inverse many shares;

  /// The cache's id.
  fact cache: count;
  gauge occupancy: B;
}

entity Host {
  /// The memory traffic of all cache groups together.
  derived group_bandwidth: B/s = sum_known(group.own_bandwidth where group in CacheGroup);
  /// How fast all cache groups together bring lines into the cache.
  derived group_fill_rate: B/s = sum_known(group.fill_rate where group in CacheGroup);
}
