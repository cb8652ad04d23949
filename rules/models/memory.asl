// Little's Law for memory: bandwidth x latency is the data in flight.
//
// The build makes two more functions from rules/platforms.yaml: `platform_channels(family, model)`
// and `platform_memory_speed(family, model)`. Both are unknown for a CPU that has no row there.

const CACHE_LINE = 64 B;
/// Idle DRAM latency where none was measured. Intel MLC gives 74 to 107 ns on recent Xeons.
const ASSUMED_LATENCY = 100 ns;
/// What another socket's memory adds where that was not measured. MLC gives 53 to 77 ns.
const ASSUMED_REMOTE_PENALTY = 60 ns;
/// DRAM is full from this much of its sustainable peak: loaded latency climbs steeply past it.
const DRAM_FULL = 80%;
/// A sample is busy from this much of the run's high-water mark, which is its 95th percentile.
const BUSY_SHARE = 50%;

/// DRAM sustains about this much of what its channels could carry.
const SUSTAINED_SHARE = 80%;
/// The confidence in a finding that rests on that, since channels may be empty or run slower.
const THEORETICAL = 0.7;

function bytes_in_flight(float bandwidth, float latency) = bandwidth * latency;
function lines_in_flight(float bandwidth, float latency, float line) =
  bytes_in_flight(bandwidth, latency) / line;

/// A rate's mean over the busy part of the run, which leaves set-up out.
function when_busy(float load) =
  avg_over_time(load, load >= BUSY_SHARE * percentile_over_time(load, 95%));

/// Idle DRAM latency: as measured, or else as assumed.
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
  expect
    near(bytes_in_flight(25 GB/s, 120 ns), 3000 B, 0.01%)
    and near(lines_in_flight(25 GB/s, 120 ns, 128 B), 23.4, 0.2%);
}

// AuthenticAMD-19-11 is family 25, model 17.
test "a host has the memory of its CPU's row in the table of platforms" {
  given host.cpu_family = 25, host.cpu_model_number = 17;
  expect host.channels_per_socket == 12 and host.memory_speed == 4.8 GT/s;
}

test "a CPU with no row has no channels and no speed" {
  expect not known(platform_channels(6, 1)) and not known(platform_memory_speed(6, 1));
}
