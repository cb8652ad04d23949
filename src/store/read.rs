//! Turns frames into observations.

use std::collections::HashMap;
use std::sync::Arc;

use super::codec::Decoder;
use super::columns::Columns;
use super::frames::{FILE_HEADER_BYTES, FRAME_HEADER_BYTES, fact, frame, frame_length, next_frame};
use super::limits::Limits;
use super::{ending, stacks, thread_samples};
use crate::model::{
    Axis, Data, EntityKey, Flaw, Link, Note, Observations, Reading, Span, Stacks, metric,
};

/// So many of a recording's first bytes say how long its first frame is.
pub const HEAD: usize = FILE_HEADER_BYTES + FRAME_HEADER_BYTES;

pub struct Recording {
    pub observations: Observations,
    /// What the measured command printed, where that is a format that xio reads.
    pub outputs: Vec<String>,
}

/// The facts that a recording begins with, from its first bytes.
pub fn first_facts(bytes: &[u8]) -> Option<Observations> {
    let (kind, payload) = next_frame(&mut Decoder(bytes.get(FILE_HEADER_BYTES..)?))?;
    let mut reader = Reader::default();
    reader.frame(kind, Decoder(payload))?;
    Some(reader.observations)
}

/// How many bytes [`first_facts`] needs.
pub fn first_facts_length(head: &[u8; HEAD]) -> u64 {
    FILE_HEADER_BYTES as u64 + frame_length(&head[FILE_HEADER_BYTES..]).unwrap_or(0) as u64
}

/// The facts in one frame.
pub(super) fn facts_in(payload: &[u8]) -> Observations {
    let mut reader = Reader::default();
    reader.frame(frame::FACTS, Decoder(payload));
    reader.observations
}

#[derive(Default)]
pub(super) struct Reader {
    pub observations: Observations,
    /// Where each fact is among the readings, so that a later value can replace it.
    fact_indices: HashMap<(EntityKey, String), usize>,
    outputs: Vec<String>,
    pub columns: Columns,
    limits: Limits,
    pub stacks: Stacks,
}

impl Reader {
    /// It is `None` if the payload makes no sense.
    pub fn frame(&mut self, kind: u8, mut payload: Decoder<'_>) -> Option<()> {
        match kind {
            frame::SAMPLES => self.columns.add_samples(payload)?,
            frame::BLOCK => self.columns.add_block(payload)?,
            frame::LENGTH => self.columns.expected_samples = payload.index()?,
            frame::OUTPUT => self.outputs.push(String::from_utf8_lossy(payload.0).into_owned()),
            _ => {
                while !payload.0.is_empty() {
                    self.entry(kind, &mut payload)?;
                }
            }
        }
        Some(())
    }

    fn entry(&mut self, kind: u8, from: &mut Decoder<'_>) -> Option<()> {
        let interval = self.last_interval();
        let stacks = &mut self.stacks;
        match kind {
            frame::FACTS => self.fact_entry(from),
            frame::SERIES => self.columns.declare(from),
            frame::LOCATIONS => stacks::location(stacks, from).map(drop),
            frame::STACKS => stacks::stack(stacks, from),
            frame::STACK_TIMES => stacks::time(stacks, interval?, from),
            frame::THREADS => thread_samples::thread(&mut stacks.raw, from).map(drop),
            frame::CALL_CHAINS => thread_samples::call_chain(stacks, from),
            frame::THREAD_STATES => thread_samples::state(&mut stacks.raw, from),
            frame::THREAD_SAMPLES => thread_samples::sample(&mut stacks.raw, interval?.end, from),
            frame::ENDPOINTS => {
                stacks
                    .raw
                    .endpoints
                    .push(thread_samples::endpoint(stacks.raw.threads.len(), from)?);
                Some(())
            }
            frame::WAKEUPS => thread_samples::wakeups(&mut stacks.raw, interval?.end, from),
            _ => from.bytes(from.0.len()).map(drop),
        }
    }

    fn fact_entry(&mut self, from: &mut Decoder<'_>) -> Option<()> {
        match from.number()? {
            fact::NUMBER => self.add_fact(Reading::new(
                &from.entity()?,
                &from.text()?,
                Data::Number(from.float()?),
            )),
            fact::TEXT => self.add_fact(Reading::new(
                &from.entity()?,
                &from.text()?,
                Data::Text(from.text()?),
            )),
            fact::LINK => {
                let link =
                    Link { from: from.entity()?, relation: from.text()?, to: from.entity()? };
                self.observations.links.push(link);
            }
            fact::NOTE => {
                let sentence = from.text()?;
                match ending::fact_in_sentence(&sentence) {
                    Some(fact) => self.add_fact(fact),
                    None => self.observations.note(Note::Caveat(sentence)),
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn add_fact(&mut self, reading: Reading) {
        self.limits.note(&reading, self.columns.times.len());
        let readings = &mut self.observations.readings;
        let key = (reading.entity.clone(), reading.name.clone());
        let index = *self.fact_indices.entry(key).or_insert(readings.len());
        match readings.get_mut(index) {
            Some(earlier) => *earlier = reading,
            None => readings.push(reading),
        }
    }

    /// The interval that the latest sample closed.
    fn last_interval(&self) -> Option<Span> {
        match self.columns.times[..] {
            [] => None,
            [only] => Some(Span { start: only, end: only }),
            [.., start, end] => Some(Span { start, end }),
        }
    }

    /// It is `None` until there is one whole interval.
    pub fn seconds_read(&self) -> Option<f64> {
        self.columns.times.get(1..)?.last().copied()
    }

    pub fn end_early(&mut self, flaw: Flaw, seconds: f64) {
        self.observations.note(flaw);
        self.add_fact(Reading::new(
            &EntityKey::experiment(),
            metric::RECORDED_TIME.as_str(),
            Data::Number(seconds),
        ));
    }

    pub fn finish(self) -> Recording {
        let stacks = Some(Arc::new(self.stacks));
        let mut observations = Observations { tool: "perf".into(), stacks, ..self.observations };
        let axis = Axis::new(self.columns.times.clone());
        self.limits.spread_over(&axis, &mut observations);
        // A fact about a counter is its exact total, written when its samples stop short of the
        // end.
        let has_fact = |entity: &EntityKey, name: &str| {
            self.fact_indices.contains_key(&(entity.clone(), name.into()))
        };
        self.columns.add_to(&mut observations, axis, has_fact);
        let flaws = ending::flaws(&observations);
        observations.notes.extend(flaws.into_iter().map(Note::from));
        Recording { observations, outputs: self.outputs }
    }
}
