//! Appends frames. Each is written whole, in one call.

use std::io::{self, Write};
use std::time::Duration;

use super::SeriesKind;
use super::codec::Encoder;
use super::frames::{APPENDED_VERSION, encode_frame, fact, file_header, frame};
use crate::model::{
    Data, Endpoint, EntityKey, Location, Note, Observations, Reading, SampledThread, ThreadSample,
    ThreadState, Wakeups,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SeriesId(usize);

pub struct Writer<W> {
    sink: W,
    /// Each series' last value.
    last: Vec<u64>,
    declared: Encoder,
    values: Vec<(SeriesId, u64)>,
}

impl<W: Write> Writer<W> {
    pub fn new(sink: W) -> io::Result<Self> {
        Self::after_header(sink, &file_header(APPENDED_VERSION))
    }

    pub(super) fn after_header(mut sink: W, header: &[u8]) -> io::Result<Self> {
        sink.write_all(header)?;
        Ok(Self { sink, last: Vec::new(), declared: Encoder::default(), values: Vec::new() })
    }

    pub(super) fn frame(&mut self, kind: u8, payload: &[u8]) -> io::Result<()> {
        self.sink.write_all(&encode_frame(kind, payload)?)
    }

    /// Writes one frame with an entry for each item, unless there are none.
    fn entries<T>(
        &mut self,
        kind: u8,
        items: impl IntoIterator<Item = T>,
        encode: impl Fn(&mut Encoder, T),
    ) -> io::Result<()> {
        let mut out = Encoder::default();
        items.into_iter().for_each(|item| encode(&mut out, item));
        self.frame_unless_empty(kind, &out)
    }

    fn frame_unless_empty(&mut self, kind: u8, payload: &Encoder) -> io::Result<()> {
        if payload.0.is_empty() { Ok(()) } else { self.frame(kind, &payload.0) }
    }

    /// Each location comes with its index.
    pub fn locations<'a>(
        &mut self,
        locations: impl Iterator<Item = (usize, &'a Location)>,
    ) -> io::Result<()> {
        self.entries(frame::LOCATIONS, locations, |out, (index, location)| {
            out.location(index, location)
        })
    }

    /// Each thread comes with its index.
    pub fn threads<'a>(
        &mut self,
        threads: impl Iterator<Item = (usize, &'a SampledThread)>,
    ) -> io::Result<()> {
        self.entries(frame::THREADS, threads, |out, (index, thread)| out.thread(index, thread))
    }

    pub fn call_chains<'a>(
        &mut self,
        new: impl IntoIterator<Item = &'a Vec<usize>>,
    ) -> io::Result<()> {
        self.entries(frame::CALL_CHAINS, new, |out, calls| out.call_chain(calls))
    }

    pub fn thread_states<'a>(
        &mut self,
        new: impl IntoIterator<Item = &'a ThreadState>,
    ) -> io::Result<()> {
        self.entries(frame::THREAD_STATES, new, Encoder::thread_state)
    }

    /// `now` is the time of the sample that was last ended.
    pub fn thread_samples(&mut self, samples: &[ThreadSample], now: f64) -> io::Result<()> {
        self.entries(frame::THREAD_SAMPLES, samples, |out, sample| out.thread_sample(sample, now))
    }

    pub fn endpoints(&mut self, new: &[Endpoint]) -> io::Result<()> {
        self.entries(frame::ENDPOINTS, new, Encoder::endpoint)
    }

    pub fn wakeups(&mut self, wakeups: &[Wakeups]) -> io::Result<()> {
        self.entries(frame::WAKEUPS, wakeups, Encoder::wakeups)
    }

    /// Writes numbers, texts, links and notes. A later value replaces an earlier one.
    pub fn facts(&mut self, observations: &Observations) -> io::Result<()> {
        let mut out = Encoder::default();
        for Reading { entity, name, data, .. } in &observations.readings {
            match data {
                Data::Number(value) => {
                    out.number(fact::NUMBER).entity(entity).text(name).float(*value)
                }
                Data::Text(text) => out.number(fact::TEXT).entity(entity).text(name).text(text),
                Data::Total { .. } | Data::Timed(_) => {
                    return Err(io::Error::other("only numbers and text are facts"));
                }
            };
        }
        for link in &observations.links {
            out.number(fact::LINK).entity(&link.from).text(&link.relation).entity(&link.to);
        }
        for note in &observations.notes {
            // Every other note is worked out again from the facts when the recording is read.
            if let Note::Caveat(sentence) = note {
                out.number(fact::NOTE).text(sentence);
            }
        }
        self.frame_unless_empty(frame::FACTS, &out)
    }

    /// `scale` is the size of one raw count in base units.
    pub fn declare(
        &mut self,
        entity: &EntityKey,
        name: &str,
        kind: SeriesKind,
        scale: f64,
    ) -> SeriesId {
        self.declared.entity(entity).text(name).number(kind as u64).float(scale);
        self.last.push(0);
        SeriesId(self.last.len() - 1)
    }

    /// Adds a value to the sample that [`Self::end_sample`] will write.
    pub fn put(&mut self, series: SeriesId, value: u64) {
        self.values.push((series, value));
    }

    pub fn end_sample(&mut self, since_start: Duration) -> io::Result<()> {
        let declared = std::mem::take(&mut self.declared);
        self.frame_unless_empty(frame::SERIES, &declared)?;
        let mut out = Encoder::default();
        let samples_in_frame = 1;
        out.number(samples_in_frame).number(since_start.as_nanos() as u64);
        // Of two values for one series, the later stands.
        self.values.reverse();
        self.values.sort_by_key(|&(series, _)| series);
        self.values.dedup_by_key(|&mut (series, _)| series);
        let mut next_series = 0;
        for (SeriesId(series), value) in self.values.drain(..) {
            let previous = std::mem::replace(&mut self.last[series], value);
            out.number((series - next_series) as u64).change(previous, value);
            next_series = series + 1;
        }
        self.frame(frame::SAMPLES, &out.0)
    }

    /// What the measured command printed, to be read as that tool's output.
    pub fn output(&mut self, text: &str) -> io::Result<()> {
        self.frame(frame::OUTPUT, text.as_bytes())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.frame(frame::END, &[])?;
        self.sink.flush()
    }
}
