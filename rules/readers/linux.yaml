# What Linux's own commands and files say at one moment.
readers:
  - name: free
    role: snapshot
    detect: '^total +used +free +shared'
    entity: host
    comma: decimal
    spellings: { K: Ki, M: Mi, G: Gi, T: Ti }
    patterns:
      # Bare numbers give only a share, unless the command line says what they count.
      - match: '(?:^|[$#>] *)free(?: +-[a-z]*?(?<_option>[bmg])[a-z]*| +-[a-z]+)*$'
        computed: { _unit: "{'b': 1, 'm': 1024 ** 2, 'g': 1024 ** 3}[_option or 'k'] or 1024" }
      - match: '^total +used +free +shared +(?<_layout>.*)'
      - match: '^Mem: +(?<_total>[\d.,]+(?<_suffix>[KMGT])?i?) .*?(?<_available>\S+)$'
        computed:
          _bytes: 1 if _suffix else _unit
          memory: _total * _bytes
          available_memory: _available * _bytes if _layout is endingwith('available') else none
          available_share: _available / _total if _layout is endingwith('available') else none
      - match: '^-/\+ buffers/cache: +\S+ +(?<_available>\S+)'
        computed: { available_memory: _available * _bytes, available_share: _available / _total }
      - match: '^Swap: +(?<_swap>\S+) +\S+ +(?<_free>\S+)'
        computed: { swap: _swap * _bytes, free_swap: _free * _bytes }

  - name: cgroup files
    role: snapshot
    detect: '(?:^|:)(?:nr_throttled [0-9]|usage_usec [0-9]|oom_kill [0-9]+\s+(?:oom_group_kill|\z)|hierarchical_memory_limit [0-9]|anon [0-9]+\s+(?:\S*:)?file [0-9]|[0-9]+:[0-9]+ rbytes=)'
    entity: cgroup:cgroup
    totals: [cpu_time, periods, throttled_periods, throttled_time, memory_limit_hits, killed_processes, refaults, bytes_read, bytes_written, reads, writes]
    patterns:
      - match: '/sys/fs/cgroup/(?:cpu,cpuacct/|cpu/|memory/)?(?<_group>[^\s:]+)/(?:cpu|memory|io)\.[a-z_.]+'
        when: _group not in ['cpu,cpuacct', 'cpu', 'memory']
        entity: 'cgroup:/{_group}'
      - match: '\b(?<_file>(?:cpu|memory|io)\.[a-z_.]+)(?::|\s|$)'
      - match: '(?:^|:)usage_usec (?<_microseconds>\d+)'
        computed: { cpu_time: _microseconds / 1e6 }
      - match: '(?:^|:)nr_periods (?<periods>\d+)'
      - match: '(?:^|:)nr_throttled (?<throttled_periods>\d+)'
      - { match: '(?:^|:)throttled_usec (?<throttled_time>\d+)', units: { throttled_time: us } }
      - { match: '(?:^|:)throttled_time (?<throttled_time>\d+)', units: { throttled_time: ns } }
      - match: '(?:^|:)(?<_quota>\d+) (?<_period>\d+)$'
        when: _file == 'cpu.max'
        computed: { cpu_quota: _quota / _period }
      - match: '(?:^|:)(?<memory_limit>\d{1,15})$'
        when: _file in ['memory.max', 'memory.limit_in_bytes']
      - match: '(?:^|:)hierarchical_memory_limit (?<memory_limit>\d{1,15})$'
      - match: '(?:^|:)high (?<memory_limit_hits>\d+)$'
      - { match: '(?:^|:)max (?<memory_limit_hits>\d+)$', when: _file != 'cpu.max', keep: sum }
      - match: '(?:^|:)oom_kill (?<killed_processes>\d+)$'
      - match: '(?:^|:)(?:anon|rss) (?<memory_in_use>\d+)$'
      - { match: '(?:^|:)(?:file|cache) (?<memory_in_use>\d+)$', keep: sum }
      - match: '(?:^|:)workingset_refault(?:_anon)? (?<refaults>\d+)$'
      - { match: '(?:^|:)workingset_refault_file (?<refaults>\d+)$', keep: sum }
      - match: '\d+:\d+ rbytes=(?<bytes_read>\d+) wbytes=(?<bytes_written>\d+) rios=(?<reads>\d+) wios=(?<writes>\d+)'
        keep: largest

  - name: ifconfig
    role: snapshot
    detect: '^RX packets[ :][0-9]|^RX errors [0-9]+ +dropped'
    entity: nic:nic
    totals: [rx_packets, tx_packets, rx_bytes, tx_bytes, rx_errors, tx_errors, rx_dropped, rx_port_drops, crc_errors]
    patterns:
      - { match: '^(?<_name>\S+): +flags=\S+ +mtu (?<mtu>\d+)', entity: 'nic:{_name}' }
      - { match: '^(?<_name>\S+) +Link encap', entity: 'nic:{_name}' }
      - match: ' MTU:(?<mtu>\d+)'
      - match: '^RX packets[ :](?<rx_packets>\d+)'
      - match: '^TX packets[ :](?<tx_packets>\d+)'
      - match: '^RX (?:packets \d+ +)?bytes[ :](?<rx_bytes>\d+)'
      - match: 'TX (?:packets \d+ +)?bytes[ :](?<tx_bytes>\d+)'
      - match: '^RX .*errors[ :](?<rx_errors>\d+) +dropped[ :](?<rx_dropped>\d+) +overruns[ :](?<rx_port_drops>\d+) +frame[ :](?<crc_errors>\d+)'
      - match: '^TX .*errors[ :](?<tx_errors>\d+)'

  - name: ip -s link
    role: snapshot
    detect: '^RX: +bytes +packets +errors'
    entity: nic:nic
    totals: [rx_packets, tx_packets, rx_bytes, tx_bytes, rx_errors, tx_errors, rx_dropped, rx_missed, crc_errors]
    patterns:
      - { match: '^\d+: (?<_name>[^\s:@]+)\S*: <.* mtu (?<mtu>\d+)', entity: 'nic:{_name}' }
      # Each row of numbers is under the heading before it. A virtual function's has other columns.
      - match: '^(?<_heading>[RT]X(?: errors)?): +(?:bytes +packets +(?<_third>\w+))?'
      - match: '^(?<rx_bytes>\d\S*) +(?<rx_packets>\d\S*) +(?<rx_errors>\d\S*) +(?<rx_dropped>\d\S*) +(?<rx_missed>\d\S*)'
        when: _heading == 'RX' and _third == 'errors'
      - match: '^(?<tx_bytes>\d\S*) +(?<tx_packets>\d\S*) +(?<tx_errors>\d\S*)'
        when: _heading == 'TX' and _third == 'errors'
      - match: '^\d\S* +(?<crc_errors>\d\S*) +\d\S* +(?<_fifo>\d\S*) +(?<_missed>\d\S*)'
        when: _heading == 'RX errors'
        computed: { rx_missed: '[_fifo, _missed] | max' }
        keep: largest

  - name: ss -ti
    role: snapshot
    detect: ' rto:[0-9.]+ [^\n]*rtt:[0-9.]+/'
    entity: connection:connection
    totals: [bytes_acked, bytes_received, segments_sent, retransmits, busy_time, window_limited_time, buffer_limited_time]
    patterns:
      - match: '(?:^|\s)\d+\s+\d+\s+(?<_local>\S*:\S+)\s+(?<_peer>\S*:\S+)'
        entity: 'connection:{_local}>{_peer}'
      - { match: '\brtt:(?<rtt>[\d.]+)/', units: { rtt: ms } }
      - { match: '\bminrtt:(?<min_rtt>[\d.]+)', units: { min_rtt: ms } }
      - match: '\bmss:(?<segment_size>\d+)'
      - match: '\bcwnd:(?<congestion_window>\d+)'
      - match: '\bsnd_wnd:(?<peer_window>\d+)'
      - match: '\bbytes_acked:(?<bytes_acked>\d+)'
      - match: '\bbytes_received:(?<bytes_received>\d+)'
      - match: '\bsegs_out:(?<segments_sent>\d+)'
      - { match: '\bdata_segs_out:(?<segments_sent>\d+)', keep: last }
      - match: '\bbusy:(?<busy_time>\d+ms)'
      - match: '\brwnd_limited:(?<window_limited_time>\d+ms)'
      - match: '\bsndbuf_limited:(?<buffer_limited_time>\d+ms)'
      - match: '\bretrans:\d+/(?<retransmits>\d+)'
      # ss leaves out a field that is 0. This one comes after all of them.
      - match: '\brcv_space:'
        set: { retransmits: 0, window_limited_time: 0, buffer_limited_time: 0 }
        keep: first
