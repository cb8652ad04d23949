// The measured processes as a whole, and where their time goes.

/// Times are summed over threads, and take in children however brief.
entity Workload {
  many disks: Disk = experiment.disks;
  many cgroups: Cgroup;
  many links: PciDevice = disks.links;
  path: disks, links, cgroups;

  /// Its running threads were sampled.
  fact cpu_sampled: bool;
  /// The samples showed what it did in the kernel.
  fact kernel_sampled: bool = false;
  /// The system call of each wait could be read.
  fact calls_seen: bool = true;
  counter processes_started: count;
  counter threads_started: count;
  /// Calls of exec, and the program that most of them started.
  counter programs_started: count;
  fact most_started: text;
  counter minor_faults: count;
  counter major_faults: count;
  counter num_reads: count;
  counter num_writes: count;
  counter bytes_read: B;
  counter bytes_written: B;
  counter storage_read_bytes: B;
  counter storage_write_bytes: B;

  /// The size of the files that it was seen to have open for reading, and the main one of them.
  fact file_bytes: B;
  fact most_read_file: text;
  /// How often such a file was seen, and how many were seen only once. If that is many, there are
  /// more that were never seen.
  fact file_sightings: count;
  fact files_seen_once: count;
  /// It reads a disk, or a device such as /dev/zero.
  fact reads_a_device: bool;
  /// The size of the files that it was seen to write and then deleted.
  fact temporary_bytes: B;

  /// The CPU time that xio itself took.
  counter recorder_time: s;
  counter user_time: s;
  counter system_time: s;
  counter cpu_time: s = user_time + system_time;
  /// Time in which a thread could have run, and waited for a CPU.
  counter ready_time: s;
  /// How often a thread was given a CPU.
  counter turns: count;

  /// Parts of its CPU time, from samples. Without `kernel_sampled`, only their part in user mode.
  counter computing_time: s;
  counter io_call_time: s;
  counter flush_call_time: s;
  counter socket_call_time: s;
  counter system_call_time: s;
  counter spawn_time: s;
  counter garbage_collection_time: s;
  counter compilation_time: s;
  counter fault_time: s;
  counter reclaim_time: s;
  counter lock_call_time: s;
  counter spin_time: s;
  counter barrier_call_time: s;
  /// Time blocked. `idle_time` is waiting for work, a child or a pipe.
  counter disk_wait_time: s;
  counter flush_wait_time: s;
  counter async_wait_time: s;
  counter page_wait_time: s;
  counter lock_wait_time: s;
  counter barrier_wait_time: s;
  counter socket_wait_time: s;
  counter sleep_time: s;
  counter housekeeping_time: s;
  counter idle_time: s;
  /// Time blocked in direct reads and writes of less than a page.
  counter small_io_wait_time: s;
  /// Time blocked in direct writes of any size.
  counter direct_write_wait_time: s;
  /// Time blocked on an interpreter's own lock, such as Python's GIL.
  counter interpreter_lock_wait_time: s;
  /// Time in which a runtime's scheduler had no task for a thread, as Go's has no goroutine.
  counter task_wait_time: s;

  /// CPU time in an interpreter or in generated code, and in a database's scans of whole tables.
  counter interpreter_time: s;
  counter table_scan_time: s;
  /// CPU time in the engine that keeps a database's temporary tables on disk.
  counter temporary_table_time: s;
  /// CPU time in an interpreter that has a global lock, whose waits cannot be told from others.
  counter locked_interpreter_time: s;
  /// CPU time in the kernel: on waiting for its locks, on copying to and from the program, and
  /// on the way in and out.
  counter kernel_spin_time: s;
  counter kernel_copy_time: s;
  counter kernel_entry_time: s;
  /// CPU time in TLS handshakes.
  counter handshake_time: s;
  /// On a CPU under Go's runtime, and in or under an OpenMP runtime.
  counter go_runtime_time: s;
  counter openmp_time: s;

  /// The parts of the run's own length in which its progress waited for a reply, and for a timer.
  counter reply_wait_time: s;
  counter timer_time: s;
  /// How many of those timers ran out, and the time on them added up over threads.
  counter timer_wakeups: count;
  counter sleepers_time: s;

  derived blocking_io_time: s = disk_wait_time + (flush_wait_time ?? 0) + (page_wait_time ?? 0);
  /// Time blocked on storage. A thread may wait for completions with nothing in flight, so that
  /// counts only for the disks' busy time that no blocking call explains.
  derived io_wait_time: s =
    blocking_io_time
    + (clamp(sum_known(disk.busy_time where disk in disks) - blocking_io_time, 0, async_wait_time)
      ?? 0);
  /// Time in which a thread ran or wanted to.
  derived wanting_time: s = cpu_time + (ready_time ?? 0);
  /// Lock waits, unless the holder only waits for work, as a pool does at a channel or in accept.
  derived queued_time: s =
    if surely(lock_is_held_while_idle(self)) then zero_if_known(lock_wait_time) else lock_wait_time;
  /// Time in which a thread had work in hand.
  derived active_time: s =
    wanting_time + (io_wait_time ?? 0) + (queued_time ?? 0) + (barrier_wait_time ?? 0);
  derived busiest_thread: s = max_known(thread.active_time where thread in Thread);
  /// What every share is taken of: the threads' time that was not idle, and at least the run's
  /// length.
  derived span: s = max(run.duration, active_time + (sleep_of_workers(self) ?? 0));
  derived rest_time: s = max(0, span - active_time);

  derived usable_cpus: count = sum_known(cpu.usable where cpu in Cpu) ?? host.cpus;
  /// CPU time that others took on its CPUs.
  derived neighbor_time: s =
    max(0,
      sum_known(cpu.usable * time_in_use(cpu) where cpu in Cpu) - cpu_time - (recorder_time ?? 0)
      - unseen_time_of_peers());
  /// CPU time that lay unused on the CPUs that it may not use.
  derived spare_time: s =
    sum_known((1 - cpu.usable) * (cpu.idle_time + cpu.iowait_time) where cpu in Cpu);
  /// The further CPU time that it would have had with the machine to itself. Its own threads'
  /// queue is not lost time.
  derived lost_time: s = max(0, min(ready_time, host.cpus * run.duration - cpu_time));
  /// The part of that which a quota took.
  derived throttled_time: s =
    min(lost_time, max_known(group.throttled_time where group in cgroups) ?? 0);
  /// The part that neighbours or its affinity took.
  derived crowded_time: s = min(lost_time - throttled_time, neighbor_time + spare_time);

  /// The kernel time that its faults, switches and calls would typically take.
  derived kernel_weight: s =
    (minor_faults ?? 0) * FAULT_COST + (turns ?? 0) * SWITCH_COST
    + call_weight(num_reads + num_writes ?? 0, bytes_read + bytes_written ?? 0)
    + (socket_call_time + system_call_time + spawn_time ?? 0) * KERNEL_SIDE;
  derived blocked_time: s = (io_wait_time ?? 0) + (queued_time ?? 0) + (socket_wait_time ?? 0);
  /// CPU time by cause. It is sampled, or without root it is a share of the kernel's time.
  derived switch_cpu: s = unsampled(system_time, turns * SWITCH_COST, kernel_weight) ?? 0;
  derived fault_cpu: s =
    (fault_time ?? 0) + unsampled(system_time, minor_faults * FAULT_COST, kernel_weight);
  derived flush_cpu: s = (flush_call_time ?? 0) + switching_for(self, flush_wait_time);
  derived lock_cpu: s = switching_for(self, queued_time) + contended_lock_time(self);
  derived call_cpu: s =
    (io_call_time ?? 0)
    + unsampled(system_time, call_weight(num_reads + num_writes, bytes_read + bytes_written),
      kernel_weight);

  derived system_call_cpu: s =
    system_call_time + unsampled(system_time, system_call_time * KERNEL_SIDE, kernel_weight);
  /// The share of the run that goes at the pace of the CPUs, wake-ups included.
  derived cpu_paced: ratio =
    clamp(1 - (disk_share ?? 0) - (on_timers / run.duration ?? 0), wanting_time / span,
      wanting_time / span * WAKE_UP_DELAYS);
  /// The time that it or its servers were asleep on a timer, with nothing else going on.
  derived on_timers: s = timer_time + (max_known(wait.timer_time where wait in Dependency) ?? 0);

  derived user_share: ratio = user_time / span;
  derived kernel_share: ratio = system_time / span;
  derived throttled_share: ratio = throttled_time / span;
  derived ready_share: ratio = (ready_time - throttled_time) / span;
  derived disk_share: ratio = io_wait_time / span;
  derived lock_share: ratio = (queued_time + barrier_wait_time) / span;
  derived socket_share: ratio =
    min(larger_known(socket_wait_time, reply_wait_time), rest_time) / span;
  derived sleep_share: ratio = rest_time / span - socket_share;
  /// The run ended before enough was seen to say where its time went.
  derived is_too_brief: bool = surely(run.duration < SHORTEST_TIME_BUDGET);
  summary: """
    {% set parts = [
    [user_share, "computing"], [kernel_share, "in the kernel"],
    [ready_share, "waiting for a CPU"], [throttled_share, "throttled"],
    [disk_share, "on disk"], [lock_share, "on locks"], [socket_share, "on sockets"],
    [sleep_share, "asleep or idle"]] %}
    {{- "time: the run was too brief to tell" if is_too_brief -}}
    {% for share, words in parts if not is_too_brief and share and share | number >= 0.015 %}
    {{- "time: " if loop.first else ", " }}{{ (100 * share | number) | round | int }}% {{ words }}
    {%- endfor %}
  """;
}

