# Linux: what its stack says of a running thread, and what a system call says of a blocked one.
# Among these patterns the first that matches counts.
runtimes:
  - name: kernel
    running:
      # A read that has to free memory first is reclaim, so this comes before the calls.
      - activity: reclaim
        kernel: [try_to_free_pages, try_to_free_mem_cgroup_pages, try_to_compact_pages,
          do_swap_page]
      - activity: flush_call
        kernel:
          [vfs_fsync_range, do_fsync, ext4_sync_file, xfs_file_fsync, btrfs_sync_file, ksys_sync,
           "*sys_fsync", "*sys_fdatasync", "*sys_msync"]
      - activity: spawn
        kernel: [kernel_clone, "*sys_execve", do_exit, ret_from_fork]
      - activity: fault
        kernel:
          ["*exc_page_fault", handle_mm_fault, do_page_fault, vm_mmap_pgoff,
           "*sys_munmap", "*sys_madvise", "*sys_brk", "*sys_mremap"]
      - activity: lock_call
        kernel: [rwsem_down_write_slowpath, rwsem_down_read_slowpath]
      - activity: io_call
        kernel: [ksys_read, ksys_write, vfs_read, vfs_write, vfs_readv, vfs_writev]
      - activity: socket_call
        kernel:
          ["*sys_send*", "*sys_recv*", "*sys_connect", "*sys_accept*", "*sys_socket", sock_close,
           "*sys_shutdown", "*sys_?etsockopt"]
      - activity: system_call
        kernel:
          ["*sys_*stat", "*sys_*statat", "*sys_statx", "*sys_open*", "*sys_close", "*sys_lseek",
           "*sys_*access*", "*sys_readlink*", "*sys_getdents*", "*sys_getcwd", "*sys_get*id",
           "*sys_getrandom", "*sys_getrusage", "*sys_times", "*sys_clock_gettime", "*sys_fcntl",
           "*sys_ioctl", "*sys_rt_sig*", "*sys_chdir", "*sys_mkdir*", "*sys_*uname", "*sys_umask",
           "*sys_flock", "*sys_*chmod*", "*sys_utimensat", __fput]

      # A profile without stacks shows only the innermost function, so those are named too.
      - { activity: reclaim, kernel: ["shrink_*_list", shrink_lruvec, "isolate_*pages*", compact_zone] }
      - activity: fault
        kernel: ["clear_page_*", __handle_mm_fault, do_user_addr_fault, do_anonymous_page,
          "zap_pte_range", unmap_page_range]
      - activity: system_call
        kernel: [link_path_walk, path_lookupat, path_openat, filename_lookup, "__d_lookup*", vfs_statx]
      - { activity: spin, kernel: &spinning ["*queued_spin_lock_slowpath", osq_lock, "*_spin_on_owner"] }

      - { counts: kernel_spin_time, kernel: *spinning }
      - counts: kernel_copy_time
        kernel: ["copy_user_*", "rep_movs_*", "_copy_*_iter", "copy_page_*_iter*", "__arch_copy_*_user",
          "copy_folio_from_iter*"]
      - counts: kernel_entry_time
        kernel_depth: 1
        kernel: ["entry_syscall*", do_syscall_64, "syscall_*_user_mode*", syscall_return_via_sysret,
          "entry_sysretq*", el0_svc_common]

    waiting:
      - { activity: lock_wait, call: futex, detail: lock_pi }
      - { activity: lock_wait, call: flock }
      - { activity: lock_wait, call: fcntl, detail: wait_for_lock }
      - { activity: flush_wait, call: [fsync, fdatasync, msync, sync, syncfs] }
      - { activity: sleep, call: [nanosleep, clock_nanosleep] }
      - { activity: sleep, call: ["*poll", "*select*"], detail: no_descriptors }
      - { activity: async_wait, call: [io_getevents, io_pgetevents, io_uring_enter] }
      - { activity: socket_wait, call: ["recv*", "send*", connect] }
      - { activity: socket_wait, call: &transfers ["*read*", "*write*"], object: socket }
      # A write to a file that was opened with O_SYNC or O_DSYNC.
      - { activity: flush_wait, call: "*write*", detail: sync }

      # A parent in vfork cannot be interrupted, and yet waits for no disk.
      - { activity: idle, call: [clone, clone3, vfork] }
      - { activity: idle, kernel: ["*vfork*", kernel_clone, wait_for_completion_state] }
      # These waits can come in the middle of any call.
      - { activity: lock_wait, kernel: ["rwsem_down*", "*mutex_lock*"] }
      - { activity: page_wait, kernel: ["*over_high*", reclaim_throttle, "*swap*"] }

      - { activity: disk_wait, call: *transfers, object: file }
      - activity: flush_wait
        uninterruptible: true
        kernel: ["jbd2_log_wait*", "xlog_*", "*sync*"]
      - { activity: page_wait, uninterruptible: true, call: none }
      - { activity: disk_wait, uninterruptible: true }

      # Without the right to trace a thread its call is not known, and only the wait channel tells.
      - { activity: sleep, call: "", kernel: "*nanosleep*" }
      - { activity: socket_wait, call: "", kernel: ["sk_wait*", "sk_stream*", wait_woken] }
      - { activity: async_wait, call: "", kernel: [read_events, "io_cqring*"] }

      - { counts: small_io_wait_time, call: *transfers, detail: direct, request_below: 4096 }
      - { counts: direct_write_wait_time, call: "*write*", detail: direct }

    tests:
      - name: a read that reclaims memory
        kernel: [shrink_node, try_to_free_pages, filemap_read, vfs_read, ksys_read]
        expect: reclaim
      - { name: a page fault, kernel: [clear_page_erms, handle_mm_fault], expect: fault }
      - { name: an unmapping, kernel: [__x64_sys_munmap, do_syscall_64], expect: fault }
      - { name: a flush, call: fdatasync, object: file, expect: flush_wait }
      - name: a synchronous write
        call: pwrite64
        object: file
        details: [sync]
        expect: flush_wait
      - { name: a read from a socket, call: read, object: socket, expect: socket_wait }
      - { name: a read from a pipe, call: read, object: pipe, expect: idle }
      - name: a small read from a disk
        call: pread64
        object: file
        details: [direct]
        request_size: 512
        expect: disk_wait
        counts: [small_io_wait_time]
      - { name: a page's read, call: read, details: [direct], request_size: 4096, counts: [] }
      - { name: a major fault, call: none, uninterruptible: true, expect: page_wait }
      - { name: vfork, uninterruptible: true, kernel: [kernel_clone], expect: idle }
      - name: a sleep that is not traced
        waiting: true
        kernel: [hrtimer_nanosleep]
        expect: sleep
