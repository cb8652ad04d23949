# Other tools that read the CPU's counters, and NVIDIA's.
readers:
  # A table has a column for each CPU. With several, one of sums follows, whose rows say STAT.
  - name: likwid-perfctr
    role: summary
    detect: 'Runtime \(RDTSC\) \[s\]|RDTSC Runtime \[s\]'
    patterns:
      - match: '^(?:TABLE,)?Region:? (?<_region>[^,|]+?)(?:, ?Group.*)?$'
        when: _region != 'Info'
      - match: '^\|? *(?<_row>[A-Z][^|,]*?)(?<_is_sum> STAT)? *[|,](?: *[A-Z]+\d\w* *[|,])?(?<_cells>[^A-Z]*\d[^A-Z]*)$'
        entity: 'cores:{_cores}'
        computed:
          _cores: _region or 'all'
          _sum: (_cells | numbers | first) if _is_sum else (_cells | numbers | sum)
          instructions: _sum if _row in ['INSTR_RETIRED_ANY', 'RETIRED_INSTRUCTIONS', 'INST_RETIRED'] else none
          cycles: _sum if _row in ['CPU_CLK_UNHALTED_CORE', 'CPU_CLOCKS_UNHALTED', 'CPU_CYCLES'] else none
          l3_miss_stall_cycles: _sum if _row == 'CYCLE_ACTIVITY_STALLS_L3_MISS' else none
          _mean: (_cells | numbers | last) if _is_sum else _sum / (_cells | numbers | length)
          duration: _mean if _row == 'Runtime (RDTSC) [s]' else none
          frontend_bound: _mean / 100 if _row == 'Front End [%]' else none
          bad_speculation: _mean / 100 if _row == 'Speculation [%]' else none
          retiring: _mean / 100 if _row == 'Retiring [%]' else none
          backend_bound: _mean / 100 if _row == 'Back End [%]' else none
      # Of several regions, the one that moves most counts.
      - match: '^\|? *Memory (?<_direction>read |load |write |evict )?(?:bandwidth|BW) \[MBytes/s\]'
        entity: socket:all
        keep: largest
        computed:
          dram_bandwidth: _sum * 1e6 if _direction is undefined else none
          dram_read_bandwidth: _sum * 1e6 if _direction in ['read', 'load'] else none
          dram_write_bandwidth: _sum * 1e6 if _direction in ['write', 'evict'] else none
      - { match: '^CPU name:[\s,]+(?<cpu_model>[^,]+)', entity: host }

  # With -C it prints a row for each metric. Otherwise it prints a row for each sample.
  - name: AMDuProfPcm
    role: summary
    detect: '^(?:Total Mem Bw \(GB/s\)|IPC \(Sys \+ User\)),[0-9]'
    patterns:
      - match: 'Family\((?<_family>0x\w+)\) Model\((?<_model>0x\w+)\)'
        entity: host
        computed: { cpu_family: _family, cpu_model_number: _model }
      - { match: '^Number of Sockets ?:,(?<sockets>\d+)', entity: host }
      - { match: '^Number of Threads ?:,(?<cpus>\d+)', entity: host }
      - match: '^Metric,(?<_columns>.*)'
      # A column for the whole system repeats those of the packages.
      - match: '^Total Mem (?<_direction>Rd|Wr)?Bw \(GB/s\),(?<_cells>[\d.,]+)$'
        entity: socket:all
        computed:
          _bytes: 1e9 * ((_cells | numbers | first) if _columns is startingwith('System') else (_cells | numbers | sum))
          dram_bandwidth: _bytes if _direction is undefined else none
          dram_read_bandwidth: _bytes if _direction == 'Rd' else none
          dram_write_bandwidth: _bytes if _direction == 'Wr' else none
      - match: '^IPC \(Sys \+ User\),(?<_cells>[\d.,]+)$'
        entity: cores:all
        computed: { ipc: (_cells | numbers | sum) / (_cells | numbers | length) }

  - name: AMDuProfPcm over time
    role: monitor
    detect: 'Total Mem Bw \(GB/s\),[A-Z]'
    entity: socket:all
    patterns:
      - match: '^(?<_heading>.*Total Mem Bw \(GB/s\),[A-Z].*)'
      - match: '^(?<_cells>(?:[\d:.]+,){2,}[\d.]*)$'
        computed:
          dram_bandwidth: 1e9 * (_cells | under(_heading, 'Total Mem Bw (GB/s)') | sum)

  - name: VTune's summary
    role: summary
    detect: '% of Pipeline Slots|% of Elapsed Time|Inbound PCIe Read, MB/sec|Effective (?:CPU|Logical Core) Utilization'
    entity: cores:all
    comma: grouping
    patterns:
      - { match: 'Elapsed Time: +(?<duration>[\d.]+s)', entity: cores:all }
      - { match: '^CPU Time: +(?<busy_time>[\d.]+s)', entity: cores:all }
      - { match: '^Clockticks: +(?<cycles>[\d,]+)', entity: cores:all }
      - { match: '^Instructions Retired: +(?<instructions>[\d,]+)', entity: cores:all }
      - { match: '^CPI Rate: +(?<_cycles>[\d.]+)', entity: cores:all, computed: { ipc: 1 / _cycles } }
      - match: '^(?<_part>[\w -]+): +(?<_share>[\d.]+%)(?: of (?:Pipeline Slots|Clockticks))?$'
        entity: cores:all
        computed:
          retiring: _share if _part == 'Retiring' else none
          frontend_bound: _share if _part == 'Front-End Bound' else none
          bad_speculation: _share if _part == 'Bad Speculation' else none
          backend_bound: _share if _part == 'Back-End Bound' else none
          memory_bound: _share if _part == 'Memory Bound' else none
          core_bound: _share if _part == 'Core Bound' else none
          l1_bound: _share if _part == 'L1 Bound' else none
          l2_bound: _share if _part == 'L2 Bound' else none
          l3_bound: _share if _part == 'L3 Bound' else none
          dram_bound: _share if _part == 'DRAM Bound' else none
          store_bound: _share if _part == 'Store Bound' else none
      - { match: '^LLC Miss Count: +(?<llc_load_misses>[\d,]+)', entity: cores:all }
      - { match: '^Local (?:DRAM|Memory) Access Count: +(?<local_dram_accesses>[\d,]+)', entity: cores:all }
      - { match: '^Remote (?:DRAM|Memory) Access Count: +(?<remote_dram_accesses>[\d,]+)', entity: cores:all }
      - { match: '^DRAM Bandwidth Bound: +(?<full_time_share>[\d.]+%)', entity: socket:all }
      - { match: '^[QU]PI (?:Bandwidth|Utilization) Bound: +(?<full_time_share>[\d.]+%)', entity: socket_link:all }
      - match: '^DRAM, GB/sec +(?<peak_bandwidth>[\d.]+) +[\d.]+ +(?<dram_bandwidth>[\d.]+) +(?<full_time_share>[\d.]+%)'
        entity: socket:all
        units: { peak_bandwidth: GB/s, dram_bandwidth: GB/s }
      - match: '^(?<_way>Inbound|Outbound) PCIe (?<_direction>Read|Write), MB/sec: +(?<_rate>[\d.,]+)'
        entity: socket:all
        units: { _rate: MB/s }
        computed:
          _flow: _way ~ _direction
          inbound_read_bandwidth: _rate if _flow == 'InboundRead' else none
          inbound_write_bandwidth: _rate if _flow == 'InboundWrite' else none
          mmio_read_bandwidth: _rate if _flow == 'OutboundRead' else none
          mmio_write_bandwidth: _rate if _flow == 'OutboundWrite' else none

  - name: nvidia-smi topo
    role: snapshot
    detect: '^GPU0\s+X\s'
    patterns:
      - match: '^(?<_name>GPU\d+)\s+(?<_links>(?:(?:X|NV\d+|SYS|SOC|NODE|PHB|PXB|PIX)\s*)+)(?<cpus>\d[\d,-]*)?(?:\s+(?<numa_node>\d+)(?:\s|$))?'
        entity: 'gpu_slot:{_name}'
        computed:
          nvlink_peers: _links | split | select('startingwith', 'NV') | list | length
          far_peers: _links | split | select('in', ['SYS', 'SOC']) | list | length

  # Each direction is a job, with the best rate of the sizes that were tried.
  - name: bandwidthTest
    detect: '(?:Host to Device|Device to Host|Device to Device) Bandwidth, '
    spellings: { MB: MiB }
    patterns:
      - match: '^(?<_command>.*bandwidthTest\S*(?: .*)?)$'
        computed: { _cpu_node: none, _memory_node: none }
      - match: 'numactl.* (?:-N ?|--cpunodebind[= ])(?<_cpu_node>\d+) '
      - match: 'numactl.* (?:-m ?|--membind[= ])(?<_memory_node>\d+) '
      - match: '^(?<_direction>Host to Device|Device to Host|Device to Device) Bandwidth'
        starts: true
        entity: 'job:{_name}'
        computed: { _name: "_direction | lower | replace(' ', '_')", test: _name, cpu_node: _cpu_node, memory_node: _memory_node }
      - match: '^(?<_memory>PINNED|PAGEABLE) Memory Transfers'
        computed: { pattern: _memory | lower }
      - match: 'Bandwidth ?\((?<_unit>[MG]B/s)\)'
      - match: '^(?<request_size>\d+)\s+(?<bandwidth>\d+\.\d+)$'
        when: _direction is defined
        units: { bandwidth: '{_unit}' }
        keep: largest
