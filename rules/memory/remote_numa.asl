// One rule, seen from several sides: the traffic that cores, sockets and cache groups count, and
// the placement of the workload's memory, of a disk, of a network card and of any other device.

const HOW_NUMA = "sudo pcm-numa during the run";
const HOW_CPU_NODE = "the node that the workload ran on, as --set cpu_node=0";

/// A share of remote accesses from this much counts too, if it is costly. Chosen to leave out what
/// shared data alone causes.
const SOME_REMOTE = 20%;
/// It is costly if it takes this much of the time, which is where `medium` starts.
const REMOTE_COST = 10%;
/// At 60 ns each, fewer remote accesses than this cost under 5% of one core.
const REMOTE_ACCESSES_THAT_MATTER = 800k/s;
/// Less memory than this fits largely in the caches, wherever its pages are.
const WORKLOAD_MEMORY_THAT_MATTERS = 128 MiB;
/// A disk that moves less than this, about 1% of what an NVMe drive can, is not worth moving.
const DEVICE_TRAFFIC_THAT_MATTERS = 50 MB/s;
/// A network card must move ten times as much, since nearly any server's card carries some traffic.
const NIC_TRAFFIC_THAT_MATTERS = 10 * DEVICE_TRAFFIC_THAT_MATTERS;
/// A device on the wrong node is a known fault of unknown cost, so it ranks high within `medium`.
const MISPLACED_SEVERITY = 0.25;

// DRAM traffic that levels off at the remote bandwidth is a hint. Its bounds are chosen.

/// The traffic is at that bandwidth within this much.
const REMOTE_PLATEAU_TOLERANCE = 10%;
/// It stays there for at least this much of the run.
const REMOTE_PLATEAU_TIME = 30%;
/// The remote bandwidth is under this share of the local one, or the two cannot be told apart.
const DISTINCT_REMOTE_BANDWIDTH = 80%;

/// A write takes this much of the link's read direction, for its requests and replies. PROFET's
/// curves for two Cascade Lake sockets give 0.27 and 0.34.
const WRITE_COST_ON_LINK = 0.3;

/// CPUID's family for Intel's servers.
const INTEL_FAMILY = 6;

/// The device, the cores and the memory that work together are on different NUMA nodes.
/// Placement alone may cost 2% or 50%, so only counters can size it.
property remote_numa (Cores cores) {
  topic: "NUMA";
  source: """
    Taylor et al. (SNIA SDC): keep cores, devices and memory on one socket. Intel MLC gives the cost
    of a remote access.
  """;
  how: HOW_NUMA;
  applies: known(cores.remote_dram_accesses);

  let share = cores.remote_share;
      accesses = rate(cores.remote_dram_accesses);
      // Each access costs the penalty at most. Misses that overlap share their wait, so the cost
      // is also no more than the penalty's part of the stalls.
      ratio cost =
        min(cores.remote_dram_accesses * REMOTE_PENALTY / cores.busy_time,
          (cores.dram_bound ?? 1) * share * REMOTE_PENALTY
          / (MEMORY_LATENCY + share * REMOTE_PENALTY));
      is_frequent = accesses >= REMOTE_ACCESSES_THAT_MATTER ?? cores.working;
  in

  evidence access_time {
    when: known(cost);
    condition:
      is_frequent and (share >= MOSTLY_REMOTE or (share >= SOME_REMOTE and cost >= REMOTE_COST));
    confidence: if known(host.remote_memory_latency) then 1 else 0.9;
    severity: cost;
    gain: speedup(cost);
  }
  evidence access_share {
    condition: is_frequent and share >= MOSTLY_REMOTE;
    confidence: 1;
    severity: UNSIZED_SEVERITY;
    unsized: "the same run's cycles (perf stat -e cycles,node-loads,node-load-misses)";
  }
  explains: memory_latency_bound;
  title: "{{ share }} of DRAM accesses go to another node";
  advice: """
    {% if accesses %}They come at a rate of {{ accesses }}, and each{% else %}Each{% endif %}
    is about {{ REMOTE_PENALTY }} slower than a local one.
    Try: {{ KEEP_ON_ONE_NODE }}:
      numactl --cpunodebind=0 --membind=0 COMMAND
  """;

  test "three quarters remote" {
    given cores.local_dram_accesses = 25 M, cores.remote_dram_accesses = 75 M;
    given cores.cycles = 90 G, cores.duration = 5 s;
    expect holds and near(severity, 75M * 60 ns / 30 s, 0.1%);
  }
  test "a share with no cycles to size it" {
    given cores.node_loads = 7 M, cores.remote_dram_accesses = 29 M, cores.duration = 5 s;
    expect holds and level == "medium" and not known(gain);
  }
  test "a quarter remote, at little cost" {
    given cores.local_dram_accesses = 75 M, cores.remote_dram_accesses = 25 M;
    given cores.cycles = 90 G, cores.duration = 5 s;
    expect passes;
  }
  test "all of almost nothing" {
    given cores.local_dram_accesses = 10, cores.remote_dram_accesses = 9000, cores.duration = 5 s;
    expect passes;
  }
  test "no local count" {
    given cores.remote_dram_accesses = 75 M, cores.duration = 5 s;
    expect not checked;
  }
}

