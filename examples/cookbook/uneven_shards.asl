/// The load is spread unevenly over the disks, so the busiest one sets the pace.
property uneven_shards (Experiment run) {
  applies: count(Disk) >= 2;
  let mean = avg(disk.iops where disk in Disk);
      ratio spread = stddev(disk.iops where disk in Disk) / mean;
  in
  condition: spread > 20%;
  confidence: 0.8;
  severity: 1 - mean / max(disk.iops where disk in Disk);
  title: "The disks' loads differ by {{ spread }} of their mean";
  advice: "Try: hash the keys, or split the busiest shard.";

  test "three to one" {
    given Disk[0].iops = 3 k/s, Disk[1].iops = 1 k/s;
    expect holds and spread == 50%;
  }
  test "even" { given Disk[0].iops = 3 k/s, Disk[1].iops = 3 k/s; expect passes; }
}
