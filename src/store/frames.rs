//! The frames that a recording is made of: a type, a length, a payload and a checksum.

use std::io;

use super::codec::Decoder;

pub const MAGIC: &[u8; 6] = b"XIOREC";
/// A recorder appends one sample at a time, in this version.
pub const APPENDED_VERSION: u16 = 1;
/// The latest version, which has the values in columns.
pub const VERSION: u16 = 2;
/// The magic and the version.
pub const FILE_HEADER_BYTES: usize = MAGIC.len() + size_of::<u16>();
/// The type and the length.
pub const FRAME_HEADER_BYTES: usize = 1 + size_of::<u32>();
const CHECKSUM_BYTES: usize = size_of::<u32>();

/// A reader skips frames of a type that it does not know.
pub mod frame {
    pub const FACTS: u8 = 1;
    pub const SERIES: u8 = 2;
    pub const SAMPLES: u8 = 3;
    pub const OUTPUT: u8 = 4;
    pub const END: u8 = 5;
    pub const LOCATIONS: u8 = 6;
    /// These two hold stacks that were classified while recording. They are read and not written.
    pub const STACKS: u8 = 7;
    pub const STACK_TIMES: u8 = 8;
    pub const THREADS: u8 = 9;
    pub const CALL_CHAINS: u8 = 10;
    pub const THREAD_STATES: u8 = 11;
    pub const THREAD_SAMPLES: u8 = 12;
    pub const ENDPOINTS: u8 = 13;
    pub const WAKEUPS: u8 = 14;
    pub const BLOCK: u8 = 15;
    pub const LENGTH: u8 = 16;
}

/// The entries of a facts frame.
pub mod fact {
    pub const NUMBER: u64 = 0;
    pub const TEXT: u64 = 1;
    pub const LINK: u64 = 2;
    pub const NOTE: u64 = 3;
}

pub fn is_recording(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

pub fn file_header(version: u16) -> Vec<u8> {
    [&MAGIC[..], &version.to_le_bytes()].concat()
}

pub fn encode_frame(kind: u8, payload: &[u8]) -> io::Result<Vec<u8>> {
    let length = u32::try_from(payload.len()).map_err(io::Error::other)?;
    let mut bytes = [&[kind][..], &length.to_le_bytes(), payload].concat();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Ok(bytes)
}

/// The whole length of the frame that these bytes begin, once its header is there.
pub fn frame_length(bytes: &[u8]) -> Option<usize> {
    let payload_length = u32::from_le_bytes(*bytes.get(1..)?.first_chunk()?) as usize;
    payload_length.checked_add(FRAME_HEADER_BYTES + CHECKSUM_BYTES)
}

/// A frame's type and payload. It is `None` for one that is cut short or fails its checksum.
pub fn next_frame<'a>(file: &mut Decoder<'a>) -> Option<(u8, &'a [u8])> {
    let bytes = file.bytes(frame_length(file.0)?)?;
    let (checked, checksum) = bytes.split_last_chunk()?;
    let is_intact = u32::from_le_bytes(*checksum) == crc32fast::hash(checked);
    is_intact.then(|| (checked[0], &checked[FRAME_HEADER_BYTES..]))
}
