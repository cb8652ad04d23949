//! The table of functions and lines that every Go program carries, even a stripped one.
//!
//! This is the layout since Go 1.18, as the package `debug/gosym` reads it.

use addr2line::gimli::{EndianSlice, LittleEndian, leb128};

use crate::model::Frame;

const MAGICS: [u32; 2] = [0xffff_fff0, 0xffff_fff1];
const WORD_BYTES: usize = 8;

/// The header's words, which follow its first eight bytes. From `NAMES` on, each is an offset.
mod header {
    pub const FUNCTION_COUNT: usize = 0;
    pub const TEXT_START: usize = 2;
    pub const NAMES: usize = 3;
    pub const UNITS: usize = 4;
    pub const FILE_NAMES: usize = 5;
    pub const VALUES: usize = 6;
    pub const FUNCTIONS: usize = 7;
}

/// The offsets of the fields in a function's record.
mod function {
    pub const NAME: usize = 4;
    pub const FILES: usize = 20;
    pub const LINES: usize = 24;
    pub const UNIT: usize = 32;
}

pub struct GoTable {
    bytes: Vec<u8>,
    text_start: u64,
    /// In order: where each function begins in the text, and where its record is.
    entries: Vec<(u64, usize)>,
}

impl GoTable {
    /// `text_section` serves where the linker has left the start of the text to be filled in.
    pub fn parse(bytes: Vec<u8>, text_section: u64) -> Option<Self> {
        let [.., _instruction_bytes, word_bytes] = *bytes.first_chunk::<8>()?;
        let mut table = Self { bytes, text_start: text_section, entries: Vec::new() };
        if !MAGICS.contains(&(table.number(0)? as u32)) || usize::from(word_bytes) != WORD_BYTES {
            return None;
        }
        if let stated @ 1.. = table.header(header::TEXT_START)? {
            table.text_start = stated as u64;
        }
        let start = table.header(header::FUNCTIONS)?;
        for index in 0..table.header(header::FUNCTION_COUNT)? {
            let entry = start.checked_add(index * 8)?;
            table.entries.push((table.number(entry)? as u64, start + table.number(entry + 4)?));
        }
        Some(table)
    }

    pub fn frame(&self, address: u64) -> Option<Frame> {
        let offset = address.checked_sub(self.text_start)?;
        let after = self.entries.partition_point(|&(start, _)| start <= offset);
        let &(start, record) = self.entries[..after].last()?;
        // The table of lines ends with the function, so this fails for any code beyond it.
        let line = self.value(self.number(record + function::LINES)?, offset - start)?;
        let file = self.value(self.number(record + function::FILES)?, offset - start)?;
        let file_index = self.number(record + function::UNIT)? + usize::try_from(file).ok()?;
        let file_name = self.number(self.header(header::UNITS)?.checked_add(4 * file_index)?)?;
        Some(Frame {
            function: self.text(header::NAMES, self.number(record + function::NAME)?)?,
            file: self.text(header::FILE_NAMES, file_name)?,
            line: line.try_into().ok()?,
        })
    }

    /// A table of values is a list of steps: a change in the value, and how far it then holds.
    fn value(&self, table: usize, wanted_offset: u64) -> Option<i64> {
        let instruction_bytes = u64::from(self.bytes[6]);
        let steps = self.bytes.get(self.header(header::VALUES)?..)?.get(table..)?;
        let mut steps = EndianSlice::new(steps, LittleEndian);
        let mut next = || leb128::read::unsigned(&mut steps).ok();
        let mut value: i64 = -1;
        let mut end: u64 = 0;
        while end <= wanted_offset {
            let zigzag = next().filter(|&change| change != 0 || end == 0)?;
            value = value.checked_add((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))?;
            end = end.checked_add(next()?.checked_mul(instruction_bytes)?)?;
        }
        Some(value)
    }

    fn header(&self, word: usize) -> Option<usize> {
        let bytes = self.bytes.get((1 + word) * WORD_BYTES..)?;
        u64::from_le_bytes(*bytes.first_chunk()?).try_into().ok()
    }

    fn number(&self, offset: usize) -> Option<usize> {
        Some(u32::from_le_bytes(*self.bytes.get(offset..)?.first_chunk()?) as usize)
    }

    fn text(&self, section: usize, offset: usize) -> Option<String> {
        let bytes = self.bytes.get(self.header(section)?..)?.get(offset..)?;
        Some(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next()?).into_owned())
    }
}
