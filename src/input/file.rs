//! Reads one stream: a recording, or the output of one or more tools.

use std::io::Read;
use std::path::Path;

use super::InputError;
use super::archive::{self, Archive, Packing};
use super::clean::{Wrapping, start_of};
use super::other_output::OtherOutput;
use super::pieces::{MAX_INPUT_BYTES, Pieces, append_within_limit, check_room_to_hold, too_large};
use crate::import::{Format, Formats, Lines, ParseError, Runs, packets};
use crate::model::{Flaw, Note, Observations, ReadingNote, Role, mask_secrets};
use crate::store::{self, Recording};

/// How much of a stream is looked at to tell what it is, if it is of no known format.
const START_BYTES: usize = 1024;
/// Text has fewer than this many of the control bytes below the bell in its start.
const MAX_CONTROL_BYTES: usize = 4;
const BELL: u8 = 7;
/// JSON and its parsed tree take about this many times the size of the text.
const JSON_GROWTH: u64 = 8;

const PERF_MAGIC: &[u8] = b"PERFILE2";

/// What a stream holds, and any flaw of the stream itself.
pub type Outcome = Result<(Content, Option<Flaw>), InputError>;

pub enum Content {
    Archive(Archive),
    Recording(Box<Recording>),
    Text(Readings),
    Unknown(Unknown),
}

#[derive(Default)]
pub struct Readings {
    /// For each tool, its runs.
    pub tools: Vec<Vec<Observations>>,
    pub notes: Vec<Note>,
}

/// What a stream of no known format holds.
pub enum Unknown {
    Nothing,
    /// As a crash leaves behind.
    Zeros,
    Binary,
    Script,
    TraceAnchor,
    /// It lies in a folder or in another archive, where it may well be no part of the run.
    Archive,
    /// Its start.
    Text(String),
}

impl Unknown {
    pub fn error(&self, formats: &Formats) -> ParseError {
        const BINARY: &str = "it is binary";
        let what = match self {
            Self::Nothing => return ParseError::at(1, "it is empty", known_formats(formats)),
            Self::TraceAnchor => {
                return ParseError::new(
                    "this is the anchor of an OTF2 trace",
                    "give its listing: otf2-print TRACE.otf2 | xio diagnose -",
                );
            }
            Self::Zeros => "it begins with nothing but zeros".into(),
            Self::Binary | Self::Archive => BINARY.into(),
            Self::Text(start)
                if start.matches(char::REPLACEMENT_CHARACTER).count() > start.len() / 16 =>
            {
                BINARY.into()
            }
            Self::Script => "it is a script".into(),
            Self::Text(start) => {
                let first_line = mask_secrets(start.lines().next().unwrap_or_default());
                format!("it begins `{}`", first_line.chars().take(40).collect::<String>())
            }
        };
        ParseError::at(1, format!("not a format that xio reads; {what}"), known_formats(formats))
    }
}

pub fn known_formats(formats: &Formats) -> String {
    let mut names: Vec<&str> = formats.all().map(|format| format.name).collect();
    names.dedup();
    format!(
        "xio reads its own recordings, {}, perf.data, pcap, and saved /proc and /sys trees. For another \
         format, declare a reader in a rule file",
        names.join(", ")
    )
}

/// `size` is that of the stored bytes, where it is known.
pub fn read(
    name: &str,
    stream: impl Read,
    size: Option<u64>,
    report_progress: &dyn Fn(u64),
    formats: &Formats,
) -> Outcome {
    let mut pieces = open(name, stream, report_progress)?;
    let Some(packing) = Packing::of(pieces.peek()) else {
        return read_pieces(name, pieces, size, formats);
    };
    if size > Some(MAX_INPUT_BYTES) {
        return Err(InputError::content(name, too_large(MAX_INPUT_BYTES)));
    }
    let archive = archive::read(name, packing, &mut pieces, formats);
    Ok((Content::Archive(archive.map_err(|error| InputError::content(name, error))?), None))
}

