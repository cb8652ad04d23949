//! A lock that a signal handler cannot deadlock on.

use core::cell::UnsafeCell;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::libc;

const NOBODY: usize = 0;

pub struct Lock<T> {
    owner: AtomicUsize,
    value: UnsafeCell<T>,
}

// SAFETY: only the owner reaches the value.
unsafe impl<T> Sync for Lock<T> {}

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self { owner: AtomicUsize::new(NOBODY), value: UnsafeCell::new(value) }
    }

    /// `None` in a signal handler that has interrupted the owner.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        let result = self.hold(work)?;
        self.release();
        Some(result)
    }

    /// Does the work, and keeps the lock until `release`.
    pub fn hold<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        // SAFETY: it only reads the thread's own pointer.
        let thread = unsafe { libc::pthread_self() };
        while let Err(owner) = self.owner.compare_exchange(NOBODY, thread, Acquire, Relaxed) {
            if owner == thread {
                return None;
            }
            // SAFETY: it takes nothing.
            unsafe { libc::sched_yield() };
        }
        // SAFETY: this thread has just become the owner.
        Some(work(unsafe { &mut *self.value.get() }))
    }

    pub fn release(&self) {
        self.owner.store(NOBODY, Release);
    }
}