// Without counters: where the workload's threads ran, and where its pages were.
property remote_numa (Experiment run) {
  topic: "NUMA";
  how: HOW_NUMA;
  applies:
    count(cores in Cores with known(cores.remote_dram_accesses)) == 0
    and count(socket in Socket with known(socket.remote_reads)) == 0;

  // The least that can be remote, if each thread uses the nearest memory.
  let ratio share = 1 - sum_known(min(node.cpu_share, node.memory_share) where node in Node);
      memory = sum_known(node.workload_memory where node in Node);
      is_working = sum_known(rate(node.workload_cpu_time) where node in Node) >= WORKING_SHARE;
      cpu_node = run.cpu_node ?? max_known(job.cpu_node where job in Job);
      memory_node = run.memory_node ?? max_known(job.memory_node where job in Job);
      // With one miss at a time, the lines in flight are the share of the time that a core waits.
      remote_latency = MEMORY_LATENCY + REMOTE_PENALTY;
      lines =
        lines_in_flight(when_busy(run.memory_bandwidth) / (max(run.busy_cores, 1) ?? 1),
          remote_latency, CACHE_LINE);
      ratio cost = min(lines, 1) * REMOTE_PENALTY / remote_latency;
  in
  confidence: 0.7;
  severity: UNSIZED_SEVERITY;

  // A recording lists every node, so if it has only one, nothing is remote.
  evidence one_node { when: count(Node) == 1 and known(run.recorded_time); condition: false; }
  evidence latency {
    when: cpu_node != memory_node and lines >= MISS_TIME and lines < FEW_LINES;
    condition: true;
    confidence: if known(host.remote_memory_latency) then 0.9 else 0.7;
    severity: cost;
    gain: speedup(cost);
    explains: memory_latency_bound;
  }
  evidence pages {
    unsized: "the output of sudo pcm-numa, taken during the run";
    condition: share >= MOSTLY_REMOTE and memory >= WORKLOAD_MEMORY_THAT_MATTERS and is_working;
  }
  evidence binding {
    condition: cpu_node != memory_node;
    unsized: "the output of sudo pcm-numa, taken during the run";
  }
  title: "The workload runs on another node than its memory";
  advice: """
    {% if share %}
    At least {{ share }} of its {{ memory }} is on a node where its threads do not run.
    {% else %}
    Its threads are bound to node {{ cpu_node }} and its memory to node {{ memory_node }}.
    {% endif %}
    Try: {{ KEEP_ON_ONE_NODE }}:
      numactl --cpunodebind=0 --membind=0 COMMAND
  """;

  test "threads on one node, pages on the other" {
    given Node[0].workload_cpu_time = 10 s, Node[0].workload_memory = 1 GB, run.duration = 10 s;
    given Node[1].workload_cpu_time = 0, Node[1].workload_memory = 9 GB;
    expect holds and near(share, 90%, 0.1%) and level == "medium";
  }
  test "spread evenly over both" {
    given Node[0].workload_cpu_time = 10 s, Node[0].workload_memory = 5 GB, run.duration = 10 s;
    given Node[1].workload_cpu_time = 10 s, Node[1].workload_memory = 5 GB;
    expect passes;
  }
  test "a pointer chase gains the ratio of the latencies" {
    given run.cpu_node = 0, run.memory_node = 1, run.memory_bandwidth = 400 MB/s;
    given host.memory_latency = 100 ns, host.remote_memory_latency = 160 ns;
    expect holds and near(gain, 1.6, 0.1%);
  }
  test "bound apart" { given run.cpu_node = 0, run.memory_node = 1; expect holds; }
  test "no placement" { given run.cpu_node = 0; expect not checked; }
}

