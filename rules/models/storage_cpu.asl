// Whether the threads that submit a job's requests have CPU to spare.

/// A thread has no CPU to spare from this much of one. A thread that sleeps for I/O gets this far
/// only if its own work is the limit.
const CORE_FULL = 90%;

// Real work on a request takes no more CPU time than a fixed cost and a copy of its data. Both
// bounds are chosen generously, so that a thread which takes more was most likely spinning.

/// The most CPU time that submitting and completing one request takes.
const MOST_REQUEST_WORK = 20 us;
/// The slowest that a core copies or checks a request's data.
const SLOWEST_DATA_WORK = 1 GB/s;
/// What a small request takes through the kernel, from a thread that never sleeps.
const PLAIN_REQUEST_WORK = 3 us;
/// The same through a driver in user space, such as SPDK's: as a rule, and at the most.
const POLLED_REQUEST_WORK = 1 us;
const MOST_POLLED_REQUEST_WORK = 1.5 us;
/// Sleeping for a request and waking from it cost this many times the request's own work. So a
/// request costs a third as much once the queue is deep enough that the thread never sleeps.
const SLEEP_COST = 2;
/// A queue is at the drives if they hold this much of it.
const AT_THE_DRIVES = 80%;

function allowed_cpus() = count(cpu in Cpu with surely(cpu.allowed));
/// The CPUs that the measured command may run on, or else all of them.
function usable_cpus() = if allowed_cpus() > 0 then allowed_cpus() else host.cpus;
/// The CPUs that a job's threads may run on.
function job_cpus(Job job) =
  min(job.cpus_allowed, usable_cpus()) ?? job.cpus_allowed ?? usable_cpus();

/// How many CPUs do real work for a job. A poller's idle polls are none.
function working_cpus(Job job) =
  if surely(job.polls) then job.poll_busy * job.threads else job.busy_cpus;
function most_work(Job job) = MOST_REQUEST_WORK + job.request_size / SLOWEST_DATA_WORK;
function sleeps_per_request(Job job) = min(job.context_switches / (job.iops * job.duration), 1);

/// Its threads are neither running nor asleep for much of their time, so they wait for a CPU. A
/// thread that sleeps for I/O wakes within about one latency. This needs no count of the CPUs.
function waits_for_cpus(Job job) =
  surely(job.threads > 1
    and job.context_switches > 0
    and job.in_flight >= SHALLOW_QUEUE * job.threads
    and job.in_flight >= job.total_depth / 2
    and job.cpu_busy + job.context_switches / job.duration / job.threads * job.latency < CORE_FULL
    and job.busy_cpus >= CORE_FULL
    and not surely(job.polls));

/// A job's threads between them use every CPU that they may run on.
function cpus_full(Job job) = working_cpus(job) >= CORE_FULL * job_cpus(job) ?? waits_for_cpus(job);

/// A report without the job's options does not say whether it polled, but its cost hints at it.
function may_poll(Job job) =
  surely(not known(job.direct)
    and job.in_flight < SHALLOW_QUEUE * job.threads
    and job.busy_cpus / job.iops > most_work(job)
    and job.cpu_busy >= CORE_FULL);

/// A poller is always busy. It is full only if each request gets no more time than its work takes.
function poller_full(Job job, s per_request, ratio device_used) =
  if not surely(job.user_space_driver)
    then (if per_request > most_work(job) then false else unknown)
  else if per_request > MOST_POLLED_REQUEST_WORK then false
  else if per_request <= POLLED_REQUEST_WORK then possibly(device_used < AT_RATING)
  else not surely(is_unloaded(job)) and device_used < FAR_BELOW_RATING;

/// The kernel saw nearly all of a deep queue at the drives. A thread that is out of CPU leaves its
/// requests waiting to be submitted or collected instead.
function queue_is_at_drives(Job job) =
  surely(queue_per_drive(job) >= DEEP_QUEUE
    and sum(part.in_flight where part in job.disk_parts) >= AT_THE_DRIVES * job.in_flight);

function out_of_cpu(Job job) =
  if may_poll(job) then unknown
  else if queue_is_at_drives(job) then false
  else if surely(job.polls) and not known(job.poll_busy)
    then poller_full(job, (job.busy_cpus ?? job.threads) / job.iops, fullest_rating_used(job))
  else job.submitter_busy >= CORE_FULL or cpus_full(job);
