// What runs: processes, their threads, and the counters of the cores under them.

entity Process {
  one parent: Process inverse many children;

  /// The disk that it drives, as `--set PID.device=nvme0n1` gives it.
  one device: Disk inverse many processes;

  fact name: text;
  fact duration: s = run.duration;
  /// Its figures are strace's, which slows every call.
  fact traced: bool;
  /// Its own account of its requests to storage.
  gauge iops: IOPS;
  gauge bandwidth: B/s;
  gauge latency: s;
  /// And of its traffic with memory, as on the run.
  counter memory_bytes: B;
  gauge memory_bandwidth: B/s = rate(memory_bytes);
  gauge busy_cores: count;
  counter user_time: s;
  counter system_time: s;
  counter cpu_time: s = user_time + system_time;
  counter minor_faults: count;
  counter major_faults: count;

  gauge resident_memory: B;

  /// Time spent inside read and write calls.
  counter io_time: s;
  /// Time spent on opening, closing and looking up files.
  counter metadata_time: s;
  /// Read and write calls, on any kind of file, and the bytes that they moved.
  counter num_reads: count;
  counter num_writes: count;
  counter bytes_read: B;
  counter bytes_written: B;
  counter flushes: count;
  /// The part that went to storage.
  counter storage_read_bytes: B;
  counter storage_write_bytes: B;

  /// Its threads' time, as on a Workload.
  counter ready_time: s;
  counter turns: count;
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
  counter disk_wait_time: s;
  counter flush_wait_time: s;
  counter async_wait_time: s;
  counter page_wait_time: s;
  counter lock_wait_time: s;
  counter barrier_wait_time: s;
  counter socket_wait_time: s;
  counter sleep_time: s;
  counter housekeeping_time: s;
  counter idle_time: s;
  counter small_io_wait_time: s;
  counter interpreter_lock_wait_time: s;
  counter interpreter_time: s;

  /// It is outside the measured tree, and was observed because it talks to a process inside.
  fact is_peer: bool = false;
  /// The connections that it has made, and those that it has accepted.
  gauge client_sockets: count;
  gauge server_sockets: count;
  /// Connections that wait to be accepted, or whose request it has not read yet.
  gauge queued_requests: count;
  /// The time that others were blocked on the pipes that it reads, because they were full.
  counter writers_wait_time: s;
  /// How often its descriptors were looked at between samples, and what those looks found.
  counter glances: count;
  counter glances_with_new_socket: count;
  counter glances_with_directory: count;
}

entity Thread {
  one process: Process inverse many threads;

  fact name: text;
  counter user_time: s;
  counter system_time: s;
  counter cpu_time: s = user_time + system_time;

  counter io_time: s;

  /// Its time, as on a Workload.
  counter ready_time: s;
  counter turns: count;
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
  counter disk_wait_time: s;
  counter flush_wait_time: s;
  counter async_wait_time: s;
  counter page_wait_time: s;
  counter lock_wait_time: s;
  counter barrier_wait_time: s;
  counter socket_wait_time: s;
  counter sleep_time: s;
  counter housekeeping_time: s;
  counter idle_time: s;
  counter small_io_wait_time: s;
  counter interpreter_lock_wait_time: s;
  counter task_wait_time: s;

  /// Time in which it had work in hand.
  derived active_time: s =
    cpu_time + (ready_time ?? 0) + disk_wait_time + flush_wait_time + lock_wait_time;
}

/// Intervals of one name, as an application marks them for VTune.
entity Task {
  one process: Process inverse many tasks;

  /// The intervals are frames, which belong to no thread.
  fact is_frame: bool;
  counter runs: count;
  counter time: s;
  derived latency: s = time / runs;
}

