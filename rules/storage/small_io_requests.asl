/// A request smaller than a page costs nearly as much as a page does.
const SMALL_IO_THRESHOLD = 4 KiB;
/// Where the time in I/O calls is inferred, the calls must be this small, and this frequent.
const TINY_IO_THRESHOLD = 1 KiB;
const FREQUENT_CALLS = 20k/s;
/// The most kernel time that one small call is charged with.
const SMALL_CALL_COST = 5 us;

/// Time goes to reads or writes so small that the cost of each call outweighs its data.
property small_io_requests (Process p) {
  topic: "request sizes";
  source: "The ASL example of Morajko et al., Automatic Performance Analysis and Tuning.";
  how: "{% if p %}a process that makes read or write calls, and lives to be sampled{% elif run.recorded_time %}a program other than fio: xio diagnose -- COMMAND{% else %}xio diagnose -- COMMAND{% endif %}";
  // fio makes the requests that it was told to.
  applies: count(j in Job with j.tool == "fio" ?? false) == 0;

  let read_size = p.bytes_read / p.num_reads;
      write_size = p.bytes_written / p.num_writes;
      writing = p.num_writes > (p.num_reads ?? 0) ?? false;
      size = if writing then write_size else read_size;
      calls = if writing then p.num_writes else p.num_reads;
      tiny_calls = (if read_size < TINY_IO_THRESHOLD ?? false then p.num_reads else 0)
        + (if write_size < TINY_IO_THRESHOLD ?? false then p.num_writes else 0);
      ratio share = (p.io_time ?? min(p.system_time, tiny_calls * SMALL_CALL_COST)) / p.duration;
      // Threads share the process's time, and a short-lived child is a small part of the run.
      ratio weight = min(p.duration / run.recorded_time, 1) / max(p.cpu_time / p.duration, 1) ?? 1;
  in

  evidence io_time {
    when: known(p.io_time);
    condition: p.io_time > 0 and size < SMALL_IO_THRESHOLD;
    confidence: 1;
    severity: share;
    gain: speedup(share);
  }
  evidence kernel_time {
    when: known(p.system_time) and known(calls);
    condition: tiny_calls / p.duration >= FREQUENT_CALLS and share * weight >= 5%;
    confidence: 0.8;
    severity: share * weight;
    gain: speedup(share * weight);
  }
  title: "{{ p.name if p.name else 'Process ' ~ p }} {{ 'writes' if writing else 'reads' }} {{ size }} at a time";
  advice: """
    It made {{ calls }} such calls{% if share %}, and {{ "spent" if p.io_time else "by its kernel time spent up to" }} {{ share }} of its time in I/O{% endif %}.
    Try: put a buffer of 64 KiB or so in front of them. To find the caller:
      strace -f -k -e trace={{ 'write' if writing else 'read' }} COMMAND
  """;

  test "the published example" {
    given p.io_time = 3.5 s, p.num_reads = 1000, p.bytes_read = 64 kB, p.duration = 10 s;
    expect holds and confidence == 1 and severity == 0.35;
  }
  test "tiny writes, by kernel time" {
    given p.num_writes = 5 M, p.bytes_written = 80 MB, p.num_reads = 10, p.bytes_read = 1 MB;
    given p.system_time = 6 s, p.duration = 10 s;
    expect holds and writing and severity == 0.6 and confidence < 1;
  }
  test "whole pages" {
    given p.io_time = 3.5 s, p.num_reads = 1000, p.bytes_read = 4096 kB, p.duration = 10 s;
    expect passes;
  }
  test "a few small reads in a busy kernel" {
    given p.num_reads = 500, p.bytes_read = 5 kB, p.system_time = 6 s, p.duration = 10 s;
    expect passes;
  }
  test "no counts" { given p.io_time = 3.5 s, p.duration = 10 s; expect not checked; }
}