// A busy disk that is attached to another node than the workload's threads or memory.
property remote_numa (Disk disk) {
  topic: "NUMA";
  how: HOW_CPU_NODE;
  applies: disk.in_use and known(disk.pci.numa_node);

  let ratio share = far_share(disk);
      threads_are_far = surely(cores_far(disk) >= MOSTLY_REMOTE);
      traffic = max_known(job.bandwidth where job in disk.jobs) ?? when_busy(disk.bandwidth);
      // Small requests can keep a disk busy with little traffic.
      is_busy =
        traffic >= DEVICE_TRAFFIC_THAT_MATTERS
        or surely(max_known(job.in_flight where job in disk.jobs) >= IDLE_QUEUE)
        or surely(disk.utilization >= BUSY_SHARE);
  in
  condition: share >= MOSTLY_REMOTE and possibly(is_busy);
  confidence: 0.9;
  severity: MISPLACED_SEVERITY;
  unsized: "a second run on the device's node";
  explains: ddio_misses on Socket;
  title: """
    {{ "The drive" if disk.id == "disk" else disk }} is on another node than the workload's
    {{ "threads" if threads_are_far else "memory" }}
  """;
  advice: """
    It is attached to node {{ disk.pci.numa_node }}, and {{ share }} of the workload's
    {{ "CPU time" if threads_are_far else "memory" }} is elsewhere.
    Its {% if traffic %}{{ traffic }} cross{% else %}data crosses{% endif %} the link between the
    sockets, and DDIO cannot place it in the right cache.
    Try: run the workload on the drive's node:
      numactl --cpunodebind={{ disk.pci.numa_node }} --membind={{ disk.pci.numa_node }} COMMAND
  """;

  test "a job bound to the other node" {
    given disk.pci.numa_node = 0, disk.jobs.cpu_node = 1, disk.jobs.bandwidth = 3 GB/s;
    expect holds and level == "medium" and not known(gain);
  }
  test "threads seen on the other node" {
    given disk.pci.numa_node = 0, disk.bandwidth = 3 GB/s;
    given disk.pci.node.workload_cpu_time = 1 s, Node[1].workload_cpu_time = 9 s;
    expect holds and near(share, 90%, 0.1%);
  }
  test "on the drive's node" {
    given disk.pci.numa_node = 1, disk.jobs.cpu_node = 1, disk.jobs.bandwidth = 3 GB/s;
    expect passes;
  }
  test "a far drive that is hardly used" {
    given disk.pci.numa_node = 0, run.cpu_node = 1, disk.bandwidth = 1 MB/s;
    expect passes;
  }
  test "where it ran is unknown" {
    given disk.pci.numa_node = 0, disk.jobs.bandwidth = 3 GB/s;
    expect not checked;
  }
}

// A socket whose memory is mostly read by another socket's cores.
property remote_numa (Socket socket) {
  topic: "NUMA";
  how: HOW_NUMA;
  applies:
    known(socket.remote_reads) or (known(host.remote_bandwidth) and known(socket.dram_bandwidth));

  let load = socket.busy_dram_bandwidth;
      remote_peak = host.remote_bandwidth * socket.span;
      ratio share = socket.remote_reads / (socket.local_reads + socket.remote_reads);
      remote_traffic = when_busy(rate(socket.remote_reads)) * CACHE_LINE;
      link_load =
        rate(socket.remote_reads) * CACHE_LINE
        + (share * WRITE_COST_ON_LINK * socket.dram_write_bandwidth ?? 0);
      ratio plateau_time =
        share_of_time(near(socket.dram_bandwidth, remote_peak, REMOTE_PLATEAU_TOLERANCE));
      levels_off_at_remote_peak =
        host.remote_bandwidth < DISTINCT_REMOTE_BANDWIDTH * host.local_bandwidth
        and near(load, remote_peak, REMOTE_PLATEAU_TOLERANCE)
        and plateau_time >= REMOTE_PLATEAU_TIME;
  in

  evidence full_link {
    when: share >= MOSTLY_REMOTE and when_busy(link_load) >= DRAM_FULL * remote_peak;
    condition: true;
    confidence: 1;
    severity: share_of_time(link_load >= DRAM_FULL * remote_peak);
    // The link carries reads and writes at once, and DRAM does not, so writes lower the gain.
    gain: socket.peak_bandwidth / load ?? host.local_bandwidth / host.remote_bandwidth;
  }
  evidence read_share {
    condition:
      share >= MOSTLY_REMOTE and remote_traffic >= REMOTE_ACCESSES_THAT_MATTER * CACHE_LINE;
    confidence: 1;
    severity: UNSIZED_SEVERITY;
    unsized: "the output of sudo pcm-numa and of Intel MLC";
  }
  evidence plateau {
    when: levels_off_at_remote_peak;
    condition: true;
    confidence: 0.5;
    severity: plateau_time;
    unsized: """
      the output of sudo pcm-numa, numastat or perf stat --per-socket, which would also prove it
    """;
    title: "DRAM traffic levels off at the remote bandwidth";
    advice: """
      It stays at {{ load }} for {{ plateau_time }} of the run. Intel MLC gives {{ remote_peak }}
      for reading another node's memory and {{ host.local_bandwidth }} a node for its own, so the
      memory is probably remote. These totals cannot prove it.
      Try: {{ KEEP_ON_ONE_NODE }}:
        numactl --cpunodebind=0 --membind=0 COMMAND
    """;
  }
  title: "{{ share }} of the reads of this socket's memory come from another socket";
  advice: """
    {{ remote_traffic }} cross the link between the sockets
    {%- if remote_peak %}, which can carry {{ remote_peak }}{% endif %}.
    Try: {{ KEEP_ON_ONE_NODE }}:
      numactl --cpunodebind=0 --membind=0 COMMAND
  """;

  test "flat at the remote ceiling" {
    given socket.dram_bandwidth = [10 GB/s, 57 GB/s, 57 GB/s];
    given host.remote_bandwidth = 55 GB/s, host.local_bandwidth = 160 GB/s;
    expect holds and confidence == 0.5 and level == "medium";
  }
  test "remote reads fill the link" {
    given socket.remote_reads = 850 M, socket.local_reads = 10 M, run.duration = 1 s;
    given host.remote_bandwidth = 55 GB/s, host.local_bandwidth = 165 GB/s;
    expect holds and level == "high" and near(gain, 3, 0.1%);
  }
  test "mostly local reads" {
    given socket.remote_reads = 100 M, socket.local_reads = 900 M, run.duration = 1 s;
    expect passes;
  }
  test "totals away from the ceiling prove nothing" {
    given socket.dram_bandwidth = 30 GB/s;
    given host.remote_bandwidth = 55 GB/s, host.local_bandwidth = 160 GB/s;
    expect not checked;
  }
}

