// The rules that another profiler's samples can decide. A profile shows no waits and no counts, so
// each rests on a share of the CPU time alone.

const HOW_PROFILE = "a profile whose functions have names: perf record -g, with symbols installed";
/// A cause is reported from this share of the CPU time.
const MUCH_OF_PROFILE = 20%;
/// Reads and writes of a page or more spend over this share of their time on copying.
const COPYING_OF_LARGE_CALLS = 10%;

/// A share that is too small rules its cause out only if the functions have names.
function is_much(CpuProfile profile, ratio share) =
  share >= MUCH_OF_PROFILE or (if profile.is_named then false else unknown);

property cpu_bound (CpuProfile profile) {
  topic: "CPU";
  how: HOW_PROFILE;
  tags: limits, fallback;

  let ratio share =
        (profile.computing_time + profile.io_call_time + profile.socket_call_time)
        / profile.cpu_time;
  in
  condition: share >= NOTABLE and possibly(profile.busy_cpus >= MOSTLY);
  confidence: profile.trust;
  severity: share;
  where: computing, io_call, socket_call;
  title: """
    The CPU time goes to computing
    {{- ", mostly in the kernel" if profile.kernel_share | number > 0.5 }}
  """;
  advice: """
    Try: see whether the busiest functions need to do all that they do. To see its waits too:
      xio diagnose -- COMMAND
  """;

  test "plain computing" {
    given profile.user_time = 10 s, profile.system_time = 0, profile.computing_time = 10 s;
    given profile.io_call_time = 0, profile.socket_call_time = 0, profile.samples = 1000;
    expect holds and level == "medium";
  }
}

property lock_contention (CpuProfile profile) {
  topic: "locks";
  how: HOW_PROFILE;

  let ratio in_kernel = profile.kernel_spin_time / profile.cpu_time;
      ratio share = max(in_kernel, (profile.lock_call_time + profile.spin_time) / profile.cpu_time);
  in
  condition: is_much(profile, share);
  confidence: profile.trust;
  severity: share;
  explains: cpu_bound, page_fault_overhead, syscall_overhead, small_io_requests;
  where: lock_call, spin;
  title: """
    {{ "The kernel's locks" if in_kernel == share else "Locks" }} take {{ share }} of the CPU time
  """;
  advice: "Try: do less while holding it, split it by key or by thread, or use fewer threads.";

  test "half of the time spins in the kernel" {
    given profile.user_time = 2 s, profile.system_time = 8 s, profile.kernel_spin_time = 5 s;
    given profile.lock_call_time = 0, profile.spin_time = 0, profile.samples = 1000;
    expect holds and severity == 0.5 and level == "high";
  }
  test "a stripped program" {
    given profile.user_time = 10 s, profile.system_time = 0, profile.kernel_spin_time = 0;
    given profile.lock_call_time = 0, profile.spin_time = 0, profile.nameless_share = 90%;
    expect not checked;
  }
}

property load_imbalance (CpuProfile profile) {
  topic: "locks";
  how: HOW_PROFILE;

  let ratio share = profile.barrier_call_time / profile.cpu_time; in
  condition: is_much(profile, share);
  confidence: profile.trust;
  severity: share;
  explains: cpu_bound;
  where: barrier_call;
  title: "Workers spin at a barrier for {{ share }} of the CPU time";
  advice: "Try: split each round's work evenly, or hand it out as they go.";

  test "a third of the time" {
    given profile.user_time = 9 s, profile.system_time = 0, profile.barrier_call_time = 3 s;
    given profile.samples = 900;
    expect holds;
  }
}

property page_fault_overhead (CpuProfile profile) {
  topic: "paging";
  how: HOW_PROFILE;

  let ratio share = profile.fault_time / profile.cpu_time; in
  condition: is_much(profile, share);
  confidence: profile.trust;
  severity: share;
  explains: cpu_bound;
  where: fault;
  title: "Page faults and mappings take {{ share }} of the CPU time";
  advice: "Try: reuse buffers, use huge pages, or stop the allocator from giving memory back.";

  test "half of the time" {
    given profile.user_time = 5 s, profile.system_time = 5 s, profile.fault_time = 5 s;
    given profile.samples = 1000;
    expect holds and severity == 0.5;
  }
}

