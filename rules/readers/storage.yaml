# Parallel I/O, and the health of drives.
readers:
  - name: IOR
    detect: '^access +bw\(MiB/s\)|^Operation +Max ?\(MiB\)|^Max (?:Write|Read): +[0-9.]+ MiB/sec'
    patterns:
      - { match: '^access +bw\(MiB/s\)', starts: true, set: { _table: iterations } }
      - { match: '^Operation +Max ?\(MiB\)', set: { _table: summary } }
      - { match: '^Finished|^Run finished', set: { _table: none } }
      - match: '^(?<_name>write|read) +(?<bandwidth>[\d.]+) +[\d.]+ '
        when: _table == 'iterations'
        entity: 'job:{_name}'
        units: { bandwidth: MiB/s }
        set: { pattern: '{_name}', is_storage: true }
      - match: '^Max (?<_name>Write|Read): +(?<bandwidth>[\d.]+ MiB/sec)'
        entity: 'job:{_operation}'
        computed: { _operation: _name | lower, pattern: _name | lower, is_storage: true }
        keep: first
      # A report of several tests repeats them all in its last summary.
      - match: '^(?<_name>write|read) +[\d.]+ +[\d.]+ +(?<bandwidth>[\d.]+) '
        when: _table == 'summary'
        entity: 'job:{_name}'
        units: { bandwidth: MiB/s }
        set: { pattern: '{_name}', is_storage: true }
        keep: first

  # A file that all ranks share has the rank -1, and its figures are sums over them.
  - name: darshan-parser
    role: summary
    detect: '^# darshan log version|^POSIX\s+-?[0-9]+\s+[0-9]+\s+POSIX_|^total_POSIX_'
    patterns:
      - match: '^# nprocs: (?<_ranks>\d+)'
      - { match: '^# run time: (?<duration>[\d.]+)', entity: run }
      # MPI-IO and HDF5 go through POSIX, so their own counters would count the same bytes again.
      - match: '^(?:total_|(?:POSIX|STDIO)\s+(?<_rank>-?\d+)\s+\d+\s+)(?:POSIX|STDIO)_(?<_counter>READS|WRITES|BYTES_READ|BYTES_WRITTEN|F_READ_TIME|F_WRITE_TIME|F_META_TIME):?\s+(?<_sum>[\d.]+)'
        entity: 'process:{_who}'
        keep: sum
        computed:
          _is_shared: _rank is undefined or _rank < 0
          _who: "'each rank' if _is_shared else 'rank ' ~ _rank | int"
          _value: _sum / (_ranks or 1) if _is_shared else _sum
          num_reads: _value if _counter == 'READS' else none
          num_writes: _value if _counter == 'WRITES' else none
          bytes_read: _value if _counter == 'BYTES_READ' else none
          bytes_written: _value if _counter == 'BYTES_WRITTEN' else none
          io_time: _value if _counter in ['F_READ_TIME', 'F_WRITE_TIME'] else none
          metadata_time: _value if _counter == 'F_META_TIME' else none
      - match: '^X_POSIX\s+(?<_rank>\d+)\s+(?<_call>read|write)\s+\d+\s+\d+\s+(?<_length>\d+)\s+(?<_start>[\d.]+)\s+(?<_end>[\d.]+)'
        entity: 'process:rank {_rank}'
        keep: sum
        computed:
          num_reads: 1 if _call == 'read' else 0
          num_writes: 1 - num_reads
          bytes_read: _length * num_reads
          bytes_written: _length * num_writes
          io_time: _end - _start

  - name: smartctl
    role: snapshot
    detect: '^=== START OF (?:READ )?SMART DATA|^Media and Data Integrity Errors:|^Thermal Temp\. [12] T|^ID# ATTRIBUTE_NAME|^SMART overall-health|"smartctl": *\{'
    entity: disk:disk
    totals: [throttled_time]
    patterns:
      - { match: 'smartctl .*/dev/(?<_name>[a-z0-9]+)', entity: 'disk:{_name}' }
      - match: '^(?:Model Number|Device Model|Product):\s+(?<model>.+)'
      - match: '^Serial [Nn]umber:\s+(?<serial>.+)'
      - match: '^SMART (?:overall-health self-assessment test result|Health Status): (?<_verdict>\w+)'
        computed: { predicts_failure: "_verdict not in ['PASSED', 'OK']" }
      - match: '^Critical Warning:\s+(?<critical_warning>0x[0-9a-f]+)'
      - match: '^(?:Current Drive )?Temperature:\s+(?<temperature>\d+) C'
      - match: '^Warning +Comp\. Temp\. Threshold:\s+(?<warning_temperature>\d+) C'
      - match: '^Available Spare:\s+(?<spare>\d+%)'
      - match: '^Available Spare Threshold:\s+(?<spare_threshold>\d+%)'
      - match: '^Percentage Used:\s+(?<wear>\d+%)'
      # Each locale groups the digits of these in its own way.
      - match: '^(?<_label>Controller Busy Time|Power On Hours|Media and Data Integrity Errors):\s+(?<_first>\d+)\D?(?<_second>\d{3})?\D?(?<_third>\d{3})?$'
        set: { _count: '{_first}{_second}{_third}' }
        computed:
          lifetime_busy_time: _count * 60 if _label is startingwith('Controller') else none
          power_on_time: _count * 3600 if _label is startingwith('Power') else none
          lifetime_media_errors: _count if _label is startingwith('Media') else none
      # It leaves out the lines about throttling where they would say 0.
      - match: '^Critical Comp\. Temperature Time:'
        set: { throttled_time: 0, lifetime_throttled_time: 0, lifetime_throttles: 0 }
      - { match: '^Thermal Temp\. [12] Transition Count:\s+(?<lifetime_throttles>\d+)', keep: sum }
      - match: '^Thermal Temp\. [12] Total Time:\s+(?<throttled_time>\d+)'
        computed: { lifetime_throttled_time: throttled_time }
        keep: sum
      # Of an ATA drive's attributes, these count sectors that it could not read.
      - match: '^(?:187 Reported_Uncorrect|197 Current_Pending_Sector|198 Offline_Uncorrectable) .*\s(?<lifetime_media_errors>\d+)$'
        keep: largest
      - match: '^9 Power_On_Hours .* -\s+(?<_hours>\d{1,6})(?:\D|$)'
        computed: { power_on_time: _hours * 3600 }
      - match: '^194 Temperature_Celsius .* -\s+(?<temperature>\d+)'
      - { match: '^\d+ \S+ .*Pre-fail .* FAILING_NOW ', set: { predicts_failure: true } }
    json:
      - entity: 'disk:{_name}'
        units: { spare: '%', spare_threshold: '%', wear: '%', power_on_time: h, lifetime_busy_time: min }
        computed: { _name: _path | split('/') | last, predicts_failure: _passed == 'false' }
        values:
          _path: $.device.name
          _passed: $.smart_status.passed
          model: $.model_name
          serial: $.serial_number
          temperature: $.temperature.current
          power_on_time: $.power_on_time.hours
          critical_warning: $.nvme_smart_health_information_log.critical_warning
          spare: $.nvme_smart_health_information_log.available_spare
          spare_threshold: $.nvme_smart_health_information_log.available_spare_threshold
          wear: $.nvme_smart_health_information_log.percentage_used
          lifetime_busy_time: $.nvme_smart_health_information_log.controller_busy_time
          lifetime_media_errors: $.nvme_smart_health_information_log.media_errors
      - each: '$.ata_smart_attributes.table[?@.id == 187 || @.id == 197 || @.id == 198]'
        values: { lifetime_media_errors: $.raw.value }
        keep: largest

  # The log of the Open Compute Project's drives. The patterns fit its text and its JSON.
  - name: OCP SMART
    role: snapshot
    detect: '(?:[Pp]hysical|PHYSICAL)(?i-u:[ _]media[ _]units[ _]written)'
    entity: disk:nvme
    patterns:
      - { match: 'nvme ocp .*/dev/(?<_name>nvme\w+)', entity: 'disk:{_name}' }
      - match: '(?i)Uncorrectable[ _]read[ _]error[ _]count[^\d]+(?<lifetime_media_errors>\d+)'
      - match: '(?i)(?:Number[ _]of[ _])?Thermal[ _]throttling[ _]events[^\d]+(?<lifetime_throttles>\d+)'
      - match: '(?i)Current[ _]throttling[ _]status[^\d]+(?:0x)?(?<_level>\d+)'
        computed: { is_throttling: _level > 0 }
