//! Every reader, and now and then the whole diagnosis. The first byte picks the file's name.

#![no_main]

use xio::{Colour, Detail, Inputs, Rules};

const NAMES: [&str; 4] = ["input", "a_bw.1.log", "a_lat.log", "proc/7/io"];
/// The recording's magic and version; and a frame's type and length.
const FILE_HEADER: usize = 8;
const FRAME_HEADER: usize = 5;

thread_local!(static RULES: Rules = Rules::built_in().unwrap());

/// Checksums would otherwise stop every changed frame.
fn mend_checksums(bytes: &mut [u8]) -> Option<()> {
    let mut frames = bytes.get_mut(FILE_HEADER..)?;
    loop {
        let length = u32::from_le_bytes(*frames.get(1..)?.first_chunk()?) as usize;
        let (frame, rest) = frames.split_at_mut_checked(FRAME_HEADER + length)?;
        let (checksum, rest) = rest.split_first_chunk_mut()?;
        (*checksum, frames) = (crc32fast::hash(frame).to_le_bytes(), rest);
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, bytes)) = data.split_first() else { return };
    let (mut bytes, mut inputs) = (bytes.to_vec(), Inputs::new());
    if bytes.starts_with(b"XIOREC") {
        mend_checksums(&mut bytes);
    }
    if inputs.add_bytes(NAMES[usize::from(choice) % NAMES.len()], bytes).is_ok()
        && crc32fast::hash(data).is_multiple_of(16)
        && let Ok(report) = RULES.with(|rules| xio::diagnose(rules, &inputs))
    {
        report.to_text(Detail::Full, Colour::Never).unwrap();
        report.to_html().unwrap();
    }
});
