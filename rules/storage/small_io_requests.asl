/// A request smaller than a page costs nearly as much as a page does.
const SMALL_IO_THRESHOLD = 4 KiB;
/// Where the time in I/O calls is sampled or inferred, their mean size must be under this.
const TINY_IO_THRESHOLD = 2 KiB;
/// A program that blocks after this share of its calls exchanges requests and replies, which no
/// buffer can merge.
const CONVERSATION = 20%;
/// A program's start has a few hundred small reads of its own.
const MANY_TRACED_CALLS = 1000;
/// A process that lives for less of the run than this is left to the rule for the whole workload.
const LONG_LIVED = 25%;

/// The number of these calls, if they are tiny on average.
function tiny_calls(float calls, float bytes) =
  (if bytes / calls < TINY_IO_THRESHOLD then calls else 0) ?? 0;
function makes_most_calls(Process process) =
  process.num_reads + process.num_writes > (run.workload.num_reads + run.workload.num_writes) / 2
  and process.duration > LONG_LIVED * run.duration;
/// The CPU time of a process in calls whose typical time is `weight`.
function time_in_calls(Process process, float weight) =
  (process.io_call_time ?? 0)
  + unsampled(process.system_time, weight,
    weight + (process.minor_faults ?? 0) * FAULT_COST + (process.turns ?? 0) * SWITCH_COST
    + (process.socket_call_time + process.system_call_time ?? 0) * KERNEL_SIDE);
/// Its calls are requests and replies, unless what it writes goes to files.
function talks_on_sockets(Process process) =
  surely((process.server_sockets > 0 or process.client_sockets > 1)
    and process.storage_write_bytes / process.bytes_written < 50%);

/// Time goes to reads or writes so small that the cost of each call outweighs its data.
property small_io_requests (Process process) {
  topic: "request sizes";
  source: "The ASL example of Morajko et al., Automatic Performance Analysis and Tuning.";
  how: """
    {% if process.traced %}strace -f -T -tt -y
    {%- elif process %}a process that makes read or write calls, and lives to be sampled
    {%- elif run.recorded_time %}a program other than fio: xio diagnose -- COMMAND
    {%- else %}xio diagnose -- COMMAND{% endif %}
  """;
  // fio makes the requests that it was told to.
  applies:
    count(job in Job with surely(job.tool == "fio")) == 0
    and (makes_most_calls(process) ?? not known(run.workload.num_reads));

  let workload = run.workload;
      writing = surely(process.num_writes > (process.num_reads ?? 0));
      calls = if writing then process.num_writes else process.num_reads;
      size = (if writing then process.bytes_written else process.bytes_read) / calls;
      tiny =
        tiny_calls(process.num_reads, process.bytes_read)
        + tiny_calls(process.num_writes, process.bytes_written);
      typical_time =
        call_weight(process.num_reads + process.num_writes ?? calls,
          process.bytes_read + process.bytes_written ?? calls * size);
      // Larger requests would still copy the data.
      cpu_saved =
        time_in_calls(process, typical_time) * tiny * CALL_COST / typical_time
        + around_calls(process.interpreter_time, tiny);
      // With direct I/O, each request also waits for the disk, and the kernel's time goes to that.
      waited = process.small_io_wait_time ?? 0;
      waits_for_disk = surely(waited >= NOTABLE * process.cpu_time);
      ratio by_budget =
        waited / workload.span
        + cpu_share(workload, if waits_for_disk then process.system_time else cpu_saved);
      ratio share =
        process.io_time / process.duration ?? min(by_budget, 1) ?? cpu_saved / process.duration;
      converses =
        talks_on_sockets(process)
        or (surely(process.turns > CONVERSATION * tiny) and not waits_for_disk);
  in
  lifts: cpus on workload, cpu_quota on workload;
  explains: cpu_bound on workload, io_wait on workload, queue_depth_too_low on workload,
    queue_depth_too_low on Job, core_bound on Job, serial_bottleneck, slow_peer on Dependency,
    lock_contention on Pool;
  where: io_call, disk_wait;
  severity: share;
  gain: speedup(share);
  gain_spread: ESTIMATED_SPREAD;

  // Tracing makes each call several times as slow.
  evidence traced {
    when: surely(process.traced);
    condition:
      if known(calls) and not known(size) then unknown
      else tiny >= MANY_TRACED_CALLS and possibly(share >= NOTABLE);
    confidence: 0.6;
  }
  evidence io_time {
    when: known(process.io_time);
    condition: process.io_time > 0 and size < SMALL_IO_THRESHOLD;
    confidence: 1;
  }
  evidence kernel_time {
    when: known(process.system_time) and known(calls);
    condition: tiny > 0 and share >= NOTABLE and not converses;
    confidence: if surely(workload.kernel_sampled) then 1 else INFERRED;
  }
  title: """
    {{ process.name if process.name else 'Process ' ~ process }}
    {{ 'writes' if writing else 'reads' }} {{ size }} at a time
  """;
  advice: """
    It made {{ calls }} such calls{% if share %}, which took {{ share }} of the time{% endif %}.
    Try: put a buffer of 64 KiB or so in front of them.
  """;

  test "the published example" {
    given process.io_time = 3.5 s, process.num_reads = 1000, process.bytes_read = 64 kB;
    given process.duration = 10 s;
    expect holds and confidence == 1 and severity == 0.35;
  }
  test "tiny writes, by kernel time" {
    given process.num_writes = 5 M, process.bytes_written = 80 MB;
    given process.num_reads = 10, process.bytes_read = 1 MB;
    given process.system_time = 6 s, process.duration = 10 s;
    expect holds and writing and near(severity, 0.6, 2%) and confidence < 1;
  }
  test "direct reads of a sector each" {
    given process.num_reads = 100 k, process.bytes_read = 51.2 MB, process.turns = 100 k;
    given process.user_time = 1 s, process.system_time = 1 s, process.small_io_wait_time = 8 s;
    given run.workload.cpu_time = 2 s, run.workload.disk_wait_time = 8 s, run.duration = 10 s;
    expect holds and near(severity, 0.9, 0.1%);
  }
  test "requests and replies" {
    given process.num_writes = 500 k, process.bytes_written = 32 MB;
    given process.num_reads = 500 k, process.bytes_read = 32 MB, process.turns = 500 k;
    given process.user_time = 1 s, process.system_time = 6 s, process.io_call_time = 6 s;
    given process.duration = 10 s;
    expect passes;
  }
  test "a busy server's replies" {
    given process.num_writes = 500 k, process.bytes_written = 32 MB, process.turns = 100;
    given process.server_sockets = 16, process.storage_write_bytes = 0;
    given process.user_time = 1 s, process.system_time = 6 s, process.io_call_time = 6 s;
    given process.duration = 10 s;
    expect passes;
  }
  test "whole pages" {
    given process.io_time = 3.5 s, process.num_reads = 1000, process.bytes_read = 4096 kB;
    given process.duration = 10 s;
    expect passes;
  }
  test "a few small reads in a busy kernel" {
    given process.num_reads = 500, process.bytes_read = 5 kB, process.system_time = 6 s;
    given process.duration = 10 s;
    expect passes;
  }
  test "the few reads of a traced program's start" {
    given process.traced = true, process.io_time = 1 ms, process.duration = 2 ms;
    given process.num_reads = 12, process.bytes_read = 6 kB;
    expect passes;
  }
  test "no counts" { given process.io_time = 3.5 s, process.duration = 10 s; expect not checked; }
}

