// How loaded a disk is against its ratings. Where a function takes a job that is unknown, it
// answers for the whole run.

/// A device is at its rating from this much of it, since data sheets quote best cases.
const AT_RATING = 90%;
/// Data sheets give IOPS for requests up to this size, and bandwidth for larger ones.
const RATED_REQUEST = 16 KiB;
/// With fewer requests in flight than this, a disk is idle for most of the time.
const IDLE_QUEUE = 0.5;
/// With fewer than this, the number of requests in flight rounds to one.
const SHALLOW_QUEUE = 1.5;

const HOW_BENCHMARK = "the output of fio, dd or SPDK";

/// A disk's part of a job's load. The job's figure leaves out set-up, so it is preferred. For a
/// job on several disks it is the disk's own figure if no other job shares that, or an even split.
function disk_load(Disk disk, Job job, float own, float whole_job) =
  if not known(job) then own
  else if count(used in job.disks with used == disk) == 0 then 0
  else if count(job.disks) > 1 and count(disk.jobs) == 1 then own ?? whole_job / count(job.disks)
  else whole_job / count(job.disks);

// Jobs that ran side by side each count on their own disks. A tool that does not say which way its
// data went is taken to read.
function read_iops(Disk disk, Job job) =
  sum(part.read_iops / count(part.disks) where part in disk.job_parts with part.job == job)
  ?? disk_load(disk, job, disk.read_iops ?? disk.iops, job.read_iops ?? job.iops);
function write_iops(Disk disk, Job job) =
  sum(part.write_iops / count(part.disks) where part in disk.job_parts with part.job == job)
  ?? disk_load(disk, job, disk.write_iops, job.write_iops)
  ?? zero_if_known(read_iops(disk, job));
function read_bandwidth(Disk disk, Job job) =
  sum(part.read_bandwidth / count(part.disks) where part in disk.job_parts with part.job == job)
  ?? disk_load(disk, job, disk.read_bandwidth ?? disk.bandwidth,
    job.read_bandwidth ?? job.bandwidth);
function write_bandwidth(Disk disk, Job job) =
  sum(part.write_bandwidth / count(part.disks) where part in disk.job_parts with part.job == job)
  ?? disk_load(disk, job, disk.write_bandwidth, job.write_bandwidth)
  ?? zero_if_known(read_bandwidth(disk, job));

// Reads and writes together, over the busy part of the run.
function busy_iops(Disk disk, Job job) = when_busy(read_iops(disk, job) + write_iops(disk, job));
function busy_bandwidth(Disk disk, Job job) =
  when_busy(read_bandwidth(disk, job) + write_bandwidth(disk, job));

/// A load as a share of its rating. A direction with no traffic needs no rating.
function share_of(float load, float rating) = if load == 0 then 0 else load / rating;

// Reads and writes share the device, so their shares of their ratings add up.
function share_of_rated_iops(Disk disk, Job job) =
  share_of(read_iops(disk, job), disk.rated_read_iops)
  + share_of(write_iops(disk, job), disk.rated_write_iops);
/// Rated IOPS are for random requests. Sequential ones may go far beyond them, above all on a hard
/// disk, and the rating then says nothing.
function iops_used(Disk disk, Job job) =
  if surely(not job.random
      and (share_of_rated_iops(disk, job) > BEYOND_RATING
        or (job.request_size > RATED_REQUEST and known(bandwidth_used(disk, job))))) then unknown
  else share_of_rated_iops(disk, job);
function bandwidth_used(Disk disk, Job job) =
  share_of(read_bandwidth(disk, job), disk.rated_read_bandwidth)
  + share_of(write_bandwidth(disk, job), disk.rated_write_bandwidth);

/// What one rating says when the other is not known. It can always show that the disk is full,
/// but shows room only for requests of the size that it was given for.
function alone(ratio used, bool fits_request_size) =
  if used >= AT_RATING or possibly(fits_request_size) then used else unknown;

/// How much of its rating a disk delivers, by whichever rating is nearer.
function rating_used(Disk disk, Job job) =
  max(iops_used(disk, job), bandwidth_used(disk, job))
  ?? alone(iops_used(disk, job), job.request_size <= RATED_REQUEST)
  ?? alone(bandwidth_used(disk, job), job.request_size >= RATED_REQUEST);
/// The same for the fullest of a job's disks.
function fullest_rating_used(Job job) = max(rating_used(disk, job) where disk in job.disks);

/// The job stands for its sweep, and asked for as much as it could get.
function runs_flat_out(Job job) = job.is_storage and job.speaks_for_sweep and not surely(job.paced);

/// The job does as a database's log does, one write and one flush at a time, to time the flushes.
function tests_flushes(Job job) =
  surely(job.tool == "fio"
    and job.pattern == "write"
    and job.total_depth == 1
    and (job.flush_every == 1 or known(job.sync_latency)));

/// The job asked for a deep queue from an engine that has none.
function ignores_depth(Job job) = surely(job.synchronous and job.depth > 1);
