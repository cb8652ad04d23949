/// A disk's rate falls to under half of what it was twenty seconds before.
property sudden_drop (Disk disk) {
  let ratio least = min_over_time(disk.iops / offset(disk.iops, 20 s)); in
  condition: least < 50%;
  confidence: 0.8;
  severity: 1 - least;
  title: "The rate of {{ disk }} falls to {{ least }} of what it was";
  advice: "Try: read the kernel's log for that time.";

  test "to a quarter" { inputs "disks.csv"; expect holds and least == 25%; }
}