property memory_pressure (CpuProfile profile) {
  topic: "paging";
  how: HOW_PROFILE;

  let ratio share = profile.reclaim_time / profile.cpu_time; in
  condition: is_much(profile, share);
  confidence: profile.trust;
  severity: share;
  explains: cpu_bound, page_fault_overhead, lock_contention;
  where: reclaim;
  title: "Freeing and compacting memory takes {{ share }} of the CPU time";
  advice: "Try: free or add memory, raise the cgroup's limit, or shrink the data in use.";

  test "a third of the time" {
    given profile.user_time = 6 s, profile.system_time = 3 s, profile.reclaim_time = 3 s;
    given profile.samples = 900;
    expect holds;
  }
}

property garbage_collection (CpuProfile profile) {
  topic: "programs";
  how: HOW_PROFILE;

  let ratio share = profile.garbage_collection_time / profile.cpu_time; in
  condition: is_much(profile, share);
  confidence: profile.trust;
  severity: share;
  explains: cpu_bound, page_fault_overhead, lock_contention;
  where: garbage_collection;
  title: "Garbage collection takes {{ share }} of the CPU time";
  advice: "Try: give it a larger heap, or allocate less.";

  test "two fifths of the time" {
    given profile.user_time = 10 s, profile.system_time = 0, profile.samples = 1000;
    given profile.garbage_collection_time = 4 s;
    expect holds and severity == 0.4;
  }
}

property process_churn (CpuProfile profile) {
  topic: "programs";
  how: HOW_PROFILE;

  let ratio share = profile.spawn_time / profile.cpu_time; in
  condition: is_much(profile, share);
  confidence: profile.trust;
  severity: share;
  explains: cpu_bound, page_fault_overhead, syscall_overhead;
  where: spawn;
  title: "Starting and ending processes or threads takes {{ share }} of the CPU time";
  advice: "Try: keep a pool of them, or give each many items.";

  test "a third of the time" {
    given profile.user_time = 3 s, profile.system_time = 6 s, profile.spawn_time = 3 s;
    given profile.samples = 900;
    expect holds;
  }
}

property syscall_overhead (CpuProfile profile) {
  topic: "programs";
  how: HOW_PROFILE;

  // Without stacks, only the way into the kernel and out of it is surely a call's own cost.
  let ratio share = max(profile.system_call_time, profile.kernel_entry_time) / profile.cpu_time;
  in
  condition: is_much(profile, share);
  confidence: profile.trust;
  severity: share;
  explains: cpu_bound;
  where: system_call;
  title: "System calls take {{ share }} of the CPU time";
  advice: "Try: keep files open, remember what does not change, or do it once for a batch.";

  test "a stat for each record" {
    given profile.user_time = 1 s, profile.system_time = 9 s, profile.system_call_time = 9 s;
    given profile.kernel_entry_time = 1 s, profile.samples = 1000;
    expect holds and severity == 0.9;
  }
}

property small_io_requests (CpuProfile profile) {
  topic: "request sizes";
  how: "{{ HOW_PROFILE }}, as root";
  applies: profile.has_callers and profile.system_time > 0;

  let ratio share = profile.io_call_time / profile.cpu_time;
      ratio copying = profile.kernel_copy_time / profile.io_call_time;
      ratio entering = profile.kernel_entry_time / profile.io_call_time;
  in
  condition: is_much(profile, share) and copying < COPYING_OF_LARGE_CALLS and entering > copying;
  confidence: 0.7 * profile.trust;
  severity: share;
  explains: cpu_bound, syscall_overhead;
  where: io_call;
  title: "Reads and writes take {{ share }} of the CPU time, and copy little";
  advice: """
    Only {{ copying }} of their time goes to moving data, so they are probably small.
    Try: put a buffer of 64 KiB or so in front of them.
  """;

  test "a byte at a time" {
    given profile.user_time = 2 s, profile.system_time = 8 s, profile.io_call_time = 9 s;
    given profile.kernel_copy_time = 0.2 s, profile.kernel_entry_time = 2 s;
    given profile.has_callers = true, profile.samples = 1000;
    expect holds;
  }
  test "a large file is read" {
    given profile.user_time = 2 s, profile.system_time = 8 s, profile.io_call_time = 8 s;
    given profile.kernel_copy_time = 6 s, profile.kernel_entry_time = 0.1 s;
    given profile.has_callers = true, profile.samples = 1000;
    expect passes;
  }
}
