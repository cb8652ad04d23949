/// Starting a process takes up to about this many faults, which no allocator would save.
const FAULTS_TO_START = 10k;
/// Most programs spend a few percent on faults.
const MANY_FAULTS = 15%;
/// Memory is being given back and touched again if the faults cover this many times its peak. A
/// program with a few phases fills its heap a few times.
const TOUCHED_AGAIN = 8;

/// Time goes to minor page faults: memory is mapped, touched and given back over and over.
property page_fault_overhead (Workload workload) {
  topic: "paging";
  source: """
    Samples in the kernel's fault and mapping code. Without root, the kernel's time is shared out by
    its counts.
  """;
  how: HOW_LIVE;
  tags: startup;

  let ratio share = cpu_share(workload, workload.fault_cpu);
      faults = rate(workload.minor_faults);
      touched = faults * host.page_size;
      faults_of_starts = FAULTS_TO_START * (workload.processes_started ?? 0);
      largest = max_known(max_over_time(process.resident_memory) where process in Process);
      // A heap that grows must touch each of its pages once, and only huge pages would spare that.
      grows = surely(touched * run.duration / largest < TOUCHED_AGAIN);
      // A collector maps and unmaps its heap as it sees fit, and the program has little say.
      is_collected = surely(workload.garbage_collection_time > 0);
  in
  condition: share >= MANY_FAULTS and workload.minor_faults > faults_of_starts;
  confidence:
    if grows then 0.3
    else if is_collected then 0.5
    else if workload.kernel_sampled then 1
    else INFERRED;
  severity: share;
  gain: speedup(share);
  gain_spread: ESTIMATED_SPREAD;
  lifts: cpus, cpu_quota;
  explains: cpu_bound, lock_contention, serial_bottleneck on Process;
  where: fault;
  title: "Page faults take {{ share }} of the time";
  advice: """
    It takes {{ faults }} of them, which is at least {{ touched }} of memory touched for the first
    time.
    Try: reuse buffers, use huge pages, or if it has memory to spare, stop the allocator from giving
    any back:
      MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=4294967296 COMMAND
  """;

  test "sampled in the kernel" {
    given workload.user_time = 4 s, workload.system_time = 6 s, workload.fault_time = 5 s;
    given workload.minor_faults = 5 M, workload.kernel_sampled = true;
    given workload.experiment.duration = 10 s;
    expect holds and severity == 0.5 and confidence == 1;
  }
  test "inferred without root" {
    given workload.user_time = 4 s, workload.system_time = 6 s, workload.minor_faults = 5 M;
    given run.duration = 10 s, host.cpus = 2;
    expect holds and near(severity, 0.6, 0.1%) and confidence < 1;
  }
  test "the kernel's time is another's" {
    given workload.user_time = 4 s, workload.system_time = 6 s, workload.minor_faults = 20 k;
    given run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
  test "a script starts thousands of programs" {
    given workload.user_time = 4 s, workload.system_time = 6 s, workload.minor_faults = 1 M;
    given workload.processes_started = 9 k, run.duration = 10 s, host.cpus = 2;
    expect passes;
  }
  test "no fault count" {
    given workload.user_time = 4 s, workload.system_time = 6 s, run.duration = 10 s, host.cpus = 2;
    expect not checked;
  }
}
