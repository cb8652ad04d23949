// The curves that `xio calibrate` measures.

/// A chase of pointers through this much memory.
entity WorkingSet {
  fact size: B;
  fact latency: ns;
}

/// The same through main memory, while the other cores read.
entity LoadLevel {
  fact bandwidth: B/s;
  fact latency: ns;
}

/// One node's cores reading a node's memory. Its id is `cores>memory`.
entity NodePair {
  fact is_local: bool;
  fact bandwidth: B/s;
  fact latency: ns;
}

/// Random reads of a disk at one queue depth.
entity DepthPoint {
  one disk: Disk inverse many points;

  fact depth: count;
  fact request_size: B;
  fact iops: IOPS;
  /// Of the busiest submitter.
  fact cpu_busy: ratio;
  derived bandwidth: B/s = iops * request_size;
  derived latency: s = depth / iops;
  derived is_small: bool = request_size <= RATED_REQUEST;
}

function best_rate(Disk d, bool small) = max(p.bandwidth where p in d.points with p.is_small == small);
function knee_of(Disk d, bool small) =
  min(p.depth where p in d.points with p.is_small == small and p.bandwidth >= PLATEAU_SHARE * best_rate(d, small));
/// Twice the knee's depth gained nothing, with CPU to spare.
function found_limit(Disk d, bool small) = exists p in d.points such that
  p.is_small == small and p.depth >= 2 * knee_of(d, small) and p.cpu_busy < CORE_FULL;
