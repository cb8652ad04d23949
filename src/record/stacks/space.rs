//! One process's code, and the unwinding of its stacks by their DWARF call frame information.

use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use framehop::FrameAddress;

use super::code::Code;
use super::python::Python;
use crate::linux::code::module::Module;
use crate::linux::code::unwinder::{Registers, Snapshot, Unwinder};
use crate::linux::procfs::Procfs;
use crate::linux::task::Mapping;

const MAX_DEPTH: usize = 48;
/// An interpreter's outer frames only run the script, whose own frames say more.
const MAX_INTERPRETER_DEPTH: usize = 8;
/// An unknown address means that code was loaded, but a JIT or a bad unwind gives them all the
/// time.
const REREAD_AFTER: Duration = Duration::from_millis(250);
/// How far up the stack a saved frame pointer is looked for, and how far above itself it may point.
const FRAME_SEARCH_BYTES: u64 = 1024;
const LARGEST_FRAME_BYTES: u64 = 1 << 20;

pub struct AddressSpace {
    pid: u32,
    mapped: Vec<MappedCode>,
    created_at: Instant,
    read_at: Option<Instant>,
    unwinder: Unwinder,
    python: Option<Python>,
}

struct MappedCode {
    range: Range<u64>,
    /// What is added to the file's addresses in this process.
    bias: u64,
    module: usize,
    /// It has no file, so a JIT compiler made it.
    is_generated: bool,
}

struct Walk {
    /// From the leaf up.
    addresses: Vec<u64>,
    left_known_code: bool,
}

impl AddressSpace {
    pub fn new(pid: u32) -> Self {
        Self {
            pid,
            mapped: Vec::new(),
            created_at: Instant::now(),
            read_at: None,
            unwinder: Unwinder::default(),
            python: None,
        }
    }

    /// The indices of the stack's locations, from the leaf up.
    pub fn unwind(&mut self, snapshot: &Snapshot, proc: &Procfs, code: &mut Code) -> Vec<usize> {
        let mut walk = self.walk(snapshot);
        if walk.left_known_code && self.may_be_stale() && self.read_mappings(proc, code) {
            walk = self.walk(snapshot);
        }
        let locate = |address: u64| {
            let mapped = self.find(address)?;
            Some(if mapped.is_generated {
                code.locate_generated(self.pid, address, proc)
            } else {
                code.locate(mapped.module, address.wrapping_sub(mapped.bias))
            })
        };
        walk.addresses.into_iter().filter_map(locate).collect()
    }

    /// As [`Self::unwind`], with an interpreter's frames in place of those that started it.
    pub fn unwind_thread(
        &mut self,
        tid: u32,
        snapshot: &Snapshot,
        proc: &Procfs,
        code: &mut Code,
    ) -> Vec<usize> {
        let mut calls = self.unwind(snapshot, proc, code);
        let Some(python) = &mut self.python else { return calls };
        let in_script = python.calls(tid, code);
        let is_interpreter = |&call: &usize| Python::may_be_in(code.location(call).module_name());
        if !in_script.is_empty()
            && let Some(first) = calls.iter().position(is_interpreter)
        {
            let in_interpreter = calls[first..].iter().take_while(|call| is_interpreter(call));
            calls.truncate(first + in_interpreter.take(MAX_INTERPRETER_DEPTH).count());
        }
        calls.extend(in_script);
        calls
    }

    pub fn has_interpreter(&self) -> bool {
        self.python.is_some()
    }

    /// A young process changes its code all at once, with exec and the dynamic linker.
    fn may_be_stale(&self) -> bool {
        let pause = REREAD_AFTER.min(self.created_at.elapsed() / 4);
        self.read_at.is_none_or(|read_at| read_at.elapsed() >= pause)
    }

