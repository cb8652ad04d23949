// The run as a whole, and how far xio trusts data of doubtful quality.

// xio multiplies a finding's confidence by each of these factors that fits its data. They are
// judgements: 0.9 for an assumption that is nearly always right, and less as the doubt grows.

/// The finding rests on a join that xio assumed, such as which PCI device a disk is.
const ASSUMED_JOIN_CONFIDENCE = 0.9;
/// A tool did not say how long its samples were.
const ASSUMED_INTERVAL_CONFIDENCE = 0.9;
/// The data is an average since boot, or from a file whose clock puts it outside the run.
const OTHER_TIME_CONFIDENCE = 0.5;
/// A counter hardly ran. The factor rises to 1 for one that always did.
const RARELY_COUNTED_CONFIDENCE = 0.7;
/// The finding is normal while a program starts, and holds only then.
const START_UP_CONFIDENCE = 0.3;

/// A shorter recording than this shows little but a program's start. A finding about its workload
/// keeps only that part of its confidence.
const TELLING_RECORDING = 0.6 s;

/// The run as a whole. There is one in every run, and `run` names it.
entity Experiment {
  one host: Host;
  one workload: Workload inverse one experiment;
  /// The disks that the measured command had files open on.
  many disks: Disk;
  /// The devices that the command drives itself, through VFIO or UIO. An NVMe drive among them is
  /// a disk too.
  many devices: PciDevice;

  /// The measured command line.
  fact command: text;
  fact duration: s =
    recorded_time
    ?? sum_known(job.duration where job in Job)
    ?? max_known(cores.duration where cores in Cores)
    ?? logged_time;
  /// The time that the samples of a metrics CSV cover.
  fact logged_time: s;
  /// The measured command ended within the recording.
  fact finished: bool;
  /// The status that the command exited with.
  fact exit_status: count;
  /// The signal that ended the command.
  fact exit_signal: count;
  /// The command's process id, if xio stopped waiting for it.
  fact left_running: count;
  /// xio was told to stop while the command ran.
  fact interrupted: bool;
  /// The command's report, which redaction removed, was cut or told of a failure.
  fact output_flawed: bool;
  /// The command's output could not be written where it was to go.
  fact output_lost: bool;
  /// The file of `--progress` never held a number.
  fact progress_unread: bool;
  /// What `--max-regression` compares where no benchmark reports a rate.
  derived time_taken: s =
    if known(recorded_time) then (if finished then duration else unknown)
    // How long samples were taken for says nothing of a program's speed.
    else (if surely(duration == logged_time) then unknown else duration)
      ?? max_known(process.duration where process in Process);
  /// The command's place in an MPI or Slurm job.
  fact rank: count;
  /// The size of that job.
  fact ranks: count;
  /// The mean time that a trace's ranks spend outside MPI.
  derived mean_rank_work: s = avg(each.work where each in Rank);
  /// The median of the same.
  derived usual_rank_work: s = median(each.work where each in Rank);
  /// When the recording began, in seconds since 1970.
  fact started: s;
  /// How long xio recorded for.
  fact recorded_time: s;
  /// The share of one CPU that xio itself took meanwhile.
  derived own_cost: ratio = rate(workload.recorder_time);
  /// The length of a sample, for tools that do not print it.
  fact sample_interval: s;

  /// The workload's own result. Jobs that ran one after another have no common one.
  gauge iops: IOPS =
    if count(Job) == 1 then sum(job.iops where job in Job)
    else if count(Job) == 0
      then sum_known(process.iops where process in Process)
        ?? sum_known(nic.rx_packet_rate + nic.tx_packet_rate
          where nic in Nic with surely(nic.driver == "dpdk"))
        ?? sum_known(disk.iops where disk in Disk with disk.in_use)
    else unknown;
  gauge bandwidth: B/s =
    if count(Job) == 1 then sum(job.bandwidth where job in Job)
    else if count(Transfer) == 1 then sum(transfer.bandwidth where transfer in Transfer)
    else if count(Job) + count(Transfer) == 0
      then sum_known(process.bandwidth where process in Process)
        ?? sum_known(disk.bandwidth where disk in Disk with disk.in_use)
    else unknown;
  gauge latency: s =
    if count(Job) == 1 then sum(job.latency where job in Job)
    else max_known(process.latency where process in Process);
  /// The program's own count of its work, from `--progress`.
  counter progress: count;
  derived progress_rate: 1/s = rate(progress);
  /// What `xio tune` raises: the rate of progress, or else of a probed function's calls, or else
  /// of the bytes of the program's I/O.
  derived objective: 1/s =
    rate(progress)
    ?? sum_known(probe.call_rate where probe in Probe)
    ?? (rate(workload.bytes_read + workload.bytes_written) + (tcp_bandwidth() ?? 0)) / 1 B;
  /// What the cores write to device registers for each request. NVMe needs 8 B at most.
  derived mmio_bytes_per_io: B =
    (when_busy(host.mmio_write_bandwidth) ?? when_busy(host.mmio_write_rate) * DOORBELL)
    / when_busy(iops);
  /// The bandwidth of the busiest disk that the workload used.
  derived top_disk_bandwidth: B/s = max_known(disk.bandwidth where disk in Disk with disk.in_use);
  /// How many cores the workload kept busy.
  gauge busy_cores: count =
    max_known(job.cpu_busy * job.threads where job in Job)
    ?? sum_known(process.busy_cores where process in Process)
    ?? max_known(rate(cores.busy_time) where cores in Cores);
  /// What the program says that it moves to and from memory: a whole cache line for each
  /// scattered access.
  counter memory_bytes: B;
  gauge memory_bandwidth: B/s =
    rate(memory_bytes) ?? sum_known(process.memory_bandwidth where process in Process);

  /// The rating of each disk that the workload uses.
  fact rated_iops: IOPS;
  fact rated_read_iops: IOPS;
  fact rated_write_iops: IOPS;
  fact rated_bandwidth: B/s;
  fact rated_read_bandwidth: B/s;
  fact rated_write_bandwidth: B/s;
  /// The network port's rate.
  fact line_rate: B/s;
  /// The round trip to the network peer.
  fact rtt: s;
  /// The workload's network traffic is meant to go over RDMA.
  fact expects_rdma: bool;

  /// How many sockets the workload ran on.
  fact sockets_used: count;
  /// The NUMA node that the workload's threads were bound to.
  fact cpu_node: count;
  /// The NUMA node that the workload's memory was bound to.
  fact memory_node: count;

  summary: """
    {% if command %}
    {{ command[:64] }}{{ "..." if command | length > 64 }}
    ({{ duration }}{% if own_cost %}; xio took {{ own_cost }} of a CPU{% endif %})
    {% elif recorded_time %}
    this machine, for {{ recorded_time }}
    {% endif %}
  """;
}

/// What the workload's TCP connections send and receive.
function tcp_bandwidth() =
  sum_known(rate(connection.bytes_acked + connection.bytes_received)
    where connection in Connection);

// ASL's own examples use these two. Its profile is the summary of a process in an experiment, and
// since a run holds one experiment, that is the process itself.
function profile(Process process, Experiment experiment) = process;
function duration(Process process, Experiment experiment) = process.duration;
