/// A read of a device register waits for a round trip over PCIe.
const MMIO_READ_COST = 1 us;
/// Reads that take this much of a core, or come with every tenth I/O, are not housekeeping.
const MMIO_READS_THAT_MATTER = 50k/s;
const MMIO_READS_PER_IO = 0.1;
const MMIO_HOUSEKEEPING = 10k/s;

/// The data path reads device registers. Each read stalls its core for a round trip to the
/// device, and NVMe needs none.
property mmio_reads (Experiment e) {
  topic: "MMIO";
  source: "Taylor et al. (SNIA SDC): MMIO reads are not needed on the data path.";
  how: HOW_UNCORE;

  let reads = when_busy(host.mmio_read_rate) ?? when_busy(host.mmio_read_bandwidth) / DOORBELL;
      per_io = reads / when_busy(e.iops);
      most = max_known(m.reads where m in MmioSite);
      MmioSite site = first(m in MmioSite with m.reads >= most ?? false);
      ratio one_core = reads * MMIO_READ_COST;
      ratio core_share = min(one_core / max(e.busy_cores, 1), 0.9);
  in
  condition: reads >= MMIO_READS_THAT_MATTER or reads >= MMIO_HOUSEKEEPING and (per_io >= MMIO_READS_PER_IO ?? false);

  evidence core_time {
    when: known(core_share);
    confidence: 0.7;
    severity: core_share;
    gain: speedup(core_share);
    lifts: submitter_cpu on Job;
    explains: core_bound on Job;
  }
  evidence rate {
    confidence: 0.9;
    severity: one_core;
    unsized: "the number of cores that submit I/O (--set busy_cores=1)";
  }
  title: "The cores keep reading device registers";
  advice: """
    There are {{ reads }} MMIO reads{% if per_io %}, {{ per_io }} an I/O{% endif %}. At about {{ MMIO_READ_COST }} each, they take
    {{ one_core }} of a core.
    {% if most %}Most come from {{ site.function }}, on {{ site.device }}.
    Try: poll a completion queue in host memory instead.
    {% else %}
    Try: poll a completion queue in host memory instead. To find the code:
      sudo perf record -a -g -e mem_load_misc_retired.uc:p
    {% endif %}
  """;

  test "one read an I/O" {
    given Socket.mmio_reads = 400 k, e.iops = 400k IOPS, e.duration = 1 s, e.busy_cores = 1;
    expect holds and near(severity, 0.4, 0.1%);
  }
  test "housekeeping" {
    given Socket.mmio_reads = 14 k, e.iops = 400k IOPS, e.duration = 1 s;
    expect passes;
  }
  test "no counters" { given e.iops = 400k IOPS; expect not checked; }
}
