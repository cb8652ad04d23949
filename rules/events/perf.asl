// perf's event names, in either case. The events of one line are parts that add up;
// of several lines for one metric, the first that matches is used.
// A line with a factor takes bare counts. One without takes values whose unit fits
// the metric: what perf printed in MiB or msec arrives in bytes and seconds.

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
  Cores.remote_dram_accesses = "mem_load*_l3_miss_retired.remote_dram";
  Cores.remote_dram_accesses = "node-load-misses";
  Cores.node_loads = "node-loads";

  Cores.slots = "slots";
  Cores.slots = "topdown.slots";
  Cores.retiring_slots = "topdown-retiring";
  Cores.bad_speculation_slots = "topdown-bad-spec";
  Cores.frontend_slots = "topdown-fe-bound";
  Cores.backend_slots = "topdown-be-bound";
  Cores.memory_slots = "topdown-mem-bound";
  Cores.retiring = "tma_retiring";
  Cores.bad_speculation = "tma_bad_speculation";
  Cores.frontend_bound = "tma_frontend_bound";
  Cores.backend_bound = "tma_backend_bound";
  Cores.memory_bound = "tma_memory_bound";
  Cores.dram_bound = "tma_dram_bound";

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
  Socket.local_reads = "*unc_cha_requests.reads_local";
  Socket.remote_reads = "*unc_cha_requests.reads_remote";

  // The I/O unit counts data in 4 B words.
  Socket.inbound_write_bytes = 4 * "*unc_iio_data_req_of_cpu.mem_write.all_parts";
  Socket.inbound_write_bytes = 4 * "*unc_iio_data_req_of_cpu.mem_write.part*";
  Socket.inbound_read_bytes = 4 * "*unc_iio_data_req_of_cpu.mem_read.all_parts";
  Socket.inbound_read_bytes = 4 * "*unc_iio_data_req_of_cpu.mem_read.part*";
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

  Socket.inbound_reads = "*unc_cha_tor_inserts.io_pcirdcur";
  Socket.inbound_read_hits = "*unc_cha_tor_inserts.io_hit_pcirdcur", "*unc_cha_tor_inserts.io_hit_rdcur";
  Socket.inbound_read_misses = "*unc_cha_tor_inserts.io_miss_pcirdcur", "*unc_cha_tor_inserts.io_miss_rdcur";
  Socket.inbound_writes = "*unc_cha_tor_inserts.io_itom";
  Socket.inbound_write_hits = "*unc_cha_tor_inserts.io_hit_itom";
  Socket.inbound_write_misses = "*unc_cha_tor_inserts.io_miss_itom";
  Socket.partial_writes = "*unc_cha_tor_inserts.io_itomcachenear", "*unc_cha_tor_inserts.io_rfo";
  Socket.partial_write_hits = "*unc_cha_tor_inserts.io_hit_itomcachenear", "*unc_cha_tor_inserts.io_hit_rfo";
  Socket.partial_write_misses = "*unc_cha_tor_inserts.io_miss_itomcachenear", "*unc_cha_tor_inserts.io_miss_rfo";
}
