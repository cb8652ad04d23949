/// Smaller temporary files are a compiler's or an editor's scratch.
const LEAST_SPILL = 1 MB;
/// Data that is spilled is also serialised, parsed and merged again. All that goes at about this
/// rate.
const SPILL_RATE = 300 MB/s;
/// The work itself would take at least the rest.
const MOST_SAVED_OF_SPILL = 65%;

/// Data that does not fit the memory that a program allows itself is written to temporary files,
/// and read back.
property temporary_file_spill (Workload workload) {
  topic: "programs";
  source: "Files that were written and then deleted, and the bytes that went out and came back.";
  how: HOW_LIVE;
  applies: storage_jobs() == 0;

  // Writes to sockets and pipes dirty no pages. Nor do those to files in memory, so there all
  // count.
  let to_files =
        if surely(workload.storage_write_bytes >= LEAST_SPILL)
          then min(workload.storage_write_bytes, workload.bytes_written)
        else workload.bytes_written;
      spilled = min(to_files, workload.bytes_read);
      ratio share =
        min(paced_share(workload, spilled / SPILL_RATE) + (workload.disk_share ?? 0),
          MOST_SAVED_OF_SPILL);
      ratio in_tables =
        min(paced_share(workload, workload.temporary_table_time / SCAN_ITSELF),
          MOST_SAVED_OF_SPILL);
  in
  gain_spread: ESTIMATED_SPREAD;
  lifts: cpus, cpu_quota;
  explains: cpu_bound, io_wait, repeated_reads, syscall_overhead, small_io_requests on Process,
    page_fault_overhead, slow_peer on Dependency, serial_bottleneck, serial_bottleneck on Process;
  where: io_call, disk_wait;

  // Such a table has a cache of its own, so little of it need reach a file.
  evidence tables {
    when: in_tables >= 3 * NOTABLE;
    condition: true;
    // The user's own tables may be in the same engine.
    confidence: if surely(workload.temporary_bytes > 0) then 0.7 else 0.4;
    severity: in_tables;
    gain: speedup(in_tables);
    title: "The database works in temporary tables on disk";
    advice: """
      The time goes to the engine that keeps them.
      Try: raise tmp_table_size and max_heap_table_size, or add an index that suits the GROUP BY.
      This counts them:
        SHOW GLOBAL STATUS LIKE 'Created_tmp_disk_tables'
    """;
  }
  evidence files {
    condition:
      workload.temporary_bytes >= LEAST_SPILL and spilled >= to_files / 3 and share >= NOTABLE;
    confidence: 0.7;
    severity: share;
    gain: speedup(share);
    title: "It spills to temporary files, and reads them back";
    advice: """
      It wrote {{ to_files }} and read {{ workload.bytes_read }}. At least
      {{ workload.temporary_bytes }} of files were deleted again.
      Try: allow it more memory (sort -S, PostgreSQL's work_mem, SQLite's cache_size and
      temp_store), or pass the data on through a pipe.
    """;
  }

  test "a GROUP BY outgrows tmp_table_size" {
    given workload.temporary_table_time = 0.4 s, workload.cpu_time = 2 s, run.duration = 2 s;
    expect holds and evidence == "tables" and gain == 2;
  }
  test "a sort in little memory" {
    given workload.temporary_bytes = 80 MB, workload.bytes_written = 300 MB;
    given workload.bytes_read = 300 MB, workload.cpu_time = 2 s, run.duration = 2 s;
    expect holds and gain == 2;
  }
  test "a proxy that also writes to its sockets" {
    given workload.temporary_bytes = 16 MB, workload.bytes_written = 1.2 GB;
    given workload.storage_write_bytes = 300 MB, workload.bytes_read = 300 MB;
    given workload.cpu_time = 2 s, run.duration = 2 s;
    expect holds and gain == 2;
  }
  test "a copy" {
    given workload.temporary_bytes = 0, workload.bytes_written = 300 MB;
    given workload.bytes_read = 300 MB, workload.cpu_time = 2 s, run.duration = 2 s;
    expect passes;
  }
  test "no files were seen" {
    given workload.bytes_written = 300 MB, workload.bytes_read = 300 MB;
    given workload.cpu_time = 2 s, run.duration = 2 s;
    expect not checked;
  }
}
