//! perf's own file. It holds addresses and no names, so those come from this machine's files,
//! where their build ids show them to be the ones that ran.

use std::collections::HashMap;
use std::io::Cursor;

use framehop::FrameAddress;
use linux_perf_data::{AttributeDescription, PerfFile, PerfFileReader, PerfFileRecord};
use linux_perf_event_reader::{CpuMode, EventRecord, RawData, SampleRecord};
use perf_event_open_sys::bindings::{PERF_CONTEXT_KERNEL, PERF_CONTEXT_MAX};

use super::symbols::{Mapping, Symbols};
use super::{Call, Profile, perf_sizes};
use crate::import::{ParseError, Runs};
use crate::linux::code::unwinder::Snapshot;
use crate::model::Note;

const MAX_DEPTH: usize = 127;

pub fn read(bytes: &[u8]) -> Runs {
    let damaged = |cause: String| {
        let help = "give its listing: perf script | xio diagnose -";
        ParseError::new(format!("this perf.data cannot be read: {cause}"), help)
    };
    if perf_sizes::is_of_pipe(bytes) {
        return Err(damaged("it was written to a pipe".into()));
    }
    if perf_sizes::check(bytes).is_none() {
        return Err(damaged("it is cut, or perf did not finish it".into()));
    }
    read_samples(bytes).map_err(|error| damaged(error.to_string()))?.finish("perf.data")
}

fn read_samples(bytes: &[u8]) -> Result<Profile, linux_perf_data::Error> {
    let PerfFileReader { mut perf_file, mut record_iter } =
        PerfFileReader::parse_file(Cursor::new(bytes))?;
    let mut profile = Profile::default();
    let is_taken =
        |event: &AttributeDescription| profile.takes_event(event.name().unwrap_or("cycles"));
    let taken: Vec<bool> = perf_file.event_attributes().iter().map(is_taken).collect();
    let mut machine = Machine::of(&perf_file)?;
    while let Some(record) = record_iter.next_record(&mut perf_file)? {
        let PerfFileRecord::EventRecord { attr_index, record } = record else { continue };
        match record.parse()? {
            EventRecord::Sample(sample) if taken.get(attr_index) == Some(&true) => {
                machine.add_sample(&sample, &mut profile);
            }
            other => machine.follow(&other),
        }
    }
    let missing = machine.symbols.missing_files();
    if let Some(first) = missing.first() {
        profile.notes.push(Note::caveat(format!(
            "This machine lacks {} of the programs and libraries that perf sampled, such as \
             {first}. To name their functions, run perf script where it was recorded.",
            missing.len()
        )));
    }
    Ok(profile)
}

/// The processes of the machine that was sampled, as they stand at the latest record.
struct Machine {
    symbols: Symbols,
    thread_names: HashMap<i32, String>,
}

impl Machine {
    fn of(file: &PerfFile) -> Result<Self, linux_perf_data::Error> {
        let files = file.build_ids()?.into_values();
        let build_ids =
            files.map(|file| (String::from_utf8_lossy(&file.path).into(), file.build_id));
        Ok(Self { symbols: Symbols::new(build_ids.collect()), thread_names: HashMap::new() })
    }

    fn follow(&mut self, record: &EventRecord<'_>) {
        let text = |bytes: &RawData<'_>| String::from_utf8_lossy(&bytes.as_slice()).into_owned();
        match record {
            EventRecord::Comm(named) => {
                self.thread_names.insert(named.tid, text(&named.name));
                if named.is_execve {
                    self.symbols.forget(named.pid);
                }
            }
            EventRecord::Fork(fork) => {
                let name = self.thread_names.get(&fork.ptid).cloned().unwrap_or_default();
                self.thread_names.insert(fork.tid, name);
                self.symbols.fork(fork.ppid, fork.pid);
            }
            EventRecord::Mmap(map) => {
                let (start, length, offset) = (map.address, map.length, map.page_offset);
                self.symbols
                    .map(map.pid, &Mapping { start, length, offset, path: text(&map.path) });
            }
            EventRecord::Mmap2(map) => {
                let (start, length, offset) = (map.address, map.length, map.page_offset);
                self.symbols
                    .map(map.pid, &Mapping { start, length, offset, path: text(&map.path) });
            }
            _ => {}
        }
    }

    fn add_sample(&mut self, sample: &SampleRecord<'_>, profile: &mut Profile) {
        let pid = sample.pid.unwrap_or_default();
        if pid == 0 {
            return;
        }
        if let Some(nanoseconds) = sample.timestamp {
            profile.saw_time(nanoseconds as f64 * 1e-9);
        }
        profile.is_timed &= sample.period.is_some();
        let calls = self.calls_of(pid, sample);
        let name = sample.tid.and_then(|tid| self.thread_names.get(&tid));
        profile.add(name.map_or("", String::as_str), calls, sample.period.unwrap_or(1) as f64, 1.0);
    }

    /// The kernel walks frame pointers. With `--call-graph dwarf`, it copies the stack instead.
    fn calls_of(&mut self, pid: i32, sample: &SampleRecord<'_>) -> Vec<Call> {
        let mut entries = Vec::new();
        if let Some(chain) = sample.callchain {
            entries.extend((0..chain.len()).filter_map(|index| chain.get(index)));
        }
        let snapshot = Snapshot::of_sample(sample);
        let mut is_in_kernel = sample.cpu_mode == CpuMode::Kernel;
        if entries.is_empty() && (is_in_kernel || snapshot.is_none()) {
            entries.extend(sample.ip);
        }
        let mut calls = Vec::new();
        let mut is_leaf = true;
        for entry in entries {
            if entry >= PERF_CONTEXT_MAX {
                is_in_kernel = entry == PERF_CONTEXT_KERNEL;
                is_leaf = true;
                continue;
            }
            // A return address may lie just past the end of the function that made the call.
            let address =
                if std::mem::take(&mut is_leaf) { entry } else { entry.saturating_sub(1) };
            if is_in_kernel {
                calls.push(self.symbols.kernel_call(address));
            } else {
                calls.push(self.symbols.call(pid, address));
            }
        }
        if let Some(snapshot) = snapshot {
            let mut registers = snapshot.registers;
            let mut frame = Some(FrameAddress::from_instruction_pointer(snapshot.program_counter));
            while let Some(current) = frame.filter(|_| calls.len() < MAX_DEPTH) {
                calls.push(self.symbols.call(pid, current.address_for_lookup()));
                frame = self.symbols.caller(pid, current, &mut registers, &snapshot);
            }
        }
        calls
    }
}
