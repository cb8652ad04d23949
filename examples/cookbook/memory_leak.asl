const LEAK = 100 MB/h;

/// A process's memory keeps growing. A cache that has filled up stays level, and so passes.
property memory_leak (Process process) {
  let growth = trend(process.resident_memory);
      ratio rising = share_of_time(process.resident_memory > offset(process.resident_memory, 10 s));
  in
  condition: growth > LEAK and rising > 80%;
  confidence: 0.7;
  severity: 0.5;
  title: "The memory of {{ process }} grows by {{ growth }}";
  advice: "It rises for {{ rising }} of the time. Try: take two heap profiles, and compare them.";

  test "steady growth" { inputs "service.csv"; expect holds and near(growth, 2 MB/s, 1%); }
}
