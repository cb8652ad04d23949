/// A drive can beat its data sheet, but hardly by this much. The rating is then in doubt.
const BEYOND_RATING = 150%;
/// From this much the rating is taken to be in the wrong unit. It is half of the factor of 8
/// between bits and bytes.
const RATING_IN_WRONG_UNIT = 400%;

function is_at_rating(Disk disk, Job job) =
  when_busy(rating_used(disk, job)) >= AT_RATING
  and when_busy(rating_used(disk, job)) <= RATING_IN_WRONG_UNIT;

/// The device itself is the limit: it delivers its rating, or a deeper queue only adds latency, or
/// it holds a deep queue while nothing else is full. For a benchmark of it, this is the goal.
property device_bound (Disk disk, Job job in disk.jobs) {
  topic: "drives";
  source: """
    Taylor et al., Platform Performance Analysis for I/O-intensive Applications (SNIA SDC): compare
    with the data sheet first.
  """;
  how: """
    {% if rating_is_wrong %}
    its real rating: it delivers {{ used }} of the one given, so check the unit (MB/s is bytes,
    Mb/s bits)
    {% elif disk.rated_iops %}
    its rating for large requests, as --set rated_bandwidth=3.2GB/s
    {% elif disk.rated_bandwidth %}
    its rating for small requests, as --set rated_iops=460k
    {% else %}
    its rating, as --set rated_iops=460k or rated_bandwidth=3GB/s
    {% endif %}
  """;
  tags: limits;
  applies: disk.in_use;

  let ratio used = when_busy(rating_used(disk, job));
      by_iops = surely(when_busy(iops_used(disk, job)) >= used);
      iops = busy_iops(disk, job);
      bandwidth = busy_bandwidth(disk, job);
      // The ratings at this mix of reads and writes.
      rated_iops = iops / used;
      rated_bandwidth = bandwidth / used;
      rating_in_doubt = used > BEYOND_RATING;
      rating_is_wrong = surely(used > RATING_IN_WRONG_UNIT);
      link_is_full = has_full_link(disk, job);
      queue = drive_queue(disk, job);
      latency = queue / iops;
      is_watched_alone = storage_jobs() == 0 and count(Workload) == 0;
      name = if disk.id == "disk" then "The device" else disk.id;
  in

  evidence rating {
    when: used >= AT_RATING and not rating_is_wrong;
    condition: true;
    confidence: if rating_in_doubt then 0.25 else 1;
    severity: min(used, 1) * share_of_time(rating_used(disk, job) >= AT_RATING);
    explains: pcie_link_bound on disk.pci;
    title: "{{ name }} is at its rated {{ 'IOPS' if by_iops else 'bandwidth' }}";
    advice: """
      It delivers {{ iops if by_iops else bandwidth }},
      {{ used }} of its rated {{ rated_iops if by_iops else rated_bandwidth }}.
      {% if rating_in_doubt %}
      That is far beyond it: check the rating, and that no cache answered.
      {% endif %}
      {% if job.sweep.levels_off %}
      The rate levels off at a queue depth of {{ job.sweep.knee }}.
      {% endif %}
      {% if link_is_full %}
      Its PCIe link is full too, so a higher rate needs both a faster drive and a faster link.
      {% else %}
      Tuning the host will not add to it.
      {% endif %}
      Try: {% if disk.volume_type %}provision more for the volume, or add volumes
      {%- else %}spread the load over more drives or a faster one{% endif %}
      {%- if by_iops %}, or move more data in each request{% endif %}.
    """;
  }
  // A sweep that levels off below the rating has still found the limit, if nothing else is full.
  evidence plateau {
    when: job.sweep.levels_off and not surely(job.paced);
    condition:
      job.speaks_for_sweep
      and not link_is_full
      and not out_of_cpu(job)
      and not looks_capped(job)
      and not scheduler_is_contended(job)
      and not sleeps_on_lock(job);
    confidence: 0.9;
    severity: 1;
    title: """
      {{ name }} levels off at a queue depth of {{ job.sweep.knee }}
      {%- if job.pattern %}, for {{ job.request_size }} {{ job.pattern }}{% endif %}
    """;
    advice: """
      It reaches {{ job.sweep.best_bandwidth }} ({{ job.sweep.best_iops }}) at best. Going from a
      depth of {{ job.sweep.knee }} to {{ job.sweep.deepest }} only takes latency from
      {{ job.sweep.knee_latency }} to {{ job.latency }}
      {%- if job.submitter_busy %}, while the submitting thread uses {{ job.submitter_busy }} of a
      CPU{% endif %}.
      Try: keep about {{ job.sweep.knee }} requests in flight; for more, add drives or use a faster
      one.
    """;
  }
  evidence deep_queue {
    when:
      (is_watched_alone or known(job))
      and possibly(job.speaks_for_sweep)
      and has_deep_queue(disk, job)
      and host_has_room(disk, job)
      and not rating_is_wrong;
    condition: true;
    confidence: if known(job) then 0.9 else 0.5;
    severity: 1;
    unsized: """
      {% if used %}runs at several queue depths
      {% else %}its rating, to say whether this is all that it should give{% endif %}
    """;
    title: """
      {{ name }}{{ ", or the way to it," if disk.id == "disk" }} is full, with {{ queue }} requests
      in flight
    """;
    advice: """
      It delivers {{ iops }}{% if bandwidth %} ({{ bandwidth }}){% endif %}
      {%- if used %}, {{ used }} of its rating,{% endif %} at {{ latency }} a request
      {%- if job %}, while the job {{ job }} has CPU to spare{% endif %}. A deeper queue would only
      add latency. A full link, a network or a volume's cap looks the same from here.
      Try: spread the load over more drives or a faster one.
    """;
  }
  // This one never holds: it lets a disk that is under its rating pass.
  evidence room {
    when: not rating_is_wrong;
    condition: used >= AT_RATING;
    confidence: 1;
    severity: 0;
  }
  explains: io_wait on Workload, io_wait on Host, tail_latency on job;
  silences: queue_depth_too_low on Workload, io_rate_limited on job, queue_depth_too_low on job,
    core_bound on job;

  test "at its rated IOPS" {
    given disk.jobs.read_iops = 450k IOPS, disk.jobs.write_iops = 0, disk.rated_iops = 460k IOPS;
    expect holds and near(severity, 450 / 460, 0.1%) and confidence == 1 and by_iops;
  }
  test "reads and writes share the rating" {
    given disk.jobs.read_iops = 250k IOPS, disk.jobs.write_iops = 50k IOPS;
    given disk.rated_read_iops = 500k IOPS, disk.rated_write_iops = 100k IOPS;
    expect holds and severity == 1;
  }
  test "at its rated bandwidth for half of the run" {
    given disk.bytes_read = [0, 0, 3 GB, 3 GB], disk.bytes_written = [0, 0, 0, 0];
    given disk.reads = [0, 0, 3k, 3k], disk.writes = [0, 0, 0, 0], run.rated_bandwidth = 3 GB/s;
    expect holds and severity == 0.5 and not by_iops;
  }
  test "a rating in the wrong unit" {
    given disk.jobs.bandwidth = 3.3 GB/s, disk.rated_bandwidth = 3400 Mb/s;
    expect not checked;
  }
  test "rated IOPS say nothing of large requests" {
    given disk.jobs.iops = 53k IOPS, disk.jobs.request_size = 128 KiB, disk.rated_iops = 1M IOPS;
    expect not checked;
  }
  test "four fifths of the rating" {
    given disk.jobs.iops = 370k IOPS, disk.rated_iops = 460k IOPS;
    expect passes;
  }
  test "a deeper queue adds nothing" {
    given disk.jobs.depth = 64, disk.jobs.threads = 1, disk.jobs.bandwidth = 410 MB/s;
    given disk.jobs.sweep.jobs[1].depth = 16, disk.jobs.sweep.jobs[1].threads = 1;
    given disk.jobs.sweep.jobs[1].bandwidth = 400 MB/s, disk.jobs.cpu_busy = 30%;
    expect holds and evidence == "plateau" and job.sweep.knee == 16;
  }
  test "a plateau with the submitter out of CPU" {
    given disk.jobs.depth = 64, disk.jobs.threads = 1, disk.jobs.bandwidth = 410 MB/s;
    given disk.jobs.sweep.jobs[1].depth = 16, disk.jobs.sweep.jobs[1].threads = 1;
    given disk.jobs.sweep.jobs[1].bandwidth = 400 MB/s, disk.jobs.cpu_busy = 99%;
    expect passes;
  }
  test "1,920 requests in flight, with CPU to spare" {
    given disk.jobs.iops = 775k IOPS, disk.jobs.latency = 2475 us, disk.jobs.cpu_busy = 24%;
    expect holds and evidence == "deep_queue" and level == "medium";
  }
  test "the same, waiting for the submitter" {
    given disk.jobs.iops = 775k IOPS, disk.jobs.latency = 2475 us, disk.jobs.cpu_busy = 99%;
    expect not checked;
  }
  test "100% utilisation says nothing" {
    given disk.jobs.iops = 20k IOPS, disk.utilization = 100%;
    expect not checked;
  }
}

limit disk_iops (Disk disk, Job job in disk.jobs) {
  applies: disk.in_use;
  title: "{{ 'the drive' if disk.id == 'disk' else disk }}'s rating";
  let IOPS iops = busy_iops(disk, job); in
  load: iops;
  capacity: iops / when_busy(iops_used(disk, job));
}

limit disk_bandwidth (Disk disk, Job job in disk.jobs) {
  applies: disk.in_use;
  title: "{{ 'the drive' if disk.id == 'disk' else disk }}'s rating";
  let bandwidth = busy_bandwidth(disk, job); in
  load: bandwidth;
  capacity: bandwidth / when_busy(bandwidth_used(disk, job));
}
