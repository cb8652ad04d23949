//! A copy of a recording that is fit to share.

use std::io;

use super::codec::{Decoder, Encoder};
use super::read::{Recording, next_frame};
use super::write::Writer;
use super::{MAGIC, frame, stacks};
use crate::model::{Capture, Data, Redactor, Span, Stacks};

/// `recording` is what `bytes` hold. The command's output is left out, and `results`, read from it, go in as facts.
pub fn redact(
    bytes: &[u8],
    recording: &Recording,
    results: &[Capture],
    mut redactor: Redactor,
) -> io::Result<Vec<u8>> {
    let mut copy = Vec::new();
    let mut writer = Writer::new(&mut copy)?;
    let own = facts(&recording.capture, false, &mut redactor);
    writer.facts(&own)?;
    for capture in results {
        writer.facts(&facts(capture, true, &mut redactor))?;
    }
    let (mut file, mut seen) = (Decoder(&bytes[MAGIC.len() + 2..]), Stacks::default());
    while let Some((kind, payload)) = next_frame(&mut file) {
        let (mut from, mut out) = (Decoder(payload), Encoder::default());
        match kind {
            frame::SAMPLES | frame::STACKS | frame::STACK_TIMES | frame::END => {
                writer.frame(kind, payload)?
            }
            frame::SERIES => {
                while let Some((entity, name)) = from.entity().zip(from.text()) {
                    let Some((kind, scale)) = from.number().zip(from.float()) else { break };
                    out.entity(&redactor.entity(&entity)).text(&name).number(kind).float(scale);
                }
                writer.frame(kind, &out.0)?;
            }
            frame::LOCATIONS => {
                while let Some(index) = stacks::location(&mut seen, &mut from) {
                    Redactor::location(&mut seen.locations[index]);
                    out.location(index, &seen.locations[index]);
                }
                writer.frame(kind, &out.0)?;
            }
            // A frame of a later release may hold anything.
            _ => {}
        }
    }
    Ok(copy)
}

/// With `whole`, a benchmark's samples are kept as their mean.
fn facts(capture: &Capture, whole: bool, redactor: &mut Redactor) -> Capture {
    let mut facts = Capture::default();
    for reading in &capture.readings {
        if let Data::Text(text) = &reading.data {
            redactor.fact(&reading.entity, &reading.name, text);
        }
    }
    for reading in &capture.readings {
        let (entity, name) = (redactor.entity(&reading.entity), &reading.name);
        match &reading.data {
            Data::Text(text) => {
                facts.text(&entity, name, &*redactor.fact(&reading.entity, name, text))
            }
            Data::Number(value) | Data::Total { value, .. } => facts.number(&entity, name, *value),
            Data::Timed(timed) => facts.number(&entity, name, whole.then(|| timed.mean(Span::ALL))),
        }
    }
    for link in &capture.links {
        facts.link(&redactor.entity(&link.from), &link.relation, &redactor.entity(&link.to));
    }
    facts.notes = capture.notes.iter().map(|note| redactor.prose(note)).collect();
    facts
}
