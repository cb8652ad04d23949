// How a workload's time is shared out among causes, and what removing one of them would save.

/// An exact cause is reported from this share of the time.
const NOTABLE = 10%;
/// The confidence in a broad symptom, which says where the time goes but not why. An exact finding
/// of the same size then comes first.
const BROAD = 0.8;
/// The confidence in a time that was estimated, or in a wait whose system call was not seen.
const INFERRED = 0.8;
const HOW_LIVE = "xio diagnose -- COMMAND";

// Without root the kernel cannot be sampled. Its measured time is then shared out in proportion to
// these typical costs.

/// The kernel's time for a minor page fault.
const FAULT_COST = 1 us;
/// Its time for a context switch with the wake-up.
const SWITCH_COST = 4 us;
/// Its time for a read or write call, before any copying.
const CALL_COST = 0.3 us;
const COPY_RATE = 5 GB/s;
/// A call's time in the kernel, against the time in which samples find its wrapper in user mode.
const KERNEL_SIDE = 4;
/// Nothing is taken to cost more than this many times its typical cost.
const SLOWEST = 10;

/// The typical time of so many read and write calls.
function call_weight(float calls, float bytes) = calls * CALL_COST + bytes / COPY_RATE;
/// The part of `kernel_time` that goes to work whose typical time is `weight`, of `all_weight`.
/// It is zero where the kernel was sampled, since the samples then hold that time.
function unsampled(float kernel_time, float weight, float all_weight) =
  if surely(run.workload.kernel_sampled) then 0
  else min(kernel_time * weight / all_weight ?? zero_if_known(weight), weight * SLOWEST);
/// Waits for work end in context switches too. A thread's count as far as it is woken.
function idle_time_with_switches() =
  sum_known(thread.idle_time * thread.turns where thread in Thread)
    / max_known(thread.turns where thread in Thread)
  ?? 0;
/// The CPU time of the context switches that go with this much blocked time.
function switching_for(Workload workload, float waiting) =
  workload.switch_cpu * waiting / (workload.blocked_time + idle_time_with_switches()) ?? 0;

/// The share of the workload's time that this much CPU time takes. Waiting for a CPU grows with
/// the work, so it is included.
function cpu_share(Workload workload, float time) =
  min(time / workload.cpu_time ?? zero_if_known(time / workload.span), 1) * workload.wanting_time
  / workload.span;
/// The share of its time that goes if it gets `time` more on the CPUs.
function lost_share(Workload workload, float time) =
  (time / (workload.cpu_time + workload.lost_time) ?? zero_if_known(time / workload.span))
  * workload.wanting_time / workload.span;
/// The speed-up when `share` of the time goes, of which `cpu` was on a CPU. The work that remains
/// must still fit the CPUs.
function unblocked(Workload workload, ratio share, float cpu) =
  max(1,
    min(speedup(share),
      (workload.usable_cpus * run.duration - (workload.neighbor_time ?? 0))
      / max(workload.cpu_time - cpu, 1% * run.duration)));
/// Work that passes from one thread to another takes up to this many times its CPU time, since an
/// idle CPU is slow to wake.
const WAKE_UP_DELAYS = 2;
/// The share of the run that goes with this much of the CPU time, where that sets the pace.
function paced_share(Workload workload, float time) =
  min(time / workload.cpu_time ?? zero_if_known(time / workload.span), 1) * workload.cpu_paced;
/// No fix is taken to save more of the time than this, since some work always remains.
const MOST_SAVED = 95%;
function likely_gain(ratio saved) = speedup(min(saved, MOST_SAVED));
/// The `gain_spread` of a wait that was measured, and of a cost that takes in some of the program's
/// own work. Both are set so that the range holds 8 in 10 of the scoreboard's true gains.
const MEASURED_SPREAD = 2;
const ESTIMATED_SPREAD = 4;

/// An interpreter takes up to this long to prepare a call and to take in its result.
const INTERPRETED_CALL_COST = 2 us;
/// Of a loop that does little but make calls, this much of the interpreter's time goes with them.
const AROUND_CALLS = 50%;
function around_calls(float interpreter_time, float calls) =
  min(interpreter_time * AROUND_CALLS, calls * INTERPRETED_CALL_COST) ?? 0;

/// The share of the time that a speed-up saves.
function time_saved(float gain) = 1 - 1 / gain;

function time_in_use(Cpu cpu) = run.duration - cpu.idle_time - cpu.iowait_time - cpu.steal_time;
/// A peer is found only at the sample after it connects, and its last moments are lost too.
const PEER_UNSEEN_FOR = 0.15 s;
function unseen_time_of_peers() =
  PEER_UNSEEN_FOR
  * (sum_known((if process.is_peer then min(process.cpu_time / process.duration, 1) else 0)
      where process in Process)
    ?? 0);
/// A thread's sleep counts as far as the thread works, so one that only keeps watch adds nothing.
function sleep_of_workers(Workload workload) =
  sum_known(thread.sleep_time * thread.active_time where thread in Thread)
  / workload.busiest_thread;

/// A lock is contended if threads are blocked on it for this share of the time.
const CONTENDED = 1%;
/// It is also contended if they block too briefly to be seen often, but the kernel's time, which a
/// lock takes only under contention, is this much of the time in lock calls.
const CONTENDED_KERNEL_SHARE = 25%;
/// From this many runnable threads on average, more than one of them is at work.
const SEVERAL_THREADS = 1.1;

function lock_is_contended(Workload workload) =
  workload.queued_time >= CONTENDED * workload.span
  or (workload.queued_time > 0
    and workload.system_time >= CONTENDED_KERNEL_SHARE * workload.lock_call_time);
/// A brief lock is often free again before its futex call blocks, so no switch accounts for that.
function time_in_futexes(Workload workload) =
  unsampled(workload.system_time, workload.lock_call_time,
    workload.kernel_weight + workload.lock_call_time)
  ?? 0;
/// A lock that no one waits for, and a spin lock that only one thread takes, are plain computing.
function contended_lock_time(Workload workload) =
  ((if lock_is_contended(workload) then workload.lock_call_time + time_in_futexes(workload) else 0)
    ?? 0)
  + ((if workload.wanting_time > SEVERAL_THREADS * run.duration then workload.spin_time else 0)
    ?? 0);

function queues(Thread thread) = surely(rate(thread.lock_wait_time) > NOTABLE);
/// The lock was held for at least the time that one of the others waited. The holder idled if the
/// threads' work does not fill half of that.
function holder_idles(float waited, float threads, float worked, float idled) =
  idled > worked and worked < 50% * waited / (threads - 1);
/// The time in which a thread may have held a lock for a purpose.
function time_at_work(Thread thread) =
  thread.active_time - thread.lock_wait_time + thread.sleep_time + thread.socket_wait_time;
/// A server's lock is not idle while clients wait behind it, whatever its holder is doing.
function clients_wait_for_lock() =
  surely(max_known(rate(wait.lock_wait_time) where wait in Dependency) > NOTABLE);
function lock_is_held_while_idle(Workload workload) =
  not clients_wait_for_lock()
  and holder_idles(workload.lock_wait_time, count(thread in Thread with queues(thread)),
    sum_known((if queues(thread) then time_at_work(thread) else 0) where thread in Thread),
    sum_known((if queues(thread) then thread.idle_time else 0) where thread in Thread));