// Many processes, none of which makes most of the calls.
property small_io_requests (Workload workload) {
  topic: "request sizes";
  how: HOW_LIVE;
  applies:
    storage_jobs() == 0
    and not surely(exists process in Process such that makes_most_calls(process));

  let tiny =
        tiny_calls(workload.num_reads, workload.bytes_read)
        + tiny_calls(workload.num_writes, workload.bytes_written);
      calls = workload.num_reads + workload.num_writes;
      size = (workload.bytes_read + workload.bytes_written) / calls;
      cpu_saved = workload.call_cpu * tiny * CALL_COST / call_weight(calls, size * calls);
      ratio share = cpu_share(workload, cpu_saved);
      converses =
        surely(workload.turns > CONVERSATION * tiny)
        or surely(exists process in Process such that talks_on_sockets(process));
  in
  condition: if known(calls) then tiny > 0 and share >= NOTABLE and not converses else unknown;
  confidence: if workload.kernel_sampled then 1 else INFERRED;
  severity: share;
  gain: speedup(share);
  gain_spread: ESTIMATED_SPREAD;
  lifts: cpus, cpu_quota;
  explains: cpu_bound;
  where: io_call;
  title: "Its processes read and write {{ size }} at a time";
  advice: """
    They made {{ calls }} such calls, which took {{ share }} of the time.
    Try: put a buffer of 64 KiB or so in front of them.
  """;

  test "a script's many children" {
    given workload.user_time = 4 s, workload.system_time = 6 s, run.duration = 10 s;
    given workload.num_reads = 10 M, workload.bytes_read = 10 MB;
    given workload.num_writes = 0, workload.bytes_written = 0;
    expect holds and near(severity, 0.6, 1%);
  }
}
