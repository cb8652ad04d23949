# Go. A goroutine that waits for a Mutex leaves its thread idle, so a lock that is held for long is
# found by the threads' taking turns, or by their being woken for nothing.
runtimes:
  - name: go
    code:
      functions: ["runtime.*", "runtime/*", "syscall.*", "internal/*", "os.*", "sync.*", "time.*"]
      source_files: ["/usr/lib/go*", "/usr/local/go/*", "/usr/share/go-*"]

    running:
      - activity: garbage_collection
        function:
          ["runtime.gcBgMarkWorker*", "runtime.gcDrain*", "runtime.gcAssist*", "runtime.gcStart*",
           "runtime.gcMark*", runtime.scanobject, "runtime.markroot*", runtime.bgsweep,
           runtime.sweepone, "runtime.(?sweepLocked).sweep", runtime.bgscavenge,
           "runtime.gcWriteBarrier*", "runtime.wbBufFlush*", "runtime.bulkBarrierPreWrite*"]
        depth: 16
      - { activity: spin, function: ["*sync.(?Mutex).lockSlow", "*sync.(?Mutex).unlockSlow"] }
      - activity: io_call
        function: [syscall.read, syscall.write, syscall.pread, syscall.pwrite]
      - activity: socket_call
        function: [syscall.connect, syscall.accept4, syscall.socket, "syscall.?etsock*"]
      - activity: system_call
        function:
          [syscall.openat, syscall.Close, "syscall.*stat*", syscall.Seek, syscall.Getdents,
           "syscall.Get*id", syscall.fcntl]
      - { counts: go_runtime_time, function: "runtime.*", depth: 16 }
    waiting:
      - { activity: housekeeping, function: [runtime.sysmon, runtime.usleep] }
      - { counts: task_wait_time, call: futex, function: "runtime.find?unnable" }

    tests:
      - name: a write
        stack: [syscall.Syscall, syscall.write, os.(*File).Write, main.save]
        expect: io_call
        where: main.save
      - name: a mark worker
        stack: [runtime.greyobject, runtime.scanobject, runtime.gcDrain]
        expect: garbage_collection
      - { name: the monitor, call: nanosleep, stack: [runtime.usleep], expect: housekeeping }
      - name: a thread with no goroutine to run
        call: futex
        stack: [runtime.futex, runtime.notesleep, runtime.mPark, runtime.findRunnable]
        counts: [task_wait_time]
