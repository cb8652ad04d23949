//! Frames to a capture. Running totals become counts for each interval.

use std::collections::HashMap;
use std::sync::Arc;

use super::codec::Decoder;
use super::{MAGIC, SeriesKind, VERSION, fact, frame, stacks};
use crate::model::{Axis, Capture, Data, EntityKey, Reading, Scale, Span, Stacks, Timed, Unit};

/// Values and gaps in one recording: 4 GiB of them.
const MAX_VALUES: usize = 1 << 29;

/// The magic, the version, and the first frame's type and length.
pub const HEAD: usize = MAGIC.len() + 2 + 5;

pub struct Recording {
    pub capture: Capture,
    /// What the measured command printed, where that is a format that xio reads.
    pub outputs: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("this recording has format version {version}, and this xio reads up to {VERSION}")]
    Version { version: u16 },
    #[error("this recording is damaged at byte {offset}")]
    Damaged { offset: usize },
}

impl StoreError {
    pub fn help(&self) -> &'static str {
        match self {
            Self::Version { .. } => "upgrade xio",
            Self::Damaged { .. } => "copy it again, or make a new recording",
        }
    }
}

pub fn is_recording(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

pub fn read(bytes: &[u8]) -> Result<Recording, StoreError> {
    let mut file = Decoder(bytes.get(MAGIC.len()..).unwrap_or_default());
    let version =
        u16::from_le_bytes(file.array().ok_or(StoreError::Damaged { offset: MAGIC.len() })?);
    if version == 0 || version > VERSION {
        return Err(StoreError::Version { version });
    }
    let mut reader = Reader::new();
    loop {
        let offset = bytes.len() - file.0.len();
        match next_frame(&mut file) {
            Some((frame::END, _)) => break,
            Some((kind, payload)) => {
                reader.frame(kind, Decoder(payload)).ok_or(StoreError::Damaged { offset })?
            }
            None if reader.times.len() < 2 => return Err(StoreError::Damaged { offset }),
            None => {
                let (seconds, lost) = (reader.times[reader.times.len() - 1], bytes.len() - offset);
                let why = if lost == 0 {
                    "was not finished".into()
                } else {
                    format!("is cut or damaged at byte {offset} of {}", bytes.len())
                };
                reader.capture.notes.push(format!(
                    "The recording {why}. Its first {seconds:.1} s are whole and were used."
                ));
                reader.fact(Reading::new(
                    &EntityKey::experiment(),
                    "recorded_time",
                    Data::Number(seconds),
                ));
                break;
            }
        }
    }
    Ok(reader.finish())
}

/// The facts that a recording begins with, from its first bytes.
pub fn first_facts(bytes: &[u8]) -> Option<Capture> {
    let (mut reader, (kind, payload)) =
        (Reader::new(), next_frame(&mut Decoder(bytes.get(MAGIC.len() + 2..)?))?);
    reader.frame(kind, Decoder(payload)).map(|()| reader.capture)
}

/// How many bytes `first_facts` needs, from the first [`HEAD`] of them.
pub fn first_facts_length(head: &[u8; HEAD]) -> u64 {
    u64::from(u32::from_le_bytes([head[HEAD - 4], head[HEAD - 3], head[HEAD - 2], head[HEAD - 1]]))
        + HEAD as u64
        + 4
}

/// `None` for a frame that is cut short or fails its checksum.
pub(super) fn next_frame<'a>(file: &mut Decoder<'a>) -> Option<(u8, &'a [u8])> {
    let start = file.0;
    let [kind] = file.array()?;
    let length = u32::from_le_bytes(file.array()?) as usize;
    let payload = file.bytes(length)?;
    (u32::from_le_bytes(file.array()?) == crc32fast::hash(&start[..5 + length]))
        .then_some((kind, payload))
}

#[derive(Clone)]
struct Series {
    entity: EntityKey,
    name: String,
    kind: SeriesKind,
    scale: f64,
    raw: u64,
    /// The sample that it last had a value in.
    seen_at: Option<usize>,
    first: usize,
    values: Vec<f64>,
}