// A cache group whose traffic mostly goes to another node. AMD counts write-backs in the total and
// not as local, which overstates the remote part, so this is for Intel only.
property remote_numa (CacheGroup group) {
  topic: "NUMA";
  how: HOW_NUMA;
  applies:
    known(group.remote_bandwidth)
    and count(group.children) == 0
    and possibly(host.cpu_family == INTEL_FAMILY);

  let remote_traffic = when_busy(group.remote_bandwidth);
      ratio share = group.remote_bandwidth / group.bandwidth;
  in
  condition: share >= MOSTLY_REMOTE and remote_traffic >= STREAMING_RATE;
  confidence: 0.9;
  severity: UNSIZED_SEVERITY;
  unsized: "the same run's cycles (perf stat -e cycles,node-loads,node-load-misses)";
  title: """
    {{ share }} of {{ "core " if group.cores }}{{ group }}'s memory traffic goes to another node
  """;
  advice: """
    That is {{ remote_traffic }}. If Linux shows only one node, the firmware interleaves the
    sockets' memory.
    Try: {{ KEEP_ON_ONE_NODE }}:
      numactl --cpunodebind=0 --membind=0 COMMAND
  """;

  test "a group that reads another node" {
    given group.local_bandwidth = 1 GB/s, group.remote_bandwidth = 4 GB/s;
    expect holds;
  }
}

// A busy network card that is attached to another node than the workload's threads or memory.
property remote_numa (Nic nic) {
  topic: "NUMA";
  how: HOW_CPU_NODE;
  applies: (nic.is_busy or surely(nic.tx_paused >= PAUSED)) and known(nic.pci.numa_node);

  let ratio far_cpu_time =
        share_elsewhere(cpu_share_near(nic.pci.node), run.cpu_node, nic.pci.numa_node);
      ratio far_memory =
        share_elsewhere(memory_share_near(nic.pci.node), run.memory_node, nic.pci.numa_node);
      ratio share = larger_known(far_cpu_time, far_memory);
  in
  condition: share >= MOSTLY_REMOTE and possibly(when_busy(nic.load) >= NIC_TRAFFIC_THAT_MATTERS);

  // A card whose DMA is held up pauses its peer, which shows for how long.
  evidence pauses { when: nic.tx_paused >= PAUSED; confidence: 0.7; severity: nic.tx_paused; }
  evidence placement {
    confidence: 0.9;
    severity: MISPLACED_SEVERITY;
    unsized: "a second run on the card's node";
  }
  explains: rdma_slow_receiver, nic_drops, ddio_misses on Socket;
  title: "{{ nic }} is on another node than the workload";
  advice: """
    It is attached to node {{ nic.pci.numa_node }}, so its traffic crosses the link between the
    sockets, and DDIO cannot place it in the right cache.
    Try: run the workload on the card's node:
      numactl --cpunodebind={{ nic.pci.numa_node }} --membind={{ nic.pci.numa_node }} COMMAND
  """;

  test "a card on the other node" {
    given nic.pci.numa_node = 0, run.cpu_node = 1, nic.rx_bandwidth = 8 GB/s;
    expect holds and level == "medium";
  }
}

