/// A process that keeps this much of one CPU busy, and no more than `MOST_AT_WORK`, is one busy
/// thread.
const BUSY_THREAD = 75%;
/// The stages before it are held up if they are blocked on its pipe for this much of the time.
const BACKED_UP = 50%;
/// One connection with unread data may be a single stream, which no second worker could share.
const SEVERAL_QUEUED = 1.5;

/// One thread or one stage of a pipeline does the work that others wait for, while CPUs are idle.
property serial_bottleneck (Process process) {
  topic: "CPU";
  source: "Requests that queue at a server's sockets, and writers that are blocked on a full pipe.";
  how: HOW_LIVE;
  applies: known(process.queued_requests) or known(process.writers_wait_time);

  let workload = run.workload;
      busy = process.cpu_time / run.duration;
      queued = process.queued_requests ?? 0;
      occupied =
        busy
        + (process.sleep_time + process.socket_wait_time + process.disk_wait_time
              + process.flush_wait_time
            ?? 0) / run.duration;
      ratio blocked = min(process.writers_wait_time / run.duration, 1) ?? 0;
      // The other stages would then set the pace.
      ratio others = (workload.cpu_time - process.cpu_time) / run.duration;
      ratio held_up = if queued >= SEVERAL_QUEUED then queued / (1 + queued) else 1 - others;
      faster = unblocked(workload, held_up, 0);
      ratio share = time_saved(faster);
      ratio cpus_busy = rate(workload.cpu_time) / workload.usable_cpus;
  in
  confidence: INFERRED;
  severity: share;
  gain: faster;
  gain_spread: MEASURED_SPREAD;
  explains: cpu_bound on workload, slow_peer on Dependency, timer_wait on workload,
    serial_bottleneck on workload;

  evidence requests {
    when: queued >= SEVERAL_QUEUED;
    condition: occupied >= BUSY_THREAD and busy <= MOST_AT_WORK and share >= 2 * NOTABLE;
    // A worker whose time goes to the kernel has no slow handler. It is only at its capacity.
    confidence: if surely(process.system_time > process.user_time) then 0.5 else INFERRED;
    where: computing, sleep, socket_wait, disk_wait;
    title: "Requests queue for {{ process.name }}, which serves one at a time";
    advice: """
      On average {{ queued }} wait to be read, while the CPUs are {{ cpus_busy }} busy.
      Try: take slow work off the thread that reads them (an asynchronous call, a worker pool), or
      run more workers.
    """;
  }
  evidence pipeline {
    condition:
      blocked >= BACKED_UP
      and busy >= BUSY_THREAD
      and busy <= MOST_AT_WORK
      and share >= 2 * NOTABLE;
    where: computing;
    title: "{{ process.name }} is the slow stage of a pipeline";
    advice: """
      The stage before it is blocked for {{ blocked }} of the time, while the CPUs are
      {{ cpus_busy }} busy.
      Try: use a parallel or a cheaper form of that stage (pigz, xz -T0, zstd), or split its input
      among several copies.
    """;
  }

  test "a handler computes on the event loop" {
    given process.queued_requests = 4, process.cpu_time = 10 s, run.workload.cpu_time = 10 s;
    given run.duration = 10 s, host.cpus = 2;
    expect holds and evidence == "requests" and gain == 2 and level == "high";
  }
  test "tar into gzip" {
    given process.writers_wait_time = 9 s, process.cpu_time = 10 s, run.workload.cpu_time = 11 s;
    given run.duration = 10 s, host.cpus = 16;
    expect holds and evidence == "pipeline" and near(gain, 10, 0.1%);
  }
  test "the CPUs are full" {
    given process.queued_requests = 8, process.cpu_time = 10 s, run.workload.cpu_time = 19 s;
    given run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
  test "no CPU time" {
    given process.writers_wait_time = 9 s, run.duration = 10 s;
    expect not checked;
  }
}

/// Jobs run one after another if none has more than this share of the CPU time.
const LARGEST_JOB = 40%;
const SEVERAL_JOBS = 4;

// No work is seen waiting here, and the jobs may depend on each other, so this is never high.
property serial_bottleneck (Workload workload) {
  topic: "CPU";
  how: HOW_LIVE;

  let busy = workload.wanting_time / run.duration;
      ratio largest_job = max_known(process.cpu_time where process in Process) / workload.cpu_time;
      faster = min(unblocked(workload, MOST_SAVED, 0), 1 / largest_job);
      ratio share = time_saved(faster);
      is_serial = busy >= BUSY_THREAD and busy <= MOST_AT_WORK;
  in
  condition:
    is_serial
    and workload.processes_started >= SEVERAL_JOBS
    and largest_job <= LARGEST_JOB
    and share >= 2 * NOTABLE;
  confidence: 0.3;
  severity: share;
  gain: faster;
  gain_spread: MEASURED_SPREAD;
  explains: cpu_bound;
  title: """
    It runs its jobs one after another
    {%- if workload.most_started %}, mostly {{ workload.most_started }}{% endif %}
  """;
  advice: """
    It keeps {{ busy }} of its {{ workload.usable_cpus }} CPUs busy.
    Try: if the jobs are independent, run several at once: make -j, xargs -P.
  """;

  test "make without -j" {
    given workload.processes_started = 60, workload.cpu_time = 10 s, Process.cpu_time = 0.5 s;
    given run.duration = 10 s, host.cpus = 16;
    expect holds and gain == 16 and level == "medium";
  }
  test "one long job" {
    given workload.processes_started = 5, workload.cpu_time = 10 s, Process.cpu_time = 9.9 s;
    given run.duration = 10 s, host.cpus = 16;
    expect passes;
  }
}
