# Tools that time a command or a function. docs/readers.md describes these files.
readers:
  - name: hyperfine
    detect: 'Time \((?:mean|abs) |"median": ?"?[0-9][^{}]*"user":|"user": ?"?[0-9][^{}]*"median":'
    entity: job:hyperfine
    patterns:
      - { match: '^Benchmark #?\d+: (?<_command>.+)', starts: true, entity: 'job:{_command}' }
      - match: '^Time \(mean[^)]*\): +(?<latency>[\d.]+ \S*s) +\S+ +(?<_deviation>[\d.]+ \S*s)'
        computed: { noise: _deviation / latency }
      - match: '^Time \(abs[^)]*\): +(?<latency>[\d.]+ \S*s)'
      - match: '\[User: (?<_user>[\d.]+ \S*s), System: (?<_system>[\d.]+ \S*s)\]'
        computed: { busy_cpus: (_user + _system) / latency }
      - match: '^Range \(min.*\): +(?<latency_min>[\d.]+ \S*s) +\S+ +(?<latency_max>[\d.]+ \S*s)'
      - match: '^Range \(min.* (?<repetitions>\d+) runs'
    json:
      - each: '$.results[*]'
        starts: true
        entity: 'job:{_command}'
        values:
          _command: $.command
          latency: $.mean
          latency_p50: $.median
          latency_min: $.min
          latency_max: $.max
          _deviation: $.stddev
          _user: $.user
          _system: $.system
          _times: $.times
        computed:
          noise: _deviation / latency
          repetitions: _times | numbers | length
          busy_cpus: (_user + _system) / latency

  - name: Google Benchmark
    detect: '^Benchmark +Time(?:\(ns\))? +CPU(?:\(ns\))? +Iterations|"real_time":|^BM_\S+ +[0-9.]+ [num]?s +[0-9.]+ [num]?s +[0-9]+'
    # Its prefixes for bytes are binary.
    spellings: { kB: KiB, KB: KiB, MB: MiB, GB: GiB, TB: TiB }
    patterns:
      # A row for the mean leaves the mean of the repetitions as it is.
      - match: '^(?<_name>\S.*?)(?:_(?<_statistic>mean|median|stddev|cv|min|max))? +(?<_time>[\d.]+(?:e\+\d+)? [num]?s) +[\d.]+(?:e\+\d+)? [num]?s +(?<_count>\d+)\b'
        when: _statistic is undefined or _statistic == 'mean'
        entity: 'job:{_name}'
        computed: { latency: _time }
      - match: '^(?<_name>\S.*?)_stddev +(?<_deviation>[\d.]+(?:e\+\d+)? [num]?s) +\S+ \S+ +(?<repetitions>\d+)'
        entity: 'job:{_name}'
        computed: { noise: _deviation / latency }
      - match: 's +\d+ .*?(?:bytes_per_second=|\s)(?<bandwidth>[\d.]+)(?<_prefix>[kKMGT]?)(?:B/s|i/s)'
        when: _statistic is undefined or _statistic == 'mean'
        units: { bandwidth: '{_prefix}B/s' }
      - match: 's +\d+ .*?bytes_per_second=(?<bandwidth>[\d.]+)(?<_prefix>[kKMGT]?)/s'
        when: _statistic is undefined or _statistic == 'mean'
        units: { bandwidth: '{_prefix}B/s' }
      - match: 's +\d+ .*?items_per_second=(?<iops>[\d.]+[kMGT]?/s)'
        when: _statistic is undefined or _statistic == 'mean'
      - { match: '^(?<_name>\S+) +ERROR OCCURRED', entity: 'job:{_name}', set: { error: 1 } }
    json:
      - each: "$.benchmarks[?@.run_type != 'aggregate' && !@.error_occurred || @.aggregate_name == 'mean']"
        entity: 'job:{_name}'
        units: { latency: '{_unit}' }
        values:
          _name: "$['run_name', 'name']"
          _unit: $.time_unit
          latency: $.real_time
          bandwidth: $.bytes_per_second
          iops: $.items_per_second
      - each: "$.benchmarks[?@.aggregate_name == 'cv']"
        entity: 'job:{_name}'
        values: { _name: $.run_name, noise: $.real_time, repetitions: $.repetitions }
      - each: '$.benchmarks[?@.error_occurred == true]'
        entity: 'job:{_name}'
        values: { _name: $.name }
        set: { error: 1 }

  - name: go test -bench
    detect: '^Benchmark[^\n]*[0-9] ns/op'
    patterns:
      # Two packages may each have a benchmark of one name.
      - { match: '^pkg: ', starts: true }
      - match: '^(?<_name>Benchmark\S*)\s+\d+\s+(?<latency>[\d.]+(?:e\+\d+)? ns/op)(?:.*?\s(?<bandwidth>[\d.]+ MB/s))?(?:.*?\s(?<allocated_bytes>\d+) B/op)?(?:.*?\s(?<allocations>\d+) allocs/op)?'
        entity: 'job:{_name}'
      - { match: '^--- FAIL: (?<_name>Benchmark\S*)', entity: 'job:{_name}', set: { error: 1 } }

  - name: JMH
    detect: '^Benchmark .*Mode +(?:Cnt|Samples) +Score|"primaryMetric"| (?:thrpt|avgt) +[0-9]+ +[0-9.,]+ +[^\n]*(?:ops/[a-z]+|s/op)'
    comma: decimal
    patterns:
      # A name with a colon is that of a secondary result. Any parameters become part of the name.
      - match: '^(?<_name>[^\s:]+(?: +\S+)*?) +(?<_mode>thrpt|avgt|sample|ss) +(?:(?<_count>\d+) +)?(?<_score>\d[\d.,]*)(?: +\S{1,3} +(?<_error>\d[\d.,]*|NaN))? +(?<_unit>\S+)$'
        units: { _score: '{_unit}', _error: '{_unit}' }
        entity: 'job:{_name} {_kind}'
        computed:
          _kind: "_mode if _mode in ['sample', 'ss'] else ''"
          iops: _score if _mode == 'thrpt' else none
          latency: _score if _mode != 'thrpt' else none
          repetitions: _count if _mode != 'sample' else none
          # The error is half of a 99.9% interval. This is close to Student's t for that.
          _student: 3.29 + 9 / (repetitions - 1) + 16 / (repetitions - 1) ** 2 + 140 / (repetitions - 1) ** 3
          noise: _error / _score * repetitions ** 0.5 / _student
      - match: '·p0\.50 .*sample +(?<latency_p50>[\d.,]+ +\S+)$'
      - match: '[·:]p0\.99 .*sample +(?<latency_p99>[\d.,]+ +\S+)$'
    json:
      - each: "$[?@.mode == 'thrpt']"
        entity: 'job:{_name} {_parameters}'
        units: { iops: '{_unit}' }
        values:
          _name: $.benchmark
          _parameters: $.params
          _unit: $.primaryMetric.scoreUnit
          iops: '$.primaryMetric.rawData[*][*]'
      - each: "$[?@.mode == 'avgt' || @.mode == 'ss']"
        entity: 'job:{_name} {_parameters}'
        units: { latency: '{_unit}' }
        values:
          _name: $.benchmark
          _parameters: $.params
          _unit: $.primaryMetric.scoreUnit
          latency: '$.primaryMetric.rawData[*][*]'
      - each: "$[?@.mode == 'sample']"
        entity: 'job:{_name} {_parameters} sample'
        units: { latency: '{_unit}', latency_p50: '{_unit}', latency_p99: '{_unit}' }
        values:
          _name: $.benchmark
          _parameters: $.params
          _unit: $.primaryMetric.scoreUnit
          latency: $.primaryMetric.score
          latency_p50: "$.primaryMetric.scorePercentiles['50.0']"
          latency_p99: "$.primaryMetric.scorePercentiles['99.0']"
