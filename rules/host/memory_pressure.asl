/// Time goes to reclaiming memory, and to reading again what was reclaimed or swapped out.
property memory_pressure (Workload w) {
  topic: "paging";
  source: "Refaults (the kernel's workingset detection) while memory is being reclaimed, samples in reclaim, and pressure stall information.";
  how: HOW_LIVE;

  let hits = max_known(rate(g.memory_limit_hits) where g in w.cgroups);
      Cgroup group = first(g in w.cgroups with rate(g.memory_limit_hits) >= hits and hits > 0);
      // Pages that were dropped on purpose refault too, so memory must be short now.
      short = (hits > 0 ?? false) or rate(host.reclaimed_pages) > 0;
      reread = (rate(group.refaults) ?? max(rate(host.refaults), rate(host.swap_ins) ?? 0)) * host.page_size;
      ratio again = min(reread / rate(w.storage_read_bytes), 1) ?? 0;
      // Reading pages in takes CPU time as well, beyond the copying that would remain.
      reading_in = max(0, w.system_time - (w.reclaim_time ?? 0) - (w.bytes_read / COPY_RATE ?? 0));
      ratio own = again * (w.disk_share + cpu_share(w, reading_in)) + cpu_share(w, w.reclaim_time ?? 0);
      ratio stalled = rate(group.memory_stall_time) ?? 0;
      ratio share = min(max(own, min(stalled, 1 - w.user_share)), 1);
  in
  condition: short and share >= NOTABLE;
  confidence: if known(group) then 1 else INFERRED;
  severity: share;
  gain: speedup(share);
  lifts: cpus, cpu_quota, disk_iops on w.disks, disk_bandwidth on w.disks;
  explains: io_wait, cpu_bound, page_fault_overhead, queue_depth_too_low;
  where: page_wait, reclaim, disk_wait;
  title: "{% if group.memory_limit %}A memory limit of {{ group.memory_limit }} is too small{% else %}The machine is short of memory{% endif %}";
  advice: """
    {% if again | number > 0.1 %}{{ again }} of what it reads from storage had been in memory shortly before.{% endif %}
    Reclaim and reading again take {{ share }} of its time.
    Try: {% if group.memory_limit %}raise memory.max or memory.high of the cgroup {{ group }}{% else %}free or add memory{% endif %}, or shrink the data in use. To watch it:
      cat /proc/pressure/memory
  """;

  test "a file that no longer fits its cgroup" {
    given w.user_time = 2 s, w.system_time = 0, w.disk_wait_time = 8 s, w.storage_read_bytes = 4 GiB, run.duration = 10 s, host.cpus = 2;
    given w.cgroups.memory_limit = 64 MiB, w.cgroups.memory_limit_hits = 5000, w.cgroups.refaults = 1048576;
    expect holds and near(severity, 0.8, 0.1%) and confidence == 1;
  }
  test "a file read once through a full cache" {
    given w.user_time = 2 s, w.system_time = 0, w.disk_wait_time = 8 s, w.storage_read_bytes = 4 GiB, run.duration = 10 s, host.cpus = 2;
    given w.cgroups.memory_limit_hits = 5000, w.cgroups.refaults = 100;
    expect passes;
  }
  test "a cache that was dropped before the run" {
    given w.user_time = 2 s, w.system_time = 0, w.disk_wait_time = 8 s, w.storage_read_bytes = 4 GiB, run.duration = 10 s, host.cpus = 2;
    given host.refaults = 1048576, host.reclaimed_pages = 0;
    expect passes;
  }
  test "no memory counters" { given w.user_time = 2 s, w.system_time = 0, run.duration = 10 s, host.cpus = 2; expect not checked; }
}

/// Reading from swap at this rate keeps a thread waiting.
const SWAPPING = 4 MB/s;

property memory_pressure (Host h) {
  topic: "paging";
  how: "sar -W -q ALL 1";
  applies: h.is_only_account;

  let swapped = rate(h.swap_ins) * h.page_size;
      ratio share = rate(h.memory_stall_time) ?? (if swapped >= SWAPPING then h.cpu_iowait else 0);
  in
  condition: share >= NOTABLE;
  confidence: if known(h.memory_stall_time) then 0.9 else 0.7;
  severity: share;
  explains: io_wait on h, cpu_bound on h;
  title: "The machine is short of memory";
  advice: """
    Threads wait for memory for {{ share }} of the time{% if swapped %}, while {{ swapped }} come back from swap{% endif %}.
    Try: free or add memory, or shrink the data in use. To watch it:
      cat /proc/pressure/memory
  """;

  test "it swaps, and waits" { given h.cpu_idle = 20%, h.cpu_iowait = 60%, h.swap_ins = 50 k, run.duration = 10 s; expect holds and severity == 0.6; }
  test "it waits for other I/O" { given h.cpu_idle = 20%, h.cpu_iowait = 60%, h.swap_ins = 0, run.duration = 10 s; expect passes; }
}
