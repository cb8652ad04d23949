const OBJECTIVE = 5 ms;
const HELD_FOR = 30 s;

/// A disk misses its latency objective without a break, for longer than a burst lasts.
property latency_objective (Disk disk) {
  let longest = longest_time(disk.latency > OBJECTIVE); in
  condition: longest >= HELD_FOR;
  confidence: 1;
  severity: share_of_time(disk.latency > OBJECTIVE);
  title: "{{ disk }} is slower than {{ OBJECTIVE }} for {{ longest }}";
  advice: "Try: see what else used it then.";

  test "forty seconds" { inputs "disks.csv"; expect holds and longest == 40 s; }
  test "a spike" { given disk.latency = [1 ms, 90 ms, 1 ms]; expect passes; }
  test "only a mean" { given disk.latency = 9 ms; expect not checked; }
}
