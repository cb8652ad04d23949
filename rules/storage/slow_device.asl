/// A drive is slow if it gives no more than this much of its peers' rate, with as many requests.
const SLOW_RATE = 70%;
/// It has as many requests as they do from this much of their queue.
const AS_MANY_REQUESTS = 80%;
/// In a stripe all give the same rate, and a slow one makes its requests wait this many times as
/// long as its peers do.
const SLOW_WAIT = 3;
/// Two drives' rates, or their request sizes, are alike within this much.
const ALIKE = 30%;
/// One other drive may be the odd one itself, so it takes this many to tell.
const FEWEST_PEERS = 2;

function drive_iops(Disk disk, Job job) =
  sum(part.iops where part in disk.disk_parts with part.job == job) ?? busy_iops(disk, job);
function drive_latency(Disk disk, Job job) =
  max(part.latency where part in disk.disk_parts with part.job == job)
  ?? max(part.latency where part in disk.job_parts with part.job == job and count(part.disks) == 1)
  ?? disk.latency;
function drive_read_share(Disk disk, Job job) =
  when_busy(read_iops(disk, job)) / busy_iops(disk, job);

function is_same_kind(Disk disk, Disk other) =
  surely(other != disk and other.family == disk.family)
  and possibly(other.model == disk.model)
  and possibly(other.rotational == disk.rotational);

/// The other drive is given the same requests at the same time.
function does_same_work(Disk disk, Disk other, Job job) =
  surely(other.in_use
    and near(request_size(other, job), request_size(disk, job), ALIKE)
    and abs(drive_read_share(other, job) - drive_read_share(disk, job)) < SAME_READ_SHARE);

/// The other job is this one again, on another drive of the same kind.
function repeats_job(Disk disk, Job job, Job other) =
  surely(count(other.disks) == 1
    and count(job.disks) == 1
    and is_same_kind(disk, unique(other.disks))
    and other.pattern == job.pattern
    and other.request_size == job.request_size
    and other.total_depth == job.total_depth
    and other.paced == job.paced)
  and possibly(other.direct == job.direct)
  and possibly(other.scheduler == job.scheduler);