#[derive(Default)]
pub(super) struct Reader {
    capture: Capture,
    facts: HashMap<(EntityKey, String), usize>,
    outputs: Vec<String>,
    series: Vec<Series>,
    stacks: Stacks,
    times: Vec<f64>,
    values: usize,
}

impl Reader {
    pub(super) fn new() -> Self {
        Self { capture: Capture::new("perf"), ..Self::default() }
    }

    pub(super) fn frame(&mut self, kind: u8, mut payload: Decoder<'_>) -> Option<()> {
        let entry: fn(&mut Self, &mut Decoder<'_>) -> Option<()> = match kind {
            frame::SAMPLES => return self.samples(payload),
            frame::OUTPUT => {
                self.outputs.push(String::from_utf8_lossy(payload.0).into_owned());
                return Some(());
            }
            frame::FACTS => Self::entry,
            frame::SERIES => Self::declaration,
            frame::LOCATIONS => |reader, from| stacks::location(&mut reader.stacks, from).map(drop),
            frame::STACKS => |reader, from| stacks::stack(&mut reader.stacks, from),
            frame::STACK_TIMES => |reader, from| {
                let end = *reader.times.last()?;
                let start = reader.times.iter().rev().nth(1).copied().unwrap_or(end);
                stacks::time(&mut reader.stacks, Span { start, end }, from)
            },
            _ => return Some(()),
        };
        while !payload.0.is_empty() {
            entry(self, &mut payload)?;
        }
        Some(())
    }

    fn entry(&mut self, from: &mut Decoder<'_>) -> Option<()> {
        match from.number()? {
            fact::NUMBER => {
                self.fact(Reading::new(&from.entity()?, &from.text()?, Data::Number(from.float()?)))
            }
            fact::TEXT => {
                self.fact(Reading::new(&from.entity()?, &from.text()?, Data::Text(from.text()?)))
            }
            fact::LINK => self.capture.link(&from.entity()?, &from.text()?, &from.entity()?),
            fact::NOTE => self.capture.notes.push(from.text()?),
            _ => return None,
        }
        Some(())
    }

    fn fact(&mut self, reading: Reading) {
        let readings = &mut self.capture.readings;
        let index = *self
            .facts
            .entry((reading.entity.clone(), reading.name.clone()))
            .or_insert(readings.len());
        match readings.get_mut(index) {
            Some(earlier) => *earlier = reading,
            None => readings.push(reading),
        }
    }

    fn declaration(&mut self, from: &mut Decoder<'_>) -> Option<()> {
        let (entity, name) = (from.entity()?, from.text()?);
        let kind = *[
            SeriesKind::Counter,
            SeriesKind::CounterFromZero,
            SeriesKind::Gauge,
            SeriesKind::Event,
            SeriesKind::Counted,
        ]
        .get(from.index()?)?;
        self.series.push(Series {
            entity,
            name,
            kind,
            scale: from.float()?,
            raw: 0,
            seen_at: None,
            first: 0,
            values: Vec::new(),
        });
        Some(())
    }

    /// A block of samples: their times, then a column for each series that has values in it.
    fn samples(&mut self, mut from: Decoder<'_>) -> Option<()> {
        let (first, count) = (self.times.len(), from.index()?);
        for _ in 0..count {
            let seconds = from.number()? as f64 / 1e9;
            self.times
                .last()
                .is_none_or(|&last| seconds > last)
                .then(|| self.times.push(seconds))?;
        }
        let mut next: usize = 0;
        while !from.0.is_empty() {
            let index = next.checked_add(from.index()?)?;
            let series = self.series.get_mut(index)?;
            let before = series.values.len();
            series.values.reserve(count.min(from.0.len()));
            for sample in first..first + count {
                if let Some(change) = from.change()? {
                    series.add(sample, change);
                }
            }
            self.values += series.values.len() - before;
            next = (self.values <= MAX_VALUES).then_some(index + 1)?;
        }
        Some(())
    }

