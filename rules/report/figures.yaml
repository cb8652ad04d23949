# What the HTML report draws, and what `xio compare` compares.

# The timelines. Each takes the first of its sources that has samples. A source's metrics are a
# curve each, on the entities for which `only` holds. Many entities become one curve: their sum, or
# with `peak` the largest.
lanes:
  - title: Workload
    from:
      - {kind: job, metrics: {logged_bandwidth: ""}}
      - {kind: transfer, metrics: {bandwidth: ""}}
      - {kind: process, metrics: {bandwidth: ""}}
      # Asynchronous and mapped I/O passes through no read or write, and shows only at the storage.
      - kind: workload
        metrics: {bytes_read: read, bytes_written: written, storage_read_bytes: from storage, storage_write_bytes: to storage}
  - title: IOPS
    from:
      - {kind: job, metrics: {logged_iops: ""}}
      - {kind: process, metrics: {iops: ""}}
      - {kind: disk, metrics: {iops: ""}, only: in_use}
  - title: Latency
    from:
      - {kind: job, metrics: {logged_latency: ""}, peak: true}
      - {kind: job, metrics: {logged_completion_latency: ""}, peak: true}
      - {kind: disk, metrics: {latency: ""}, only: in_use, peak: true}
  - title: PCIe
    from:
      - {kind: io_port, metrics: {inbound_write_bandwidth: to the host, inbound_read_bandwidth: to devices}}
      - {kind: socket, metrics: {inbound_write_bandwidth: to the host, inbound_read_bandwidth: to devices}}
  - title: DRAM
    from:
      - {kind: socket, metrics: {dram_bandwidth: ""}}
  - title: Socket links
    from:
      - {kind: socket_link, metrics: {utilization: ""}, peak: true}
  - title: CPU
    from:
      - {kind: workload, metrics: {cpu_time: running, ready_time: runnable}}
      - {kind: host, metrics: {cpu_work: at work, cpu_iowait: waiting for I/O}}
      - {kind: cores, metrics: {busy_time: ""}}
  - title: Threads waiting
    from:
      - kind: workload
        metrics: {disk_wait_time: on disk, flush_wait_time: on flushes, lock_wait_time: on locks, socket_wait_time: on sockets}
  - title: Disk
    from:
      - {kind: disk, metrics: {bandwidth: ""}, only: in_use}
  - title: Network
    from:
      - {kind: nic, metrics: {rx_load: in, tx_load: out}, only: is_busy}
      - {kind: connection, metrics: {bytes_acked: sent, bytes_received: received}}

# The tables of I/O. Each has a row for each entity for which `only` holds, and a heading for each
# metric. "In" and "out" are as the socket sees them.
tables:
  - kind: socket
    only: has_dma
    metrics:
      inbound_write_bandwidth: DMA in
      inbound_read_bandwidth: DMA out
      mmio_write_bandwidth: MMIO out
      write_hit_share: hits in
      read_hit_share: hits out
      mmio_reads_per_io: MMIO r/IO
      mmio_writes_per_io: MMIO w/IO
      busy_dram_bandwidth: DRAM
      dram_used: DRAM use
  - kind: io_port
    only: has_dma
    metrics:
      device_address: device
      inbound_write_bandwidth: DMA in
      inbound_read_bandwidth: DMA out
      outbound_write_bandwidth: MMIO out
      mmio_reads_per_io: MMIO r/IO
      mmio_writes_per_io: MMIO w/IO
      link_used: link use

# The drives side by side. The first source that has several entities is drawn, with a column of bars
# for each metric.
drives:
  - {kind: disk_part, metrics: {iops: IOPS, bandwidth: bandwidth, latency: mean latency}}
  - {kind: disk, only: in_use, metrics: {iops: IOPS, bandwidth: bandwidth, latency: mean latency, utilization: busy}}

# The heat maps of a machine, and of a fleet. Each metric is a share, and has a map with that title.
heat_maps: {kind: cpu, metrics: {busy: How busy each CPU was}}
fleet_heat_maps:
  kind: host
  metrics:
    cpu_work: How busy each host's CPUs were
    cpu_iowait: How much of each host's CPU time went to waiting for I/O

# The colours of flame graphs and of threads' budgets. Each stands for these metrics of a thread.
# A flame graph leaves out the last, which is time with nothing to do.
budget:
  computing: [computing_time]
  system calls: [io_call_time, flush_call_time, socket_call_time, system_call_time, spawn_time, fault_time, reclaim_time]
  collector and compiler: [garbage_collection_time, compilation_time]
  locks and barriers: [lock_call_time, spin_time, barrier_call_time, lock_wait_time, barrier_wait_time]
  waiting for storage: [disk_wait_time, flush_wait_time, async_wait_time, page_wait_time]
  waiting for sockets: [socket_wait_time]
  asleep on a timer: [sleep_time]
  waiting for a CPU: [ready_time]
  idle: [idle_time, housekeeping_time]

# What the page says of the machine.
machine:
  kind: host
  metrics: {name: Name, product: Product, cpu_model: Processor, sockets: Sockets, nodes: NUMA nodes, cpus: CPUs, memory: Memory,
    memory_channels: Memory channels, kernel: Kernel, governor: Governor, iommu_mode: IOMMU, virtual: Virtual}

# A recording may name any file as a program's source. Only a file with one of these endings is shown.
source_endings: [c, h, cc, cpp, cxx, hh, hpp, hxx, cu, f, f90, f95, f03, f08, rs, go, zig, py, rb, js, mjs, ts, java, kt, scala,
  cs, swift, m, php, pl, lua, jl, ml, hs, erl, ex]

# Where the diagram marks a rule whose subject is no device. The rest are marked on the cores.
marks:
  cache: [ddio_misses, partial_line_writes, cache_contention, noisy_neighbor]
  memory: [memory_bandwidth_bound, memory_latency_bound, memory_pressure, remote_numa]
  disk: [io_wait, sync_writes, io_rate_limited, queue_depth_too_low, tail_latency, throughput_cliff]
  nic: [line_rate_bound, tcp_retransmits, tcp_window_limited, rdma_rnr, rdma_retransmits, rdma_small_mtu]

# The facts that make up a configuration.
settings:
  experiment: [command, cpu_node, memory_node]
  host: [product, cpu_model, cpus, sockets, nodes, memory, memory_channels, kernel, firmware, microcode, virtual, governor,
    c_states, smt, aspm_policy, iommu_mode, transparent_huge_pages, huge_page_memory, ddio_ways, swap]
  job: [tool, pattern, engine, direct, depth, threads, request_size, flush_every, requested_iops, requested_bandwidth]
  transfer: [tool, protocol, operation, streams, depth, message_size, mtu, requested_window]
  disk: [model, size, block_size, rotational]
  nic: [driver, speed, mtu]
  pci_device: [generation, link_width, max_payload, max_read_request, numa_node]
  cgroup: [cpu_quota, memory_limit, read_iops_limit, write_iops_limit, read_bandwidth_limit, write_bandwidth_limit]
