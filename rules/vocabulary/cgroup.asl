// The control groups that limit the workload.

/// A control group with a limit, which the workload is in or below.
entity Cgroup {
  /// In CPUs.
  gauge cpu_quota: count;
  counter cpu_time: s;
  counter periods: count;
  counter throttled_periods: count;
  /// Summed over CPUs.
  counter throttled_time: s;

  gauge memory_limit: B;
  gauge memory_in_use: B;
  counter memory_limit_hits: count;
  /// Processes that were killed for lack of memory.
  counter killed_processes: count;
  counter memory_stall_time: s;
  /// Pages that were read again soon after they had been reclaimed.
  counter refaults: count;

  gauge read_iops_limit: IOPS;
  gauge write_iops_limit: IOPS;
  gauge read_bandwidth_limit: B/s;
  gauge write_bandwidth_limit: B/s;
  counter reads: count;
  counter writes: count;
  counter bytes_read: B;
  counter bytes_written: B;
}

limit cpu_quota (Workload workload, Cgroup group in workload.cgroups) {
  title: "the CPU quota of {{ group }}";
  load: rate(workload.cpu_time);
  capacity: group.cpu_quota;
  unit: "CPUs";
}
