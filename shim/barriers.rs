//! The functions that could observe a file, change what a descriptor means, wait for another
//! process or wake one. Each settles the buffers, and then jumps to the original with its
//! registers and stack untouched. So one piece of code serves every signature, and `vfork` too.

use core::arch::naked_asm;

use crate::buffers;
use crate::libc::{SavedErrno, Symbol};

macro_rules! barriers {
    ($($name:ident)*) => {$(
        const _: () = {
            static SYMBOL: Symbol = Symbol::named(concat!(stringify!($name), "\0"));

            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name() {
                #[cfg(target_arch = "x86_64")]
                naked_asm!("lea r11, [rip + {}]", "jmp {}", sym SYMBOL, sym settle_and_jump);
                #[cfg(target_arch = "aarch64")]
                naked_asm!("adrp x9, {0}", "add x9, x9, :lo12:{0}", "b {1}", sym SYMBOL,
                    sym settle_and_jump);
            }
        };
    )*};
}

barriers! {
    // Other ways to move a file's bytes or its offset
    pread pread64 __pread_chk __pread64_chk pwrite pwrite64 readv writev
    preadv preadv64 preadv2 preadv64v2 pwritev pwritev64 pwritev2 pwritev64v2
    sendfile sendfile64 splice copy_file_range lseek lseek64 ioctl syscall
    dprintf vdprintf __dprintf_chk __vdprintf_chk backtrace_symbols_fd
    aio_read aio_read64 aio_write aio_write64 aio_fsync aio_fsync64 lio_listio lio_listio64
    // A file's size, times and name
    stat stat64 lstat lstat64 fstat fstat64 fstatat fstatat64 statx
    __xstat __xstat64 __lxstat __lxstat64 __fxstat __fxstat64 __fxstatat __fxstatat64
    truncate truncate64 ftruncate ftruncate64 fallocate fallocate64
    posix_fallocate posix_fallocate64 utime utimes futimes utimensat futimens
    rename renameat renameat2 link linkat symlink symlinkat unlink unlinkat remove
    mkdir mkdirat rmdir chmod fchmod fchmodat
    // Descriptors
    creat creat64 __open_2 __open64_2 __openat_2 __openat64_2 fopen fopen64 fdopen
    close close_range closefrom dup2 dup3 fcntl fcntl64 flock lockf lockf64
    // Starting and ending
    _Fork vfork clone daemon forkpty execl execlp execle fexecve execveat system popen pclose
    _exit _Exit quick_exit abort __assert_fail raise kill killpg sigqueue tgkill pthread_kill
    // Waiting for another process, or waking one
    wait waitpid waitid wait3 wait4 pause sigsuspend sigwait sigwaitinfo sigtimedwait
    sleep usleep nanosleep clock_nanosleep poll __poll_chk ppoll __ppoll_chk select pselect
    epoll_wait epoll_pwait epoll_pwait2 accept accept4 connect shutdown
    send sendto sendmsg sendmmsg recv __recv_chk recvfrom __recvfrom_chk recvmsg recvmmsg
    eventfd_read eventfd_write sem_open semop semtimedop msgsnd msgrcv
    mq_send mq_timedsend mq_receive mq_timedreceive
}

extern "C" fn settled_original(symbol: &Symbol) -> usize {
    let _errno = SavedErrno::now();
    buffers::settle();
    symbol.function()
}

/// The symbol is in `r11`. `rax` counts the floating-point arguments of a variadic call.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "C" fn settle_and_jump() {
    naked_asm!(
        ".irp register, rax, rdi, rsi, rdx, rcx, r8, r9", "push \\register", ".endr",
        "sub rsp, 128",
        ".irp number, 0, 1, 2, 3, 4, 5, 6, 7", "movups [rsp + 16 * \\number], xmm\\number", ".endr",
        "mov rdi, r11",
        "call {}",
        "mov r11, rax",
        ".irp number, 0, 1, 2, 3, 4, 5, 6, 7", "movups xmm\\number, [rsp + 16 * \\number]", ".endr",
        "add rsp, 128",
        ".irp register, r9, r8, rcx, rdx, rsi, rdi, rax", "pop \\register", ".endr",
        "jmp r11",
        sym settled_original,
    );
}

/// The symbol is in `x9`.
#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C" fn settle_and_jump() {
    naked_asm!(
        ".irp register, x30, x8, x7, x6, x5, x4, x3, x2, x1, x0, q7, q6, q5, q4, q3, q2, q1, q0",
        "str \\register, [sp, #-16]!",
        ".endr",
        "mov x0, x9",
        "bl {}",
        "mov x16, x0",
        ".irp register, q0, q1, q2, q3, q4, q5, q6, q7, x0, x1, x2, x3, x4, x5, x6, x7, x8, x30",
        "ldr \\register, [sp], #16",
        ".endr",
        "br x16",
        sym settled_original,
    );
}
