// The contention model of `xio predict`. Copies of a program share the memory bandwidth, so a
// copy's time is its own, plus one turn on memory for each copy that runs.
// Shalf, "Memory Subsystem Performance and QuadCore Predictions" (NERSC, 2007).

/// Timings may be off by this much without contradicting the model. Chosen as the usual spread
/// between two runs.
const TIMING_NOISE = 5%;

/// How long one copy of a program took while `cores` copies ran.
entity Timing {
  fact cores: count;
  fact time: s;
}

/// What `xio predict` is asked, and its answer.
entity Prediction {
  /// The number of copies to predict for.
  fact to_cores: count = max(timing.cores where timing in Timing);
  /// The memory bandwidth of the machine that was timed.
  fact bandwidth: B/s;
  /// The memory bandwidth of the machine to predict for.
  fact to_bandwidth: B/s;
  /// The floating-point operations of one copy.
  fact flops: count;
  /// One core's peak rate of floating-point operations.
  fact flop_rate: 1/s;
  /// How many times faster the new machine does them.
  fact fpu_speedup: count;

  derived mean_cores: count = avg(timing.cores where timing in Timing);
  derived mean_time: s = avg(timing.time where timing in Timing);
  /// The time that each further copy adds, by least squares. Two timings fix it.
  derived slope: s =
    sum((timing.cores - mean_cores) * timing.time where timing in Timing)
    / sum((timing.cores - mean_cores) * (timing.cores - mean_cores) where timing in Timing);
  /// One copy's time on memory, with all the bandwidth to itself.
  derived memory_time: s = clamp(slope, 0, mean_time / mean_cores);
  /// The rest of one copy's time.
  derived other_time: s = mean_time - memory_time * mean_cores;
  /// How far the worst timing lies from the model.
  derived misfit: ratio =
    max(abs(other_time + memory_time * timing.cores - timing.time) / timing.time
      where timing in Timing);
  /// What one copy moves to and from memory.
  derived bytes: B = memory_time * bandwidth;

  /// A copy's predicted time on memory, which it shares with the others.
  derived shared_time: s = memory_time * to_cores * (bandwidth / to_bandwidth ?? 1);
  /// A copy's predicted time in all.
  derived seconds: s = other_time + shared_time;
  /// The time of its floating-point operations, if none overlapped anything else.
  derived flop_time: s = flops / flop_rate;
  /// The predicted time if all of those gain from the faster unit.
  derived best_seconds: s = seconds - min(flop_time, other_time) * (1 - 1 / fpu_speedup);

  /// Why the model does not fit these timings and, after a semicolon, what to do. It is empty if
  /// the model fits.
  fact objection: text =
    if misfit > TIMING_NOISE and slope < 0
      then "it is faster on more cores; time one whole copy on each core, not one job split between them"
    else if misfit > TIMING_NOISE and slope > memory_time
      then "it slows by more than the number of copies; they may also share a cache, a lock or a disk"
    else if misfit > TIMING_NOISE
      then "the timings lie on no straight line; give the two nearest to the core count in question"
    else if surely(flop_time > (1 + TIMING_NOISE) * other_time)
      then "its operations alone outlast its time off memory; give one copy's count and one core's peak"
    else "";
}

test "MILC, from the Cray XT3 to the XT4" {
  given Timing[0].cores = 1, Timing[0].time = 160 s, Timing[1].cores = 2, Timing[1].time = 230 s;
  given Prediction.bandwidth = 5 GB/s, Prediction.to_bandwidth = 8 GB/s;
  expect near(unique(Prediction).seconds, 178 s, 0.5%) and unique(Prediction).bytes == 350 GB;
}
