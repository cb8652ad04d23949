# What xio must know by name to read other profilers' output. Case does not matter.

# The events whose samples are shares of the time on a CPU. A clock's period is in nanoseconds.
time_events: ["cycles*", "*/cycles*", "*cpu-cycles*", "ref-cycles*", "cpu_clk_unhalted*",
  "cpu-clock*", "task-clock*"]
clock_events: ["cpu-clock*", "task-clock*"]

# A CPU that has nothing to do is in one of these.
idle_threads: [swapper, "swapper/*"]
idle_functions: ["intel_idle*", "*native_safe_halt", "default_idle*", "acpi_idle*", poll_idle,
  "mwait_idle*", cpuidle_enter_state, acpi_processor_ffh_cstate_enter]

# Folded stacks need not mark the kernel's frames. Those begin at one of these.
kernel_entries: ["entry_syscall*", do_syscall_64, "system_call_fastpath", tracesys, "asm_exc_*",
  "asm_sysvec_*", asm_common_interrupt, page_fault, async_page_fault, apic_timer_interrupt,
  ret_from_intr, "ret_from_fork*", "el0*_sync*", "el0*_irq*", "__x64_sys_*", "__arm64_sys_*"]

# Stacks that nearly all end in these are of blocked threads, and are no profile of the CPU.
blocking_functions: [schedule, __schedule, "finish_task_switch*", __switch_to]

# Folded stacks name no files. A function with one of these names is taken to be in that library.
libraries:
  libc.so: ["__*", "_io_*", "_int_*", "pthread_*", "mem???", memmove, "str???", "mall*", calloc,
    realloc, free, cfree, "operator new*", "operator delete*", "open", "open64", "close", "*stat",
    "*stat64", "lseek*", "pread64", "pwrite64", "sendto", "sendmsg", "recvfrom", "recvmsg",
    "epoll_*", poll, select, ioctl, sched_yield, "mmap*", munmap, madvise, brk, fork, execve]
  libpython3.so: ["py*_*", "_py*"]
  libgomp.so: ["gomp_*"]
