/// Fewer processes than this are how any script does its work.
const MANY_PROCESSES = 12;
/// A process that is starting touches each of its pages for the first time, and takes about this
/// long for each: 60 faults in 0.7 ms for /bin/true, and 900 in 13 ms for Python.
const START_COST_PER_FAULT = 15 us;
/// A compiler's processes spend up to a third of their time on starting, and that is not churn.
const MOSTLY_STARTING = 45%;
/// A process that is this brief, and that reads and writes no more than this, handles one item. Its
/// time is nearly all its own set-up. The reads allow for its libraries and its configuration.
const BRIEF_PROCESS = 100 ms;
const READ_FOR_ONE_ITEM = 256 KiB;
const WRITTEN_FOR_ONE_ITEM = 1 KiB;
/// A script may well run fewer such commands, each for a purpose of its own.
const MANY_ITEMS = 50;

/// The CPU time that goes to starting so many processes. The one that starts them is left out.
function time_to_start(Workload workload, float processes) =
  START_COST_PER_FAULT
  * min(FAULTS_TO_START * processes,
    workload.minor_faults - (max_known(process.minor_faults where process in Process) ?? 0));

/// A process is started for each small piece of work, and starting it costs more than the work.
property process_churn (Workload workload) {
  topic: "programs";
  source: "The count of new processes, and the page faults that a process takes while it starts.";
  how: HOW_LIVE;

  let started = workload.processes_started;
      each = workload.cpu_time / started;
      one_item_each =
        surely(started >= MANY_ITEMS
          and each < BRIEF_PROCESS
          and workload.bytes_read / started < READ_FOR_ONE_ITEM
          and workload.bytes_written / started < WRITTEN_FOR_ONE_ITEM);
      of_children = workload.cpu_time - (max_known(process.cpu_time where process in Process) ?? 0);
      ratio share =
        paced_share(workload,
          max(time_to_start(workload, started), if one_item_each then of_children else 0));
  in
  condition: started >= MANY_PROCESSES and share >= MOSTLY_STARTING;
  confidence: 0.9;
  severity: min(share, MOST_SAVED);
  gain: likely_gain(share);
  gain_spread: ESTIMATED_SPREAD;
  lifts: cpus, cpu_quota;
  explains: cpu_bound, page_fault_overhead, thread_churn, syscall_overhead, small_io_requests,
    serial_bottleneck, serial_bottleneck on Process, repeated_reads, lock_contention on Pool,
    slow_peer on Dependency, round_trips on Process;
  title: """
    It starts {{ started }} brief processes
    {%- if workload.most_started %}, mostly {{ workload.most_started }}{% endif %}
  """;
  advice: """
    Each takes only {{ each }} of CPU time, most of it to start and to exit.
    Try: give one process many items (find -exec ... +, xargs, a batch mode), or do the work inside
    the program that starts them.
  """;

  test "a checksum program for each file" {
    given workload.processes_started = 2000, workload.minor_faults = 160 k, workload.cpu_time = 2 s;
    given run.duration = 2 s, host.cpus = 2;
    expect holds and near(gain, 20, 1%);
  }
  test "a filter that is slow to start, for each line" {
    given workload.processes_started = 80, workload.minor_faults = 30 k, workload.cpu_time = 2 s;
    given workload.bytes_read = 1 MB, workload.bytes_written = 8 kB, run.duration = 2 s;
    expect holds and one_item_each;
  }
  test "a build whose compilers do real work" {
    given workload.processes_started = 120, workload.minor_faults = 160 k, workload.cpu_time = 20 s;
    given run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
  test "no count" {
    given workload.cpu_time = 2 s, run.duration = 2 s, host.cpus = 2;
    expect not checked;
  }
}
