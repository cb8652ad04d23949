//! Names the functions of a stripped file after the static probes (USDT) that lie in them.
//!
//! Debian's CPython has no symbol for its garbage collector, but it has the probe `gc__start`.

use std::collections::HashMap;
use std::ops::Range;

use addr2line::gimli::{BaseAddresses, EhFrame, EhFrameHdr, NativeEndian, UnwindSection};
use object::{Object, ObjectSection};

use super::module::Elf;

/// The opcode of `jmp` with a distance of four bytes, and the length of that instruction.
const JUMP: u8 = 0xe9;
const JUMP_BYTES: usize = 5;
const NOTE_HEADER_BYTES: usize = 12;
/// A note's owner, with its terminator.
const OWNER: &[u8] = b"stapsdt\0";
/// The probe's address, a base and a semaphore come before its names.
const ADDRESSES_BYTES: usize = 24;

/// The addresses of each function that holds a probe, with a name such as `python:gc__start`.
pub fn functions(elf: &Elf<'_>) -> Option<Vec<(Range<u64>, String)>> {
    let probes = probes(elf.section_by_name(".note.stapsdt")?.data().ok()?);
    let frames = elf.section_by_name(".eh_frame")?;
    let index = elf.section_by_name(".eh_frame_hdr")?;
    let bases =
        BaseAddresses::default().set_eh_frame(frames.address()).set_eh_frame_hdr(index.address());
    let frames = EhFrame::new(frames.data().ok()?, NativeEndian);
    let index = EhFrameHdr::new(index.data().ok()?, NativeEndian).parse(&bases, 8).ok()?;
    let table = index.table()?;
    let function_at = |address| {
        let entry =
            table.fde_for_address(&frames, &bases, address, EhFrame::cie_from_offset).ok()?;
        Some(entry.initial_address()..entry.end_address())
    };
    let text = elf.section_by_name(".text")?;
    let mut functions = Vec::new();
    for (address, name) in probes {
        let Some(part) = function_at(address) else { continue };
        let code =
            text.data_range(part.start, part.end - part.start).ok().flatten().unwrap_or_default();
        // A jump to the start of a function is a call of it.
        let entered = jump_targets(code, part.start)
            .filter_map(|target| function_at(target).filter(|other| other.start != target));
        if let Some(other_part) = most_common(entered.filter(|other| *other != part)) {
            functions.push((other_part, name.clone()));
        }
        functions.push((part, name));
    }
    Some(functions)
}

/// GCC moves a function's rare paths, and so its probes, into a part of their own, which jumps back
/// into the main part. This finds all that looks like such a jump on x86-64, and a little more.
fn jump_targets(code: &[u8], start: u64) -> impl Iterator<Item = u64> {
    (start..).zip(code.windows(JUMP_BYTES)).filter_map(|(address, bytes)| {
        let (&JUMP, distance) = bytes.split_first()? else { return None };
        let distance = i32::from_le_bytes(distance.try_into().ok()?);
        (address + JUMP_BYTES as u64).checked_add_signed(distance.into())
    })
}

fn most_common(functions: impl Iterator<Item = Range<u64>>) -> Option<Range<u64>> {
    let mut counts: HashMap<Range<u64>, usize> = HashMap::new();
    for function in functions {
        *counts.entry(function).or_default() += 1;
    }
    let repeated = counts.into_iter().filter(|&(_, count)| count > 1);
    repeated.max_by_key(|(function, count)| (*count, function.start)).map(|(function, _)| function)
}

fn probes(mut notes: &[u8]) -> Vec<(u64, String)> {
    let mut probes = Vec::new();
    while let Some(description) = next_description(&mut notes) {
        let Some((addresses, names)) = description.split_at_checked(ADDRESSES_BYTES) else { break };
        let Some(&address) = addresses.first_chunk() else { break };
        let provider_and_name: Vec<_> =
            names.split(|&byte| byte == 0).take(2).map(String::from_utf8_lossy).collect();
        probes.push((u64::from_ne_bytes(address), provider_and_name.join(":")));
    }
    probes
}

fn next_description<'n>(notes: &mut &'n [u8]) -> Option<&'n [u8]> {
    let header = notes.split_off(..NOTE_HEADER_BYTES)?;
    let length = u32::from_ne_bytes(*header[4..].first_chunk()?) as usize;
    notes.split_off(..OWNER.len()).filter(|&owner| owner == OWNER)?;
    notes.split_off(..length.next_multiple_of(4))
}
