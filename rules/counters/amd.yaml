# Codes are those of Linux's perf event tables. AMD has no events for DDIO, partial writes or MMIO.
platforms:
  zen3: { title: Zen 3, cpus: [AuthenticAMD-19-00..0F, AuthenticAMD-19-20..5F] }
  zen4: { title: Zen 4, cpus: [AuthenticAMD-19-10..1F, AuthenticAMD-19-60..AF], facts: { pipeline_width: 6 } }
  zen5: { title: Zen 5, cpus: [AuthenticAMD-1A-00..2F, AuthenticAMD-1A-40..4F, AuthenticAMD-1A-60..7F], facts: { pipeline_width: 8 } }

groups:
  - { for: [zen3], pmu: amd_df, gives: DRAM traffic, most: 1.5e9, events: {
      dram_channel_data_controller_0: "event=0x7,umask=0x38",
      dram_channel_data_controller_1: "event=0x47,umask=0x38",
      dram_channel_data_controller_2: "event=0x87,umask=0x38",
      dram_channel_data_controller_3: "event=0xc7,umask=0x38" } }
  - { for: [zen3], pmu: amd_df, gives: DRAM traffic, most: 1.5e9, events: {
      dram_channel_data_controller_4: "event=0x107,umask=0x38",
      dram_channel_data_controller_5: "event=0x147,umask=0x38",
      dram_channel_data_controller_6: "event=0x187,umask=0x38",
      dram_channel_data_controller_7: "event=0x1c7,umask=0x38" } }
  - { for: [zen4, zen5], pmu: amd_umc, gives: DRAM traffic, most: 1.5e9, events: {
      umc_cas_cmd.rd: "event=0x0a,rdwrmask=1",
      umc_cas_cmd.wr: "event=0x0a,rdwrmask=2" } }
  - { for: [zen4, zen5], pmu: amd_df, gives: PCIe traffic, most: 4e9, events: {
      local_socket_upstream_read_beats_iom0: "event=0x81f,umask=0x7fe",
      local_socket_upstream_write_beats_iom0: "event=0x81f,umask=0x7ff",
      remote_socket_upstream_read_beats_iom0: "event=0x81f,umask=0xbfe",
      remote_socket_upstream_write_beats_iom0: "event=0x81f,umask=0xbff" } }
  - { for: [zen4, zen5], pmu: amd_df, gives: PCIe traffic, most: 4e9, events: {
      local_socket_upstream_read_beats_iom1: "event=0x85f,umask=0x7fe",
      local_socket_upstream_write_beats_iom1: "event=0x85f,umask=0x7ff",
      remote_socket_upstream_read_beats_iom1: "event=0x85f,umask=0xbfe",
      remote_socket_upstream_write_beats_iom1: "event=0x85f,umask=0xbff" } }
  - { for: [zen4, zen5], pmu: amd_df, gives: PCIe traffic, most: 4e9, events: {
      local_socket_upstream_read_beats_iom2: "event=0x89f,umask=0x7fe",
      local_socket_upstream_write_beats_iom2: "event=0x89f,umask=0x7ff",
      remote_socket_upstream_read_beats_iom2: "event=0x89f,umask=0xbfe",
      remote_socket_upstream_write_beats_iom2: "event=0x89f,umask=0xbff" } }
  - { for: [zen4, zen5], pmu: amd_df, gives: PCIe traffic, most: 4e9, events: {
      local_socket_upstream_read_beats_iom3: "event=0x8df,umask=0x7fe",
      local_socket_upstream_write_beats_iom3: "event=0x8df,umask=0x7ff",
      remote_socket_upstream_read_beats_iom3: "event=0x8df,umask=0xbfe",
      remote_socket_upstream_write_beats_iom3: "event=0x8df,umask=0xbff" } }
  - { for: [zen5], pmu: amd_df, gives: PCIe traffic, most: 4e9, events: {
      local_socket_upstream_read_beats_iom4: "event=0x91f,umask=0x7fe",
      local_socket_upstream_write_beats_iom4: "event=0x91f,umask=0x7ff",
      remote_socket_upstream_read_beats_iom4: "event=0x91f,umask=0xbfe",
      remote_socket_upstream_write_beats_iom4: "event=0x91f,umask=0xbff" } }
  - { for: [zen5], pmu: amd_df, gives: PCIe traffic, most: 4e9, events: {
      local_socket_upstream_read_beats_iom5: "event=0x95f,umask=0x7fe",
      local_socket_upstream_write_beats_iom5: "event=0x95f,umask=0x7ff",
      remote_socket_upstream_read_beats_iom5: "event=0x95f,umask=0xbfe",
      remote_socket_upstream_write_beats_iom5: "event=0x95f,umask=0xbff" } }
  - { for: [zen5], pmu: amd_df, gives: PCIe traffic, most: 4e9, events: {
      local_socket_upstream_read_beats_iom6: "event=0x99f,umask=0x7fe",
      local_socket_upstream_write_beats_iom6: "event=0x99f,umask=0x7ff",
      remote_socket_upstream_read_beats_iom6: "event=0x99f,umask=0xbfe",
      remote_socket_upstream_write_beats_iom6: "event=0x99f,umask=0xbff" } }
  - { for: [zen5], pmu: amd_df, gives: PCIe traffic, most: 4e9, events: {
      local_socket_upstream_read_beats_iom7: "event=0x9df,umask=0x7fe",
      local_socket_upstream_write_beats_iom7: "event=0x9df,umask=0x7ff",
      remote_socket_upstream_read_beats_iom7: "event=0x9df,umask=0xbfe",
      remote_socket_upstream_write_beats_iom7: "event=0x9df,umask=0xbff" } }
  - { for: [zen3, zen4, zen5], pmu: cpu, gives: local and remote loads, events: {
      cycles: "event=0x76",
      instructions: "event=0xc0",
      ls_dmnd_fills_from_sys.dram_io_near: "event=0x43,umask=0x08",
      ls_dmnd_fills_from_sys.dram_io_far: "event=0x43,umask=0x40" } }
  - { for: [zen4, zen5], pmu: cpu, gives: top-down, events: {
      de_no_dispatch_per_slot.no_ops_from_frontend: "event=0x1a0,umask=0x01",
      de_no_dispatch_per_slot.backend_stalls: "event=0x1a0,umask=0x1e",
      ex_ret_ops: "event=0xc1",
      de_src_op_disp.all: "event=0xaa,umask=0x07" } }
  - { for: [zen3], pmu: cpu, gives: FLOPs, events: {
      fp_ret_sse_avx_ops.all: "event=0x03,umask=0xff" } }
  - { for: [zen4], pmu: cpu, gives: FLOPs, events: {
      fp_ret_sse_avx_ops.all: "event=0x03,umask=0x1f" } }
  - { for: [zen5], pmu: cpu, gives: FLOPs, events: {
      fp_ret_sse_avx_ops.all: "event=0x03,umask=0x0f" } }
  - { for: [zen3, zen4, zen5], pmu: cpu, gives: TLB misses, events: {
      ls_l1_d_tlb_miss.all_l2_miss: "event=0x45,umask=0xf0" } }
  # At each read the kernel adds the whole register, which it clears only when the event starts.
  - { for: [zen3, zen4, zen5], pmu: amd_iommu, gives: IOTLB misses, machine_wide: true, read_stopped: true, events: {
      mem_iommu_tlb_pte_hit: "mem_iommu_tlb_pte_hit",
      mem_iommu_tlb_pte_mis: "mem_iommu_tlb_pte_mis" } }