/// The same for a file that nobody named, which is not opened if it is an archive.
pub fn read_member(
    name: &str,
    stream: &mut dyn Read,
    size: Option<u64>,
    report_progress: &dyn Fn(u64),
    formats: &Formats,
) -> Outcome {
    let mut pieces = open(name, stream, report_progress)?;
    if Packing::of(pieces.peek()).is_some() {
        return Ok((Content::Unknown(Unknown::Archive), None));
    }
    read_pieces(name, pieces, size, formats)
}

fn open<'r>(
    name: &str,
    stream: impl Read + 'r,
    report_progress: &'r dyn Fn(u64),
) -> Result<Pieces<'r>, InputError> {
    Pieces::new(stream, report_progress).map_err(|cause| InputError::read(Path::new(name), cause))
}

fn read_pieces(
    name: &str,
    mut pieces: Pieces<'_>,
    size: Option<u64>,
    formats: &Formats,
) -> Outcome {
    let content = if store::is_recording(pieces.peek()) {
        read_recording(&mut pieces, size)
    } else if pieces.peek().starts_with(PERF_MAGIC) {
        read_perf_data(&mut pieces, size).map(|runs| Content::of_one_tool(name, runs))
    } else if packets::is_capture(pieces.peek()) {
        packets::read(name, &mut || pieces.next_block())
            .map(|runs| Content::of_one_tool(name, runs))
    } else {
        pieces = pieces.into_text();
        read_text(name, &mut pieces, size, formats)
    };
    let content = content.map_err(|error| InputError::content(name, error))?;
    Ok((content, pieces.is_cut.then(|| Flaw::CompressedDataCut { source: name.into() })))
}

impl Content {
    fn of_one_tool(name: &str, mut runs: Vec<Observations>) -> Self {
        for run in &mut runs {
            run.source = name.into();
        }
        Self::Text(Readings { tools: vec![runs], notes: Vec::new() })
    }
}

#[cfg(live)]
fn read_perf_data(pieces: &mut Pieces<'_>, size: Option<u64>) -> Runs {
    check_room_to_hold(size.unwrap_or(0), 1)?;
    let runs = crate::import::profiles::perf_data::read(&pieces.all_bytes()?)?;
    if runs.is_empty() {
        return Err(ParseError::new("this perf.data holds no samples", "record for longer"));
    }
    Ok(runs)
}

#[cfg(not(live))]
fn read_perf_data(_: &mut Pieces<'_>, _: Option<u64>) -> Runs {
    let help = "give its listing: perf script | xio diagnose -";
    Err(ParseError::new("only an xio with the feature `live` reads perf.data", help))
}

fn read_recording(pieces: &mut Pieces<'_>, size: Option<u64>) -> Result<Content, ParseError> {
    if size > Some(MAX_INPUT_BYTES) {
        return Err(too_large(MAX_INPUT_BYTES));
    }
    let refusal = |error: store::StoreError| ParseError::new(error.to_string(), error.help());
    let mut stream = store::Stream::default();
    loop {
        let piece = pieces.next_block()?;
        if piece.is_empty() {
            return Ok(Content::Recording(Box::new(stream.finish().map_err(refusal)?)));
        }
        stream.feed(&piece).map_err(refusal)?;
    }
}

