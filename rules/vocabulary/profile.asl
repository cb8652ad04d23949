// Another profiler's samples of running code.

/// A profile with fewer samples than this gives shares that may be out by a tenth.
const ENOUGH_SAMPLES = 50;

/// The samples in one file. It shows nothing of the time in which threads were blocked, so every
/// share is one of the CPU time.
entity CpuProfile {
  fact samples: count;
  /// From the first sample to the last.
  fact duration: s;
  /// Its samples are of a clock. Otherwise its times are made up, and only their shares are true.
  fact is_timed: bool;
  /// Its samples have whole stacks.
  fact has_callers: bool;
  /// The share of its samples that are in a function without a name.
  fact nameless_share: ratio;

  counter user_time: s;
  counter system_time: s;
  counter cpu_time: s = user_time + system_time;
  /// The parts of its CPU time, as on a Workload.
  counter computing_time: s;
  counter io_call_time: s;
  counter flush_call_time: s;
  counter socket_call_time: s;
  counter system_call_time: s;
  counter spawn_time: s;
  counter garbage_collection_time: s;
  counter compilation_time: s;
  counter fault_time: s;
  counter reclaim_time: s;
  counter lock_call_time: s;
  counter spin_time: s;
  counter barrier_call_time: s;
  counter kernel_spin_time: s;
  counter kernel_copy_time: s;
  counter kernel_entry_time: s;

  derived kernel_share: ratio = system_time / cpu_time;
  derived busy_cpus: count = if is_timed then cpu_time / duration else unknown;
  /// How far a finding from it can be trusted.
  derived trust: ratio =
    (if samples < ENOUGH_SAMPLES then min(0.4, samples / ENOUGH_SAMPLES) else INFERRED)
    * (if surely(busy_cpus < MOSTLY) then busy_cpus else 1);
  /// Enough of its functions have names for a cause to be ruled out.
  derived is_named: bool = nameless_share < 50%;

  summary: """
    {{ id }}: {{ samples }} samples, {{ kernel_share }} of them in the kernel
    {%- if busy_cpus %}, on {{ busy_cpus }} CPUs{% endif %}. It shows no waits.
  """;
}
