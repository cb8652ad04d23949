# Tools that put a load on a server or a database. A job's depth is its clients or connections.
readers:
  - name: wrk
    detect: '^Requests/sec: +[0-9.]+\s+Transfer/sec:|^Thread Stats +Avg +Stdev'
    entity: job:wrk
    spellings: { m: min, KB: KiB, MB: MiB, GB: GiB }
    patterns:
      - { match: '^Running \S+ test @ (?<target>\S+)', starts: true }
      - match: '^\d+ threads and (?<depth>\d+) connections'
      - match: '^Latency +(?<latency>[\d.]+[a-z]+) +\S+ +(?<latency_max>[\d.]+[a-z]+)'
      # wrk2 may follow its corrected percentiles with uncorrected ones.
      - { match: '^50(?:\.000)?% +(?<latency_p50>[\d.]+[a-z]+)', keep: first }
      - { match: '^99(?:\.000)?% +(?<latency_p99>[\d.]+[a-z]+)', keep: first }
      - match: '^(?<requests>\d+) requests in (?<duration>[\d.]+[a-z]+)'
        set: { failed_requests: 0 }
      - { match: '^Non-2xx or 3xx responses: (?<failed_requests>\d+)', keep: sum }
      - match: '^Socket errors: (?<_counts>.*)'
        computed: { failed_requests: _counts | numbers | sum }
        keep: sum
      - match: '^Requests/sec: +(?<iops>[\d.]+)'
      - { match: '^Transfer/sec: +(?<reply_bandwidth>[\d.]+)(?<_unit>\w+)', units: { reply_bandwidth: '{_unit}/s' } }

  - name: ab
    detect: '^Requests per second: +[0-9.]+ \[#/sec\]|^Concurrency Level: '
    entity: job:ab
    patterns:
      - { match: '^Document Path:\s+(?<target>\S+)', starts: true }
      - match: '^Concurrency Level:\s+(?<depth>\d+)'
      - match: '^Time taken for tests:\s+(?<duration>[\d.]+ seconds)'
      - { match: '^Complete requests:\s+(?<requests>\d+)', set: { failed_requests: 0 } }
      # Its own count of failures takes in every reply whose length is not that of the first.
      - { match: '^Non-2xx responses:\s+(?<failed_requests>\d+)', keep: sum }
      - match: '^\(Connect: (?<_connect>\d+), (?:Receive: (?<_receive>\d+), )?Length: \d+, Exceptions: (?<_other>\d+)'
        computed: { failed_requests: _connect + (_receive or 0) + _other }
        keep: sum
      - match: '^Requests per second:\s+(?<iops>[\d.]+)'
      - { match: '^Time per request:\s+(?<latency>[\d.]+) \[ms\] \(mean\)', units: { latency: ms } }
      - { match: '^Transfer rate:\s+(?<reply_bandwidth>[\d.]+)', units: { reply_bandwidth: KiB/s } }
      # These are whole milliseconds, so 0 is no measurement.
      - { match: '^50%\s+(?<latency_p50>[1-9]\d*)$', units: { latency_p50: ms } }
      - { match: '^95%\s+(?<latency_p95>[1-9]\d*)$', units: { latency_p95: ms } }
      - { match: '^99%\s+(?<latency_p99>[1-9]\d*)$', units: { latency_p99: ms } }
      - { match: '^100%\s+(?<latency_max>[1-9]\d*) ', units: { latency_max: ms } }

  - name: pgbench
    detect: '^tps = [0-9.]+ \(|^number of transactions actually processed'
    entity: job:pgbench
    patterns:
      - { match: '^transaction type: <?(?:builtin: )?(?<pattern>[^>]*)', starts: true }
      - match: '^number of clients: (?<depth>\d+)'
      - match: '^duration: (?<duration>\d+ s)'
      - match: '^number of transactions actually processed: (?<_done>\d+)'
      - match: '^number of failed transactions: (?<failed_requests>\d+)'
        computed: { requests: _done + failed_requests }
      - match: '^latency average ?[=:] (?<latency>[\d.]+ ms)'
      # Of its two rates, the second leaves out the time to connect.
      - { match: '^tps = (?<iops>[\d.]+) \(', keep: last }
      - { match: '^(?:pgbench: \w+: )?Run was aborted', set: { error: 1 } }

  - name: redis-benchmark
    detect: '[0-9] requests completed in [0-9.]+ seconds|^[A-Za-z_][^:\n]*: [0-9.]+ requests per second|(?:^|[,;\t])"?(?:test"?[,;\t](?:.*[,;\t])?"?rps|rps"?[,;\t](?:.*[,;\t])?"?test)"?(?:[,;\t]|$)|^"(?:PING_[A-Z]+|SET|GET|INCR|[LR]PUSH|[LR]POP)","[0-9.]+"'
    entity: job:redis-benchmark
    patterns:
      - { match: '====== (?<_name>.+?) ======', starts: true, entity: 'job:{_name}' }
      - match: '^(?<requests>\d+) requests completed in (?<duration>[\d.]+ seconds)'
      - match: '^(?<depth>\d+) parallel clients'
      - match: '^(?:throughput summary: )?(?<iops>[\d.]+) requests per second'
      - match: '^(?<latency>\d+\.\d{3}) +\d+\.\d{3} +(?<latency_p50>\d+\.\d{3}) +(?<latency_p95>\d+\.\d{3}) +(?<latency_p99>\d+\.\d{3}) +(?<latency_max>\d+\.\d{3})$'
        units: { latency: ms, latency_p50: ms, latency_p95: ms, latency_p99: ms, latency_max: ms }
      - match: '^(?<_name>\S.*?): (?<iops>[\d.]+) requests per second(?:, p50=(?<latency_p50>[\d.]+ msec))?'
        when: _name != 'throughput summary'
        entity: 'job:{_name}'
      # An old version's CSV has no header. An excerpt may lack it too.
      - match: '^"(?<_name>[^"]+)","(?<iops>[\d.]+)"(?:,"(?<latency>[\d.]+)","[\d.]+","(?<latency_p50>[\d.]+)","(?<latency_p95>[\d.]+)","(?<latency_p99>[\d.]+)","(?<latency_max>[\d.]+)")?$'
        entity: 'job:{_name}'
        units: { latency: ms, latency_p50: ms, latency_p95: ms, latency_p99: ms, latency_max: ms }
    tables:
      - columns:
          _name: test
          iops: rps
          latency: avg_latency_ms
          latency_p50: p50_latency_ms
          latency_p95: p95_latency_ms
          latency_p99: p99_latency_ms
          latency_max: max_latency_ms
        when: _name != 'Total'
        entity: 'job:{_name}'
        units: { latency: ms, latency_p50: ms, latency_p95: ms, latency_p99: ms, latency_max: ms }
        set: { tool: redis-benchmark }

  - name: sysbench
    detect: '^total number of events: |^Running the test with following options'
    entity: job:sysbench
    spellings: { MB: MiB, Mb: MiB, Kb: KiB, Gb: GiB }
    patterns:
      - { match: '^Running the test with following options', starts: true }
      - match: '^Number of threads: (?<threads>\d+)'
      - { match: '^Prime numbers limit|^Doing CPU performance', set: { pattern: cpu } }
      - { match: '^events per second:\s+(?<iops>[\d.]+)', keep: first }
      - match: '^transactions:\s+(?<_done>\d+)\s+\((?<iops>[\d.]+) per sec'
        set: { pattern: oltp }
      - match: '^(?:Total operations|Operations performed): \d+ \( *(?<iops>[\d.]+) (?:per second|ops/sec)'
        set: { pattern: memory }
      - match: '^[\d.]+ Mi?B transferred \((?<bandwidth>[\d.]+ Mi?B/sec)\)'
      - { match: '^reads/s:\s+(?<read_iops>[\d.]+)', set: { pattern: fileio, is_storage: true } }
      - match: '^writes/s:\s+(?<write_iops>[\d.]+)'
      - { match: '^read, MiB/s:\s+(?<read_bandwidth>[\d.]+)', units: { read_bandwidth: MiB/s } }
      - { match: '^written, MiB/s:\s+(?<write_bandwidth>[\d.]+)', units: { write_bandwidth: MiB/s } }
      - match: '^Read \S+ +Written \S+ +Total transferred \S+ +\((?<bandwidth>[\d.]+[KMG]b/sec)\)'
        set: { pattern: fileio, is_storage: true }
      - match: '^(?<iops>[\d.]+) Requests/sec executed'
      - match: '^(?:total time|time elapsed):\s+(?<duration>[\d.]+s)'
      - match: '^total number of events:\s+(?<requests>\d+)'
      # Latencies have two decimals, so 0.00 is no measurement.
      - { match: '^avg:\s+(?<latency>[\d.]+)', units: { latency: ms }, when: latency > 0 }
      - { match: '^max:\s+(?<latency_max>[\d.]+)', units: { latency_max: ms } }
      - match: '^(?:approx\. +95|95th) percentile:\s+(?<latency_p95>[\d.]+)'
        units: { latency_p95: ms }
        when: latency_p95 > 0
      - match: '^(?:approx\. +99|99th) percentile:\s+(?<latency_p99>[\d.]+)'
        units: { latency_p99: ms }
        when: latency_p99 > 0

  - name: db_bench
    detect: '[0-9] micros/op'
    spellings: { MB: MiB }
    patterns:
      # A name that comes again is another stage, such as a read after a compaction.
      - match: '(?:^|\s)(?<_name>\w+) *: +(?<latency>[\d.]+) micros/op;?(?: (?<iops>\d+) ops/sec)?(?: (?<duration>[\d.]+ seconds) (?<requests>\d+) operations)?;?(?: +(?:0\.0 MB/s|(?<bandwidth>[\d.]+ MB/s)))?'
        starts: true
        entity: 'job:{_name}'
        units: { latency: us }
      - match: '^Percentiles: P50: (?<latency_p50>[\d.]+) P75: \S+ P99: (?<latency_p99>[\d.]+) P99\.9: (?<latency_p999>[\d.]+)'
        when: _name is defined
        units: { latency_p50: us, latency_p99: us, latency_p999: us }
        keep: first

  - name: YCSB
    detect: '\[OVERALL\], *(?:RunTime|Throughput)'
    entity: job:ycsb
    patterns:
      - { match: '^\[OVERALL\], *RunTime\(ms\), *(?<duration>[\d.]+)', starts: true, units: { duration: ms } }
      - match: '^\[OVERALL\], *Throughput\(ops/sec\), *(?<iops>[\d.E]+)'
      - match: '^\[(?:READ|SCAN)\], *Operations, *(?<_count>[\d.E]+)'
        computed: { read_iops: _count / duration }
        keep: sum
      - match: '^\[(?:UPDATE|INSERT|DELETE)\], *Operations, *(?<_count>[\d.E]+)'
        computed: { write_iops: _count / duration }
        keep: sum
      - match: '^\[(?:READ|SCAN)\], *AverageLatency\((?<_unit>.s)\), *(?<read_latency>[\d.E]+)'
        units: { read_latency: '{_unit}' }
        keep: largest
      - match: '^\[(?:UPDATE|INSERT|DELETE)\], *AverageLatency\((?<_unit>.s)\), *(?<write_latency>[\d.E]+)'
        units: { write_latency: '{_unit}' }
        keep: largest
      - match: '^\[(?:READ|SCAN)\], *99thPercentileLatency\((?<_unit>.s)\), *(?<read_latency_p99>[1-9][\d.E]*)'
        units: { read_latency_p99: '{_unit}' }
        computed: { latency_p99: read_latency_p99 }
        keep: largest
      - match: '^\[(?:UPDATE|INSERT|DELETE)\], *99thPercentileLatency\((?<_unit>.s)\), *(?<write_latency_p99>[1-9][\d.E]*)'
        units: { write_latency_p99: '{_unit}' }
        computed: { latency_p99: write_latency_p99 }
        keep: largest
      - match: '^\[[A-Z]+\], *Return=(?<_status>-?\w+), *(?<requests>\d+)'
        computed: { failed_requests: "0 if _status in ['OK', 'BATCHED_OK', 0] else requests" }
        keep: sum
