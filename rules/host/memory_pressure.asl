/// Time goes to reclaiming memory, and to reading again what was reclaimed or swapped out.
property memory_pressure (Workload workload) {
  topic: "paging";
  source: """
    Refaults (the kernel's workingset detection) while memory is being reclaimed, samples in
    reclaim, and pressure stall information.
  """;
  how: HOW_LIVE;

  let limit_hits = max_known(rate(each.memory_limit_hits) where each in workload.cgroups);
      Cgroup group =
        first(each in workload.cgroups
          with rate(each.memory_limit_hits) >= limit_hits and limit_hits > 0);
      // Pages that were dropped on purpose refault too, so memory must be short now.
      short_of_memory = surely(limit_hits > 0) or rate(host.reclaimed_pages) > 0;
      refaults = rate(group.refaults) ?? max(rate(host.refaults), rate(host.swap_ins) ?? 0);
      ratio read_again = min(refaults * host.page_size / rate(workload.storage_read_bytes), 1) ?? 0;
      reclaiming = workload.reclaim_time ?? 0;
      copying = workload.bytes_read / COPY_RATE ?? 0;
      // Reading pages in takes CPU time as well, beyond the copying that would remain.
      paging_in = max(0, workload.system_time - reclaiming - copying);
      ratio by_samples =
        read_again * (workload.disk_share + cpu_share(workload, paging_in))
        + cpu_share(workload, reclaiming);
      ratio by_stalls = min(rate(group.memory_stall_time) ?? 0, 1 - workload.user_share);
      ratio share = min(max(by_samples, by_stalls), 1);
  in
  condition: short_of_memory and share >= NOTABLE;
  confidence: if known(group) then 1 else INFERRED;
  severity: share;
  gain: speedup(share);
  lifts: cpus, cpu_quota, disk_iops on workload.disks, disk_bandwidth on workload.disks;
  explains: io_wait, cpu_bound, page_fault_overhead, queue_depth_too_low;
  where: page_wait, reclaim, disk_wait;
  title: """
    {% if group.memory_limit %}A memory limit of {{ group.memory_limit }} is too small
    {%- else %}The machine is short of memory{% endif %}
  """;
  advice: """
    {% if read_again | number > 0.1 %}
    {{ read_again }} of what it reads from storage had been in memory shortly before.
    {% endif %}
    Reclaim and reading again take {{ share }} of its time.
    Try: {% if group.memory_limit %}raise memory.max or memory.high of the cgroup {{ group }}
    {%- else %}free or add memory{% endif %}, or shrink the data in use. To watch it:
      cat /proc/pressure/memory
  """;

  test "a file that no longer fits its cgroup" {
    given workload.user_time = 2 s, workload.system_time = 0, workload.disk_wait_time = 8 s;
    given workload.storage_read_bytes = 4 GiB, run.duration = 10 s, host.cpus = 2;
    given workload.cgroups.memory_limit = 64 MiB, workload.cgroups.memory_limit_hits = 5000;
    given workload.cgroups.refaults = 1048576;
    expect holds and near(severity, 0.8, 0.1%) and confidence == 1;
  }
  test "a file read once through a full cache" {
    given workload.user_time = 2 s, workload.system_time = 0, workload.disk_wait_time = 8 s;
    given workload.storage_read_bytes = 4 GiB, run.duration = 10 s, host.cpus = 2;
    given workload.cgroups.memory_limit_hits = 5000, workload.cgroups.refaults = 100;
    expect passes;
  }
  test "a cache that was dropped before the run" {
    given workload.user_time = 2 s, workload.system_time = 0, workload.disk_wait_time = 8 s;
    given workload.storage_read_bytes = 4 GiB, run.duration = 10 s, host.cpus = 2;
    given host.refaults = 1048576, host.reclaimed_pages = 0;
    expect passes;
  }
  test "no memory counters" {
    given workload.user_time = 2 s, workload.system_time = 0, run.duration = 10 s, host.cpus = 2;
    expect not checked;
  }
}

/// Reading from swap at this rate keeps a thread waiting.
const SWAPPING = 4 MB/s;

/// Any swapping in both directions from this rate, for most of the time, means that the data in use
/// does not fit.
const STEADY_SWAPPING = 100 kB/s;
/// Mapped pages are being taken back and read again if faults this frequent come with reclaim.
const THRASHING_FAULTS = 100/s;
const FAST_RECLAIM = 10 MB/s;
/// With less than this available, the page cache has been given up, and the next step is swap.
const LITTLE_AVAILABLE = 3%;

