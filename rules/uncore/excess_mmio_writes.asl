/// An NVMe command needs at most two doorbells: one to submit it, and one for its completion.
const DOORBELLS_PER_IO = 2;
/// A core's time for one write. SPDK went from 346 to 96 ns an I/O by batching one doorbell.
const MMIO_WRITE_COST = 250 ns;
/// At that cost, fewer writes than this take about 1% of a core or less.
const MMIO_WRITES_THAT_MATTER = 50k/s;
/// From this many writes for each I/O, which is about one, the doorbells are not batched.
const UNBATCHED_PER_IO = 0.9;
/// That is a finding from this rate on, where the writes take a quarter of a core.
const UNBATCHED_RATE = 1M/s;

/// The cores write to device registers more often than the I/O needs: more than two
/// doorbells for each request, or one for each where they could be batched.
property excess_mmio_writes (Experiment run) {
  topic: "MMIO";
  source: """
    Taylor et al. (SNIA SDC); Walker, 10.39M Storage I/O Per Second From One Thread (SPDK, 2019).
  """;
  how: "{{ HOW_IOPS if writes else HOW_UNCORE }}";

  let write_bandwidth = when_busy(host.mmio_write_bandwidth);
      counted_writes = when_busy(host.mmio_write_rate);
      writes = counted_writes ?? write_bandwidth / DOORBELL;
      iops = when_busy(run.iops);
      per_io = writes / iops;
      bytes_per_io = write_bandwidth / iops;
      too_many =
        per_io > DOORBELLS_PER_IO * MMIO_MARGIN
        or surely(bytes_per_io > DOORBELLS_PER_IO * DOORBELL * MMIO_MARGIN);
      unbatched = per_io >= UNBATCHED_PER_IO and writes > UNBATCHED_RATE;
      // A wide write is one access, so bytes alone do not give the core's time.
      avoidable_writes = counted_writes - (if too_many then DOORBELLS_PER_IO * iops else 0);
      ratio core_share = mmio_share_of_cores(avoidable_writes * MMIO_WRITE_COST);

      top_site_writes = max_known(site.writes where site in MmioSite);
      MmioSite top_site = first(site in MmioSite with surely(site.writes >= top_site_writes));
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
  title: """
    {% if too_many %}Each I/O writes more to the device than its two doorbells
    {% else %}A doorbell is rung for every I/O{% endif %}
  """;
  advice: """
    {% if counted_writes %}
    The cores write to device registers (MMIO) at a rate of {{ writes }}. For {{ iops }}, that is
    {{ per_io }} writes an I/O{% if bytes_per_io %} ({{ bytes_per_io }}){% endif %}.
    {% else %}
    The cores write {{ write_bandwidth }} to device registers (MMIO). For {{ iops }}, that is
    {{ bytes_per_io }} an I/O.
    {% endif %}
    {% if top_site_writes %}
    Most come from {{ top_site.function }}, on {{ top_site.device }}.
    {% endif %}
    {% if too_many %}
    Two doorbells of 4 B are all that NVMe needs, though other devices on the machine count here
    too.
    Try: find what else writes device registers, such as interrupt masking, then batch the
    doorbells.
    {% else %}
    Each write holds up its core.
    Try: ring the doorbell once for a batch: delay_cmd_submit in SPDK, or
      fio --iodepth_batch_submit=16 ...
    {% endif %}
  """;

  test "one doorbell an I/O at 2.89 M IOPS" {
    given Socket.mmio_writes = 2.96 M, run.iops = 2.89M IOPS, run.duration = 1 s;
    expect holds and level == "medium" and not known(gain);
  }
  test "the same on one core" {
    given Socket.mmio_writes = 2.96 M, run.iops = 2.89M IOPS, run.duration = 1 s;
    given run.busy_cores = 1;
    expect holds and level == "high" and near(gain, 10.39 / 2.89, 10%);
  }
  test "64 B an I/O" {
    given Socket.mmio_write_bandwidth = 12.8 MB/s, run.iops = 200k IOPS;
    expect holds and too_many;
  }
  test "two doorbells at a modest rate" {
    given Socket.mmio_writes = 800 k, run.iops = 400k IOPS, run.duration = 1 s;
    expect passes;
  }
  test "batched" {
    given Socket.mmio_writes = 1.1 M, run.iops = 20M IOPS, run.duration = 1 s;
    expect passes;
  }
  test "no IOPS" { given Socket.mmio_writes = 2.96 M, run.duration = 1 s; expect not checked; }
}
