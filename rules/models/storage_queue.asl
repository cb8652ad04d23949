// What the number of requests in flight says of a drive. By Little's Law it is IOPS x latency.

/// With fewer requests in flight than this, no SSD and no network volume is full.
const FEW_IN_FLIGHT = 8;
/// A drive that is given this many requests at once has enough to show what it can do.
const FAIR_QUEUE = 16;
/// From this many, a drive is full. The fastest need about 128 small reads to reach their rating.
const DEEP_QUEUE = 100;
/// Large requests fill it from this many bytes in flight, if there are at least a few.
const DEEP_QUEUE_BYTES = 900 KiB;
const FEWEST_LARGE_REQUESTS = 3.5;
/// A fair queue also fills a drive if its requests wait this long, as on a hard disk.
const LONG_QUEUE_WAIT = 20 ms;
/// No drive needs more requests in flight than this to reach its rating.
const DEEPEST_USEFUL_QUEUE = 256;
/// A drive is far below its rating under this much of it. Healthy drives often give only 70% to
/// 80% of a data sheet's best case.
const FAR_BELOW_RATING = 60%;

// An NVMe drive with no queue inside answers within these times, and moves the data at this rate.
const UNLOADED_READ = 120 us;
const UNLOADED_WRITE = 40 us;
const UNLOADED_TRANSFER = 1.5 GB/s;
/// Its mean latency is then also within this many times its least.
const UNLOADED_SPREAD = 5;
/// A few requests larger than this may fill a drive with no queue to show for it.
const LARGEST_TELLING_REQUEST = 64 KiB;
/// Disks count a job's ramp time too, but that does not come to this many times its requests.
const SHARED_DRIVE = 3;

/// Without direct I/O, libaio does each request while it submits it, and the others only wait.
function cannot_queue(Job job) =
  surely(job.engine == "libaio" and not job.direct and job.depth > 1);
function queue_per_drive(Job job) =
  (if cannot_queue(job) then min(job.in_flight, job.threads) else job.in_flight)
  / max(count(job.disks), 1);

/// The requests that a job keeps in flight for one disk.
function queue_asked(Disk disk, Job job) =
  if not known(job) then when_busy(disk.in_flight)
  else sum(part.in_flight / count(part.disks) where part in disk.job_parts with part.job == job)
    ?? queue_per_drive(job);
/// Those that the kernel saw at the disk.
function queue_seen(Disk disk, Job job) =
  sum(part.in_flight where part in disk.disk_parts with part.job == job);
/// Those that reach it. The others wait on the way: for a CPU, a lock or a cgroup's limit.
function drive_queue(Disk disk, Job job) =
  min(queue_asked(disk, job), queue_seen(disk, job)) ?? queue_asked(disk, job);

function request_size(Disk disk, Job job) = busy_bandwidth(disk, job) / busy_iops(disk, job);

function is_deep(float queue, B size, s latency) =
  queue >= DEEP_QUEUE
  or surely(queue >= FEWEST_LARGE_REQUESTS and queue * size >= DEEP_QUEUE_BYTES)
  or surely(queue >= FAIR_QUEUE and latency >= LONG_QUEUE_WAIT);
function has_deep_queue(Disk disk, Job job) =
  is_deep(drive_queue(disk, job), request_size(disk, job),
    drive_queue(disk, job) / busy_iops(disk, job));

function idle_latency(Job job) =
  (if possibly(job.mostly_reads) then UNLOADED_READ else UNLOADED_WRITE)
  + (job.request_size / UNLOADED_TRANSFER ?? 0);
/// The job's requests take no longer than on an idle drive, so none waits for another.
function is_unloaded(Job job) =
  job.latency <= idle_latency(job) and possibly(job.latency <= UNLOADED_SPREAD * job.latency_min);
/// A few reads fill no SSD, even one that is half as fast to answer.
function has_few_quick_reads(Job job) =
  surely(job.mostly_reads
    and queue_per_drive(job) < FEW_IN_FLIGHT
    and job.latency <= 2 * idle_latency(job));

/// The disks saw far more requests than the job made: others use them too, or a RAID adds its own.
/// Large requests are split, so their count says nothing.
function shares_drives(Job job) =
  surely(job.request_size <= LARGEST_TELLING_REQUEST
    and job.disk_reads + job.disk_writes > SHARED_DRIVE * job.iops * job.duration);

/// The drives have room, and a queue of a usual depth would use it. `used` is of their rating.
function needs_more_in_flight(Job job, ratio used) =
  surely(not is_deep(queue_per_drive(job), job.request_size, job.latency)
    and not surely(job.sweep.levels_off and job.total_depth >= job.sweep.knee)
    and (if not known(used)
        then (is_unloaded(job) or has_few_quick_reads(job))
          and possibly(job.request_size <= LARGEST_TELLING_REQUEST)
      else used < AT_RATING
        and (job.latency <= idle_latency(job)
          or queue_per_drive(job) < FEW_IN_FLIGHT
          or (used < FAR_BELOW_RATING and queue_per_drive(job) / used <= DEEPEST_USEFUL_QUEUE))));

function has_full_link(Disk disk, Job job) =
  surely(exists link in disk.links such that link.has_link and link_full(link, job));

/// Nothing between the job and the disk is the limit. A monitor alone cannot tell, and assumes so.
function host_has_room(Disk disk, Job job) =
  not has_full_link(disk, job)
  and (not known(job)
    or (not surely(job.paced)
      and not out_of_cpu(job)
      and not looks_capped(job)
      and possibly(job.direct or job.pattern == "randread")
      and not flushes_often(job)
      and not scheduler_is_contended(job)
      and not spins_on_lock(job)
      and not sleeps_on_lock(job)));