/// A shorter run has only a few samples, and is mostly the start of its program.
const SHORTEST_TIME_BUDGET = 50 ms;

limit cpus (Workload workload) {
  title: "the CPUs that it may use";
  load: rate(workload.cpu_time);
  capacity: workload.usable_cpus - (workload.neighbor_time / run.duration ?? 0);
  unit: "CPUs";
}

/// Another process that was busy while the workload waited for a CPU.
entity Neighbor {
  fact name: text;
  counter cpu_time: s;
}

/// Sibling threads or processes of one name that worked side by side.
entity Team {
  fact name: text;
  /// The most that were at work at once.
  fact size: count;
  /// Their stacks show a function in common.
  fact same_code: bool;
  /// Time with fewer at work than the CPUs could have run.
  fact short_handed_time: s;
  /// How much of that an even split would save.
  fact lost_time: s;
  /// When the first and the last of them finished, from the start of the run.
  fact first_finish: s;
  fact last_finish: s;
  /// An unfair lock let them through one after the other, so they ended apart however even their
  /// work was.
  derived starved: bool =
    surely(short_handed_time >= NOTABLE * run.duration
      and run.workload.queued_time >= KEPT_BACK * first_finish * (size - 1));
}

/// A thread is one of a team if it worked for this long, which is a few looks.
const SHORTEST_WORK = 25 ms;
/// It must also have been at work for this much of the time from its first work to its last.
const STEADY_WORK = 70%;
/// The others were kept back by a lock if they waited for this much of the first one's time.
const KEPT_BACK = 50%;
