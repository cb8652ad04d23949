// The curves that `xio calibrate` measures.

/// The latency of chasing pointers through a given amount of memory.
entity WorkingSet {
  fact size: B;
  fact latency: ns;
}

/// The latency of chasing pointers through main memory, while the other cores move a given rate.
/// The points with one mix of reads and writes make a bandwidth-latency curve.
entity LoadLevel {
  fact bandwidth: B/s;
  fact latency: ns;
  /// The latency, where a curve does not give its clock.
  fact latency_cycles: cycles;
  fact read_share: ratio = 100%;
  /// The load is one socket's, and not the whole machine's.
  fact is_of_socket: bool = false;
  /// The memory is another socket's.
  fact is_remote: bool = false;
}

/// One node's cores reading a node's memory. Its id is `cores>memory`.
entity NodePair {
  /// The cores and the memory are on the same node.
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
  /// The share of one CPU that the busiest submitting thread used.
  fact cpu_busy: ratio;
  derived bandwidth: B/s = iops * request_size;
  derived latency: s = depth / iops;
  /// Its requests are of a size for which data sheets give IOPS.
  derived is_small: bool = request_size <= RATED_REQUEST;
}

// A disk has two curves, and `small` picks one: that of small reads, or that of large ones.

function best_rate(Disk disk, bool small) =
  max(point.bandwidth where point in disk.points with point.is_small == small);
/// The least depth that reaches the curve's plateau.
function knee_of(Disk disk, bool small) =
  min(point.depth
    where point in disk.points
    with point.is_small == small and point.bandwidth >= PLATEAU_SHARE * best_rate(disk, small));
/// A queue well past the knee gained nothing, with CPU to spare. So the plateau is the disk's own.
function found_limit(Disk disk, bool small) =
  exists point in disk.points such that
    point.is_small == small
    and point.depth >= PLATEAU_DEPTH_FACTOR * knee_of(disk, small)
    and point.cpu_busy < CORE_FULL;

/// The disk's limit for small reads, if calibration found it.
function calibrated_iops(Disk disk) =
  if found_limit(disk, true) then max(point.iops where point in disk.points) else unknown;
/// The disk's limit for large reads, if calibration found it.
function calibrated_bandwidth(Disk disk) =
  if found_limit(disk, false) then max(point.bandwidth where point in disk.points) else unknown;