// From a monitor alone.
property memory_pressure (Host machine) {
  topic: "paging";
  how: "sar -W -q ALL 1, or vmstat 1";
  applies:
    storage_jobs() + count(Transfer) + count(Workload) == 0
    and (known(machine.cpu_idle ?? machine.available_share)
      or known(rate(machine.swap_ins) ?? rate(machine.major_faults)));

  let swapped = rate(machine.swap_ins) * machine.page_size;
      swapped_out = rate(machine.swap_outs) * machine.page_size;
      reclaimed = rate(machine.reclaimed_pages) * machine.page_size;
      faults = rate(machine.major_faults);
      thrashes = faults >= THRASHING_FAULTS and reclaimed >= FAST_RECLAIM;
      swaps_steadily = min(swapped, swapped_out) >= STEADY_SWAPPING;
      ratio share =
        rate(machine.memory_stall_time)
        ?? (if surely(swapped >= SWAPPING or swaps_steadily or thrashes) then machine.cpu_iowait
          else zero_if_known(swapped * 1 s / 1 B ?? faults * 1 s));
  in
  explains: io_wait on machine, cpu_bound on machine, device_bound on Disk, slow_requests on Disk;
  title: "The machine is short of memory";

  evidence waits {
    when: known(share);
    condition: share >= NOTABLE;
    confidence: if known(machine.memory_stall_time) then 0.9 else 0.7;
    severity: share;
  }
  evidence paging {
    when: known(swapped) or known(thrashes);
    condition: true;
    confidence: 0.8;
    severity: HARMFUL_SEVERITY;
    unsized: "the time that threads wait for it, from /proc/pressure/memory";
  }
  evidence available {
    condition: machine.available_share < LITTLE_AVAILABLE;
    // One reading does not show that anything waited for memory.
    confidence: 0.4;
    severity: UNSIZED_SEVERITY;
    unsized: "vmstat 1 during the run";
  }
  advice: """
    {% if share %}Threads wait for memory for {{ share }} of the time.{% endif %}
    {% if swapped and swapped | number > 0 %}{{ swapped }} come back from swap.
    {% elif thrashes %}It takes back {{ reclaimed }}, and faults pages in again at {{ faults }}.
    {% elif machine.available_share %}Only {{ machine.available_share }} of it is available.
    {% endif %}
    Try: free or add memory, or shrink the data in use. To watch it:
      cat /proc/pressure/memory
  """;

  test "it swaps, and waits" {
    given machine.cpu_idle = 20%, machine.cpu_iowait = 60%, machine.swap_ins = 50 k;
    given run.duration = 10 s;
    expect holds and severity == 0.6;
  }
  test "it waits for other I/O" {
    given machine.cpu_idle = 20%, machine.cpu_iowait = 60%, machine.swap_ins = 0;
    given run.duration = 10 s;
    expect passes;
  }
  test "it swaps both ways, and the waits are not known" {
    given machine.swap_ins = 2500, machine.swap_outs = 2500, run.duration = 10 s;
    expect holds and level == "medium";
  }
  test "a file that streams through the cache" {
    given machine.reclaimed_pages = 1 M, machine.major_faults = 3, run.duration = 10 s;
    expect passes;
  }
  test "one look at free" { given machine.available_share = 1%; expect holds; }
}

/// A group that has read its own size again this often is too small for its data.
const REFILLS = 2;

// From a control group's own files.
property memory_pressure (Cgroup group) {
  topic: "paging";
  how: "the group's memory.events and memory.stat";
  applies: count(Workload) == 0 and known(group.memory_limit_hits ?? group.killed_processes);

  let refills = group.refaults * host.page_size / (group.memory_limit ?? group.memory_in_use);
      has_killed = surely(group.killed_processes > 0);
  in
  // A group that only streams files through its cache meets its limit too, and loses nothing.
  condition: has_killed or (group.memory_limit_hits > 0 and refills >= REFILLS);
  confidence: 1;
  severity: HARMFUL_SEVERITY;
  unsized: "the program itself, as xio diagnose --cgroup PATH";
  title: "The memory limit of {{ group }} is too small";
  advice: """
    {% if has_killed %}It has had {{ group.killed_processes }} processes killed.
    {% else %}It has read its whole memory again {{ refills }} times.{% endif %}
    Try: raise memory.max or memory.high, or shrink the data in use.
  """;

  test "processes were killed" { given group.killed_processes = 2; expect holds; }
  test "it never met its limit" {
    given group.memory_limit_hits = 0, group.killed_processes = 0;
    expect passes;
  }
}
