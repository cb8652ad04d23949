/// A device is at its rating from this much of it. Data sheets quote best cases.
const AT_RATING = 90%;
/// A thread has no CPU to spare from this much of one.
const CORE_FULL = 90%;

/// The device itself is the limit: it delivers its rated IOPS or bandwidth, or a deeper
/// queue only adds latency. For a benchmark of the device, this is the goal.
property device_bound (Disk d, Job j in d.jobs) {
  topic: "drives";
  source: "Taylor et al., Platform Performance Analysis for I/O-intensive Applications (SNIA SDC): compare with the data sheet first.";
  how: """
    {% if absurd %}its real rating: it delivers {{ used }} of the one given, so check the unit (MB/s is bytes, Mb/s bits)
    {% elif d.rated_iops %}its rating for large requests, as --set rated_bandwidth=3.2GB/s
    {% elif d.rated_bandwidth %}its rating for small requests, as --set rated_iops=460k
    {% else %}its rating, as --set rated_iops=460k or rated_bandwidth=3.2GB/s, or runs at several queue depths{% endif %}
  """;
  tags: limits;
  applies: d.in_use;

  let ratio used = when_busy(rating_used(d, j));
      by_iops = when_busy(iops_used(d, j)) >= used ?? false;
      iops = when_busy(read_iops(d, j) + write_iops(d, j));
      bandwidth = when_busy(read_bandwidth(d, j) + write_bandwidth(d, j));
      rated_iops = iops / used;
      rated_bandwidth = bandwidth / used;
      beyond = used > 150%;
      absurd = used > 400% ?? false;
      link_is_full = (exists l in d.links such that l.has_link and link_full(l, j)) ?? false;
      name = if d.id == "disk" then "The device" else d.id;
  in

  evidence rating {
    when: used >= AT_RATING and not absurd;
    condition: true;
    confidence: if beyond then 0.25 else 1;
    severity: min(used, 1) * share_of_time(rating_used(d, j) >= AT_RATING);
    explains: pcie_link_bound on d.pci;
    title: "{{ name }} is at its rated {{ 'IOPS' if by_iops else 'bandwidth' }}";
    advice: """
      It delivers {% if by_iops %}{{ iops }}, {{ used }} of its rated {{ rated_iops }}
      {%- else %}{{ bandwidth }}, {{ used }} of its rated {{ rated_bandwidth }}{% endif %}.
      {% if beyond %}That is far beyond it: check the rating, and that no cache answered.{% endif %}
      {% if j.sweep.levels_off %}The rate levels off at a depth of {{ j.sweep.knee }}.{% endif %}
      {{ "Its PCIe link is full too, so more needs both to change." if link_is_full else "Tuning the host will not add to it." }}
      Try: spread the load over more drives or a faster one{% if by_iops %}, or move more data in each request{% endif %}.
    """;
  }
  // A sweep that levels off below the rating has still found the limit.
  evidence plateau {
    when: j.sweep.levels_off and not (j.paced ?? false);
    condition: j.speaks_for_sweep and not link_is_full and j.submitter_busy < CORE_FULL and not cpus_full(j);
    confidence: 0.9;
    severity: 1;
    title: "{{ name }} levels off at a queue depth of {{ j.sweep.knee }}";
    advice: """
      It reaches {{ j.sweep.best_bandwidth }} ({{ j.sweep.best_iops }}) at best. Going from a depth of
      {{ j.sweep.knee }} to {{ j.sweep.deepest }} only takes latency from {{ j.sweep.knee_latency }} to
      {{ j.latency }}, while the submitter uses {{ j.submitter_busy }} of a CPU.
      Try: keep about {{ j.sweep.knee }} requests in flight; for more, add drives or use a faster one.
    """;
  }
  evidence room {
    when: not absurd;
    condition: used >= AT_RATING;
    confidence: 1;
    severity: 0;
  }
  explains: io_wait on Workload, io_wait on Host, tail_latency on j;
  silences: queue_depth_too_low on Workload, io_rate_limited on j, queue_depth_too_low on j, core_bound on j;

  test "at its rated IOPS" {
    given d.jobs.read_iops = 450k IOPS, d.jobs.write_iops = 0, d.rated_iops = 460k IOPS;
    expect holds and near(severity, 450 / 460, 0.1%) and confidence == 1 and by_iops;
  }
  test "reads and writes share the rating" {
    given d.jobs.read_iops = 250k IOPS, d.jobs.write_iops = 50k IOPS;
    given d.rated_read_iops = 500k IOPS, d.rated_write_iops = 100k IOPS;
    expect holds and severity == 1;
  }
  test "at its rated bandwidth for half of the run" {
    given d.bytes_read = [0, 0, 3 GB, 3 GB], d.bytes_written = [0, 0, 0, 0], run.rated_bandwidth = 3 GB/s;
    given d.reads = [0, 0, 3k, 3k], d.writes = [0, 0, 0, 0];
    expect holds and severity == 0.5 and not by_iops;
  }
  test "a rating in the wrong unit" {
    given d.jobs.bandwidth = 3.3 GB/s, d.rated_bandwidth = 3400 Mb/s;
    expect not checked;
  }
  test "rated IOPS say nothing of large requests" {
    given d.jobs.iops = 53k IOPS, d.jobs.request_size = 128 KiB, d.rated_iops = 1M IOPS;
    expect not checked;
  }
  test "four fifths of the rating" {
    given d.jobs.iops = 370k IOPS, d.rated_iops = 460k IOPS;
    expect passes;
  }
  test "a deeper queue adds nothing" {
    given d.jobs.depth = 64, d.jobs.threads = 1, d.jobs.bandwidth = 410 MB/s, d.jobs.cpu_busy = 30%;
    given d.jobs.sweep.jobs[1].depth = 16, d.jobs.sweep.jobs[1].threads = 1, d.jobs.sweep.jobs[1].bandwidth = 400 MB/s;
    expect holds and evidence == "plateau" and j.sweep.knee == 16;
  }
  test "a plateau with the submitter out of CPU" {
    given d.jobs.depth = 64, d.jobs.threads = 1, d.jobs.bandwidth = 410 MB/s, d.jobs.cpu_busy = 99%;
    given d.jobs.sweep.jobs[1].depth = 16, d.jobs.sweep.jobs[1].threads = 1, d.jobs.sweep.jobs[1].bandwidth = 400 MB/s;
    expect passes;
  }
  test "100% utilisation says nothing" {
    given d.jobs.iops = 20k IOPS, d.utilization = 100%;
    expect not checked;
  }
}

limit disk_iops (Disk d, Job j in d.jobs) {
  applies: d.in_use;
  title: "{{ 'the drive' if d.id == 'disk' else d }}'s rating";
  let IOPS iops = when_busy(read_iops(d, j) + write_iops(d, j)); in
  load: iops;
  capacity: iops / when_busy(iops_used(d, j));
}

limit disk_bandwidth (Disk d, Job j in d.jobs) {
  applies: d.in_use;
  title: "{{ 'the drive' if d.id == 'disk' else d }}'s rating";
  let bandwidth = when_busy(read_bandwidth(d, j) + write_bandwidth(d, j)); in
  load: bandwidth;
  capacity: bandwidth / when_busy(bandwidth_used(d, j));
}
