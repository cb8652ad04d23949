// The machine as a whole: its settings, its CPU time and the limits of its memory.

/// A memory channel is 64 bits wide.
const CHANNEL_WIDTH = 8 B;

// A STREAM run shows the machine's peak only if it is large enough.

/// Fewer threads than this cannot keep enough misses in flight to fill even a small machine's DRAM.
const STREAM_MIN_THREADS = 4;
/// A large machine needs threads on this share of its CPUs: half of its cores, with SMT.
const STREAM_MIN_CPU_SHARE = 25%;
/// STREAM's own rule is an array of four times the cache. This meets it for 64 MiB of L3.
const STREAM_MIN_ARRAY = 256 MiB;

/// The machine. There is one in every run, and `host` names it.
entity Host {
  fact name: text;
  fact kernel: text;
  fact cpu_model: text;
  /// As CPUID has it.
  fact cpu_family: count;
  /// As CPUID has it.
  fact cpu_model_number: count;
  /// It is a guest of a hypervisor.
  fact virtual: bool;
  fact cpus: count;
  fact threads_per_core: count;
  /// The size of one L3 cache.
  fact l3_size: B;
  fact memory: B;
  gauge available_memory: B;
  gauge available_share: ratio = available_memory / memory;
  fact swap: B;
  gauge free_swap: B;

  /// This and the next five are shares of all its CPUs' time. Some tools give only these.
  gauge cpu_user: ratio = avg_known(rate(cpu.user_time) where cpu in Cpu);
  gauge cpu_system: ratio = avg_known(rate(cpu.system_time) where cpu in Cpu);
  gauge cpu_interrupts: ratio = avg_known(rate(cpu.interrupt_time) where cpu in Cpu);
  gauge cpu_idle: ratio = avg_known(rate(cpu.idle_time) where cpu in Cpu);
  gauge cpu_iowait: ratio = avg_known(rate(cpu.iowait_time) where cpu in Cpu);
  gauge cpu_steal: ratio = avg_known(rate(cpu.steal_time) where cpu in Cpu);
  /// How many CPUs have figures of their own.
  derived sampled_cpus: count = count(cpu in Cpu with known(cpu.interrupt_time));
  /// The share of all its CPUs' time in which they ran programs, the kernel or interrupts.
  derived cpu_work: ratio = min(cpu_user + cpu_system + (cpu_interrupts ?? 0), 1);
  /// With no benchmark and no measured program, only the machine's figures say how the time went.
  derived is_only_account: bool =
    storage_jobs() + count(Transfer) == 0 and count(Workload) == 0 and known(cpu_idle);
  fact page_size: B = 4 KiB;

  // The settings that make two servers differ.
  fact product: text;
  /// A cloud instance's type, such as `i4i.large`, by which its local drives are rated.
  fact instance_type: text;
  fact firmware: text;
  fact microcode: text;
  fact governor: text;
  fact c_states: text;
  fact smt: text;
  fact aspm_policy: text;
  /// `off`, or the kinds of domain in use: `identity` is passthrough.
  fact iommu_mode: text;
  /// The size of the pages in which DMA buffers are mapped.
  fact iommu_page_size: B;
  fact transparent_huge_pages: text;
  fact huge_page_memory: B;
  /// The channels with a module in them.
  fact memory_channels: count;
  /// The ways of L3 that DMA writes may take.
  fact ddio_ways: count;

  /// The ways of L3 that resctrl can allot.
  fact cache_ways: count;
  /// The fewest ways that resctrl allows in a mask.
  fact least_cache_ways: count;
  /// The ids of the L3 caches in resctrl, parted by `;`.
  fact cache_ids: text;
  /// resctrl's unit for bandwidth limits: `percent`, `MiB/s` or `eighths` of a GB/s.
  fact bandwidth_control: text;
  /// The least bandwidth limit, in that unit.
  fact least_bandwidth_setting: count;
  /// The step between bandwidth limits, in that unit.
  fact bandwidth_step: count;
  /// Top-down slots a cycle, where the CPU does not count them.
  fact pipeline_width: count;

  /// Time in which some task waited for a CPU (pressure stall information).
  counter cpu_stall_time: s;
  /// Time in which some task waited for I/O.
  counter io_stall_time: s;
  /// Time in which some task waited for memory.
  counter memory_stall_time: s;
  /// Pages that were taken back for lack of memory.
  counter reclaimed_pages: count;
  /// The TCP connections that any process has started, and those that any has accepted.
  counter tcp_connects: count;
  counter tcp_accepts: count;
  /// Pages that were read again soon after they were taken back.
  counter refaults: count;
  /// Pages that were read from swap.
  counter swap_ins: count;
  /// Pages that were written to swap.
  counter swap_outs: count;
  /// Faults on mapped pages that had to be read from storage.
  counter major_faults: count;
  /// Threads that run or wait for a CPU, and threads that wait for I/O.
  gauge runnable_threads: count;
  gauge blocked_threads: count;
  /// All its disks together, as `sar -b` and vmstat give them.
  gauge disk_iops: IOPS;
  gauge disk_read_bandwidth: B/s;
  gauge disk_write_bandwidth: B/s;

  fact sockets: count = (if sockets_seen() > 0 then sockets_seen() else unknown) ?? cpu_nodes;
  /// NUMA nodes.
  fact nodes: count;
  /// NUMA nodes that have CPUs.
  fact cpu_nodes: count =
    if exists node in Node such that known(node.cpu_count)
      then count(node in Node with surely(node.cpu_count > 0))
    else unknown;

  /// On an idle machine, as `xio calibrate` or Intel MLC measures it.
  fact memory_latency: ns;
  /// The same for the nearest other node's memory.
  fact remote_memory_latency: ns =
    min_known(pair.latency where pair in NodePair with not pair.is_local);
  /// The idle latency with the page walks that pages of 4 KiB add.
  fact small_page_latency: ns;
  /// The latency under full load.
  fact loaded_memory_latency: ns;
  /// All nodes reading their own memory.
  fact peak_read_bandwidth: B/s = local_bandwidth * cpu_nodes;
  /// The same with as many writes as reads.
  fact peak_mixed_bandwidth: B/s;
  /// One node reading its own memory.
  fact local_bandwidth: B/s =
    max_known(pair.bandwidth where pair in NodePair with pair.is_local)
    ?? peak_of_curve(100%, false);
  /// One node reading its nearest neighbour's memory.
  fact remote_bandwidth: B/s =
    max_known(pair.bandwidth where pair in NodePair with not pair.is_local)
    ?? peak_of_curve(100%, true);
  /// One core alone, reading.
  fact core_read_bandwidth: B/s;
  /// STREAM's triad on one core, with stores that bypass the cache.
  fact core_triad: B/s;
  /// STREAM's triad on one core, with ordinary stores.
  fact core_cached_triad: B/s;
  /// STREAM's triad on all cores, with ordinary stores.
  fact cached_triad: B/s;
  /// The scattered misses that one core keeps in flight.
  fact core_misses: count;
  /// The vector instructions that calibration used.
  fact instruction_set: text;
  /// The rate of each memory channel, as in `--set memory_speed=4.8GT/s`.
  fact memory_speed: GT/s = platform_memory_speed(cpu_family, cpu_model_number);
  /// The memory channels that a socket of this CPU has, with or without a module in them.
  fact channels_per_socket: count = platform_channels(cpu_family, cpu_model_number);
  /// What the channels could carry. It is unknown in a guest, which shares them.
  derived theoretical_bandwidth: B/s =
    if surely(virtual) then unknown
    else memory_speed * CHANNEL_WIDTH * (memory_channels ?? channels_per_socket * sockets);

  /// This and the next three are STREAM's best rates.
  fact stream_copy: B/s;
  fact stream_scale: B/s;
  fact stream_add: B/s;
  fact stream_triad: B/s;
  fact stream_threads: count;
  fact stream_array_size: B;
  /// STREAM found its own results to be right.
  fact stream_validated: bool;

  // Sums over the machine: from its sockets or from a tool's own total, never from both.
  derived dram_bandwidth: B/s =
    sum_known(socket.dram_bandwidth where socket in Socket with not socket.is_total)
    ?? sum_known(socket.dram_bandwidth where socket in Socket);
  derived mmio_read_rate: 1/s =
    sum_known(rate(socket.mmio_reads) where socket in Socket with not socket.is_total)
    ?? sum_known(rate(socket.mmio_reads) where socket in Socket);
  derived mmio_write_rate: 1/s =
    sum_known(rate(socket.mmio_writes) where socket in Socket with not socket.is_total)
    ?? sum_known(rate(socket.mmio_writes) where socket in Socket)
    ?? sum_known(rate(device.doorbell_writes) where device in PciDevice);
  derived mmio_read_bandwidth: B/s =
    sum_known(socket.mmio_read_bandwidth where socket in Socket with not socket.is_total)
    ?? sum_known(socket.mmio_read_bandwidth where socket in Socket);
  derived mmio_write_bandwidth: B/s =
    sum_known(socket.mmio_write_bandwidth where socket in Socket with not socket.is_total)
    ?? sum_known(socket.mmio_write_bandwidth where socket in Socket);
  derived inbound_write_rate: 1/s =
    sum_known(rate(socket.inbound_writes) where socket in Socket with not socket.is_total)
    ?? sum_known(rate(socket.inbound_writes) where socket in Socket);
  derived partial_write_rate: 1/s =
    sum_known(rate(socket.partial_writes) where socket in Socket with not socket.is_total)
    ?? sum_known(rate(socket.partial_writes) where socket in Socket);

  /// The sustainable DRAM bandwidth of the whole machine.
  fact peak_bandwidth: B/s = measured_bandwidth ?? SUSTAINED_SHARE * theoretical_bandwidth;
  /// The peak was neither measured nor given, and is worked out from the channels.
  derived peak_is_theoretical: bool =
    surely(not known(measured_bandwidth)
      and peak_bandwidth == SUSTAINED_SHARE * theoretical_bandwidth);
  /// The cache lines that must be in flight to reach the peak, by Little's Law.
  derived lines_needed: count = lines_in_flight(peak_bandwidth, MEMORY_LATENCY, CACHE_LINE);
  /// The peak as a benchmark found it. A STREAM run on few threads, on arrays that fit in the
  /// cache or with wrong results does not count.
  derived measured_bandwidth: B/s =
    peak_read_bandwidth
    ?? (if stream_shows_peak(self) then max(stream_triad, stream_copy ?? 0) else unknown);

  /// The inputs describe the machine, and measure no run on it.
  derived is_inventory: bool =
    not known(cpu_idle)
    and not known(disk_iops)
    and count(disk in Disk with known(disk.iops) or known(disk.latency)) == 0
    and count(Job) + count(Transfer) + count(Workload) + count(Process) + count(Cores)
        + count(CpuProfile) + count(Member) + count(Rank) + count(Flow) + count(CacheGroup)
        + count(Capture) == 0
    and not known(dram_bandwidth ?? run.bandwidth ?? run.memory_bandwidth)
    and not surely(exists nic in Nic such that nic.is_busy)
    and not known(max_known(disk.lifetime_media_errors where disk in Disk));
  /// What an inventory lists.
  derived listed_nodes: count = nodes ?? count(Node);
  derived listed_devices: count = count(PciDevice);
  derived listed_disks: count = count(Disk);
  derived listed_nics: count = count(Nic);
  derived listed_switch_ports: count = count(port in SwitchPort with known(port.pool_size));
  derived best_memory_bandwidth: B/s = peak_read_bandwidth ?? stream_triad ?? local_bandwidth;

  summary: """
    {% if is_only_account %}
    CPU time: {{ cpu_work }} at work{% if cpu_iowait %}, {{ cpu_iowait }} waiting for I/O{% endif %}
    {% elif disk_iops %}
    all disks: {{ disk_iops }}, reading {{ disk_read_bandwidth }} and writing
    {{ disk_write_bandwidth }}
    {% elif is_inventory %}
    {% set parts = [[cpu_model, ""], [sockets, "sockets"], [cpus, "CPUs"],
      [listed_nodes, "NUMA nodes"], [memory, "of memory"], [available_share, "of memory available"],
      [best_memory_bandwidth, "from memory"], [memory_latency, "to memory"],
      [listed_devices, "PCI functions"], [listed_disks, "disks"], [listed_nics, "interfaces"],
      [listed_switch_ports, "switch ports"]] %}
    {% for value, noun in parts if value and value | string != "0" %}
    {{- "this machine: " if loop.first else ", " }}
    {{- (value ~ " " ~ (noun[:-1] if value | string == "1" else noun)) | trim }}
    {%- if loop.last %}. To judge a run on it, add a benchmark's report or a recording.{% endif %}
    {%- endfor %}
    {% endif %}
  """;
}

/// How many sockets have counts of their own.
function sockets_seen() = count(socket in Socket with not socket.is_total);

function stream_shows_peak(Host machine) =
  machine.stream_threads >= max(STREAM_MIN_THREADS, STREAM_MIN_CPU_SHARE * machine.cpus ?? 0)
  and machine.stream_array_size >= STREAM_MIN_ARRAY
  and possibly(machine.stream_validated);
