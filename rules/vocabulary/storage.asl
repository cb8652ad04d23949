// Disks. models/storage.asl holds their load against their ratings.

/// A block device, or a namespace that SPDK drives. If no tool names it, its id is `disk`.
entity Disk {
  one pci: PciDevice inverse many disks;
  many links: PciDevice = pci.chain;
  path: links, jobs;

  fact model: text;
  fact serial: text;
  /// How its name begins, such as `nvme` or `sd`. Only disks of one family are compared.
  fact family: text;
  /// A cloud volume's type, such as `gp3`, by which it is rated.
  fact volume_type: text;
  /// The kernel's I/O scheduler for it: none, mq-deadline, bfq or kyber.
  fact scheduler: text;
  /// As `major:minor`.
  fact device_number: text;
  fact size: B;
  fact block_size: B;
  fact read_ahead: B;
  /// In degrees Celsius.
  gauge temperature: count;
  /// In degrees Celsius.
  fact warning_temperature: count;
  /// How much of its rated life is used.
  fact wear: ratio;
  /// The flags of NVMe's SMART log, as a number. It is 0 for a healthy drive.
  fact critical_warning: count;
  /// How much of its spare capacity is left, and the share under which it warns.
  fact spare: ratio;
  fact spare_threshold: ratio;
  /// Errors that it could not correct, over its whole life.
  fact lifetime_media_errors: count;
  /// How often and for how long heat has slowed it, over its whole life.
  fact lifetime_throttles: count;
  fact lifetime_throttled_time: s;
  /// For how long it has had requests to serve, and for how long it has been on.
  fact lifetime_busy_time: s;
  fact power_on_time: s;
  /// Heat slowed it when its log was read.
  fact is_throttling: bool;
  /// It fails its own assessment of its health.
  fact predicts_failure: bool;
  /// A tool listed it with all the others, used or not.
  fact listed: bool;
  /// It is a partition, volume or array, whose traffic is also that of another disk.
  fact stacked: bool;
  /// It says that it is a hard disk. Virtual disks often claim this.
  fact rotational: bool;

  /// The entry that fits it in the tables of ratings. The `listed_` figures are that entry's.
  fact listed_as: text;
  fact listed_read_iops: IOPS;
  fact listed_write_iops: IOPS;
  fact listed_read_bandwidth: B/s;
  fact listed_write_bandwidth: B/s;

  // A rating that was given comes first, then a listed one, and then what `xio calibrate` found.
  fact rated_iops: IOPS = run.rated_iops;
  fact rated_read_iops: IOPS =
    run.rated_read_iops ?? rated_iops ?? listed_read_iops ?? calibrated_iops(self);
  fact rated_write_iops: IOPS = run.rated_write_iops ?? rated_iops ?? listed_write_iops;
  fact rated_bandwidth: B/s = run.rated_bandwidth;
  fact rated_read_bandwidth: B/s =
    run.rated_read_bandwidth
    ?? rated_bandwidth
    ?? listed_read_bandwidth
    ?? calibrated_bandwidth(self);
  fact rated_write_bandwidth: B/s =
    run.rated_write_bandwidth ?? rated_bandwidth ?? listed_write_bandwidth;

  /// The least depth at which calibration's small reads level off.
  derived knee: count = knee_of(self, true);

  counter reads: count;
  counter writes: count;
  counter bytes_read: B;
  counter bytes_written: B;
  /// Summed over requests.
  counter read_time: s;
  /// Summed over requests.
  counter write_time: s;
  /// The share of the time with a request in flight. It says nothing of how full an SSD is.
  gauge utilization: ratio = rate(busy_time);
  /// Time with a request in flight.
  counter busy_time: s;
  /// How often heat slowed it.
  counter throttles: count;
  /// For how long heat slowed it.
  counter throttled_time: s;

  gauge read_iops: IOPS = rate(reads);
  gauge write_iops: IOPS = rate(writes);
  gauge iops: IOPS = read_iops + write_iops ?? sum_known(process.iops where process in processes);
  gauge read_bandwidth: B/s = rate(bytes_read);
  gauge write_bandwidth: B/s = rate(bytes_written);
  gauge bandwidth: B/s =
    read_bandwidth + write_bandwidth ?? sum_known(process.bandwidth where process in processes);
  gauge latency: s = (read_time + write_time) / (reads + writes) ?? in_flight / iops;
  /// Reads and writes in flight at once, by Little's Law.
  gauge in_flight: count = rate(read_time + write_time);
  /// The kernel's own figure for the same, which takes in discards and flushes.
  gauge queue_length: count;

  /// The workload used it. Where nothing says which disks those were, any with traffic counts.
  derived in_use: bool =
    if storage_jobs() > 0 then count(jobs) > 0
    else if known(run.command) or count(run.disks) > 0
      then count(opened in run.disks with opened == self) > 0
    else not surely(stacked) and (iops > 0 ?? bandwidth > 0 ?? not surely(listed));
  /// No disk that the workload used moved more data.
  derived is_busiest: bool = in_use and bandwidth >= run.top_disk_bandwidth;
  /// With no benchmark and no measured program, this disk's figures stand for the workload's.
  derived is_only_account: bool =
    storage_jobs() == 0
    and count(Workload) == 0
    and is_busiest
    and self == first(disk in Disk with surely(disk.is_busiest));

  summary: """
    {% if is_only_account %}
    {{ "the disk" if id == "disk" else id }}: {{ bandwidth }}
    {%- if iops %}, {{ iops }}{% endif %}
    {%- if latency %}, {{ latency }} a request{% endif %}
    {% endif %}
  """;
}
