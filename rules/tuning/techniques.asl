// What `xio tune` may try. It keeps a change only if the program is then measurably faster.

/// A buffer is made this many times larger, and at least this large.
const BUFFER_GROWTH = 8;
const LEAST_BUFFER = 1 MiB;
/// A disk reads this far ahead for a streaming program.
const LONG_READ_AHEAD = 2 MiB;
/// The allocator keeps blocks of up to this size, which is the most that glibc allows.
const KEPT_BLOCK = 32 MiB;

technique send_at_once (Connection c) {
  condition: holds(tcp_nagle_delay, c);
  action: tcp_nodelay;
  gain: speedup(severity(tcp_nagle_delay, c));
  title: "Turn off Nagle's algorithm";
}

function limited_by_buffer(Connection c) = c.window_limited_time < max(c.buffer_limited_time, 25% * c.busy_time);

technique larger_send_buffer (Connection c) {
  let size = max(BUFFER_GROWTH * c.send_buffer, LEAST_BUFFER); in
  condition: holds(tcp_window_limited, c) and limited_by_buffer(c);
  action: send_buffer;
  value: size;
  gain: speedup(severity(tcp_window_limited, c));
  title: "Raise the send buffer from {{ c.send_buffer }} to {{ size }}";
}

technique larger_receive_buffer (Connection c) {
  let size = max(BUFFER_GROWTH * c.peer_receive_buffer, LEAST_BUFFER); in
  condition: holds(tcp_window_limited, c) and not limited_by_buffer(c);
  action: receive_buffer on c.peer;
  value: size;
  gain: speedup(severity(tcp_window_limited, c));
  title: "Raise the receive buffer from {{ c.peer_receive_buffer }} to {{ size }}";
}

technique more_cpus (Workload w) {
  let spare = w.spare_time / run.duration;
      cpus = min(host.cpus, max(ceil(w.wanting_time / run.duration - 0.1), w.usable_cpus + 1));
  in
  condition: holds(cpu_contention, w) and spare >= 0.5;
  action: cpu_affinity on Process;
  value: cpus;
  gain: speedup(severity(cpu_contention, w));
  title: "Let its threads run on {{ cpus }} CPUs, not {{ w.usable_cpus }}";
}

technique read_files_ahead (Workload w) {
  condition: holds(queue_depth_too_low, w);
  action: file_read_ahead on Process;
  gain: speedup(severity(queue_depth_too_low, w));
  title: "Tell the kernel that its files are read in order";
}

technique read_disk_ahead (Disk d, Workload w in Workload) {
  // Reads as large as the read-ahead are the kernel's own.
  condition: d.in_use and holds(io_wait, w) and d.read_ahead < LONG_READ_AHEAD
    and d.read_bandwidth > d.write_bandwidth and d.bytes_read / d.reads >= d.read_ahead / 2;
  action: disk_read_ahead;
  value: LONG_READ_AHEAD;
  title: "Raise the read-ahead of {{ d }} from {{ d.read_ahead }}";
}

technique run_beside_the_drive (Disk d) {
  condition: holds(remote_numa, d);
  action: node_affinity on Process;
  value: d.pci.node;
  title: "Run its threads on node {{ d.pci.node }}, beside {{ d }}";
}

technique bring_pages_home (Experiment e) {
  let Node home = first(n in Node with n.cpu_share >= 80% ?? false); in
  condition: holds(remote_numa, e) and home.memory_share < 50%;
  action: migrate_pages on Process;
  value: home;
  title: "Move its pages to node {{ home }}, where it runs";
}

technique move_interrupt (Cpu c) {
  let least = min_known(o.busy where o in c.node.cpus with o != c);
      Cpu calm = first(o in c.node.cpus with o != c and (o.busy <= least ?? false));
  in
  condition: holds(interrupt_imbalance, c) and known(c.busiest_interrupt) and least < 50%;
  action: irq_affinity;
  value: calm;
  title: "Move interrupt {{ c.busiest_interrupt }} from CPU {{ c }} to CPU {{ calm }}";
}

/// A neighbour that comes and goes is a finding. One that streams all the time is only worth a trial.
technique confine_neighbor (CacheGroup a) {
  let ways = max(host.least_cache_ways ?? 2, 2); in
  condition: not (a.is_workload ?? false) and a.bandwidth >= STREAMING_RATE and a.ways > ways
    and (exists v in CacheGroup such that (v.is_workload ?? false) and v != a
      and (holds(noisy_neighbor, v) or v.occupancy < a.occupancy and v.fill_rate >= MISSES_THAT_MATTER));
  action: cache_ways;
  value: ways;
  title: "Confine {{ a }} to {{ ways }} ways of the cache";
}

technique keep_freed_memory (Workload w) {
  condition: holds(page_fault_overhead, w);
  action: allocator;
  value: KEPT_BLOCK;
  gain: speedup(severity(page_fault_overhead, w));
  title: "Run it again with an allocator that keeps freed memory";
}
