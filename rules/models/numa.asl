// How far apart a workload's cores, its memory and its devices are, and what that costs.

/// Interleaving memory on purpose makes half of it remote. This is more.
const MOSTLY_REMOTE = 55%;
/// What a remote access takes beyond a local one.
const REMOTE_PENALTY = host.remote_memory_latency - host.memory_latency ?? ASSUMED_REMOTE_PENALTY;

const KEEP_ON_ONE_NODE =
  "keep its threads and memory on one node if they fit there, or else run one copy on each";

/// The shares of the workload that are on a node's socket. With SNC or NPS a socket has several
/// nodes, and no link between sockets parts them.
function cpu_share_near(Node node) =
  sum_known(each.cpu_share where each in node.socket.nodes) ?? node.cpu_share;
function memory_share_near(Node node) =
  sum_known(each.memory_share where each in node.socket.nodes) ?? node.memory_share;

/// The share of something that is on another node than a device: from the share that was seen on
/// the device's node, or else from the node that it was bound to.
function share_elsewhere(ratio share_there, float bound_node, float device_node) =
  1 - share_there ?? (if bound_node == device_node then 0 else 1);

/// The share of the workload's CPU time that is on another node than a disk.
function cores_far(Disk disk) =
  share_elsewhere(cpu_share_near(disk.pci.node),
    max_known(job.cpu_node where job in disk.jobs) ?? run.cpu_node, disk.pci.numa_node);
/// The same for the workload's memory.
function memory_far(Disk disk) =
  share_elsewhere(memory_share_near(disk.pci.node),
    max_known(job.memory_node where job in disk.jobs) ?? run.memory_node, disk.pci.numa_node);
function far_share(Disk disk) = larger_known(cores_far(disk), memory_far(disk));
