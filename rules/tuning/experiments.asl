// What `xio prove` may try. It reports what it measures, so the figures here only pick what is
// worth a trial. They are chosen round figures.

// Replaced functions

/// Past this size a system call's own cost is lost in that of copying its bytes.
const TRIAL_BUFFER = 64 KiB;
/// This fills 10 Gb/s over a round trip of 3 ms.
const TRIAL_SOCKET_BUFFER = 4 MiB;

function is_fio() = surely(exists job in Job such that job.tool == "fio");
function runs_program(text name) = surely(exists process in Process such that process.name == name);

experiment buffer_small_requests (Workload workload) {
  proves: small_io_requests;
  condition: not is_fio();
  action: buffer_io;
  value: TRIAL_BUFFER;
  title: "Gather its small reads and writes into {{ TRIAL_BUFFER }}";
  apply: """
    Read and write through a buffer (stdio, BufferedWriter, bufio), and do not flush each record.
  """;
}

experiment skip_its_flushes (Workload workload) {
  proves: sync_writes;
  condition: not is_fio();
  action: skip_flushes;
  title: "Skip its flushes";
  apply: """
    Flush once for a batch or a transaction, which gains nearly as much. Do not drop a flush that
    the data needs.
  """;
}

experiment send_without_delay (Workload workload) {
  proves: tcp_nagle_delay;
  action: tcp_nodelay;
  title: "Turn off Nagle's algorithm";
  apply: "Set TCP_NODELAY on the socket, or send each message in one write.";
}

experiment larger_socket_buffers (Workload workload) {
  proves: tcp_window_limited;
  action: socket_buffers;
  value: TRIAL_SOCKET_BUFFER;
  title: "Raise its sockets' buffers to {{ TRIAL_SOCKET_BUFFER }}";
  apply: """
    Leave SO_SNDBUF and SO_RCVBUF unset, so that the kernel sizes them. If they are unset, raise
    net.ipv4.tcp_wmem and tcp_rmem.
  """;
}

// The process's setting

experiment use_every_cpu (Workload workload) {
  proves: cpu_contention;
  condition: workload.spare_time / run.duration >= SPARE_CPUS_TO_TRY;
  action: cpu_affinity;
  value: host.cpus;
  title: "Let it run on all {{ host.cpus }} CPUs";
  apply: "Widen or remove its affinity: taskset, numactl, CPUAffinity= or its own pinning.";
}

experiment run_on_one_node (Workload workload) {
  proves: remote_numa;
  let Node of_drive = first(disk in workload.disks with holds(remote_numa, disk)).pci.node;
      Node home = of_drive ?? first(node in Node with surely(node.cpu_share >= HOME_CPU_SHARE));
  in
  action: numa_node;
  value: home;
  title: "Run it on node {{ home }}, with its memory there";
  apply: "Start it with numactl --cpunodebind={{ home }} --preferred={{ home }}.";
}

experiment spread_its_memory (Workload workload) {
  proves: memory_bandwidth_bound, interconnect_bound;
  condition: count(Node) > 1;
  action: numa_interleave;
  title: "Spread its memory over all the nodes";
  apply: "Start it with numactl --interleave=all.";
}

experiment reuse_freed_memory (Workload workload) {
  proves: page_fault_overhead;
  action: allocator;
  value: KEPT_BLOCK;
  title: "Have the allocator keep freed memory";
  apply: """
    Reuse the buffer, or start it with MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=1073741824.
  """;
}

experiment use_huge_pages (Workload workload) {
  proves: page_fault_overhead, tlb_misses;
  action: huge_pages;
  title: "Give its heap huge pages";
  apply: "Start it with GLIBC_TUNABLES=glibc.malloc.hugetlb=1, or use madvise(MADV_HUGEPAGE).";
}

// Runtimes

/// Go's heap may grow by this percentage between collections, which is four times its default.
const TRIAL_GOGC = 400;
/// Java's heap is made this many times what the program had in memory.
const HEAP_GROWTH = 4;
const LEAST_HEAP = 1 GiB;
/// Node's pool has this many threads unless it is told otherwise.
const DEFAULT_NODE_POOL = 4;

/// The CPUs that it can really have, by its affinity and its quota.
function granted_cpus(Workload workload) =
  max(1,
    floor(min(workload.usable_cpus,
        min_known(group.cpu_quota where group in workload.cgroups) ?? workload.usable_cpus)));

