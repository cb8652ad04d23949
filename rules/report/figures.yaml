# What the HTML report draws, and what `xio compare` compares.

# The timelines. Each takes the first of its sources that has samples. A source's metrics are a
# curve each, on the entities for which `only` holds. Many entities become one curve: their sum, or
# with `peak` the largest.
lanes:
  - title: Workload
    from:
      - {kind: job, metrics: {logged_bandwidth: ""}}
      - {kind: job, metrics: {logged_iops: ""}}
      - {kind: transfer, metrics: {bandwidth: ""}}
      - {kind: process, metrics: {iops: ""}}
      - {kind: process, metrics: {bandwidth: ""}}
      - {kind: workload, metrics: {bytes_read: read, bytes_written: written}}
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
      - {kind: disk, metrics: {iops: ""}, only: in_use}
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
