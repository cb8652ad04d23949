// The columns of Intel PCM's tools, in upper or lower case. perf.asl says how to read these tables.

// pcm-pcie counts cache lines. Its own byte columns are not used: before Ice Lake they
// add CRd and DRd, which can be enormous with no I/O at all.
events pcm_pcie {
  Socket.inbound_reads = "PCIRdCur", "PCIeRdCur", "PCIeNSRd";
  Socket.inbound_read_hits = "PCIRdCur (Hit)", "PCIeRdCur (Hit)", "PCIeNSRd (Hit)";
  Socket.inbound_read_misses = "PCIRdCur (Miss)", "PCIeRdCur (Miss)", "PCIeNSRd (Miss)";
  Socket.inbound_writes = "ItoM", "PCIeItoM", "PCIeWiLF", "PCIeNSWrF";
  Socket.inbound_write_hits = "ItoM (Hit)", "PCIeItoM (Hit)", "PCIeWiLF (Hit)", "PCIeNSWrF (Hit)";
  Socket.inbound_write_misses = "ItoM (Miss)", "PCIeItoM (Miss)", "PCIeWiLF (Miss)",
    "PCIeNSWrF (Miss)";
  Socket.partial_writes = "RFO", "ItoMCacheNear", "PCIeNSWr";
  Socket.partial_write_hits = "RFO (Hit)", "ItoMCacheNear (Hit)", "PCIeNSWr (Hit)";
  Socket.partial_write_misses = "RFO (Miss)", "ItoMCacheNear (Miss)", "PCIeNSWr (Miss)";
  Socket.mmio_reads = "PRd", "UCRdF";
  // WCiL and WCiLF count streaming stores to any target, DRAM too.
  Socket.mmio_writes = "WiL";
}

events pcm_iio {
  IoPort.inbound_write_bandwidth = "IB write";
  IoPort.inbound_read_bandwidth = "IB read";
  IoPort.outbound_write_bandwidth = "OB write";
  IoPort.outbound_read_bandwidth = "OB read";
  IoPort.iotlb_lookup_rate = "IOTLB Lookup";
  IoPort.iotlb_hit_rate = "IOTLB Hit";
  IoPort.iotlb_miss_rate = "IOTLB Miss";
}

events pcm_memory {
  Socket.dram_read_bandwidth = "Mem Read";
  Socket.dram_write_bandwidth = "Mem Write";
  MemoryChannel.bandwidth = "channel_*/Read", "channel_*/Write" by unit;
}

events pcm_numa {
  Cores.instructions = "Instructions";
  Cores.cycles = "Cycles";
  Cores.local_dram_accesses = "Local DRAM accesses";
  Cores.remote_dram_accesses = "Remote DRAM accesses";
}

// pcm's LMB and RMB are the traffic of a socket's cores with local and with remote memory. Its
// LOCAL is the share of the reads of a socket's memory that came from that socket's own cores. The
// reader turns all three into counts of cache lines.
events pcm {
  Cores.instructions = "INST";
  Cores.cycles = "ACYC";
  Cores.cache_misses = "L3MISS";
  Cores.local_dram_accesses = "LMB lines";
  Cores.remote_dram_accesses = "RMB lines";
  Socket.dram_read_bytes = "READ";
  Socket.dram_write_bytes = "WRITE";
  Socket.local_reads = "local lines";
  Socket.remote_reads = "remote lines";
  SocketLink.utilization = "outgoing";
}
