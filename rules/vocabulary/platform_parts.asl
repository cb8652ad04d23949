// The parts of the machine: its sockets, the links between them, its NUMA nodes and its CPUs.

/// A processor package. The socket `all` holds counts that a tool summed over every socket.
entity Socket {
  counter dram_read_bytes: B;
  counter dram_write_bytes: B;
  counter dram_bytes: B = dram_read_bytes + dram_write_bytes;
  gauge dram_read_bandwidth: B/s = rate(dram_read_bytes);
  gauge dram_write_bandwidth: B/s = rate(dram_write_bytes);
  gauge dram_bandwidth: B/s = rate(dram_bytes) ?? dram_read_bandwidth + dram_write_bandwidth;
  /// The share of the time in which a profiler found its DRAM near the peak.
  fact full_time_share: ratio;
  /// Reads of its memory from its own cores.
  counter local_reads: count;
  /// Reads of its memory from another socket's cores.
  counter remote_reads: count;

  /// Its cores' loads that missed L3.
  counter miss_requests: count;
  /// How many of those were waiting, summed over `uncore_cycles`.
  counter miss_occupancy: count;
  counter uncore_cycles: cycles;
  gauge requests_in_flight: count = miss_occupancy / uncore_cycles;
  /// By Little's Law. It leaves out the trip between the core and L3.
  gauge miss_latency: ns = requests_in_flight / rate(miss_requests);

  /// The IOTLB is the IOMMU's cache of address translations.
  counter iotlb_hits: count;
  counter iotlb_misses: count;
  counter iotlb_lookups: count = iotlb_hits + iotlb_misses;
  gauge iotlb_miss_rate: 1/s =
    rate(iotlb_misses) ?? sum_known(port.iotlb_miss_rate where port in ports);
  gauge iotlb_lookup_rate: 1/s =
    rate(iotlb_lookups) ?? sum_known(port.iotlb_lookup_rate where port in ports);

  /// DMA reads of a cache line that hit L3.
  counter inbound_read_hits: count;
  counter inbound_read_misses: count;
  counter inbound_reads: count = inbound_read_hits + inbound_read_misses;
  /// DMA writes of a whole cache line that hit L3.
  counter inbound_write_hits: count;
  counter inbound_write_misses: count;
  counter inbound_writes: count = inbound_write_hits + inbound_write_misses;
  /// DMA writes of part of a cache line that hit L3.
  counter partial_write_hits: count;
  counter partial_write_misses: count;
  counter partial_writes: count = partial_write_hits + partial_write_misses;
  counter inbound_read_bytes: B = inbound_reads * CACHE_LINE;
  counter inbound_write_bytes: B = (inbound_writes + (partial_writes ?? 0)) * CACHE_LINE;
  gauge inbound_read_bandwidth: B/s =
    rate(inbound_read_bytes) ?? sum(port.inbound_read_bandwidth where port in ports);
  gauge inbound_write_bandwidth: B/s =
    rate(inbound_write_bytes) ?? sum(port.inbound_write_bandwidth where port in ports);

  /// The IRP holds each DMA request until the mesh has served it. An occupancy is the number of
  /// requests in it, summed over its cycles.
  counter irp_reads: count;
  counter irp_writes: count;
  counter irp_read_occupancy: count;
  counter irp_occupancy: count;
  counter irp_cycles: cycles;
  /// DMA writes whose line a core or another device took before they were done.
  counter inbound_write_conflicts: count;
  /// By Little's Law.
  derived inbound_read_latency: ns = rate(irp_read_occupancy) / rate(irp_cycles) / rate(irp_reads);
  derived inbound_write_latency: ns =
    max(0, rate(irp_occupancy) - rate(irp_read_occupancy)) / rate(irp_cycles) / rate(irp_writes);
  derived inbound_conflict_share: ratio = rate(inbound_write_conflicts) / rate(irp_writes);

  /// MMIO is an access by a core to a device's registers.
  counter mmio_reads: count;
  counter mmio_writes: count;
  counter mmio_read_bytes: B;
  counter mmio_write_bytes: B;
  gauge mmio_read_bandwidth: B/s =
    rate(mmio_read_bytes) ?? sum(port.outbound_read_bandwidth where port in ports);
  gauge mmio_write_bandwidth: B/s =
    rate(mmio_write_bytes) ?? sum(port.outbound_write_bandwidth where port in ports);

  /// It is a tool's sum over every socket.
  derived is_total: bool = id == "all";
  /// DRAM traffic in the busy part of the run.
  derived busy_dram_bandwidth: B/s = when_busy(dram_bandwidth);
  /// How many sockets' memory these counts can draw on.
  derived span: count = if is_total then run.sockets_used ?? host.sockets else 1;
  derived dram_read_share: ratio = when_busy(dram_read_bandwidth) / busy_dram_bandwidth;
  /// The ceiling for these counts, at their mix of reads and writes.
  fact peak_bandwidth: B/s =
    share_of_channels(self)
    * (peak_on_curves(dram_read_share) * span
      ?? host.peak_bandwidth * share_of_machine(self) * (peak_left_by_writes(self) ?? 1));

  // What a report's table of I/O shows.
  derived has_dma: bool =
    known(inbound_write_bandwidth ?? inbound_read_bandwidth)
    and (not is_total or sockets_seen() == 0);
  derived write_hit_share: ratio = 1 - min(inbound_write_misses / inbound_writes, 1);
  derived read_hit_share: ratio = 1 - min(inbound_read_misses / inbound_reads, 1);
  derived mmio_reads_per_io: count = rate(mmio_reads) / run.iops;
  derived mmio_writes_per_io: count = rate(mmio_writes) / run.iops;
  derived dram_used: ratio = busy_dram_bandwidth / peak_bandwidth;

  summary: """
    {% if busy_dram_bandwidth %}
    DRAM, {% if is_total %}all sockets{% else %}socket {{ id }}{% endif %}:
    {{ busy_dram_bandwidth }} when busy
    {% endif %}
  """;
}