    /// It returns false if the process has gone, and then keeps what it had.
    pub fn read_mappings(&mut self, proc: &Procfs, code: &mut Code) -> bool {
        let mappings = proc.code_mappings(self.pid);
        self.read_at = Some(Instant::now());
        if mappings.is_empty() {
            return false;
        }
        self.mapped.clear();
        self.unwinder = Unwinder::default();
        for mapping in &mappings {
            self.add(mapping, proc, code);
        }
        true
    }

    pub fn add(&mut self, mapping: &Mapping, proc: &Procfs, code: &mut Code) {
        let Mapping { start, end, offset, .. } = *mapping;
        let entry = code.modules.entry((mapping.inode, mapping.path.clone()));
        let index = entry.index();
        let module = entry.or_insert_with(|| self.open(mapping, proc).and_then(Module::load));
        for replaced in
            self.mapped.extract_if(.., |old| old.range.start < end && start < old.range.end)
        {
            self.unwinder.remove(replaced.range.start);
        }
        let bias = module
            .as_ref()
            .and_then(|module| module.bias(start, offset, end - start))
            .unwrap_or(start);
        if let Some(module) = module {
            self.unwinder.add(module.unwind_tables(start..end, bias));
        }
        let is_generated = mapping.path.is_empty() || mapping.path.starts_with("[anon");
        self.mapped.push(MappedCode { range: start..end, bias, module: index, is_generated });
        if self.python.is_none() && mapping.path.rsplit('/').next().is_some_and(Python::may_be_in) {
            self.python = Some(Python::new(self.pid));
        }
    }

    /// The process's own view of the file comes first, since in a container that is not xio's.
    fn open(&self, mapping: &Mapping, proc: &Procfs) -> Option<File> {
        let Mapping { start, end, path, .. } = mapping;
        if !path.starts_with('/') {
            return None;
        }
        let mut places = vec![
            proc.path(format!("{}/map_files/{start:x}-{end:x}", self.pid)),
            proc.path(format!("{}/root{path}", self.pid)),
        ];
        if fs::metadata(path).is_ok_and(|file| file.ino() == mapping.inode) {
            places.push(PathBuf::from(path));
        }
        places.iter().filter(|place| place.is_file()).find_map(|place| File::open(place).ok())
    }

    fn find(&self, address: u64) -> Option<&MappedCode> {
        self.mapped.iter().find(|mapped| mapped.range.contains(&address))
    }

    fn walk(&mut self, snapshot: &Snapshot) -> Walk {
        let mut addresses = Vec::new();
        let mut registers = snapshot.registers;
        let has_all_registers = registers.frame_pointer != 0;
        let mut frame = FrameAddress::from_instruction_pointer(snapshot.program_counter);
        while self.find(frame.address_for_lookup()).is_some() {
            addresses.push(frame.address_for_lookup());
            if !has_all_registers && registers.frame_pointer < registers.stack_pointer {
                self.guess_frame(snapshot, &mut registers);
            }
            match self.unwinder.caller(frame, &mut registers, snapshot) {
                Some(caller) if addresses.len() < MAX_DEPTH => frame = caller,
                _ => return Walk { addresses, left_known_code: false },
            }
        }
        Walk { addresses, left_known_code: true }
    }

    /// A frame record is an address further up the stack, with a return address beside it.
    fn guess_frame(&self, snapshot: &Snapshot, registers: &mut Registers) {
        let return_address =
            |slot: u64| snapshot.word_at(slot + 8).filter(|&address| self.find(address).is_some());
        let points_up = |slot: u64| {
            snapshot
                .word_at(slot)
                .is_some_and(|saved| saved > slot && saved - slot < LARGEST_FRAME_BYTES)
        };
        let bottom = registers.stack_pointer;
        let mut slots = (bottom..bottom.saturating_add(FRAME_SEARCH_BYTES)).step_by(8);
        let record = slots.find(|&slot| points_up(slot) && return_address(slot).is_some());
        registers.frame_pointer = record.unwrap_or(0);
    }
}
