//! Steps from a frame to its caller's, on x86-64 and on arm64.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use framehop::aarch64::{CacheAarch64, PtrAuthMask, UnwindRegsAarch64, UnwinderAarch64};
use framehop::x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64};
use framehop::{FrameAddress, Unwinder as _};
use linux_perf_event_reader::SampleRecord;

use super::module::UnwindTables;
use crate::linux::task::BlockedCall;

/// How much of a stack is copied.
pub const STACK_BYTES: usize = 8192;
/// The highest address of a user's code on arm64. The bits above it may hold a signature.
const HIGHEST_ARM_ADDRESS: u64 = (1 << 48) - 1;

/// The registers' numbers in `PERF_REG_X86_*` or `PERF_REG_ARM64_*`.
pub struct RegisterNumbers {
    pub frame_pointer: u64,
    pub stack_pointer: u64,
    pub program_counter: u64,
    pub link: Option<u64>,
}

pub const REGISTERS: RegisterNumbers = if cfg!(target_arch = "aarch64") {
    RegisterNumbers { frame_pointer: 29, link: Some(30), stack_pointer: 31, program_counter: 32 }
} else {
    RegisterNumbers { frame_pointer: 6, stack_pointer: 7, program_counter: 8, link: None }
};

/// A thread's registers and the top of its stack.
#[derive(Default)]
pub struct Snapshot {
    pub program_counter: u64,
    pub registers: Registers,
    /// It begins at the stack pointer.
    pub stack: Vec<u8>,
}

/// `/proc` gives only the stack pointer, and the others are then zero.
#[derive(Clone, Copy, Default)]
pub struct Registers {
    pub stack_pointer: u64,
    pub frame_pointer: u64,
    /// On arm64, it holds the return address until a function saves that.
    pub link: u64,
}

impl Snapshot {
    pub fn of_sample(record: &SampleRecord<'_>) -> Option<Self> {
        let values = record.user_regs.as_ref()?;
        let (copy, used_bytes) = record.user_stack?;
        Some(Self {
            program_counter: values.get(REGISTERS.program_counter)?,
            registers: Registers {
                stack_pointer: values.get(REGISTERS.stack_pointer)?,
                frame_pointer: values.get(REGISTERS.frame_pointer)?,
                link: REGISTERS.link.and_then(|number| values.get(number)).unwrap_or(0),
            },
            stack: copy.as_slice().get(..usize::try_from(used_bytes).ok()?)?.to_vec(),
        })
    }

    pub fn of_blocked_thread(memory: Option<&File>, call: &BlockedCall) -> Self {
        let mut stack = vec![0; STACK_BYTES];
        let length = memory.and_then(|memory| memory.read_at(&mut stack, call.stack_pointer).ok());
        stack.truncate(length.unwrap_or(0));
        let registers = Registers { stack_pointer: call.stack_pointer, ..Registers::default() };
        Self { program_counter: call.program_counter, registers, stack }
    }

    pub fn word_at(&self, address: u64) -> Option<u64> {
        let offset = usize::try_from(address.checked_sub(self.registers.stack_pointer)?).ok()?;
        Some(u64::from_ne_bytes(*self.stack.get(offset..)?.first_chunk()?))
    }
}

/// A cache is large, so each is made when it is first needed.
pub enum Unwinder {
    X86(UnwinderX86_64<Arc<[u8]>>, Option<CacheX86_64>),
    Arm(UnwinderAarch64<Arc<[u8]>>, Option<CacheAarch64>),
}

impl Default for Unwinder {
    fn default() -> Self {
        if cfg!(target_arch = "aarch64") {
            Self::Arm(UnwinderAarch64::new(), None)
        } else {
            Self::X86(UnwinderX86_64::new(), None)
        }
    }
}

impl Unwinder {
    pub fn add(&mut self, tables: UnwindTables) {
        match self {
            Self::X86(unwinder, _) => unwinder.add_module(tables),
            Self::Arm(unwinder, _) => unwinder.add_module(tables),
        }
    }

    pub fn remove(&mut self, start: u64) {
        match self {
            Self::X86(unwinder, _) => unwinder.remove_module(start),
            Self::Arm(unwinder, _) => unwinder.remove_module(start),
        }
    }

    /// The caller of `frame`. The registers become the caller's.
    pub fn caller(
        &mut self,
        frame: FrameAddress,
        registers: &mut Registers,
        snapshot: &Snapshot,
    ) -> Option<FrameAddress> {
        let mut read = |address| snapshot.word_at(address).ok_or(());
        let Registers { stack_pointer, frame_pointer, link } = *registers;
        let return_address = match self {
            Self::X86(unwinder, cache) => {
                let mut state =
                    UnwindRegsX86_64::new(frame.address(), stack_pointer, frame_pointer);
                let found = unwinder.unwind_frame(
                    frame,
                    &mut state,
                    cache.get_or_insert_default(),
                    &mut read,
                );
                *registers =
                    Registers { stack_pointer: state.sp(), frame_pointer: state.bp(), link };
                found
            }
            Self::Arm(unwinder, cache) => {
                let mask = PtrAuthMask::from_max_known_address(HIGHEST_ARM_ADDRESS);
                let mut state = UnwindRegsAarch64::new_with_ptr_auth_mask(
                    mask,
                    link,
                    stack_pointer,
                    frame_pointer,
                );
                let found = unwinder.unwind_frame(
                    frame,
                    &mut state,
                    cache.get_or_insert_default(),
                    &mut read,
                );
                *registers = Registers {
                    stack_pointer: state.sp(),
                    frame_pointer: state.fp(),
                    link: state.lr(),
                };
                found
            }
        };
        FrameAddress::from_return_address(return_address.ok()??)
    }
}