    /// The last `seconds` as a run of their own. Earlier samples are forgotten.
    #[cfg(target_os = "linux")]
    pub(super) fn window(&mut self, seconds: f64) -> Capture {
        let end = self.times.last().copied().unwrap_or(0.0);
        // Samples are never quite on time.
        let first = self
            .times
            .partition_point(|&time| time < end - seconds * 1.02)
            .min(self.times.len().saturating_sub(2));
        let start = self.times.get(first).copied().unwrap_or(0.0);
        for series in &mut self.series {
            let old = first.saturating_sub(series.first).min(series.values.len());
            self.values -= series.values.drain(..old).len();
            series.first += old;
        }
        self.stacks.times.retain(|time| time.span.end > start);
        let live = self.series.iter().filter(|series| !series.values.is_empty());
        let series: Vec<Series> =
            live.map(|series| Series { first: series.first - first, ..series.clone() }).collect();
        let alive: std::collections::HashSet<&EntityKey> =
            series.iter().map(|series| &series.entity).collect();
        let is_here = |entity: &EntityKey| {
            use crate::model::kinds::{CONNECTION, NEIGHBOR, PROCESS, THREAD};
            ![PROCESS, THREAD, CONNECTION, NEIGHBOR].contains(&&*entity.kind)
                || alive.contains(entity)
        };
        let (mut capture, mut stacks) = (self.capture.clone(), self.stacks.clone());
        capture.readings.retain(|reading| is_here(&reading.entity) && reading.name != "duration");
        capture.links.retain(|link| is_here(&link.from) && is_here(&link.to));
        capture.number(&EntityKey::experiment(), "recorded_time", end - start);
        for time in &mut stacks.times {
            time.span = Span { start: time.span.start - start, end: time.span.end - start };
        }
        let times = self.times[first..].iter().map(|time| time - start).collect();
        Self { capture, series, stacks, times, ..Self::default() }.finish().capture
    }

    fn finish(mut self) -> Recording {
        let axis = Axis::new(self.times);
        let mut counted = HashMap::new();
        // A fact about a counter is its exact total, written when its samples stop short of the end.
        for series in self.series.into_iter().filter(|series| {
            !self.facts.contains_key(&(series.entity.clone(), series.name.clone()))
        }) {
            let Some(timed) = Timed::new(Arc::clone(&axis), series.first, series.values) else {
                continue;
            };
            let reading = |timed| Reading::new(&series.entity, &series.name, Data::Timed(timed));
            match series.kind {
                SeriesKind::Counted => {
                    counted.insert((series.entity, series.name), timed.mean(Span::ALL));
                }
                SeriesKind::Event => self
                    .capture
                    .events
                    .push(Reading { scale: Scale::Stated(Unit::PLAIN), ..reading(timed) }),
                _ => self.capture.readings.push(reading(timed)),
            }
        }
        for event in &mut self.capture.events {
            let share = counted.get(&(event.entity.clone(), event.name.clone()));
            event.quality.counted = share.map_or(1.0, |share| share.min(1.0));
        }
        self.capture.stacks = Some(Arc::new(self.stacks));
        Recording { capture: self.capture, outputs: self.outputs }
    }
}

impl Series {
    /// Sample `n` closes interval `n - 1`. A counter that went backwards or missed a sample leaves a gap.
    fn add(&mut self, sample: usize, change: i64) {
        self.raw = self.raw.wrapping_add_signed(change);
        let previous = self.seen_at.replace(sample);
        let Some(interval) = sample.checked_sub(1) else { return };
        let value = match (self.kind, previous) {
            (SeriesKind::Gauge | SeriesKind::Event | SeriesKind::Counted, _)
            | (SeriesKind::CounterFromZero, None) => self.raw as f64,
            (_, Some(previous)) if previous == interval && change >= 0 => change as f64,
            _ => return,
        };
        if self.values.is_empty() {
            self.first = interval;
        }
        if self.first + self.values.len() != interval {
            self.values.resize(interval - self.first, f64::NAN);
        }
        self.values.push(value * self.scale);
    }
}
