// Many hosts, and the ranks of an MPI trace.

/// The hosts that ran one program.
entity Fleet {
  /// Recordings that were read, and those that were missing or damaged.
  derived size: count = count(members);
  fact lost: count;

  derived usual_time: s = median_known(m.time_taken where m in members);
  derived time_spread: s = median_known(abs(m.time_taken - usual_time) where m in members);
  derived usual_rate: 1/s = median_known(m.work_rate where m in members);
  derived rate_spread: 1/s = median_known(abs(m.work_rate - usual_rate) where m in members);
  derived usual_delay: ratio = median_known(m.held_up where m in members);
  derived delay_spread: ratio = median_known(abs(m.held_up - usual_delay) where m in members);
}

/// One host of a fleet, or one rank on it. The formulas of its facts are worked out on its own run.
entity Member {
  one fleet: Fleet inverse many members;

  fact time_taken: s = run.time_taken;
  /// Its own count of its work, or its benchmark's bytes.
  fact work_rate: 1/s = rate(run.progress) ?? (if count(Job) + count(Transfer) > 0 then run.bandwidth / 1 B else unknown);
  /// The share of the time that the machine, and not its peers, kept it waiting.
  fact held_up: ratio = min(1, (host.cpu_steal ?? 0) + (if known(run.command)
    then run.workload.disk_share + (run.workload.lost_time / run.workload.span ?? 0)
    else max(host.cpu_iowait, rate(host.io_stall_time) ?? 0) + (rate(host.cpu_stall_time) ?? 0)));
  fact cpu_work: ratio = host.cpu_work;
  fact disk_bandwidth: B/s = sum_known(d.bandwidth where d in Disk with d.in_use);
  fact network_bandwidth: B/s = sum_known(n.load where n in Nic);
  fact kernel: text = host.kernel;
  fact cpu_model: text = host.cpu_model;
}

/// A process of an MPI trace.
entity Rank {
  /// Those whose waits for it began with another rank.
  many delayed: Rank = relayed.rank;

  /// From when the last rank had started to the start of MPI_Finalize.
  fact duration: s;
  /// In any MPI call, and in those that send, receive or wait for messages.
  fact mpi_time: s;
  fact message_time: s;
  /// Sent and received.
  fact messages: count;
  fact message_bytes: B;
  /// In calls whose messages could not be matched with their other ends.
  fact unmatched_time: s;
  /// The region that holds most of its `message_time`.
  fact region: text;

  derived work: s = duration - mpi_time;
  derived is_first: bool = self == first(r in Rank);

  summary: "{% if is_first %}MPI trace: {{ run.ranks }} communicating ranks over {{ duration }}{% endif %}";
}

/// What one rank waited for one other, in one call of one region.
entity Wait {
  one rank: Rank inverse many waits;
  one peer: Rank;
  /// The rank at the start of the chain of waits, and the peer if that is another.
  one origin: Rank;
  one relay: Rank inverse many relayed;

  /// `sender`, `receiver` or `collective`.
  fact late: text;
  fact call: text;
  fact region: text;
  /// Where the origin was meanwhile.
  fact origin_region: text;
  fact time: s;
  /// The mean of its single waits, each weighted by its length.
  fact typical: s;
}
