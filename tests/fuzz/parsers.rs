//! Feeds the rule parsers or the readers, and now and then diagnoses what they accept.
//! The variable `PARSER` is `asl`, `yaml`, or anything else for the readers.

#![no_main]

use std::sync::LazyLock;

use xio::{Colour, Detail, Inputs, Rules};

const NAMES: [&str; 4] = ["input", "a_bw.1.log", "a_lat.log", "proc/7/io"];
/// The recording's magic and version; and a frame's type and length.
const FILE_HEADER: usize = 8;
const FRAME_HEADER: usize = 5;

/// A diagnosis takes far longer than parsing, so only one input in this many gets one.
const INPUTS_PER_DIAGNOSIS: u32 = 32;
const SAMPLE: &str = include_str!("../../examples/cookbook/disks.csv");

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("PARSER").unwrap_or_default());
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

fn diagnose(rules: &Rules, inputs: &Inputs) {
    if let Ok(report) = xio::diagnose(rules, inputs) {
        report.to_text(Detail::Full, Colour::Never).unwrap();
        report.to_html().unwrap();
    }
}

fn feed_rules(text: &str, is_yaml: bool, goes_on: bool) {
    if !xio::parses(text, is_yaml) || !goes_on {
        return;
    }
    let builder = Rules::builder().built_ins(xio::BuiltIns::VocabularyOnly);
    let builder = if is_yaml { builder.yaml("a.yaml", text) } else { builder.asl("a.asl", text) };
    let Ok(rules) = builder.build() else { return };
    let mut inputs = Inputs::for_rules(&rules);
    if inputs.add_bytes("disks.csv", SAMPLE.into()).is_ok() {
        diagnose(&rules, &inputs);
    }
}

/// Some readers go by the file's name, which its length picks.
fn feed_readers(mut bytes: Vec<u8>, goes_on: bool) {
    if bytes.starts_with(b"XIOREC") {
        mend_checksums(&mut bytes);
    }
    let mut inputs = Inputs::new();
    if inputs.add_bytes(NAMES[bytes.len() % NAMES.len()], bytes).is_ok() && goes_on {
        RULES.with(|rules| diagnose(rules, &inputs));
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let goes_on = crc32fast::hash(data).is_multiple_of(INPUTS_PER_DIAGNOSIS);
    match PARSER.as_str() {
        "asl" => feed_rules(&String::from_utf8_lossy(data), false, goes_on),
        "yaml" => feed_rules(&String::from_utf8_lossy(data), true, goes_on),
        _ => feed_readers(data.to_vec(), goes_on),
    }
});
