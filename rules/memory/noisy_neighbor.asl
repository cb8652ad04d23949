// The victim is compared with itself while its neighbour is loud and while that is calm. The
// factors are chosen to lie well beyond the noise between samples.

/// A loud neighbour brings this many times as much into the cache as when it is calm, and as its
/// victim does. An evicted victim also misses this many times as often as before.
const LOUDER = 2;
/// Fewer misses than this, in bytes of cache lines, cost a victim under 2% of one core.
const MISSES_THAT_MATTER = 10 MB/s;
/// A victim is slowed if it keeps no more than this much of its instructions a cycle.
const SLOWED = 90%;
/// A victim is squeezed if it keeps no more than this much of its cache or its bandwidth.
const SQUEEZED = 70%;

// What the advice allots to the neighbour.

/// It keeps this many ways of the cache, since some CPUs allow no fewer.
const CONFINED_WAYS = 2;
/// It keeps this percentage of the bandwidth, where resctrl takes percentages.
const THROTTLED_PERCENT = 20;
/// It keeps this share of its present traffic, where resctrl takes rates.
const THROTTLED_TRAFFIC_SHARE = 50%;
/// Intel's usual step, and least setting, in percent.
const ASSUMED_BANDWIDTH_STEP = 10;

function confined_ways() = max(host.least_cache_ways ?? CONFINED_WAYS, CONFINED_WAYS);

function round_up(float value, float step) = step * ceil(value / step);
/// The bandwidth limit for a neighbour that has this much traffic on each cache, in resctrl's unit.
function throttle_setting(float traffic) =
  if surely(host.bandwidth_control == "MiB/s")
    then ceil(THROTTLED_TRAFFIC_SHARE * traffic / 1 MiB/s)
  else if surely(host.bandwidth_control == "eighths")
    then ceil(THROTTLED_TRAFFIC_SHARE * traffic / (1 GB/s / 8))
  else max(host.least_bandwidth_setting ?? ASSUMED_BANDWIDTH_STEP,
      round_up(THROTTLED_PERCENT, host.bandwidth_step ?? ASSUMED_BANDWIDTH_STEP));

// One group can evict another only from a cache that both use, in ways that both may fill.
function hold_a_cache_together(CacheGroup one, CacheGroup other) =
  possibly(exists ours in one.shares such that
      exists theirs in other.shares such that
        ours.cache == theirs.cache
        and max_over_time(ours.occupancy) >= SMALL_FOOTPRINT
        and max_over_time(theirs.occupancy) >= SMALL_FOOTPRINT);
function ways_overlap(CacheGroup one, CacheGroup other) =
  possibly(one.first_way < other.first_way + other.ways
    and other.first_way < one.first_way + one.ways);

