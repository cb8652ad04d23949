# Names and codes are those of Intel's perfmon (BSD-3-Clause). docs/counters.md gives the format.
platforms:
  skx:
    title: Skylake and Cascade Lake
    cpus: [GenuineIntel-6-55]
    facts: { pipeline_width: 4 }
    first_port: 0
    ddio_ways_msr: 0xc8b
    uncached_loads: event=0xd4,umask=0x04
  icx:
    title: Ice Lake
    cpus: [GenuineIntel-6-6A, GenuineIntel-6-6C]
    first_port: 2
    ddio_ways_msr: 0xc8b
    uncached_loads: event=0xd4,umask=0x04
  spr:
    title: Sapphire Rapids
    cpus: [GenuineIntel-6-8F]
    first_port: 1
    uncached_loads: event=0xd4,umask=0x04
    # These registers and numbers are the ones that Intel's PCM goes by.
    io_stacks:
      device: 0x09a6
      valid: 0x1a0
      buses: [0x190, 0x1c0]
      layouts:
        - die: { device: 0x325b, register: 0x94, mask: 0xc0, value: 0xc0 }
          units: { 0: 1, 1: 2, 2: 4, 3: 6, 4: 7, 5: 9 }
        - die: { device: 0x325b, register: 0x94, mask: 0xc0, value: 0x40 }
          units: { 0: 0, 1: 1, 2: 2, 3: 10, 4: 4, 5: 5 }
  emr:
    title: Emerald Rapids
    cpus: [GenuineIntel-6-CF]
    like: spr
    first_port: 1
    uncached_loads: event=0xd4,umask=0x04
    io_stacks:
      device: 0x09a6
      valid: 0x1a0
      buses: [0x190, 0x1c0]
      layouts:
        - units: { 0: 7, 1: 1, 2: 2, 3: 3, 4: 8, 5: 6 }
  gnr:
    title: Granite Rapids
    cpus: [GenuineIntel-6-AD..AE]
    first_port: 2
    uncached_loads: event=0xd4,umask=0x04
    io_stacks: &birch_stream
      device: 0x09a6
      valid: 0x1a0
      buses: [0x190, 0x1c0]
      layouts:
        - units: { 0: 0, 1: 2, 2: 3, 3: 4, 4: 5, 5: 7, 26: 12, 28: 8, 29: 11 }
  srf:
    title: Sierra Forest
    cpus: [GenuineIntel-6-AF]
    facts: { pipeline_width: 6 }
    first_port: 2
    io_stacks: *birch_stream

