import "lib/severity.asl";

/// One drive is much slower than the others. The median is not moved by the outlier itself.
property odd_drive (Disk disk) {
  applies: count(Disk) >= 3;
  let usual = median_known(peer.latency where peer in Disk); in
  condition: disk.latency > 3 * usual;
  confidence: 0.9;
  severity: share_over(disk.latency, usual);
  title: "{{ disk }} takes {{ disk.latency }}, and its peers {{ usual }}";
  advice: "Try: compare their firmware and their temperature.";

  test "four times as slow" {
    given disk.latency = 4 ms, Disk[1].latency = 1 ms, Disk[2].latency = 1 ms;
    expect holds and severity == 0.75;
  }
  test "all alike" {
    given disk.latency = 4 ms, Disk[1].latency = 4 ms, Disk[2].latency = 5 ms;
    expect passes;
  }
}
