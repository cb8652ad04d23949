/// An NVMe command needs at most two doorbells, of 4 B each.
const DOORBELL = 4 B;
const DOORBELLS_PER_IO = 2;
/// Room for housekeeping, and for counters and IOPS from slightly different times.
const MMIO_MARGIN = 1.15;
/// Fewer writes than this cost under 1% of a core.
const MMIO_WRITES_THAT_MATTER = 50k/s;
/// About one write an I/O is unbatched; it limits a core from this rate on.
const UNBATCHED_PER_IO = 0.9;
const UNBATCHED_RATE = 1M/s;
/// A core's time for one write. SPDK went from 346 to 96 ns an I/O by batching one doorbell.
const MMIO_WRITE_COST = 250 ns;

/// The cores write to device registers more often than the I/O needs: more than two
/// doorbells for each request, or one for each where they could be batched.
property excess_mmio_writes (Experiment e) {
  topic: "MMIO";
  source: "Taylor et al. (SNIA SDC); Walker, 10.39M Storage I/O Per Second From One Thread (SPDK, 2019).";
  how: "{{ HOW_IOPS if writes else HOW_UNCORE }}";

  let bytes = when_busy(host.mmio_write_bandwidth);
      counted = when_busy(host.mmio_write_rate);
      writes = counted ?? bytes / DOORBELL;
      iops = when_busy(e.iops);
      most = max_known(m.writes where m in MmioSite);
      MmioSite site = first(m in MmioSite with m.writes >= most ?? false);
      per_io = writes / iops;
      bytes_per_io = bytes / iops;
      too_many = per_io > DOORBELLS_PER_IO * MMIO_MARGIN
        or (bytes_per_io > DOORBELLS_PER_IO * DOORBELL * MMIO_MARGIN ?? false);
      unbatched = per_io >= UNBATCHED_PER_IO and writes > UNBATCHED_RATE;
      // A wide write is one access, so bytes alone do not give the core's time.
      ratio core_share = min((counted - (if too_many then DOORBELLS_PER_IO * iops else 0)) * MMIO_WRITE_COST
        / max(e.busy_cores, 1), 0.9);
  in
  condition: writes >= MMIO_WRITES_THAT_MATTER and (too_many or unbatched);

  evidence core_time {
    when: core_share > 0;
    confidence: 0.7;
    severity: core_share;
    gain: speedup(core_share);
    lifts: submitter_cpu on Job;
    explains: core_bound on Job;
  }
  evidence per_io {
    confidence: 1;
    severity: UNSIZED_SEVERITY;
    unsized: "the number of cores that submit I/O (--set busy_cores=1)";
  }
  title: "{% if too_many %}Each I/O writes more to the device than its two doorbells{% else %}A doorbell is rung for every I/O{% endif %}";
  advice: """
    {% if counted %}{{ writes }} MMIO writes for {{ iops }} is {{ per_io }} an I/O{% if bytes_per_io %} ({{ bytes_per_io }}){% endif %}.
    {% else %}{{ bytes }} of MMIO writes for {{ iops }} is {{ bytes_per_io }} an I/O.{% endif %}
    {% if most %}Most come from {{ site.function }}, on {{ site.device }}.{% endif %}
    {% if too_many %}Two doorbells of 4 B are all that NVMe needs, though other devices on the machine count here too.
    Try: find what else writes device registers, such as interrupt masking, then batch the doorbells.
    {% else %}Each write holds up its core.
    Try: ring the doorbell once for a batch: delay_cmd_submit in SPDK, or
      fio --iodepth_batch_submit=16 ...
    {% endif %}
  """;

  test "one doorbell an I/O at 2.89 M IOPS" {
    given Socket.mmio_writes = 2.96 M, e.iops = 2.89M IOPS, e.duration = 1 s;
    expect holds and level == "medium" and not known(gain);
  }
  test "the same on one core" {
    given Socket.mmio_writes = 2.96 M, e.iops = 2.89M IOPS, e.duration = 1 s, e.busy_cores = 1;
    expect holds and level == "high" and near(gain, 10.39 / 2.89, 10%);
  }
  test "64 B an I/O" {
    given Socket.mmio_write_bandwidth = 12.8 MB/s, e.iops = 200k IOPS;
    expect holds and too_many;
  }
  test "two doorbells at a modest rate" {
    given Socket.mmio_writes = 800 k, e.iops = 400k IOPS, e.duration = 1 s;
    expect passes;
  }
  test "batched" {
    given Socket.mmio_writes = 1.1 M, e.iops = 20M IOPS, e.duration = 1 s;
    expect passes;
  }
  test "no IOPS" { given Socket.mmio_writes = 2.96 M, e.duration = 1 s; expect not checked; }
}