groups:
  # An I/O unit moves at most 64 GB/s each way, in words of 4 B. Only a full group in this order
  # lands on legal counters from Granite Rapids on, where the kernel does not enforce them.
  - { for: [skx, icx, spr, gnr, srf], pmu: uncore_iio, gives: PCIe traffic and MMIO, unit: io_port, per_port: true, most: 2e10, events: {
      unc_iio_data_req_of_cpu.mem_write.all_parts: "event=0x83,umask=0x01,ch_mask=0xff,fc_mask=0x07 on 0-1",
      unc_iio_txn_req_of_cpu.mem_write.all_parts: "event=0x84,umask=0x01,ch_mask=0xff,fc_mask=0x07 on 0-1",
      unc_iio_data_req_by_cpu.mem_write.all_parts: "event=0xc0,umask=0x01,ch_mask=0xff,fc_mask=0x07 on 2-3",
      unc_iio_txn_req_by_cpu.mem_write.all_parts: "event=0xc1,umask=0x01,ch_mask=0xff,fc_mask=0x07 on 2-3" } }
  - { for: [skx, icx, spr, gnr, srf], pmu: uncore_iio, gives: PCIe traffic and MMIO, unit: io_port, per_port: true, most: 2e10, events: {
      unc_iio_data_req_of_cpu.mem_read.all_parts: "event=0x83,umask=0x04,ch_mask=0xff,fc_mask=0x07 on 0-1",
      unc_iio_txn_req_of_cpu.mem_read.all_parts: "event=0x84,umask=0x04,ch_mask=0xff,fc_mask=0x07 on 0-1",
      unc_iio_data_req_by_cpu.mem_read.all_parts: "event=0xc0,umask=0x04,ch_mask=0xff,fc_mask=0x07 on 2-3",
      unc_iio_txn_req_by_cpu.mem_read.all_parts: "event=0xc1,umask=0x04,ch_mask=0xff,fc_mask=0x07 on 2-3" } }
  - { for: [skx], pmu: uncore_iio, gives: IOTLB misses, most: 2e9, events: {
      unc_iio_vtd_access.l4_page_hit: "event=0x41,umask=0x01,ch_mask=0x01,fc_mask=0x07",
      unc_iio_vtd_access.tlb_miss: "event=0x41,umask=0x20,ch_mask=0x01,fc_mask=0x07" } }
  - { for: [icx, gnr, srf], pmu: uncore_iio, gives: IOTLB misses, most: 2e9, events: {
      unc_iio_iommu0.first_lookups: "event=0x40,umask=0x01",
      unc_iio_iommu0.misses: "event=0x40,umask=0x20" } }
  # Both need counter 0 here. Each gets it, since it has its turn alone.
  - { for: [spr], pmu: uncore_iio, gives: IOTLB misses, most: 2e9, events: { unc_iio_iommu0.first_lookups: "event=0x40,umask=0x01 on 0" } }
  - { for: [spr], pmu: uncore_iio, gives: IOTLB misses, most: 2e9, events: { unc_iio_iommu0.misses: "event=0x40,umask=0x20 on 0" } }

  # The IRP lies between the I/O unit and the mesh. It has two counters before Granite Rapids.
  - { for: [skx, icx, spr, gnr, srf], pmu: uncore_irp, gives: DMA latency and conflicts, counters: 2, most: 2e12, events: {
      unc_i_faf_occupancy: "event=0x19,umask=0x00", unc_i_faf_inserts: "event=0x18,umask=0x00" } }
  - { for: [skx, icx, spr, gnr, srf], pmu: uncore_irp, gives: DMA latency and conflicts, counters: 2, most: 2e12, events: {
      unc_i_cache_total_occupancy.mem: "event=0x0f,umask=0x04", unc_i_transactions.wr_pref: "event=0x11,umask=0x08" } }
  - { for: [skx], pmu: uncore_irp, gives: DMA latency and conflicts, counters: 2, most: 4e9, events: { unc_i_misc1.lost_fwd: "event=0x1d,umask=0x10" } }
  - { for: [icx, spr, gnr, srf], pmu: uncore_irp, gives: DMA latency and conflicts, counters: 2, most: 4e9, events: { unc_i_misc1.lost_fwd: "event=0x1f,umask=0x10" } }
  - { for: [skx, icx, spr, gnr, srf], pmu: uncore_irp, gives: DMA latency and conflicts, counters: 2, one_unit: true, most: 5e9, events: { unc_i_clockticks: "event=0x01,umask=0x00" } }

  # A CHA takes at most one request a cycle. Skylake's has one opcode filter, in config1.
  - { for: [skx], pmu: uncore_cha, gives: DDIO hits and misses, most: 4e9, events: {
      unc_cha_tor_inserts.io_hit_rdcur: "event=0x35,umask=0x14,config1=0x43c3300000000",
      unc_cha_tor_inserts.io_miss_rdcur: "event=0x35,umask=0x24,config1=0x43c3300000000" } }
  - { for: [skx], pmu: uncore_cha, gives: DDIO hits and misses, most: 4e9, events: {
      unc_cha_tor_inserts.io_hit_itom: "event=0x35,umask=0x14,config1=0x4903300000000",
      unc_cha_tor_inserts.io_miss_itom: "event=0x35,umask=0x24,config1=0x4903300000000" } }
  - { for: [skx], pmu: uncore_cha, gives: DDIO hits and misses, most: 4e9, events: {
      unc_cha_tor_inserts.io_hit_rfo: "event=0x35,umask=0x14,config1=0x4003300000000",
      unc_cha_tor_inserts.io_miss_rfo: "event=0x35,umask=0x24,config1=0x4003300000000" } }
  - { for: [icx, spr, gnr, srf], pmu: uncore_cha, gives: DDIO hits and misses, most: 4e9, events: {
      unc_cha_tor_inserts.io_hit_pcirdcur: "event=0x35,umask=0xc8f3fd04",
      unc_cha_tor_inserts.io_miss_pcirdcur: "event=0x35,umask=0xc8f3fe04",
      unc_cha_tor_inserts.io_hit_itom: "event=0x35,umask=0xcc43fd04",
      unc_cha_tor_inserts.io_miss_itom: "event=0x35,umask=0xcc43fe04" } }
  - { for: [icx, spr, gnr, srf], pmu: uncore_cha, gives: DDIO hits and misses, most: 4e9, events: {
      unc_cha_tor_inserts.io_hit_itomcachenear: "event=0x35,umask=0xcd43fd04",
      unc_cha_tor_inserts.io_miss_itomcachenear: "event=0x35,umask=0xcd43fe04",
      unc_cha_tor_inserts.io_hit_rfo: "event=0x35,umask=0xc803fd04",
      unc_cha_tor_inserts.io_miss_rfo: "event=0x35,umask=0xc803fe04" } }
  - { for: [skx], pmu: uncore_cha, gives: memory latency, most: 2e11, events: {
      unc_cha_tor_occupancy.ia_miss_drd: "event=0x36,umask=0x21,config1=0x4043300000000 on 0",
      unc_cha_tor_inserts.ia_miss_drd: "event=0x35,umask=0x21,config1=0x4043300000000" } }
  - { for: [icx, spr, gnr], pmu: uncore_cha, gives: memory latency, most: 2e11, events: {
      unc_cha_tor_occupancy.ia_miss_drd: "event=0x36,umask=0xc817fe01 on 0",
      unc_cha_tor_inserts.ia_miss_drd: "event=0x35,umask=0xc817fe01" } }
  - { for: [srf], pmu: uncore_cha, gives: memory latency, most: 2e11, events: {
      unc_cha_tor_occupancy.ia_miss_drd_opt: "event=0x36,umask=0xc827fe01 on 0",
      unc_cha_tor_inserts.ia_miss_drd_opt: "event=0x35,umask=0xc827fe01" } }
  - { for: [skx, icx], pmu: uncore_cha, gives: memory latency, one_unit: true, most: 5e9, events: { unc_cha_clockticks: "event=0x00,umask=0x00" } }
  - { for: [spr, gnr, srf], pmu: uncore_cha, gives: memory latency, one_unit: true, most: 5e9, events: { unc_cha_clockticks: "event=0x01,umask=0x00" } }
  - { for: [skx, icx, spr, gnr, srf], pmu: uncore_cha, gives: local and remote reads, most: 4e9, events: {
      unc_cha_requests.reads_local: "event=0x50,umask=0x01",
      unc_cha_requests.reads_remote: "event=0x50,umask=0x02" } }

  # A channel at 8800 MT/s moves 1.1e9 lines a second.
  - { for: [skx], pmu: uncore_imc, gives: DRAM traffic, most: 1.5e9, events: {
      unc_m_cas_count.rd: "event=0x04,umask=0x03", unc_m_cas_count.wr: "event=0x04,umask=0x0c" } }
  - { for: [icx], pmu: uncore_imc, gives: DRAM traffic, most: 1.5e9, events: {
      unc_m_cas_count.rd: "event=0x04,umask=0x0f", unc_m_cas_count.wr: "event=0x04,umask=0x30" } }
  - { for: [spr], pmu: uncore_imc, gives: DRAM traffic, most: 1.5e9, events: {
      unc_m_cas_count.rd: "event=0x05,umask=0xcf", unc_m_cas_count.wr: "event=0x05,umask=0xf0" } }
  - { for: [gnr, srf], pmu: uncore_imc, gives: DRAM traffic, most: 1.5e9, events: {
      unc_m_cas_count_sch0.rd: "event=0x05,umask=0xcf", unc_m_cas_count_sch0.wr: "event=0x05,umask=0xf0",
      unc_m_cas_count_sch1.rd: "event=0x06,umask=0xcf", unc_m_cas_count_sch1.wr: "event=0x06,umask=0xf0" } }
  - { for: [skx, icx, spr, gnr, srf], pmu: uncore_upi, gives: traffic between sockets, unit: socket_link, most: 1.5e10, events: {
      unc_upi_clockticks: "event=0x01,umask=0x00",
      unc_upi_txl_flits.all_data: "event=0x02,umask=0x0f",
      unc_upi_txl_flits.non_data: "event=0x02,umask=0x97" } }

  # Skylake's core has four counters, and the sampling of uncached loads holds one.
  - { for: [skx, icx, spr, gnr], pmu: cpu, gives: cycles and memory stalls, counters: 3, events: {
      cpu_clk_unhalted.thread_p: "event=0x3c,umask=0x00",
      inst_retired.any_p: "event=0xc0,umask=0x00",
      cycle_activity.stalls_l3_miss: "event=0xa3,umask=0x06,cmask=6" } }
  - { for: [srf], pmu: cpu, gives: cycles and memory stalls, events: {
      cpu_clk_unhalted.thread_p: "event=0x3c,umask=0x00", inst_retired.any_p: "event=0xc0,umask=0x00" } }
  - { for: [skx, icx, spr, gnr], pmu: cpu, gives: local and remote loads, counters: 3, events: {
      mem_load_l3_miss_retired.local_dram: "event=0xd3,umask=0x01",
      mem_load_l3_miss_retired.remote_dram: "event=0xd3,umask=0x02" } }
  - { for: [srf], pmu: cpu, gives: local and remote loads, events: {
      mem_load_uops_l3_miss_retired.local_dram: "event=0xd3,umask=0x01",
      mem_load_uops_l3_miss_retired.remote_dram_or_nofwd: "event=0xd3,umask=0x02" } }
  - { for: [skx, icx], pmu: cpu, gives: TLB misses, counters: 3, events: {
      dtlb_load_misses.walk_active: "event=0x08,umask=0x10,cmask=1", itlb_misses.walk_active: "event=0x85,umask=0x10,cmask=1" } }
  - { for: [spr, gnr], pmu: cpu, gives: TLB misses, counters: 3, events: {
      dtlb_load_misses.walk_active: "event=0x12,umask=0x10,cmask=1", itlb_misses.walk_active: "event=0x11,umask=0x10,cmask=1" } }
  - { for: [srf], pmu: cpu, gives: TLB misses, events: {
      dtlb_load_misses.walk_completed: "event=0x08,umask=0x0e", itlb_misses.walk_completed: "event=0x85,umask=0x0e" } }
  - { for: [skx], pmu: cpu, gives: top-down, counters: 3, events: {
      idq_uops_not_delivered.core: "event=0x9c,umask=0x01", uops_issued.any: "event=0x0e,umask=0x01",
      uops_retired.retire_slots: "event=0xc2,umask=0x02" } }
  - { for: [skx], pmu: cpu, gives: top-down, counters: 3, events: { int_misc.recovery_cycles: "event=0x0d,umask=0x01" } }
  # The kernel's own events, which must follow their leader.
  - { for: [icx, spr, gnr], pmu: cpu, gives: top-down, alone: true, events: {
      slots: "event=0x00,umask=0x04", topdown-retiring: "event=0x00,umask=0x80", topdown-bad-spec: "event=0x00,umask=0x81",
      topdown-fe-bound: "event=0x00,umask=0x82", topdown-be-bound: "event=0x00,umask=0x83" } }
  - { for: [srf], pmu: cpu, gives: top-down, events: {
      topdown_fe_bound.all_p: "event=0x71,umask=0x00", topdown_retiring.all_p: "event=0x72,umask=0x00",
      topdown_bad_speculation.all_p: "event=0x73,umask=0x00", topdown_be_bound.all_p: "event=0x74,umask=0x00" } }
  - { for: [skx, icx, spr, gnr], pmu: cpu, gives: FLOPs, counters: 3, events: {
      fp_arith_inst_retired.scalar: "event=0xc7,umask=0x03", fp_arith_inst_retired.128b_packed_double: "event=0xc7,umask=0x04",
      fp_arith_inst_retired.4_flops: "event=0xc7,umask=0x18" } }
  - { for: [skx, icx, spr, gnr], pmu: cpu, gives: FLOPs, counters: 3, events: {
      fp_arith_inst_retired.8_flops: "event=0xc7,umask=0x60", fp_arith_inst_retired.512b_packed_single: "event=0xc7,umask=0x80" } }
  - { for: [srf], pmu: cpu, gives: FLOPs, events: { fp_flops_retired.all: "event=0xc8,umask=0x03" } }