fn read_text(
    name: &str,
    pieces: &mut Pieces<'_>,
    size: Option<u64>,
    formats: &Formats,
) -> Result<Content, ParseError> {
    if let Some(unknown) = not_a_tools_output(pieces.peek()) {
        return Ok(Content::Unknown(unknown));
    }
    if size > Some(MAX_INPUT_BYTES) {
        return Err(too_large(MAX_INPUT_BYTES));
    }
    let (wrapping, mut text) = Wrapping::take_off(pieces.next_text()?, formats)?;
    let mut next_piece = || Ok(wrapping.take_off_again(pieces.next_text()?));
    let mut piece = next_piece()?;
    if !piece.is_empty()
        && let [format] = formats.found_in(&text).collect::<Vec<_>>()[..]
        && format.is_streamed()
    {
        let mut second_piece = Some(piece);
        let mut rest = || second_piece.take().map_or_else(&mut next_piece, Ok);
        return read_streamed(name, format, &text, &mut rest, formats).map(Content::Text);
    }
    let is_json = text.trim_start().starts_with(['{', '[']);
    let growth = if is_json { JSON_GROWTH } else { 1 };
    check_room_to_hold(size.unwrap_or(0), growth)?;
    while !piece.is_empty() {
        append_within_limit(&mut text, &piece)?;
        piece = next_piece()?;
    }
    check_room_to_hold(text.len() as u64, growth - 1)?;
    read_whole(name, &text, formats)
}

fn not_a_tools_output(start: &[u8]) -> Option<Unknown> {
    let start = &start[..start.len().min(START_BYTES)];
    if start.get(2..7) == Some(b"OTF2\0") {
        Some(Unknown::TraceAnchor)
    } else if !start.is_empty() && start.iter().all(|&byte| byte == 0) {
        Some(Unknown::Zeros)
    } else if start.iter().filter(|&&byte| byte < BELL).count() >= MAX_CONTROL_BYTES {
        Some(Unknown::Binary)
    } else {
        start.starts_with(b"#!").then_some(Unknown::Script)
    }
}

/// Gives the text to the reader of each format that it holds.
pub fn read_whole(name: &str, text: &str, formats: &Formats) -> Result<Content, ParseError> {
    let mut readings = Readings::default();
    let mut without_results = Vec::new();
    for format in formats.found_in(text) {
        let runs = format.read(Lines::new(name, text, None))?;
        if runs.is_empty() {
            without_results.push(format);
        } else {
            readings.tools.push(runs);
        }
    }
    if !readings.tools.is_empty() {
        readings.notes.extend(without_results.iter().map(|&format| no_results(name, format)));
        return Ok(Content::Text(readings));
    }
    if let Some(format) = without_results.first() {
        return Err(format.holds_nothing(text.lines().count().max(1)));
    }
    Ok(Content::Unknown(match start_of(text.trim_start(), START_BYTES) {
        "" => Unknown::Nothing,
        start => Unknown::Text(start.into()),
    }))
}

fn no_results(name: &str, format: Format<'_>) -> Note {
    let source = name.into();
    match format.role {
        Role::Benchmark => Flaw::NoBenchmarkResults { source, format: format.name.into() }.into(),
        _ => ReadingNote::NoResults { source, format: format.name.into() }.into(),
    }
}

/// Reads a monitor's output that is too large to hold, and any other tool's output inside it.
fn read_streamed(
    name: &str,
    format: Format<'_>,
    start: &str,
    next_piece: &mut dyn FnMut() -> Result<String, ParseError>,
    formats: &Formats,
) -> Result<Readings, ParseError> {
    let mut others = OtherOutput::after(start);
    let mut rest = || {
        let piece = next_piece()?;
        others.look_at(&piece, format, formats)?;
        Ok(piece)
    };
    let runs = format.read(Lines::new(name, start, Some(&mut rest)))?;
    if runs.is_empty() {
        return Err(format.holds_nothing(1));
    }
    let mut readings = Readings { tools: vec![runs], notes: Vec::new() };
    for other in formats.found_in(&others.kept).filter(|other| other.name != format.name) {
        // Its lines are numbered from the first piece that was kept, which would mislead.
        let runs = other
            .read(Lines::new(name, &others.kept, None))
            .map_err(|error| ParseError { line: None, ..error })?;
        if runs.is_empty() {
            readings.notes.push(no_results(name, other));
        }
        readings.tools.push(runs);
    }
    Ok(readings)
}
