// What `xio tune` may try. It keeps a change only if the program is then measurably faster, so the
// thresholds here only pick what is worth a trial. They are chosen round figures.

// TCP

/// A buffer is made this many times larger, so that one trial shows a clear difference.
const BUFFER_GROWTH = 8;
/// A new buffer is at least this large, which fills 10 Gb/s over a round trip of 0.8 ms.
const LEAST_BUFFER = 1 MiB;
/// The peer's window is to blame only if it holds a connection up for this much of its busy time.
const PEER_WINDOW_TO_BLAME = 25%;

technique send_at_once (Connection connection) {
  condition: holds(tcp_nagle_delay, connection);
  action: tcp_nodelay;
  gain: speedup(severity(tcp_nagle_delay, connection));
  title: "Turn off Nagle's algorithm";
}

/// The connection's own send buffer holds it up, and not the peer's window.
function limited_by_buffer(Connection connection) =
  connection.window_limited_time
  < max(connection.buffer_limited_time, PEER_WINDOW_TO_BLAME * connection.busy_time);

technique larger_send_buffer (Connection connection) {
  let size = max(BUFFER_GROWTH * connection.send_buffer, LEAST_BUFFER); in
  condition: holds(tcp_window_limited, connection) and limited_by_buffer(connection);
  action: send_buffer;
  value: size;
  gain: speedup(severity(tcp_window_limited, connection));
  title: "Raise the send buffer from {{ connection.send_buffer }} to {{ size }}";
}

technique larger_receive_buffer (Connection connection) {
  let size = max(BUFFER_GROWTH * connection.peer_receive_buffer, LEAST_BUFFER); in
  condition: holds(tcp_window_limited, connection) and not limited_by_buffer(connection);
  action: receive_buffer on connection.peer;
  value: size;
  gain: speedup(severity(tcp_window_limited, connection));
  title: "Raise the receive buffer from {{ connection.peer_receive_buffer }} to {{ size }}";
}

// CPUs

/// A wider affinity is tried if this many CPUs' worth of time lies idle outside the present one.
const SPARE_CPUS_TO_TRY = 0.5;
/// A demand for CPUs that is this little over a whole number does not need another one.
const CPU_DEMAND_SLACK = 0.1;

technique more_cpus (Workload workload) {
  let spare_cpus = workload.spare_time / run.duration;
      wanted_cpus = ceil(workload.wanting_time / run.duration - CPU_DEMAND_SLACK);
      cpus = min(host.cpus, max(wanted_cpus, workload.usable_cpus + 1));
  in
  condition: holds(cpu_contention, workload) and spare_cpus >= SPARE_CPUS_TO_TRY;
  action: cpu_affinity on Process;
  value: cpus;
  gain: speedup(severity(cpu_contention, workload));
  title: "Let its threads run on {{ cpus }} CPUs, not {{ workload.usable_cpus }}";
}

// Storage

/// A disk reads this far ahead for a streaming program: 16 times Linux's default.
const LONG_READ_AHEAD = 2 MiB;
/// Reads of at least this share of the read-ahead size are taken to be the kernel's own.
const READ_AHEAD_SHARE = 50%;

technique read_files_ahead (Workload workload) {
  condition: holds(queue_depth_too_low, workload);
  action: file_read_ahead on Process;
  gain: speedup(severity(queue_depth_too_low, workload));
  title: "Tell the kernel that its files are read in order";
}

technique read_disk_ahead (Disk disk, Workload workload in Workload) {
  let mostly_reads = disk.read_bandwidth > disk.write_bandwidth;
      kernel_reads_ahead = disk.bytes_read / disk.reads >= READ_AHEAD_SHARE * disk.read_ahead;
  in
  condition:
    disk.in_use
    and holds(io_wait, workload)
    and disk.read_ahead < LONG_READ_AHEAD
    and mostly_reads
    and kernel_reads_ahead;
  action: disk_read_ahead;
  value: LONG_READ_AHEAD;
  title: "Raise the read-ahead of {{ disk }} from {{ disk.read_ahead }}";
}

// Placement

/// A node is the workload's home if this much of its CPU time is spent there.
const HOME_CPU_SHARE = 80%;
/// Its pages are moved if less than this much of them is at home.
const HOME_MEMORY_SHARE = 50%;
/// An interrupt is moved only to a CPU that is less busy than this.
const CALM_CPU = 50%;

technique run_beside_the_drive (Disk disk) {
  condition: holds(remote_numa, disk);
  action: node_affinity on Process;
  value: disk.pci.node;
  title: "Run its threads on node {{ disk.pci.node }}, beside {{ disk }}";
}

technique bring_pages_home (Experiment run) {
  let Node home = first(node in Node with surely(node.cpu_share >= HOME_CPU_SHARE)); in
  condition: holds(remote_numa, run) and home.memory_share < HOME_MEMORY_SHARE;
  action: migrate_pages on Process;
  value: home;
  title: "Move its pages to node {{ home }}, where it runs";
}

technique move_interrupt (Cpu cpu) {
  let least_busy = min_known(other.busy where other in cpu.node.cpus with other != cpu);
      Cpu calmest =
        first(other in cpu.node.cpus with other != cpu and surely(other.busy <= least_busy));
  in
  condition:
    holds(interrupt_imbalance, cpu) and known(cpu.busiest_interrupt) and least_busy < CALM_CPU;
  action: irq_affinity;
  value: calmest;
  title: "Move interrupt {{ cpu.busiest_interrupt }} from CPU {{ cpu }} to CPU {{ calmest }}";
}

// Memory

/// The allocator keeps a few dozen freed blocks of this size.
const KEPT_BLOCK = 32 MiB;

/// A neighbour that comes and goes is a finding. One that streams all the time cannot be shown to
/// do harm, but is worth a trial if the workload misses the cache and holds less of it.
function may_suffer_from(CacheGroup victim, CacheGroup neighbor) =
  holds(noisy_neighbor, victim)
  or (victim.occupancy < neighbor.occupancy and victim.fill_rate >= MISSES_THAT_MATTER);

technique confine_neighbor (CacheGroup neighbor) {
  let ways = confined_ways();
      streams = not surely(neighbor.is_workload) and neighbor.bandwidth >= STREAMING_RATE;
      may_harm_workload =
        exists victim in CacheGroup such that
          surely(victim.is_workload) and victim != neighbor and may_suffer_from(victim, neighbor);
  in
  condition:
    streams
    and neighbor.ways > ways
    and may_harm_workload
    and not surely(exists victim in neighbor.children such that victim.is_workload);
  action: cache_ways;
  value: ways;
  title: "Confine {{ neighbor }} to {{ ways }} ways of the cache";
}

technique keep_freed_memory (Workload workload) {
  condition: holds(page_fault_overhead, workload);
  action: allocator;
  value: KEPT_BLOCK;
  gain: speedup(severity(page_fault_overhead, workload));
  title: "Run it again with an allocator that keeps freed memory";
}