// A device that only its port's counters show. Large transfers hide the longer way, and fill the
// link all the same.
property remote_numa (PciDevice device, Job job in device.jobs) {
  topic: "NUMA";
  how: HOW_CPU_NODE;
  applies:
    count(device.ports) > 0
    and count(device.served) + count(device.served_nics) == 0
    and known(device.numa_node);

  let ratio share =
        share_elsewhere(memory_share_near(device.node), run.memory_node, device.numa_node);
      load = link_load(device, job);
  in
  condition:
    share >= MOSTLY_REMOTE
    and load >= NIC_TRAFFIC_THAT_MATTERS
    and not surely(link_full(device, job));
  confidence: 0.6;
  severity: MISPLACED_SEVERITY;
  unsized: "a second run with the buffers on the device's node";
  title: "{{ device }} is on another node than the workload's memory";
  advice: """
    Its {{ load }} cross the link between the sockets, which slows small reads most.
    Try: run the workload on the device's node:
      numactl --cpunodebind={{ device.numa_node }} --membind={{ device.numa_node }} COMMAND
  """;

  test "DMA from the other node's memory" {
    given device.numa_node = 0, run.memory_node = 1, device.link_speed = 8 GT/s;
    given device.link_width = 8, device.ports.inbound_read_bandwidth = 3 GB/s;
    given device.ports.inbound_write_bandwidth = 0;
    expect holds and level == "medium";
  }
}

/// Two runs of a benchmark seldom differ by this factor by chance.
const FASTER_NEARBY = 1.3;

function node_of(Job job) = job.memory_node ?? job.cpu_node;
function is_same_test(Job job, Job other) =
  surely(other.tool == job.tool
    and other.test == job.test
    and possibly(other.pattern == job.pattern)
    and possibly(other.request_size == job.request_size)
    and node_of(other) != node_of(job));

// The same test, bound to each of two nodes in turn.
property remote_numa (Job job) {
  topic: "NUMA";
  how: "the same test under numactl on another node";
  applies: known(node_of(job)) and exists other in Job such that is_same_test(job, other);

  let best = max_known(other.bandwidth where other in Job with is_same_test(job, other));
      Job near = first(other in Job with is_same_test(job, other) and other.bandwidth >= best);
      faster = best / job.bandwidth;
      node = node_of(job);
      better_node = node_of(near);
  in
  condition: faster >= FASTER_NEARBY;
  confidence: 0.9;
  severity: time_saved(faster);
  gain: faster;
  title: "Node {{ node }} is far from the device that {{ job.test }} tests";
  advice: """
    It reaches {{ job.bandwidth }} from there, and {{ best }} from node {{ better_node }}.
    Try: run the workload on the device's node:
      numactl --cpunodebind={{ better_node }} --membind={{ better_node }} COMMAND
  """;

  test "copies to a GPU from each node" {
    given job.tool = "copy", job.test = "in", job.memory_node = 1, job.bandwidth = 4 GB/s;
    given Job[1].tool = "copy", Job[1].test = "in", Job[1].memory_node = 0;
    given Job[1].bandwidth = 12 GB/s;
    expect holds and gain == 3;
  }
}

/// Fewer pages than this, about 4 GiB, may be those of the machine's own start.
const MANY_PAGES = 1 M;

// From numastat, which counts pages as they are given out, and not their use.
property remote_numa (Node node) {
  topic: "NUMA";
  how: HOW_NUMA;
  applies: count(Workload) == 0 and count(Node) > 1 and known(node.numa_foreign + node.numa_hit);

  let ratio spilled = node.numa_foreign / (node.numa_foreign + node.numa_hit) ?? 0; in
  condition: spilled >= SOME_REMOTE and node.numa_foreign >= MANY_PAGES;
  confidence: 0.8;
  severity: MISPLACED_SEVERITY;
  unsized: "the output of sudo pcm-numa, taken during the run";
  title: "Node {{ node }} had no room for {{ spilled }} of the pages that were wanted on it";
  advice: """
    They came from another node.
    Try: spread the processes over the nodes, or see what fills this one:
      numastat -m
  """;

  test "a third spill over" {
    given node.numa_hit = 20 M, node.numa_foreign = 10 M, Node[1].numa_hit = 5 M;
    expect holds;
  }
}
