/// A few passes over the input are what many algorithms need.
const MANY_PASSES = 8;
/// A runtime reads up to this much as it starts, from files that are open too briefly to be seen.
const MUCH_READING = 10 MB;
/// If more than this share of the sightings were of a file that was seen only once, it goes through
/// more files than were seen (Good and Turing's estimate).
const UNSEEN_FILES = 15%;
/// A program takes in data at least this fast, even if it parses it in an interpreter.
const SLOWEST_PARSING = 30 MB/s;
/// A database's scan is sampled in only this much of the time that it causes. The rest goes to
/// filtering the rows.
const SCAN_ITSELF = 40%;
const MANY_QUERIES = 10;
/// A query that does more with its rows, such as grouping them, may need them all.
const ONLY_SCANNING = 80%;

/// The same data is read again and again: a file for each item, or a whole table for each lookup.
property repeated_reads (Workload workload) {
  topic: "programs";
  source: "The bytes that were read, against the size of the files that were open for reading.";
  how: HOW_LIVE;
  // A benchmark reads what it was told to.
  applies: storage_jobs() == 0;

  // What one of its processes wrote, another may have read from a pipe or a socket.
  let from_files = workload.bytes_read - workload.bytes_written;
      downloads =
        surely(sum_known(connection.bytes_received where connection in Connection)
            / workload.bytes_read > 50%);
      passes = from_files / workload.file_bytes ?? zero_if_known(workload.file_sightings);
      sees_all_files =
        not workload.reads_a_device
        and not downloads
        and possibly(workload.files_seen_once / workload.file_sightings <= UNSEEN_FILES);
      ratio rereading = paced_share(workload, from_files / SLOWEST_PARSING) * (1 - 1 / passes);
      queries = max_known(server.exchanges where server in Dependency);
      ratio scanning = paced_share(workload, workload.table_scan_time / SCAN_ITSELF);
  in
  gain_spread: ESTIMATED_SPREAD;
  lifts: cpus, cpu_quota;
  explains: cpu_bound, syscall_overhead, page_fault_overhead, garbage_collection,
    slow_peer on Dependency, round_trips on Process, serial_bottleneck,
    serial_bottleneck on Process;
  where: io_call, computing;

  evidence table_scans {
    when: scanning >= 50% and queries >= MANY_QUERIES;
    condition: true;
    confidence: if scanning >= ONLY_SCANNING then INFERRED else 0.3;
    severity: min(scanning, MOST_SAVED);
    gain: likely_gain(scanning);
    title: "The database scans a whole table for each query";
    advice: """
      It answers about {{ queries }} queries that way.
      Try: find them with EXPLAIN, and add an index on the columns that they filter by.
    """;
  }
  evidence files {
    condition:
      passes >= MANY_PASSES
      and sees_all_files
      and from_files >= MUCH_READING
      and rereading >= 2 * NOTABLE;
    // The time that goes to the data after it is read is an estimate.
    confidence: 0.7;
    severity: min(rereading, MOST_SAVED);
    gain: likely_gain(rereading);
    title: "It reads the same data about {{ passes | number | round | int }} times";
    advice: """
      It read {{ from_files }} from files that hold {{ workload.file_bytes }}
      {%- if workload.most_read_file %}, mainly {{ workload.most_read_file }}{% endif %}.
      Try: read it once and keep the result. If it is a database, add the index that its queries
      lack (EXPLAIN shows a scan), or give it a larger cache.
    """;
  }

  test "a scan for each lookup" {
    given workload.bytes_read = 3 GB, workload.bytes_written = 0, workload.file_bytes = 30 MB;
    given workload.file_sightings = 100, workload.files_seen_once = 0;
    given workload.reads_a_device = false, workload.cpu_time = 2 s, run.duration = 2 s;
    expect holds and passes == 100;
  }
  test "a tree of many files, of which few were seen" {
    given workload.bytes_read = 3 GB, workload.bytes_written = 0, workload.file_bytes = 30 MB;
    given workload.file_sightings = 100, workload.files_seen_once = 90;
    given workload.reads_a_device = false, workload.cpu_time = 2 s, run.duration = 2 s;
    expect passes;
  }
  test "no files were seen" {
    given workload.bytes_read = 3 GB, workload.cpu_time = 2 s, run.duration = 2 s;
    expect not checked;
  }
}
