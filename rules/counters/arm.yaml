# A term with no value is an alias in the PMU's events folder, so a core counts only what it lists.
platforms:
  neoverse: { title: Arm Neoverse, cpus: [arm-41-D0C, arm-41-D40, arm-41-D49, arm-41-D4F] }

groups:
  - { for: [neoverse], pmu: armv8_pmuv3, gives: cycles and memory stalls, events: {
      cycles: "cpu_cycles",
      instructions: "inst_retired" } }
  - { for: [neoverse], pmu: armv8_pmuv3, gives: cache misses, events: {
      ll_cache_miss_rd: "ll_cache_miss_rd" } }
  - { for: [neoverse], pmu: armv8_pmuv3, gives: top-down, events: {
      stall_frontend: "stall_frontend",
      stall_backend: "stall_backend" } }
  - { for: [neoverse], pmu: armv8_pmuv3, gives: TLB misses, events: {
      dtlb_walk: "dtlb_walk",
      itlb_walk: "itlb_walk" } }
  - { for: [neoverse], pmu: arm_cmn, gives: PCIe traffic, events: {
      rnid_rxdat_flits: "rnid_rxdat_flits",
      rnid_txdat_flits: "rnid_txdat_flits" } }