/// Another group takes the cache or the memory bandwidth that this one needs. Filling the cache
/// proves nothing, so the victim must be seen to do better when the other is calm: in a baseline,
/// or in part of the run.
property noisy_neighbor (CacheGroup victim) {
  topic: "neighbours";
  source: """
    Intel's introduction to Memory Bandwidth Monitoring; Farshin et al., Reexamining Direct Cache
    Access (USENIX ATC 2020).
  """;
  how: """
    {% if victim %}a run without its neighbours, as --baseline, or one in which they come and go
    {% else %}sudo pqos during the run, or groups in resctrl{% endif %}
  """;
  applies: count(CacheGroup) > 1;

  // The suspect is the other group that brings the most into the cache.
  let top_fills =
        max_known(avg_over_time(group.fill_rate) where group in CacheGroup with group != victim);
      CacheGroup neighbor =
        first(group in CacheGroup
          with surely(group != victim and avg_over_time(group.fill_rate) >= top_fills));

      // `loud` picks samples. Against a baseline, the whole run is the loud part.
      has_baseline = known(baseline(victim.fill_rate));
      loud =
        if has_baseline then true
        else neighbor.fill_rate >= BUSY_SHARE * percentile_over_time(neighbor.fill_rate, 95%);
      pressure = avg_over_time(neighbor.fill_rate, loud);
      calm_pressure =
        if has_baseline then baseline(neighbor.fill_rate) ?? 0
        else avg_over_time(neighbor.fill_rate, not loud);
      neighbor_surges = pressure >= STREAMING_RATE and pressure >= LOUDER * calm_pressure;

      fills = avg_over_time(victim.fill_rate, loud);
      calm_fills = baseline(victim.fill_rate) ?? avg_over_time(victim.fill_rate, not loud);
      fill_factor = fills / calm_fills;
      occupancy = avg_over_time(victim.own_occupancy, loud);
      calm_occupancy =
        baseline(victim.own_occupancy) ?? avg_over_time(victim.own_occupancy, not loud);
      ratio speed =
        avg_over_time(victim.ipc, loud)
        / (baseline(victim.ipc) ?? avg_over_time(victim.ipc, not loud));

      misses_more =
        fill_factor >= LOUDER and fills >= MISSES_THAT_MATTER and pressure >= LOUDER * fills;
      // A group that starts its own work misses more too, but then holds more of the cache.
      evicted =
        misses_more
        and possibly(occupancy <= SQUEEZED * calm_occupancy)
        and possibly(speed < 1)
        and ways_overlap(victim, neighbor)
        and hold_a_cache_together(victim, neighbor);
      dram_is_full =
        avg_over_time(host.group_bandwidth, loud)
        >= DRAM_FULL * host.peak_bandwidth / (host.sockets ?? 1);
      starved =
        surely(dram_is_full
          and pressure > fills
          and calm_fills >= QUIET_RATE
          and (speed <= SLOWED ?? fill_factor <= SQUEEZED));
      // Without an IPC, a starved victim's bandwidth is its speed. An evicted one's is not.
      ratio lost =
        (1 - (speed ?? (if evicted then unknown else fill_factor))) * share_of_time(loud);

      // A control group's threads include its monitor groups', and the root has all the rest.
      holds_victim = surely(victim.parent == neighbor or neighbor.folder == "/sys/fs/resctrl");
      ways = confined_ways();
      bandwidth_setting = throttle_setting(pressure / max(count(neighbor.shares), 1));
  in
  condition: neighbor_surges and (evicted or starved);
  confidence: if known(speed) or known(occupancy) then 0.9 else 0.7;
  severity: lost;
  gain: speedup(lost);
  explains: memory_latency_bound on Cores, cpu_bound on Workload;
  silences: cache_contention on Cores;
  title: """
    {{ "Core " if neighbor.cores }}{{ neighbor }} takes
    {{ "the cache" if evicted else "the memory bandwidth" }} that
    {{ "core " if victim.cores }}{{ victim }} needs
  """;
  advice: """
    {# The mask has a bit set for each way. A hexadecimal digit holds four of them. #}
    {% set bits = ways | number | int %}
    {% set mask = ["", "1", "3", "7"][bits % 4] ~ "ffffffff"[:bits // 4] %}
    {% set limit = bandwidth_setting | number | int %}
    While it brings {{ pressure }} into the cache, {{ "core " if victim.cores }}{{ victim }}
    {% if evicted %}
    misses {{ fill_factor }} times as often
    {%- if occupancy %}, with {{ occupancy }} of the cache instead of {{ calm_occupancy }}
    {%- endif %}
    {%- else %}
    gets {{ fills }} instead of {{ calm_fills }}
    {%- endif %}
    {%- if speed %}, and runs at {{ speed }} of its speed{% endif %}.

    {% if holds_victim %}
    Try: find which process in it streams, and give that one a group of its own. Confining the whole
    group would confine {{ victim }} too, or the rest of the machine:
      sudo pqos -I -p 'all:PID'

    {% elif not neighbor.folder %}
    {% set member = "pid:1=" ~ (neighbor.pid | number | int) if neighbor.pid
      else "llc:1=" ~ neighbor.cores %}
    Try: move the neighbour to another socket, or
    {{ "confine it to a few ways of the cache" if evicted else "throttle it" }}:
      sudo pqos {{ "-I " if neighbor.pid -}}
      -e '{{ "llc:1=0x" ~ mask if evicted else "mba:1=" ~ limit }}' -a {{ member | shell }}

    {% elif (evicted and host.cache_ways) or host.bandwidth_control %}
    {% set by_ways = evicted and host.cache_ways %}
    Try: move the neighbour to another socket, or as root,
    {{ "confine it to a few ways of the cache" if by_ways else "throttle it" }}:
      mkdir /sys/fs/resctrl/limited
      echo '{{ "L3" if by_ways else "MB" }}:
        {%- for id in host.cache_ids | split(";") -%}
        {{ id | int }}={{ mask if by_ways else limit }}{{ ";" if not loop.last }}
        {%- endfor %}' > /sys/fs/resctrl/limited/schemata
      xargs -n1 < {{ (neighbor.folder ~ "/tasks") | shell }} > /sys/fs/resctrl/limited/tasks

    {% else %}
    Try: move the neighbour to another socket or machine. This machine cannot allot its cache or
    bandwidth.
    {% endif %}
  """;

  test "a neighbour starts, and evicts it" {
    given CacheGroup[1].bandwidth = [0, 0, 9 GB/s, 9 GB/s], CacheGroup[1].cores = "0";
    given victim.bandwidth = [0.1 GB/s, 0.1 GB/s, 1 GB/s, 1 GB/s];
    given victim.occupancy = [20 MB, 20 MB, 3 MB, 3 MB], victim.ipc = [2, 2, 1, 1];
    expect holds and evicted and severity == 0.25;
  }
  test "it fills cache that no one needs" {
    given CacheGroup[1].bandwidth = [0, 0, 9 GB/s, 9 GB/s];
    given victim.bandwidth = [0.1 GB/s, 0.1 GB/s, 0.1 GB/s, 0.1 GB/s];
    given victim.occupancy = [20 MB, 20 MB, 3 MB, 3 MB], victim.ipc = [2, 2, 2, 2];
    expect passes;
  }
  test "a neighbour takes the bandwidth" {
    given CacheGroup[1].bandwidth = [0, 0, 80 GB/s, 80 GB/s], host.peak_bandwidth = 100 GB/s;
    given victim.bandwidth = [30 GB/s, 30 GB/s, 15 GB/s, 15 GB/s];
    expect holds and starved and severity == 0.25;
  }
  test "the neighbour is never calm" {
    given CacheGroup[1].bandwidth = [9 GB/s, 9 GB/s], victim.bandwidth = [1 GB/s, 1 GB/s];
    expect not checked;
  }
}
