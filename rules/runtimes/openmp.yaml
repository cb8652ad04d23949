# GCC's, LLVM's and Intel's OpenMP.
runtimes:
  - name: openmp
    code:
      libraries: &libraries ["libgomp*", "libomp*", "libiomp*"]

    # These libraries come stripped. A thread that is in one of them, and in none of its locks,
    # waits for the other threads.
    running:
      - activity: lock_call
        function: &locks ["gomp_critical*", "omp_set_lock*", "kmpc_critical*"]
      - { activity: barrier_call, function: &barriers ["gomp_barrier*", "kmpc_barrier*"] }
      - { activity: barrier_call, library: *libraries, depth: 1 }
      - { counts: openmp_time, library: *libraries, depth: 16 }
    waiting:
      - { activity: lock_wait, call: futex, function: *locks }
      - { activity: barrier_wait, call: futex, function: *barriers }
      - { activity: barrier_wait, call: futex, library: *libraries, depth: 2 }

    tests:
      - { name: spinning at a barrier, stack: ["? in libgomp.so.1", solve], expect: barrier_call }
      - name: a loop's body
        stack: [solve._omp_fn.0, GOMP_parallel in libgomp.so.1]
        expect: computing
      - name: a critical section
        call: futex
        stack: ["? in libgomp.so.1", GOMP_critical_start in libgomp.so.1, solve._omp_fn.0]
        expect: lock_wait
