/// A request smaller than a page costs nearly as much as a page does.
const SMALL_IO_THRESHOLD = 4 KiB;
/// Where the time in I/O calls is sampled or inferred, their mean size must be under this.
const TINY_IO_THRESHOLD = 2 KiB;

function tiny_calls(float calls, float bytes) = (if bytes / calls < TINY_IO_THRESHOLD then calls else 0) ?? 0;
function makes_most_calls(Process p) =
  p.num_reads + p.num_writes > 50% * (run.workload.num_reads + run.workload.num_writes) and p.duration > 25% * run.duration;

/// Time goes to reads or writes so small that the cost of each call outweighs its data.
property small_io_requests (Process p) {
  topic: "request sizes";
  source: "The ASL example of Morajko et al., Automatic Performance Analysis and Tuning.";
  how: "{% if p.traced %}strace -f -T -tt -y{% elif p %}a process that makes read or write calls, and lives to be sampled{% elif run.recorded_time %}a program other than fio: xio diagnose -- COMMAND{% else %}xio diagnose -- COMMAND{% endif %}";
  // fio makes the requests that it was told to.
  applies: count(j in Job with j.tool == "fio" ?? false) == 0 and (makes_most_calls(p) ?? not known(run.workload.num_reads));

  let read_size = p.bytes_read / p.num_reads;
      write_size = p.bytes_written / p.num_writes;
      writing = p.num_writes > (p.num_reads ?? 0) ?? false;
      size = if writing then write_size else read_size;
      calls = if writing then p.num_writes else p.num_reads;
      tiny = tiny_calls(p.num_reads, p.bytes_read) + tiny_calls(p.num_writes, p.bytes_written);
      w = run.workload;
      weight = call_weight(p.num_reads + p.num_writes ?? calls, p.bytes_read + p.bytes_written ?? calls * size);
      in_calls = (p.io_call_time ?? 0) + unsampled(p.system_time, weight, weight + (p.minor_faults ?? 0) * FAULT_COST + (p.turns ?? 0) * SWITCH_COST);
      // Larger requests would still copy the data.
      saved = in_calls * tiny * CALL_COST / weight;
      // Direct I/O, or reads that miss the cache, wait for the disk each time.
      waited = if tiny > 50% * (p.num_reads + p.num_writes) and p.turns > 50% * tiny and p.turns < 4 * tiny and p.disk_wait_time > p.flush_wait_time ?? false
        then p.disk_wait_time * min(p.turns / tiny, 1) ?? 0 else 0;
      ratio share = p.io_time / p.duration
        ?? min(cpu_share(w, saved + (if waited > 0 then p.system_time - in_calls else 0)) + waited / w.span, 1) ?? saved / p.duration;
      // A request and its reply cannot be buffered.
      converses = p.turns > 20% * tiny and waited < 10% * p.cpu_time ?? false;
  in
  lifts: cpus on w, cpu_quota on w;
  explains: cpu_bound on w, io_wait on w, queue_depth_too_low on w, queue_depth_too_low on Job, core_bound on Job;
  where: io_call, disk_wait;
  severity: share;
  gain: speedup(share);

  // Tracing makes each call several times as slow, and a program's start has small reads of its own.
  evidence traced {
    when: p.traced ?? false;
    condition: tiny >= 1000 and (share >= NOTABLE ?? true) or (if known(size) or not known(calls) then false else unknown);
    confidence: 0.6;
  }
  evidence io_time {
    when: known(p.io_time);
    condition: p.io_time > 0 and size < SMALL_IO_THRESHOLD;
    confidence: 1;
  }
  evidence kernel_time {
    when: known(p.system_time) and known(calls);
    condition: tiny > 0 and share >= NOTABLE and not converses;
    confidence: if w.kernel_sampled ?? false then 1 else INFERRED;
  }
  title: "{{ p.name if p.name else 'Process ' ~ p }} {{ 'writes' if writing else 'reads' }} {{ size }} at a time";
  advice: """
    It made {{ calls }} such calls{% if share %}, which took {{ share }} of the time{% endif %}.
    Try: put a buffer of 64 KiB or so in front of them.
  """;

  test "the published example" {
    given p.io_time = 3.5 s, p.num_reads = 1000, p.bytes_read = 64 kB, p.duration = 10 s;
    expect holds and confidence == 1 and severity == 0.35;
  }
  test "tiny writes, by kernel time" {
    given p.num_writes = 5 M, p.bytes_written = 80 MB, p.num_reads = 10, p.bytes_read = 1 MB;
    given p.system_time = 6 s, p.duration = 10 s;
    expect holds and writing and near(severity, 0.6, 2%) and confidence < 1;
  }
  test "requests and replies" {
    given p.num_writes = 500 k, p.bytes_written = 32 MB, p.num_reads = 500 k, p.bytes_read = 32 MB, p.turns = 500 k;
    given p.user_time = 1 s, p.system_time = 6 s, p.io_call_time = 6 s, p.duration = 10 s;
    expect passes;
  }
  test "whole pages" {
    given p.io_time = 3.5 s, p.num_reads = 1000, p.bytes_read = 4096 kB, p.duration = 10 s;
    expect passes;
  }
  test "a few small reads in a busy kernel" {
    given p.num_reads = 500, p.bytes_read = 5 kB, p.system_time = 6 s, p.duration = 10 s;
    expect passes;
  }
  test "the few reads of a traced program's start" {
    given p.traced = true, p.io_time = 1 ms, p.num_reads = 12, p.bytes_read = 6 kB, p.duration = 2 ms;
    expect passes;
  }
  test "no counts" { given p.io_time = 3.5 s, p.duration = 10 s; expect not checked; }
}

// Many processes, none of which makes most of the calls.
property small_io_requests (Workload w) {
  topic: "request sizes";
  how: HOW_LIVE;
  applies: count(Job) == 0 and not ((exists p in Process such that makes_most_calls(p)) ?? false);

  let tiny = tiny_calls(w.num_reads, w.bytes_read) + tiny_calls(w.num_writes, w.bytes_written);
      calls = w.num_reads + w.num_writes;
      size = (w.bytes_read + w.bytes_written) / calls;
      ratio share = cpu_share(w, w.call_cpu * tiny * CALL_COST / call_weight(calls, size * calls));
  in
  condition: if known(calls) then tiny > 0 and share >= NOTABLE and not (w.turns > 20% * tiny ?? false) else unknown;
  confidence: if w.kernel_sampled then 1 else INFERRED;
  severity: share;
  gain: speedup(share);
  lifts: cpus, cpu_quota;
  explains: cpu_bound;
  where: io_call;
  title: "Its processes read and write {{ size }} at a time";
  advice: """
    They made {{ calls }} such calls, which took {{ share }} of the time.
    Try: put a buffer of 64 KiB or so in front of them.
  """;

  test "a script's many children" {
    given w.user_time = 4 s, w.system_time = 6 s, w.num_reads = 10 M, w.bytes_read = 10 MB, w.num_writes = 0, w.bytes_written = 0, run.duration = 10 s;
    expect holds and near(severity, 0.6, 1%);
  }
}
