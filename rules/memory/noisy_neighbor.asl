/// An aggressor brings in this many times what it does when calm, and what its victim does.
const LOUDER = 2;
/// Fewer misses than this, in lines, cost a victim nothing.
const MISSES_THAT_MATTER = 10 MB/s;
/// Harm is this much less of its IPC, its cache or its bandwidth.
const SLOWED = 90%;
const SQUEEZED = 70%;

function hold_a_cache_together(CacheGroup a, CacheGroup b) = (exists s in a.shares such that exists t in b.shares such that
  s.cache == t.cache and max_over_time(s.occupancy) >= SMALL_FOOTPRINT and max_over_time(t.occupancy) >= SMALL_FOOTPRINT) ?? true;
function ways_overlap(CacheGroup a, CacheGroup b) = a.first_way < b.first_way + b.ways and b.first_way < a.first_way + a.ways ?? true;

/// Another group takes the cache or the memory bandwidth that this one needs. Filling the cache proves
/// nothing, so the victim must be seen to do better when the other is calm: in a baseline, or in part of the run.
property noisy_neighbor (CacheGroup v) {
  topic: "neighbours";
  source: "Intel's introduction to Memory Bandwidth Monitoring; Farshin et al., Reexamining Direct Cache Access (USENIX ATC 2020).";
  how: "{% if v %}a run without its neighbours, as --baseline, or one in which they come and go{% else %}sudo pqos during the run, or groups in resctrl{% endif %}";
  applies: count(CacheGroup) > 1;

  let most = max_known(avg_over_time(g.fill_rate) where g in CacheGroup with g != v);
      CacheGroup a = first(g in CacheGroup with g != v and avg_over_time(g.fill_rate) >= most ?? false);
      has_baseline = known(baseline(v.fill_rate));
      loud = if has_baseline then true else a.fill_rate >= 50% * percentile_over_time(a.fill_rate, 95%);
      pressure = avg_over_time(a.fill_rate, loud);
      calm_pressure = if has_baseline then baseline(a.fill_rate) ?? 0 else avg_over_time(a.fill_rate, not loud);
      fills = avg_over_time(v.fill_rate, loud);
      calm_fills = baseline(v.fill_rate) ?? avg_over_time(v.fill_rate, not loud);
      held = avg_over_time(v.own_occupancy, loud);
      calm_held = baseline(v.own_occupancy) ?? avg_over_time(v.own_occupancy, not loud);
      ratio speed = avg_over_time(v.ipc, loud) / (baseline(v.ipc) ?? avg_over_time(v.ipc, not loud));
      times = fills / calm_fills;
      is_loud = pressure >= STREAMING_RATE and pressure >= LOUDER * calm_pressure;
      // A group that starts its own work misses more too, and then holds more of the cache.
      evicted = times >= LOUDER and fills >= MISSES_THAT_MATTER and pressure >= LOUDER * fills
        and (held <= SQUEEZED * calm_held ?? true) and (speed < 1 ?? true) and ways_overlap(v, a) and hold_a_cache_together(v, a);
      starved = avg_over_time(host.group_bandwidth, loud) >= DRAM_FULL * host.peak_bandwidth / (host.sockets ?? 1)
        and pressure > fills and calm_fills >= QUIET_RATE and (speed <= SLOWED ?? times <= SQUEEZED) ?? false;
      ratio lost = (1 - (speed ?? (if evicted then unknown else times))) * share_of_time(loud);
      ways = max(host.least_cache_ways ?? 2, 2);
      caches = max(count(a.shares), 1);
      percent = max(host.least_bandwidth_setting ?? 10, (host.bandwidth_step ?? 10) * ceil(20 / (host.bandwidth_step ?? 10)));
      setting = if host.bandwidth_control == "MiB/s" ?? false then ceil(pressure / 2 / caches / 1 MiB/s)
        else if host.bandwidth_control == "eighths" ?? false then ceil(pressure / 2 / caches / 125 MB/s) else percent;
  in
  condition: is_loud and (evicted or starved);
  confidence: if known(speed) or known(held) then 0.9 else 0.7;
  severity: lost;
  gain: speedup(lost);
  explains: memory_latency_bound on Cores, cpu_bound on Workload;
  silences: cache_contention on Cores;
  title: """{{ "Core " if a.cores }}{{ a }} takes {{ "the cache" if evicted else "the memory bandwidth" }} that {{ "core " if v.cores }}{{ v }} needs""";
  advice: """
    {% set mask = "%x" | format(2 ** (ways | number | int) - 1) %}
    {% set value = setting | number | int %}
    While it brings in {{ pressure }}, its victim
    {% if evicted %}misses {{ times }} times as often{% if held %}, with {{ held }} of the cache instead of {{ calm_held }}{% endif %}
    {%- else %}gets {{ fills }} instead of {{ calm_fills }}{% endif %}{% if speed %}, and runs at {{ speed }} of its speed{% endif %}.
    {% if not a.folder %}
    Try: move it to another socket, or {{ "confine it to a few ways of the cache" if evicted else "throttle it" }}:
      sudo pqos {{ "-I " if a.pid }}-e '{{ "llc:1=0x" ~ mask if evicted else "mba:1=" ~ value }}' -a {{ ("pid:1=" ~ (a.pid | number | int) if a.pid else "llc:1=" ~ a.cores) | shell }}
    {% elif (evicted and host.cache_ways) or host.bandwidth_control %}
    {% set by_ways = evicted and host.cache_ways %}
    Try: move it to another socket, or as root, {{ "confine it to a few ways of the cache" if by_ways else "throttle it" }}:
      mkdir /sys/fs/resctrl/limited
      echo '{{ "L3" if by_ways else "MB" }}:{% for id in host.cache_ids | split(";") %}{{ id | int }}={{ mask if by_ways else value }}{{ ";" if not loop.last }}{% endfor %}' > /sys/fs/resctrl/limited/schemata
      xargs -n1 < {{ (a.folder ~ "/tasks") | shell }} > /sys/fs/resctrl/limited/tasks
    {% else %}
    Try: move it to another socket or machine. This one cannot allot its cache or bandwidth.
    {% endif %}
  """;

  test "a neighbour starts, and evicts it" {
    given CacheGroup[1].bandwidth = [0, 0, 9 GB/s, 9 GB/s], CacheGroup[1].cores = "0";
    given v.bandwidth = [0.1 GB/s, 0.1 GB/s, 1 GB/s, 1 GB/s], v.occupancy = [20 MB, 20 MB, 3 MB, 3 MB], v.ipc = [2, 2, 1, 1];
    expect holds and evicted and severity == 0.25;
  }
  test "it fills cache that no one needs" {
    given CacheGroup[1].bandwidth = [0, 0, 9 GB/s, 9 GB/s];
    given v.bandwidth = [0.1 GB/s, 0.1 GB/s, 0.1 GB/s, 0.1 GB/s], v.occupancy = [20 MB, 20 MB, 3 MB, 3 MB], v.ipc = [2, 2, 2, 2];
    expect passes;
  }
  test "a neighbour takes the bandwidth" {
    given CacheGroup[1].bandwidth = [0, 0, 80 GB/s, 80 GB/s], host.peak_bandwidth = 100 GB/s;
    given v.bandwidth = [30 GB/s, 30 GB/s, 15 GB/s, 15 GB/s];
    expect holds and starved and severity == 0.25;
  }
  test "the neighbour is never calm" {
    given CacheGroup[1].bandwidth = [9 GB/s, 9 GB/s], v.bandwidth = [1 GB/s, 1 GB/s];
    expect not checked;
  }
}
