// Many hosts, and the ranks of an MPI trace.

/// The hosts that ran one program. A `usual_` figure is their median, and a `_spread` is their
/// median absolute deviation from it.
entity Fleet {
  /// How many recordings were read.
  derived size: count = count(members);
  /// How many recordings were missing or damaged.
  fact lost: count;

  /// A job lasts as long as its slowest member, and does the work of all.
  derived time_taken: s = max_known(member.time_taken where member in members);
  derived progress_rate: 1/s = sum(member.work_rate where member in members);

  derived usual_time: s = median_known(member.time_taken where member in members);
  derived time_spread: s =
    median_known(abs(member.time_taken - usual_time) where member in members);
  derived usual_rate: 1/s = median_known(member.work_rate where member in members);
  derived rate_spread: 1/s =
    median_known(abs(member.work_rate - usual_rate) where member in members);
  derived usual_delay: ratio = median_known(member.held_up where member in members);
  derived delay_spread: ratio =
    median_known(abs(member.held_up - usual_delay) where member in members);
}

/// One host of a fleet, or one rank on it. The formulas of its facts are worked out on its own run.
entity Member {
  one fleet: Fleet inverse many members;

  fact time_taken: s = run.time_taken;
  /// The rate of its own count of its work, or else of its benchmark's bytes.
  fact work_rate: 1/s =
    rate(run.progress)
    ?? (if count(Job) + count(Transfer) > 0 then run.bandwidth / 1 B else unknown);
  /// The share of the time that the machine, and not its peers, kept it waiting.
  fact held_up: ratio =
    min(1,
      (host.cpu_steal ?? 0)
      + (if known(run.command) then workload_held_up(run.workload) else host_held_up()));
  fact cpu_work: ratio = host.cpu_work;
  fact disk_bandwidth: B/s = sum_known(disk.bandwidth where disk in Disk with disk.in_use);
  fact network_bandwidth: B/s = sum_known(nic.load where nic in Nic);
  fact kernel: text = host.kernel;
  fact cpu_model: text = host.cpu_model;
}

/// The share of a measured command's time in which it waited for a disk or a CPU.
function workload_held_up(Workload workload) =
  workload.disk_share + (workload.lost_time / workload.span ?? 0);
/// The same for the machine as a whole.
function host_held_up() =
  max(host.cpu_iowait, rate(host.io_stall_time) ?? 0) + (rate(host.cpu_stall_time) ?? 0);

/// A process of an MPI trace.
entity Rank {
  /// The ranks that waited for this one while it was itself waiting for another.
  many delayed: Rank = relayed.rank;

  /// From when the last rank had started to the start of MPI_Finalize.
  fact duration: s;
  /// Time in any MPI call.
  fact mpi_time: s;
  /// Time in the calls that send, receive or wait for messages.
  fact message_time: s;
  /// Sent and received.
  fact messages: count;
  /// Sent and received.
  fact message_bytes: B;
  /// Time in calls whose messages could not be matched with their other ends.
  fact unmatched_time: s;
  /// The region of the program that holds most of its `message_time`.
  fact region: text;

  /// Time outside MPI.
  derived work: s = duration - mpi_time;
  /// It is the one rank whose summary describes the trace.
  derived is_first: bool = self == first(rank in Rank);

  summary: """
    {% if is_first %}MPI trace: {{ run.ranks }} communicating ranks over {{ duration }}{% endif %}
  """;
}

/// What one rank waited for one other, in one call of one region.
entity Wait {
  one rank: Rank inverse many waits;
  one peer: Rank;
  /// The rank at the start of the chain of waits.
  one origin: Rank;
  /// The peer, if that only passed on another rank's delay.
  one relay: Rank inverse many relayed;

  /// Who came late: `sender`, `receiver` or `collective`.
  fact late: text;
  fact call: text;
  fact region: text;
  /// The region that the origin was in meanwhile.
  fact origin_region: text;
  /// Where the two regions begin in the source, if the trace's definitions say.
  fact region_file: text;
  fact region_line: count;
  fact origin_file: text;
  fact origin_line: count;
  fact time: s;
  /// The mean of its single waits, each weighted by its length.
  fact typical: s;
}
