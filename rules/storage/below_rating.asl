/// Data sheets give IOPS for random requests of this size.
const RATED_IOPS_REQUEST = 4 KiB;
/// They give bandwidth for requests of at least this size.
const RATED_BANDWIDTH_REQUEST = 64 KiB;

/// No data sheet rates random writes above 4 KiB, which are far slower than sequential ones.
function writes_large_at_random(Disk disk, Job job) =
  surely(job.random
    and job.write_iops > 0
    and job.request_size > RATED_IOPS_REQUEST
    and not known(disk.volume_type));

/// The disk has a rating for requests of this size. With both ratings, any size is covered.
function rating_fits(Disk disk, Job job) =
  if writes_large_at_random(disk, job) then false
  else if known(iops_used(disk, job)) and known(bandwidth_used(disk, job)) then true
  else if known(iops_used(disk, job))
    then surely(request_size(disk, job) <= 1.1 * RATED_IOPS_REQUEST)
  else surely(request_size(disk, job) >= 0.9 * RATED_BANDWIDTH_REQUEST);

/// It writes, and its rating may be the one for reads, which is several times as high.
function writes_are_unrated(Disk disk, Job job) =
  writes_large_at_random(disk, job)
  or surely(write_iops(disk, job) > 0
    and (disk.rated_write_iops == disk.rated_iops
      or disk.rated_write_bandwidth == disk.rated_bandwidth));

function is_below_rating(Disk disk, Job job) =
  when_busy(rating_used(disk, job)) < FAR_BELOW_RATING
  and rating_fits(disk, job)
  and not shares_drives(job)
  and (has_deep_queue(disk, job) or drive_queue(disk, job) >= 0.9 * FAIR_QUEUE)
  and not needs_more_in_flight(job, rating_used(disk, job))
  and host_has_room(disk, job);

/// A drive has plenty of requests and nothing else is full, yet it gives far less than its rating.
property below_rating (Disk disk, Job job in disk.jobs) {
  topic: "drive health";
  tags: defect;
  source: """
    Little's Law: a drive that holds many requests and completes few is slow at each of them.
  """;
  how: "its rating, as --set rated_iops=460k or rated_bandwidth=3.2GB/s";
  // Without a rating, device_bound asks for one.
  applies: disk.in_use and possibly(job.speaks_for_sweep) and known(rating_used(disk, job));

  let ratio used = when_busy(rating_used(disk, job));
      by_iops = surely(when_busy(iops_used(disk, job)) >= used);
      iops = busy_iops(disk, job);
      bandwidth = busy_bandwidth(disk, job);
      queue = drive_queue(disk, job);
      latency = queue / iops;
      rating_in_doubt = writes_are_unrated(disk, job);
      name = if disk.id == "disk" then "The device" else disk.id;
  in
  condition: is_below_rating(disk, job);
  confidence: if rating_in_doubt then 0.25 else if known(job) then 0.9 else 0.5;
  severity: 1 - used;
  gain: 1 / used;
  explains: device_bound, tail_latency on job, io_wait on Workload, io_wait on Host;
  silences: queue_depth_too_low on job;
  title: "{{ name }} gives only {{ used }} of its rated {{ 'IOPS' if by_iops else 'bandwidth' }}";
  advice: """
    It delivers {{ iops if by_iops else bandwidth }} with {{ queue }} requests in flight, which take
    {{ latency }} each{% if job %}, while the job {{ job }} has CPU to spare{% endif %}.
    {% if rating_in_doubt %}
    Writes are usually rated far lower than reads: --set rated_write_iops=... says by how much.
    {% endif %}
    Try: check its link (lspci -vv), its heat and errors (nvme smart-log), its firmware, and whether
    it is full and untrimmed, shared, or capped.
  """;

  test "128 in flight, an idle CPU and 8% of the rating" {
    given disk.jobs.iops = 64k IOPS, disk.jobs.bandwidth = 262 MB/s, disk.jobs.latency = 2 ms;
    given disk.jobs.cpu_busy = 9%, disk.rated_iops = 800k IOPS;
    expect holds and near(severity, 0.92, 0.1%) and level == "high";
  }
  test "a shallow queue" {
    given disk.jobs.iops = 64k IOPS, disk.jobs.bandwidth = 262 MB/s, disk.jobs.latency = 62 us;
    given disk.jobs.cpu_busy = 9%, disk.rated_iops = 800k IOPS;
    expect passes;
  }
  test "the submitter is out of CPU" {
    given disk.jobs.iops = 64k IOPS, disk.jobs.bandwidth = 262 MB/s, disk.jobs.latency = 2 ms;
    given disk.jobs.cpu_busy = 99%, disk.rated_iops = 800k IOPS;
    expect passes;
  }
  test "a rate that the benchmark asked for" {
    given disk.jobs.iops = 64k IOPS, disk.jobs.bandwidth = 262 MB/s, disk.jobs.latency = 2 ms;
    given disk.jobs.cpu_busy = 9%, disk.jobs.paced = true, disk.rated_iops = 800k IOPS;
    expect passes;
  }
  test "the rating is for smaller requests" {
    given disk.jobs.iops = 190k IOPS, disk.jobs.bandwidth = 3.1 GB/s, disk.jobs.latency = 670 us;
    given disk.jobs.cpu_busy = 40%, disk.rated_iops = 800k IOPS;
    expect passes;
  }
  test "no rating" {
    given disk.jobs.iops = 64k IOPS, disk.jobs.latency = 2 ms, disk.jobs.cpu_busy = 9%;
    expect does not apply;
  }
}