/// One drive is far slower than others of its kind that do the same work.
property slow_device (Disk disk, Job job in disk.jobs) {
  topic: "drive health";
  tags: defect;
  source: "Gunawi et al., Fail-Slow at Scale (FAST 2018): compare a drive with its peers.";
  how: "three or more drives that do the same work, as fio or iostat -x saw them";
  applies: disk.in_use and known(disk.family) and not shares_drives(job);

  let setof Disk alike = {other in Disk with is_same_kind(disk, other)};
      setof Disk peers = {other in alike with does_same_work(disk, other, job)};
      setof Job repeats = {other in alike.jobs with repeats_job(disk, job, other)};
      in_turn = count(peers) < FEWEST_PEERS;
      peer_count = if in_turn then count(repeats) else count(peers);
      IOPS iops = if in_turn then job.iops else drive_iops(disk, job);
      s latency = if in_turn then job.latency else drive_latency(disk, job);
      IOPS peer_iops =
        if in_turn then median_known(other.iops where other in repeats)
        else median_known(drive_iops(other, job) where other in peers);
      s peer_latency =
        if in_turn then median_known(other.latency where other in repeats)
        else median_known(drive_latency(other, job) where other in peers);
      queue = iops * latency;
      peer_queue = peer_iops * peer_latency;
      ratio rate_kept = iops / peer_iops;
      times_as_long = latency / peer_latency;

      gives_less = rate_kept <= SLOW_RATE and queue >= AS_MANY_REQUESTS * peer_queue;
      // When all the drives of a stripe are full, the whole queue gathers at one of them, however
      // little slower that is. So a long wait counts only while the others have room.
      peers_have_room = peer_queue < (if peer_latency >= SEEK_LATENCY then 2 else FEW_IN_FLIGHT);
      holds_up_stripe = times_as_long >= SLOW_WAIT and rate_kept <= 1 + ALIKE and peers_have_room;
      may_be_hard_disk =
        disk.family == "sd"
        and not known(disk.rotational)
        and not known(disk.model)
        and peer_latency < SEEK_LATENCY
        and latency >= SEEK_LATENCY
        and latency < LONG_QUEUE_WAIT;
      // A job that is out of CPU leaves its drive waiting.
      is_starved =
        surely(if in_turn then out_of_cpu(job)
          else exists part in disk.job_parts such that
              part.job == job and part.cpu_busy >= CORE_FULL and not surely(job.polls));
  in
  condition:
    if peer_count < FEWEST_PEERS then unknown
    else queue >= IDLE_QUEUE and (gives_less or holds_up_stripe) and not is_starved;
  confidence: if may_be_hard_disk then 0.08 else if known(job) then 0.9 else 0.8;
  severity: 1 - 1 / times_as_long;
  explains: below_rating, slow_requests, device_bound, tail_latency on disk.job_parts,
    tail_latency on job, io_wait on Workload, io_wait on Host;
  silences: limit_unknown on job, limit_unknown on Disk;
  title: "{{ disk }} is slower than the {{ peer_count }} drives that do the same work";
  advice: """
    It gives {{ iops }} at {{ latency }} a request, and they give {{ peer_iops }} at
    {{ peer_latency }}.
    {% if may_be_hard_disk %}That is normal if it is a hard disk and they are SSDs.{% endif %}
    Try: check its health and its link, and move it to another slot to see whether the fault
    follows it:
      sudo smartctl -a {{ ("/dev/" ~ disk) | shell }}
  """;

  test "a fifth of the others' rate" {
    given disk.family = "nvme", disk.iops = 20k IOPS, disk.bandwidth = 80 MB/s;
    given disk.in_flight = 32;
    given Disk[1].family = "nvme", Disk[1].iops = 100k IOPS, Disk[1].bandwidth = 400 MB/s;
    given Disk[2].family = "nvme", Disk[2].iops = 100k IOPS, Disk[2].bandwidth = 400 MB/s;
    given Disk[1].in_flight = 32, Disk[2].in_flight = 32;
    expect holds and near(severity, 0.8, 0.1%);
  }
  test "a stripe waits for it" {
    given disk.family = "nvme", disk.iops = 100k IOPS, disk.bandwidth = 400 MB/s;
    given disk.in_flight = 100;
    given Disk[1].family = "nvme", Disk[1].iops = 100k IOPS, Disk[1].bandwidth = 400 MB/s;
    given Disk[2].family = "nvme", Disk[2].iops = 100k IOPS, Disk[2].bandwidth = 400 MB/s;
    given Disk[1].in_flight = 2, Disk[2].in_flight = 2;
    expect holds;
  }
  test "every drive of the stripe is full" {
    given disk.family = "nvme", disk.iops = 100k IOPS, disk.bandwidth = 400 MB/s;
    given disk.in_flight = 900;
    given Disk[1].family = "nvme", Disk[1].iops = 100k IOPS, Disk[1].bandwidth = 400 MB/s;
    given Disk[2].family = "nvme", Disk[2].iops = 100k IOPS, Disk[2].bandwidth = 400 MB/s;
    given Disk[1].in_flight = 90, Disk[2].in_flight = 90;
    expect passes;
  }
  test "less is asked of it" {
    given disk.family = "nvme", disk.iops = 20k IOPS, disk.bandwidth = 80 MB/s;
    given disk.in_flight = 6;
    given Disk[1].family = "nvme", Disk[1].iops = 100k IOPS, Disk[1].bandwidth = 400 MB/s;
    given Disk[2].family = "nvme", Disk[2].iops = 100k IOPS, Disk[2].bandwidth = 400 MB/s;
    given Disk[1].in_flight = 32, Disk[2].in_flight = 32;
    expect passes;
  }
  test "its requests are larger" {
    given disk.family = "nvme", disk.iops = 20k IOPS, disk.bandwidth = 2.6 GB/s;
    given disk.in_flight = 32;
    given Disk[1].family = "nvme", Disk[1].iops = 100k IOPS, Disk[1].bandwidth = 400 MB/s;
    given Disk[2].family = "nvme", Disk[2].iops = 100k IOPS, Disk[2].bandwidth = 400 MB/s;
    given Disk[1].in_flight = 32, Disk[2].in_flight = 32;
    expect not checked;
  }
}