experiment fewer_openmp_threads (Workload workload) {
  proves: cpu_contention, cpu_throttled, lock_contention;
  let threads = granted_cpus(workload); in
  condition: workload.openmp_time > 0 and count(Thread) > threads;
  action: openmp_threads;
  value: threads;
  title: "Run OpenMP with one thread for each CPU that it has, {{ threads }} in all";
  apply: "Start it with OMP_NUM_THREADS={{ threads }}.";
}

experiment share_out_iterations (Workload workload) {
  proves: load_imbalance;
  condition: workload.openmp_time > 0;
  action: openmp_schedule;
  title: "Hand out OpenMP's iterations as threads come free";
  apply: "Write schedule(dynamic) on the loop, or start it with OMP_SCHEDULE=dynamic.";
}

experiment fit_go_to_its_cpus (Workload workload) {
  proves: cpu_throttled, cpu_contention;
  let threads = granted_cpus(workload); in
  condition: workload.go_runtime_time > 0 and threads < host.cpus;
  action: go_threads;
  value: threads;
  title: "Run Go with one thread for each CPU that it has, {{ threads }} in all";
  apply: "Start it with GOMAXPROCS={{ threads }}.";
}

experiment collect_less_often (Workload workload) {
  proves: garbage_collection;
  condition: workload.go_runtime_time > 0;
  action: go_collector;
  value: TRIAL_GOGC;
  title: "Let Go's heap grow further between collections";
  apply: "Start it with GOGC={{ TRIAL_GOGC }}, and with a higher GOMEMLIMIT or none.";
}

experiment larger_java_heap (Workload workload) {
  proves: garbage_collection;
  let resident = max_known(process.resident_memory where process in Process) ?? 0 B;
      heap = max(HEAP_GROWTH * resident, LEAST_HEAP);
  in
  condition: exists thread in Thread such that thread.name == "VM Thread";
  action: java_heap;
  value: heap;
  title: "Let Java's heap grow to {{ heap }}";
  apply: "Raise -Xmx, or remove it.";
}

experiment larger_node_pool (Workload workload) {
  proves: io_wait, queue_depth_too_low, serial_bottleneck, cpu_bound;
  let working =
        count(thread in Thread
          with surely(thread.process.name == "node"
              and thread.active_time >= MOSTLY * run.duration));
      threads = max(4 * DEFAULT_NODE_POOL, host.cpus);
  in
  condition:
    working >= DEFAULT_NODE_POOL
    and (holds(io_wait, workload) or workload.usable_cpus > working + 1);
  action: node_pool;
  value: threads;
  title: "Give Node's pool {{ threads }} threads";
  apply: "Start it with UV_THREADPOOL_SIZE={{ threads }}.";
}

experiment run_jobs_together (Workload workload) {
  proves: serial_bottleneck;
  let jobs = granted_cpus(workload); in
  condition: (runs_program("make") or runs_program("gmake")) and jobs > 1;
  action: make_jobs;
  value: jobs;
  title: "Let make run {{ jobs }} jobs at once";
  apply: "Run make -j{{ jobs }}, once every rule names all that it depends on.";
}

// fio

/// Most drives are near their best with this many requests in flight.
const TRIAL_DEPTH = 32;

experiment deeper_queue (Job job) {
  proves: queue_depth_too_low;
  let depth = max(TRIAL_DEPTH, 4 * job.depth); in
  condition: job.tool == "fio" and not job.synchronous;
  action: fio_depth;
  value: depth;
  title: "Raise fio's depth to {{ depth }}";
  apply: "Give the job iodepth={{ depth }}.";
}

experiment asynchronous_engine (Job job) {
  proves: queue_depth_too_low;
  condition: job.tool == "fio" and job.synchronous;
  action: fio_engine;
  value: TRIAL_DEPTH;
  title: "Give fio an asynchronous engine, and a depth of {{ TRIAL_DEPTH }}";
  apply: """
    Give the job ioengine={{ "libaio" if job.direct else "io_uring" }} and
    iodepth={{ TRIAL_DEPTH }}.
  """;
}

experiment more_fio_jobs (Job job) {
  proves: core_bound;
  let jobs = min(2 * job.threads, host.cpus); in
  condition: job.tool == "fio" and jobs > job.threads;
  action: fio_jobs;
  value: jobs;
  title: "Run {{ jobs }} of fio's jobs";
  apply: "Give the job numjobs={{ jobs }} and group_reporting.";
}

experiment bypass_the_cache (Job job) {
  proves: page_cache_measured, queue_depth_too_low;
  condition: job.tool == "fio" and not job.direct;
  action: fio_direct;
  title: "Have fio bypass the page cache";
  apply: "Give the job direct=1. It then measures the drive, even if that is slower.";
}
