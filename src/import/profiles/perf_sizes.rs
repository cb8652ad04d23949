//! Checks that each size and count in a perf.data fits the file. The crate that reads it would
//! allocate whatever they say.

use std::ops::Range;

use perf_event_open_sys::bindings::PERF_ATTR_SIZE_VER0;

/// The header of a file that perf wrote to a pipe has only its magic and its own size.
const PIPE_HEADER_BYTES: usize = 16;
/// These are offsets in the header. A section's place is its offset and then its size.
const HEADER_SIZE: usize = 8;
const ATTRIBUTE_SIZE: usize = 16;
const ATTRIBUTES_PLACE: usize = 24;
const DATA_PLACE: usize = 40;
const EVENT_TYPES_PLACE: usize = 56;
const FEATURE_BITS: Range<usize> = 72..104;
const PLACE_BYTES: usize = 16;
const ID_BYTES: usize = 8;
/// The bit of the section that describes the events.
const EVENTS_FEATURE: usize = 1 << 12;

pub fn is_of_pipe(file: &[u8]) -> bool {
    word_at(file, HEADER_SIZE) == Some(PIPE_HEADER_BYTES)
}

/// It is `None` if something does not fit.
pub fn check(file: &[u8]) -> Option<()> {
    let least_size = PERF_ATTR_SIZE_VER0 as usize;
    let attribute_size =
        word_at(file, ATTRIBUTE_SIZE).filter(|size| (least_size..file.len()).contains(size))?;
    let attributes = section_at(file, ATTRIBUTES_PLACE)?;
    let event_types = section_at(file, EVENT_TYPES_PLACE)?;
    // The features' places follow the data.
    let data_end = section_at(file, DATA_PLACE)?.end;
    let feature_at = |index: u32| section_at(file, data_end + PLACE_BYTES * index as usize);
    let feature_count: u32 = file.get(FEATURE_BITS)?.iter().map(|byte| byte.count_ones()).sum();
    (0..feature_count).try_for_each(|index| feature_at(index).map(drop))?;

    let features = word_at(file, FEATURE_BITS.start)?;
    if features & EVENTS_FEATURE != 0 {
        let index = (features & (EVENTS_FEATURE - 1)).count_ones();
        check_descriptions(&file[feature_at(index)?])
    } else if event_types.is_empty() {
        check_ids(file, attributes, attribute_size)
    } else {
        check_ids(file, event_types, attribute_size + PLACE_BYTES)
    }
}

/// Each event has its attributes, the count of its ids, its name and its ids.
fn check_descriptions(mut rest: &[u8]) -> Option<()> {
    let event_count = take_count(&mut rest)?;
    let attribute_size = take_count(&mut rest)?;
    for _ in 0..event_count {
        rest = rest.get(attribute_size..)?;
        let id_count = take_count(&mut rest)?;
        let name_length = take_count(&mut rest)?;
        rest = rest.get(name_length..)?.get(id_count.checked_mul(ID_BYTES)?..)?;
    }
    Some(())
}

/// Each entry ends with the place of its ids.
fn check_ids(file: &[u8], entries: Range<usize>, entry_size: usize) -> Option<()> {
    let mut ends = (1..=entries.len() / entry_size).map(|count| entries.start + count * entry_size);
    ends.try_for_each(|end| section_at(file, end - PLACE_BYTES).map(drop))
}

fn section_at(file: &[u8], place: usize) -> Option<Range<usize>> {
    let start = word_at(file, place)?;
    let end = start.checked_add(word_at(file, place + PLACE_BYTES / 2)?)?;
    (end <= file.len()).then_some(start..end)
}

fn word_at(file: &[u8], offset: usize) -> Option<usize> {
    u64::from_le_bytes(*file.get(offset..)?.first_chunk()?).try_into().ok()
}

fn take_count(rest: &mut &[u8]) -> Option<usize> {
    let (count, after) = rest.split_first_chunk()?;
    *rest = after;
    u32::from_le_bytes(*count).try_into().ok()
}