/// What core counters were read for: a command with its children, some CPUs, or `all` of them.
entity Cores {
  fact duration: s;
  /// Time that the counters were on a CPU. For CPUs, unlike a command, that includes idle time.
  counter cpu_time: s;
  counter user_time: s;
  counter system_time: s;
  counter context_switches: count;
  counter migrations: count;
  counter page_faults: count;

  counter cycles: cycles;
  counter instructions: count;
  counter branches: count;
  /// Branches that were mispredicted.
  counter branch_misses: count;
  gauge branch_miss_share: ratio = branch_misses / branches;
  /// Cycles with nothing to run while a load that missed L3 was outstanding.
  counter l3_miss_stall_cycles: cycles;
  /// Demand loads only: prefetches and stores are left out.
  counter llc_loads: count;
  counter llc_load_misses: count;
  counter cache_references: count;
  counter cache_misses: count;
  counter local_dram_accesses: count;
  counter remote_dram_accesses: count;
  /// perf's node-loads, which from Haswell on counts only the local ones.
  counter node_loads: count;
  counter node_prefetches: count;
  counter data_tlb_loads: count;
  /// The misses that start a walk of the page tables, for loads and for code.
  counter data_tlb_misses: count;
  counter code_tlb_misses: count;
  /// Cycles with such a walk under way.
  counter page_walk_cycles: cycles;

  /// The pipeline's issue slots, which the top-down method divides into the parts below.
  counter slots: count = cycles * host.pipeline_width;
  counter issued_slots: count;
  counter recovery_cycles: cycles;
  counter retiring_slots: count;
  counter bad_speculation_slots: count =
    issued_slots - retiring_slots + (recovery_cycles ?? 0) * host.pipeline_width;
  counter frontend_slots: count;
  counter backend_slots: count = slots - frontend_slots - retiring_slots - bad_speculation_slots;
  /// Arm counts stalls in cycles, not in slots.
  counter frontend_stall_cycles: cycles;
  counter backend_stall_cycles: cycles;
  counter memory_slots: count;
  gauge retiring: ratio = retiring_slots / slots;
  gauge bad_speculation: ratio = bad_speculation_slots / slots;
  gauge frontend_bound: ratio = frontend_slots / slots ?? frontend_stall_cycles / cycles;
  gauge backend_bound: ratio = backend_slots / slots ?? backend_stall_cycles / cycles;
  gauge memory_bound: ratio = memory_slots / slots;
  gauge core_bound: ratio = backend_bound - memory_bound;
  /// The parts of `memory_bound`, as shares of the cycles.
  gauge l1_bound: ratio;
  gauge l2_bound: ratio;
  gauge l3_bound: ratio;
  gauge store_bound: ratio;
  gauge dram_bound: ratio = l3_miss_stall_cycles / cycles;

  /// `fp_by_N` counts the floating-point instructions that do N operations each.
  counter fp_by_1: count;
  counter fp_by_2: count;
  counter fp_by_4: count;
  counter fp_by_8: count;
  counter fp_by_16: count;
  counter flops: count = fp_by_1 + 2 * fp_by_2 + 4 * fp_by_4 + 8 * fp_by_8 + 16 * fp_by_16;

  /// Instructions a cycle.
  gauge ipc: count = instructions / cycles;
  /// L3 misses in a thousand instructions, in a run on fewer cores whose files are not at hand.
  fact earlier_misses: count;
  /// The busy CPUs of that run.
  fact earlier_cores: count;
  /// The instructions a cycle of that run.
  fact earlier_ipc: count;
  /// Time that the cores were not halted.
  counter busy_time: s =
    if surely(cycles / cpu_time >= SLOWEST_CLOCK) then cpu_time else cycles / ASSUMED_CLOCK;
  /// Loads served by DRAM.
  counter dram_accesses: count = local_dram_accesses + remote_dram_accesses ?? llc_load_misses;
  /// The share of those that another node served.
  derived remote_share: ratio =
    remote_dram_accesses / (local_dram_accesses + remote_dram_accesses ?? all_node_loads(self));
  /// The cores were not idle. An idle machine also looks memory-bound, so ratios need this.
  derived working: bool = rate(busy_time) >= WORKING_SHARE ?? busy_time / cpu_time >= WORKING_SHARE;

  summary: """
    {% if cycles %}
    cores ({{ id }}): {{ cycles }}{% if duration %} over {{ duration }}{% endif %}
    {%- if ipc %}, {{ ipc }} instructions a cycle{% endif %}
    {% endif %}
  """;
}

/// Local and remote loads together. Before Haswell, node-loads is that sum already. Only those CPUs
/// count node-prefetches. The count of L3 misses tells too, since both kinds are among them.
function all_node_loads(Cores cores) =
  if surely(cores.node_loads >= cores.remote_dram_accesses
      and (cores.node_prefetches > 0
        or cores.llc_load_misses < cores.node_loads + cores.remote_dram_accesses / 2))
    then cores.node_loads
  else cores.remote_dram_accesses + cores.node_loads;

/// No running core is slower: fewer cycles than this in a second of CPU time mean idle time.
const SLOWEST_CLOCK = 0.8 GHz;
/// A typical server's clock, which turns cycles into time where the clock was not measured.
const ASSUMED_CLOCK = 3 GHz;
/// Less than this much of one core is an idle machine. Chosen to lie above its background work.
const WORKING_SHARE = 25%;
