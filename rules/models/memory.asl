// Little's Law for memory: bandwidth x latency is the data in flight.

const CACHE_LINE = 64 B;
/// Idle DRAM latency where none was measured. Intel MLC gives 74 to 107 ns on recent Xeons.
const ASSUMED_LATENCY = 100 ns;
/// What another socket's memory adds where that was not measured. MLC gives 53 to 77 ns.
const ASSUMED_REMOTE_PENALTY = 60 ns;
/// DRAM is full from this much of its sustainable peak: loaded latency climbs steeply past it.
const DRAM_FULL = 80%;
/// A sample is busy from this much of the run's high-water mark.
const BUSY_SHARE = 50%;

/// DRAM sustains about this much of what its channels could carry.
const SUSTAINED_SHARE = 80%;
/// The confidence in a finding that rests on that, since channels may be empty or run slower.
const THEORETICAL = 0.7;

// A socket's channels and their top rate, by 1000 x family + model: Xeons from Haswell to Emerald Rapids,
// and EPYC Rome, Milan, Genoa and Turin.
function platform_channels(float family, float model) = lookup(1000 * family + model,
  6063, 4, 6079, 4, 6085, 6, 6106, 8, 6143, 8, 6207, 8, 23049, 8, 25001, 8, 25017, 12, 26002, 12);
function platform_memory_speed(float family, float model) = 1 GT/s * lookup(1000 * family + model,
  6063, 2.133, 6079, 2.4, 6085, 2.933, 6106, 3.2, 6143, 4.8, 6207, 5.6, 23049, 3.2, 25001, 3.2, 25017, 4.8, 26002, 6);

function bytes_in_flight(float bandwidth, float latency) = bandwidth * latency;
function lines_in_flight(float bandwidth, float latency, float line) = bytes_in_flight(bandwidth, latency) / line;

/// A rate's mean over the busy part of the run, which leaves set-up out.
function when_busy(float load) = avg_over_time(load, load >= BUSY_SHARE * percentile_over_time(load, 95%));

const MEMORY_LATENCY = host.memory_latency ?? ASSUMED_LATENCY;
/// The fullest socket's DRAM traffic against its peak.
const DRAM_USED = max_known(s.busy_dram_bandwidth / s.peak_bandwidth where s in Socket);

limit dram (Socket s) {
  title: """DRAM{% if not s.is_total %} on socket {{ s }}{% endif %}""";
  load: s.busy_dram_bandwidth;
  capacity: s.peak_bandwidth;
}

// Shalf, "Memory Subsystem Performance and QuadCore Predictions" (NERSC, 2007).
test "a Power5 needs 23.4 lines in flight" {
  expect near(bytes_in_flight(25 GB/s, 120 ns), 3000 B, 0.01%)
    and near(lines_in_flight(25 GB/s, 120 ns, 128 B), 23.4, 0.2%);
}
