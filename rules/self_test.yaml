# What `xio doctor --self-test` compares. Under each load, `counted` must rise above its value on the
# idle machine by the load's own rate. Both are for one second.

# Refresh, prefetching and other programs add this much at most.
tolerance: 0.2

checks:
  - counter: CPU time
    load: compute
    counted: host.cpu_work * host.cpus
  - counter: instructions
    load: instructions
    counted: sum_known(rate(cores.instructions) where cores in Cores)
  - counter: page faults
    load: page_faults
    counted: sum_known(rate(cores.page_faults) where cores in Cores)

  - counter: DRAM reads
    load: memory_reads
    counted: sum_known(socket.dram_read_bandwidth ?? socket.dram_bandwidth where socket in Socket)
  - counter: DRAM writes
    load: memory_writes
    counted: sum_known(socket.dram_write_bandwidth where socket in Socket)
  - counter: local reads
    load: memory_reads
    counted: sum_known(rate(socket.local_reads) where socket in Socket) * CACHE_LINE
  - counter: remote reads
    load: remote_reads
    counted: sum_known(rate(socket.remote_reads) where socket in Socket) * CACHE_LINE
  - counter: traffic between sockets
    load: remote_reads
    counted: sum_known(link.bandwidth where link in SocketLink)

  - counter: the disk's bytes
    load: disk_reads
    counted: max_known(disk.read_bandwidth where disk in Disk)
  - counter: PCIe traffic
    load: disk_reads
    counted: sum_known(socket.inbound_write_bandwidth where socket in Socket)
  - counter: the drive's port
    load: disk_reads
    counted: sum_known(port.inbound_write_bandwidth where port in IoPort with count(port.pci.served) > 0)
  - counter: DDIO writes
    load: disk_reads
    counted: sum_known(rate(socket.inbound_writes) where socket in Socket) * CACHE_LINE
  - counter: writes through the IRP
    load: disk_reads
    counted: sum_known(rate(socket.irp_writes) where socket in Socket) * CACHE_LINE
