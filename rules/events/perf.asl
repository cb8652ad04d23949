// perf's event names, in upper or lower case. The tables in rules/counters use them too.
//
// How to read an entry, here and in the other files of this folder:
// - The events of one entry are parts that add up, and `*` in a name stands for any text.
// - Of several entries for one metric, the first that matches is used.
// - An entry with a factor takes bare counts. One without takes values whose unit fits the metric:
//   what perf printed in MiB or msec arrives in bytes and seconds.
// - With `by unit`, each numbered unit of a socket, such as `uncore_imc_3`, is an entity.

events perf {
  Cores.duration = "time elapsed";
  Cores.cpu_time = "task-clock";
  Cores.cpu_time = "cpu-clock";
  Cores.cpu_time = "cycles enabled";
  Cores.context_switches = "context-switches";
  Cores.context_switches = "cs";
  Cores.migrations = "cpu-migrations";
  Cores.migrations = "migrations";
  Cores.page_faults = "page-faults";
  Cores.page_faults = "faults";

  Cores.cycles = "cycles";
  Cores.cycles = "cpu-cycles";
  Cores.cycles = "cpu_clk_unhalted.thread";
  Cores.cycles = "cpu_clk_unhalted.thread_p";
  Cores.cycles = "cycles:u", "cycles:k";
  Cores.instructions = "instructions";
  Cores.instructions = "instructions:u", "instructions:k";
  Cores.instructions = "inst_retired.any";
  Cores.instructions = "inst_retired.any_p";
  Cores.branches = "branches";
  Cores.branches = "branch-instructions";
  Cores.branch_misses = "branch-misses";
  Cores.branch_miss_share = "branch miss share";
  Cores.l3_miss_stall_cycles = "cycle_activity.stalls_l3_miss";
  Cores.l3_miss_stall_cycles = "memory_activity.stalls_l3_miss";
  Cores.llc_loads = "llc-loads";
  Cores.llc_load_misses = "mem_load_retired.l3_miss";
  Cores.llc_load_misses = "mem_load_uops_retired.l3_miss";
  Cores.llc_load_misses = "llc-load-misses";
  Cores.llc_load_misses = "ll_cache_miss_rd";
  Cores.cache_references = "cache-references";
  Cores.cache_misses = "cache-misses";
  Cores.local_dram_accesses = "mem_load*_l3_miss_retired.local_dram";
  Cores.remote_dram_accesses = "mem_load*_l3_miss_retired.remote_dram",
    "mem_load*_l3_miss_retired.remote_dram_or_nofwd";
  Cores.local_dram_accesses = "ls_dmnd_fills_from_sys.dram_io_near";
  Cores.remote_dram_accesses = "ls_dmnd_fills_from_sys.dram_io_far";
  Cores.local_dram_accesses = "ls_dmnd_fills_from_sys.mem_io_local";
  Cores.remote_dram_accesses = "ls_dmnd_fills_from_sys.mem_io_remote";
  Cores.remote_dram_accesses = "node-load-misses";
  Cores.node_loads = "node-loads";
  Cores.node_prefetches = "node-prefetches";

  // Address translation.
  Cores.data_tlb_loads = "dtlb-loads";
  Cores.data_tlb_misses = "dtlb-load-misses";
  Cores.data_tlb_misses = "dtlb_load_misses.walk_completed";
  Cores.data_tlb_misses = "dtlb_walk";
  Cores.data_tlb_misses = "ls_l1_d_tlb_miss.all_l2_miss";
  Cores.code_tlb_misses = "itlb-load-misses";
  Cores.code_tlb_misses = "itlb_misses.walk_completed";
  Cores.code_tlb_misses = "itlb_walk";
  Cores.page_walk_cycles = "dtlb_load_misses.walk_active", "itlb_misses.walk_active";
  Cores.page_walk_cycles = "dtlb_load_misses.walk_duration", "itlb_misses.walk_duration";

  // The top-down method's pipeline slots.
  Cores.slots = "slots";
  Cores.slots = "topdown.slots";
  Cores.retiring_slots = "topdown-retiring";
  Cores.bad_speculation_slots = "topdown-bad-spec";
  Cores.frontend_slots = "topdown-fe-bound";
  Cores.backend_slots = "topdown-be-bound";
  Cores.memory_slots = "topdown-mem-bound";
  Cores.retiring_slots = "uops_retired.retire_slots", "topdown_retiring.all_p", "ex_ret_ops";
  Cores.issued_slots = "uops_issued.any", "de_src_op_disp.all";
  Cores.recovery_cycles = "int_misc.recovery_cycles";
  Cores.bad_speculation_slots = "topdown_bad_speculation.all_p";
  Cores.frontend_slots = "idq_uops_not_delivered.core", "topdown_fe_bound.all_p",
    "de_no_dispatch_per_slot.no_ops_from_frontend";
  Cores.backend_slots = "topdown_be_bound.all_p", "de_no_dispatch_per_slot.backend_stalls";
  Cores.frontend_stall_cycles = "stall_frontend";
  Cores.backend_stall_cycles = "stall_backend";

  // Floating-point work.
  Cores.flops = "fp_flops_retired.all", "fp_ret_sse_avx_ops.all";
  Cores.fp_by_1 = "fp_arith_inst_retired.scalar";
  Cores.fp_by_2 = "fp_arith_inst_retired.128b_packed_double";
  Cores.fp_by_4 = "fp_arith_inst_retired.4_flops";
  Cores.fp_by_8 = "fp_arith_inst_retired.8_flops";
  Cores.fp_by_16 = "fp_arith_inst_retired.512b_packed_single";

  // Top-down shares that perf has already worked out.
  Cores.retiring = "tma_retiring";
  Cores.bad_speculation = "tma_bad_speculation";
  Cores.frontend_bound = "tma_frontend_bound";
  Cores.backend_bound = "tma_backend_bound";
  Cores.memory_bound = "tma_memory_bound";
  Cores.core_bound = "tma_core_bound";
  Cores.l1_bound = "tma_l1_bound";
  Cores.l2_bound = "tma_l2_bound";
  Cores.l3_bound = "tma_l3_bound";
  Cores.dram_bound = "tma_dram_bound";
  Cores.store_bound = "tma_store_bound";

  // A CAS moves one 64 B line. `.all` is `.rd` plus `.wr`, so it has a metric of its own.
  Socket.dram_read_bytes = "*cas_count_read", "*cas_count_read_sch*";
  Socket.dram_read_bytes = 64 * "*cas_count_read", "*cas_count_read_sch*";
  Socket.dram_read_bytes = "*imc*/data_read", "*imc*/data_reads";
  Socket.dram_read_bytes = 64 * "*unc_m_cas_count.rd", "*unc_m_cas_count_sch*.rd";
  Socket.dram_read_bytes = 64 * "*umc_cas_cmd.rd";
  Socket.dram_write_bytes = "*cas_count_write", "*cas_count_write_sch*";
  Socket.dram_write_bytes = 64 * "*cas_count_write", "*cas_count_write_sch*";
  Socket.dram_write_bytes = "*imc*/data_write", "*imc*/data_writes";
  Socket.dram_write_bytes = 64 * "*unc_m_cas_count.wr", "*unc_m_cas_count_sch*.wr";
  Socket.dram_write_bytes = 64 * "*umc_cas_cmd.wr";
  Socket.dram_bytes = 64 * "*unc_m_cas_count.all", "*unc_m_cas_count_sch*.all";
  Socket.dram_bytes = 64 * "*umc_cas_cmd.all";
  Socket.dram_bytes = 64 * "dram_channel_data_controller_*";
  Socket.dram_read_bytes = 64 * "*_processor_read_data_beats_cs*";
  Socket.dram_write_bytes = 64 * "*_processor_write_data_beats_cs*";
  MemoryChannel.bytes = "uncore_imc_*/cas_count_read*", "uncore_imc_*/cas_count_write*" by unit;
  MemoryChannel.bytes = 64 * "uncore_imc_*/cas_count_read*", "uncore_imc_*/cas_count_write*"
    by unit;

  // Loads that missed L3, and how many of them waited in each cycle.
  Socket.miss_requests = "*unc_cha_tor_inserts.ia_miss_drd", "*unc_cha_tor_inserts.ia_miss_drd_opt";
  Socket.miss_occupancy = "*unc_cha_tor_occupancy.ia_miss_drd",
    "*unc_cha_tor_occupancy.ia_miss_drd_opt";
  // perf sums a clock over the units, so only the recorder's count of one unit is taken.
  Socket.uncore_cycles = "one/unc_cha_clockticks";

  // The IOMMU's cache of address translations.
  Socket.iotlb_lookups = "*unc_iio_iommu0.first_lookups";
  Socket.iotlb_hits = "*unc_iio_vtd_access.l4_page_hit", "*mem_iommu_tlb_pte_hit";
  Socket.iotlb_misses = "*unc_iio_iommu0.misses", "*unc_iio_vtd_access.tlb_miss",
    "*mem_iommu_tlb_pte_mis";

  // The IRP, in which DMA waits for the mesh.
  Socket.irp_reads = "*unc_i_faf_inserts";
  Socket.irp_read_occupancy = "*unc_i_faf_occupancy";
  Socket.irp_writes = "*unc_i_transactions.wr_pref";
  Socket.irp_occupancy = "*unc_i_cache_total_occupancy.mem";
  Socket.inbound_write_conflicts = "*unc_i_misc1.lost_fwd";
  Socket.irp_cycles = "one/unc_i_clockticks";

  // Traffic between sockets.
  SocketLink.cycles = "unit/unc_upi_clockticks";
  SocketLink.data_slots = "unit/unc_upi_txl_flits.all_data";
  SocketLink.other_slots = "unit/unc_upi_txl_flits.non_data";
  Socket.local_reads = "*unc_cha_requests.reads_local";
  Socket.remote_reads = "*unc_cha_requests.reads_remote";

  // DMA and MMIO. Intel's I/O unit counts data in 4 B words.
  Socket.inbound_write_bytes = 4 * "*unc_iio_data_req_of_cpu.mem_write.all_parts";
  Socket.inbound_write_bytes = 4 * "*unc_iio_data_req_of_cpu.mem_write.part*";
  Socket.inbound_read_bytes = 4 * "*unc_iio_data_req_of_cpu.mem_read.all_parts";
  Socket.inbound_read_bytes = 4 * "*unc_iio_data_req_of_cpu.mem_read.part*";
  Socket.inbound_write_bytes = 64 * "*_socket_upstream_write_beats_iom*";
  Socket.inbound_read_bytes = 64 * "*_socket_upstream_read_beats_iom*";
  Socket.inbound_write_bytes = 64 * "*_socket_upstream_write_data_beats_io_*";
  Socket.inbound_read_bytes = 64 * "*_socket_upstream_read_data_beats_io_*";
  Socket.inbound_write_bytes = 32 * "*rnid_txdat_flits";
  Socket.inbound_read_bytes = 32 * "*rnid_rxdat_flits";
  IoPort.inbound_write_bytes = 4 * "unit/unc_iio_data_req_of_cpu.mem_write.*";
  IoPort.inbound_read_bytes = 4 * "unit/unc_iio_data_req_of_cpu.mem_read.*";
  IoPort.outbound_write_bytes = 4 * "unit/unc_iio_data_req_by_cpu.mem_write.*";
  IoPort.inbound_write_requests = "unit/unc_iio_txn_req_of_cpu.mem_write.*";
  IoPort.inbound_read_requests = "unit/unc_iio_txn_req_of_cpu.mem_read.*";
  IoPort.outbound_write_requests = "unit/unc_iio_txn_req_by_cpu.mem_write.*";
  IoPort.outbound_read_requests = "unit/unc_iio_txn_req_by_cpu.mem_read.*";
  Socket.inbound_read_bandwidth = "iio_bandwidth_read";
  Socket.inbound_write_bandwidth = "iio_bandwidth_write";
  Socket.mmio_write_bytes = 4 * "*unc_iio_data_req_by_cpu.mem_write.all_parts";
  Socket.mmio_write_bytes = 4 * "*unc_iio_data_req_by_cpu.mem_write.part*";
  Socket.mmio_writes = "*unc_iio_txn_req_by_cpu.mem_write.all_parts";
  Socket.mmio_writes = "*unc_iio_txn_req_by_cpu.mem_write.part*";
  Socket.mmio_writes = "*unc_cha_tor_inserts.ia_miss_wil";
  Socket.mmio_reads = "*unc_iio_txn_req_by_cpu.mem_read.all_parts";
  Socket.mmio_reads = "*unc_iio_txn_req_by_cpu.mem_read.part*";
  Socket.mmio_reads = "*unc_cha_tor_inserts.ia_miss_ucrdf";

  // DMA in cache lines, and whether it hit L3 (DDIO).
  Socket.inbound_reads = "*unc_cha_tor_inserts.io_pcirdcur";
  Socket.inbound_read_hits = "*unc_cha_tor_inserts.io_hit_pcirdcur",
    "*unc_cha_tor_inserts.io_hit_rdcur";
  Socket.inbound_read_misses = "*unc_cha_tor_inserts.io_miss_pcirdcur",
    "*unc_cha_tor_inserts.io_miss_rdcur";
  Socket.inbound_writes = "*unc_cha_tor_inserts.io_itom";
  Socket.inbound_write_hits = "*unc_cha_tor_inserts.io_hit_itom";
  Socket.inbound_write_misses = "*unc_cha_tor_inserts.io_miss_itom";
  Socket.partial_writes = "*unc_cha_tor_inserts.io_itomcachenear", "*unc_cha_tor_inserts.io_rfo";
  Socket.partial_write_hits = "*unc_cha_tor_inserts.io_hit_itomcachenear",
    "*unc_cha_tor_inserts.io_hit_rfo";
  Socket.partial_write_misses = "*unc_cha_tor_inserts.io_miss_itomcachenear",
    "*unc_cha_tor_inserts.io_miss_rfo";
}

events perf_iostat {
  IoPort.inbound_read_bytes = "Inbound Read";
  IoPort.inbound_write_bytes = "Inbound Write";
  IoPort.outbound_read_bytes = "Outbound Read";
  IoPort.outbound_write_bytes = "Outbound Write";
}
