// The contention model of `xio predict`: a copy's time is its own, plus a turn on memory for each copy that runs.
// Shalf, "Memory Subsystem Performance and QuadCore Predictions" (NERSC, 2007).

/// Timings may be off by this much without contradicting the model.
const TIMING_NOISE = 5%;

/// How long a copy of a program took while this many ran.
entity Timing {
  fact cores: count;
  fact time: s;
}

/// What `xio predict` is asked, and its answer.
entity Prediction {
  fact to_cores: count = max(t.cores where t in Timing);
  fact bandwidth: B/s;
  fact to_bandwidth: B/s;
  /// Of one copy, and one core's peak.
  fact flops: count;
  fact flop_rate: 1/s;
  fact fpu_speedup: count;

  // The least-squares line, which two timings fix.
  derived mean_cores: count = avg(t.cores where t in Timing);
  derived mean_time: s = avg(t.time where t in Timing);
  derived slope: s = sum((t.cores - mean_cores) * t.time where t in Timing)
    / sum((t.cores - mean_cores) * (t.cores - mean_cores) where t in Timing);
  /// One copy's time on memory, with all the bandwidth to itself; and the rest of its time.
  derived memory_time: s = clamp(slope, 0, mean_time / mean_cores);
  derived other_time: s = mean_time - memory_time * mean_cores;
  derived misfit: ratio = max(abs(other_time + memory_time * t.cores - t.time) / t.time where t in Timing);
  derived bytes: B = memory_time * bandwidth;

  derived shared_time: s = memory_time * to_cores * (bandwidth / to_bandwidth ?? 1);
  derived seconds: s = other_time + shared_time;
  /// If no operation overlapped anything else.
  derived flop_time: s = flops / flop_rate;
  derived best_seconds: s = seconds - min(flop_time, other_time) * (1 - 1 / fpu_speedup);

  fact objection: text =
    if misfit > TIMING_NOISE and slope < 0 then "it is faster on more cores; time one whole copy on each core, not one job split between them"
    else if misfit > TIMING_NOISE and slope > memory_time then "it slows by more than the number of copies; they share more than bandwidth, such as a cache, a lock or a disk"
    else if misfit > TIMING_NOISE then "the timings lie on no straight line; give the two that are nearest to the core count in question"
    else if flop_time > (1 + TIMING_NOISE) * other_time ?? false then "its operations alone would take longer than its time off memory; give the count of one copy, and the peak of one core"
    else "";
}

test "MILC, from the Cray XT3 to the XT4" {
  given Timing[0].cores = 1, Timing[0].time = 160 s, Timing[1].cores = 2, Timing[1].time = 230 s;
  given Prediction.bandwidth = 5 GB/s, Prediction.to_bandwidth = 8 GB/s;
  expect near(max(p.seconds where p in Prediction), 178 s, 0.5%) and max(p.bytes where p in Prediction) == 350 GB;
}
