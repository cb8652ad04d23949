//! A copy of a recording, with other facts and names around the same samples.

use std::io;

use super::codec::{Decoder, Encoder};
use super::frames::{FILE_HEADER_BYTES, frame, next_frame};
use super::limits::limit;
use super::read::facts_in;
use super::write::Writer;
use super::{stacks, thread_samples};
use crate::model::{Endpoint, EntityKey, Location, Observations, Stacks, ThreadSamples};

/// Changes the names that a recording's frames hold.
pub trait Rewriter {
    fn entity(&mut self, entity: &EntityKey) -> EntityKey;
    fn location(&mut self, location: &mut Location);
    fn thread_name(&mut self, name: &str) -> String;
    fn address(&mut self, address: &str) -> String;
}

/// `facts` take the place of the recording's own. The command's output is left out, and so is any
/// frame of a later release, which may hold anything.
pub fn rewrite(
    bytes: &[u8],
    facts: &[Observations],
    rewriter: &mut impl Rewriter,
) -> io::Result<Vec<u8>> {
    let mut copy = Vec::new();
    let mut writer = Writer::after_header(&mut copy, &bytes[..FILE_HEADER_BYTES])?;
    facts.iter().try_for_each(|observations| writer.facts(observations))?;
    let mut file = Decoder(&bytes[FILE_HEADER_BYTES..]);
    let mut seen = Stacks::default();
    while let Some((kind, payload)) = next_frame(&mut file) {
        match kind {
            frame::SAMPLES
            | frame::BLOCK
            | frame::STACKS
            | frame::STACK_TIMES
            | frame::CALL_CHAINS
            | frame::THREAD_STATES
            | frame::THREAD_SAMPLES
            | frame::WAKEUPS
            | frame::END => {
                writer.frame(kind, payload)?;
            }
            frame::FACTS => writer.facts(&limits(payload, rewriter))?,
            frame::SERIES => writer.frame(kind, &series(Decoder(payload), rewriter).0)?,
            frame::LOCATIONS => {
                writer.frame(kind, &locations(Decoder(payload), &mut seen, rewriter).0)?;
            }
            frame::THREADS => {
                writer.frame(kind, &threads(Decoder(payload), &mut seen.raw, rewriter).0)?
            }
            frame::ENDPOINTS => {
                writer.endpoints(&endpoints(Decoder(payload), seen.raw.threads.len(), rewriter))?;
            }
            _ => {}
        }
    }
    Ok(copy)
}

/// A limit holds from where it stands among the samples, so it keeps its place.
fn limits(payload: &[u8], rewriter: &mut impl Rewriter) -> Observations {
    let mut readings = facts_in(payload).readings;
    readings.retain(|fact| limit(fact).is_some());
    readings.iter_mut().for_each(|fact| fact.entity = rewriter.entity(&fact.entity));
    Observations { readings, ..Observations::default() }
}

fn series(mut from: Decoder<'_>, rewriter: &mut impl Rewriter) -> Encoder {
    let mut out = Encoder::default();
    while let Some((entity, name)) = from.entity().zip(from.text()) {
        let Some((kind, scale)) = from.number().zip(from.float()) else { break };
        out.entity(&rewriter.entity(&entity)).text(&name).number(kind).float(scale);
    }
    out
}

fn locations(mut from: Decoder<'_>, seen: &mut Stacks, rewriter: &mut impl Rewriter) -> Encoder {
    let mut out = Encoder::default();
    while let Some(index) = stacks::location(seen, &mut from) {
        rewriter.location(&mut seen.locations[index]);
        out.location(index, &seen.locations[index]);
    }
    out
}

fn threads(
    mut from: Decoder<'_>,
    seen: &mut ThreadSamples,
    rewriter: &mut impl Rewriter,
) -> Encoder {
    let mut out = Encoder::default();
    while let Some(index) = thread_samples::thread(seen, &mut from) {
        let thread = &mut seen.threads[index];
        thread.thread = rewriter.entity(&thread.thread);
        thread.process = rewriter.entity(&thread.process);
        thread.name = rewriter.thread_name(&thread.name);
        out.thread(index, thread);
    }
    out
}

fn endpoints(
    mut from: Decoder<'_>,
    thread_count: usize,
    rewriter: &mut impl Rewriter,
) -> Vec<Endpoint> {
    let mut endpoints = Vec::new();
    while let Some(endpoint) = thread_samples::endpoint(thread_count, &mut from) {
        endpoints.push(Endpoint { address: rewriter.address(&endpoint.address), ..endpoint });
    }
    endpoints
}