/// The share of the machine's memory channels that a socket's counts can draw on.
function share_of_machine(Socket socket) =
  if socket.is_total and not known(run.sockets_used) then 1 else socket.span / host.sockets;

/// With SNC or NPS each node has only a part of its socket's channels, and the node with most of
/// the workload's memory fills first.
function channels_of_nodes(Socket socket) =
  sum_known(node.memory_share where node in socket.nodes)
  / max_known(node.memory_share where node in socket.nodes) / count(socket.nodes);
/// The share of a socket's channels that its traffic can use. Traffic beyond what those nodes could
/// carry is not the workload's alone.
function share_of_channels(Socket socket) =
  if surely(socket.busy_dram_bandwidth
      <= ONE_SOCKET_SLACK * channels_of_nodes(socket) * host.peak_bandwidth / host.sockets)
    then channels_of_nodes(socket)
  else 1;

/// Writes lower the peak. It is taken to fall in a straight line, from the one measured with reads
/// alone to the one measured with half writes, and no further.
function peak_left_by_writes(Socket socket) =
  1
  - (1 - host.peak_mixed_bandwidth / host.peak_read_bandwidth)
    * min(2 * when_busy(socket.dram_write_bandwidth) / socket.busy_dram_bandwidth, 1);

/// A channel of a socket's memory controllers, as `0:3`.
entity MemoryChannel {
  one socket: Socket inverse many channels;

  /// Reads and writes together.
  counter bytes: B;
  gauge bandwidth: B/s = rate(bytes);
}

// The arithmetic of a UPI link, as Intel PCM has it.

const UPI_SLOTS_PER_LINE = 9;
const UPI_SLOTS_PER_FLIT = 3;
const UPI_FLITS_PER_CYCLE = 5 / 6;
/// The formula holds for a clock of an eighth of 9.6 to 24 GT/s. These bounds add a little slack.
const UPI_SLOWEST_CLOCK = 1.1 GHz;
const UPI_FASTEST_CLOCK = 3.2 GHz;
/// Counting events in turn can overshoot a little. Beyond this, the formula does not fit the CPU.
const UPI_MOST_SLOTS_USED = 110%;

/// What a socket sends over one UPI link.
entity SocketLink {
  one socket: Socket inverse many socket_links;

  counter cycles: cycles;
  /// Slots that carried data. Nine of them carry a cache line.
  counter data_slots: count;
  /// Slots that carried requests, snoops and the like.
  counter other_slots: count;
  /// The share of the time in which a profiler found it near its peak.
  fact full_time_share: ratio;
  gauge bandwidth: B/s = rate(data_slots) * CACHE_LINE / UPI_SLOTS_PER_LINE;
  derived slots_used: ratio =
    (data_slots + other_slots) / UPI_SLOTS_PER_FLIT / (cycles * UPI_FLITS_PER_CYCLE);
  /// The same as `slots_used`, where the clock and the result are ones that a UPI link can have.
  gauge utilization: ratio =
    if rate(cycles) >= UPI_SLOWEST_CLOCK
      and rate(cycles) <= UPI_FASTEST_CLOCK
      and slots_used <= UPI_MOST_SLOTS_USED then slots_used
    else unknown;
}

/// A NUMA node.
entity Node {
  one socket: Socket inverse many nodes;

  fact memory: B;
  gauge free_memory: B;
  fact cpu_count: count;
  /// Pages that were wanted here and given out here.
  counter numa_hit: count;
  /// Pages that were wanted elsewhere and given out here.
  counter numa_miss: count;
  /// Interleaved pages that were given out here, as wanted.
  counter interleave_hit: count;
  /// Pages that were wanted here and given out elsewhere.
  counter numa_foreign: count;
  /// Pages given out here to a thread that ran on this node.
  counter local_node: count;
  /// Pages given out here to a thread that ran on another node.
  counter other_node: count;
  /// The time that the workload ran here.
  counter workload_cpu_time: s;
  /// The workload's pages that are here.
  gauge workload_memory: B;

  /// This node's share of the workload's CPU time.
  derived cpu_share: ratio =
    workload_cpu_time / sum_known(node.workload_cpu_time where node in Node);
  /// This node's share of the workload's memory.
  derived memory_share: ratio =
    workload_memory / sum_known(node.workload_memory where node in Node);
}

/// A logical CPU.
entity Cpu {
  one node: Node inverse many cpus;
  one socket: Socket inverse many cpus;

  counter user_time: s;
  counter system_time: s;
  counter interrupt_time: s;
  counter idle_time: s;
  counter iowait_time: s;
  counter steal_time: s;
  /// The measured command was allowed to run on it.
  fact allowed: bool;
  /// The share of the time in which the workload's threads could run on it. If any threads
  /// queued for a CPU, only they count.
  gauge usable: ratio;
  counter device_interrupts: count;
  /// The device interrupt that it served most often.
  fact busiest_interrupt: text;
  /// How often heat slowed its core.
  counter core_throttles: count;
  /// How often heat slowed its package.
  counter package_throttles: count;
  counter core_throttled_time: s;
  counter package_throttled_time: s;

  derived busy: ratio = 1 - rate(idle_time + iowait_time);
}
