//! Values over time. NaN marks a gap: it is never read as zero.

use std::sync::Arc;

/// What a source holds for one metric of one entity.
#[derive(Clone, Debug)]
pub enum Data {
    Text(String),
    /// A value that holds throughout the run.
    Number(f64),
    /// A count with no samples, and how long it was counted for.
    Total {
        value: f64,
        seconds: Option<f64>,
    },
    Timed(Timed),
}

impl Data {
    pub fn scaled(&self, factor: f64) -> Self {
        match self {
            Self::Text(_) => self.clone(),
            _ if factor == 1.0 => self.clone(),
            Self::Number(value) => Self::Number(value * factor),
            Self::Total { value, seconds } => {
                Self::Total { value: value * factor, seconds: *seconds }
            }
            Self::Timed(timed) => {
                let values = timed.values.iter().map(|value| value * factor).collect();
                Self::Timed(Timed { values: Arc::new(values), ..timed.clone() })
            }
        }
    }

    /// The sum of two disjoint parts of one source, such as two memory channels.
    pub fn plus(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => Some(Self::Number(a + b)),
            (Self::Total { value: a, seconds }, Self::Total { value: b, .. }) => {
                Some(Self::Total { value: a + b, seconds: *seconds })
            }
            (Self::Timed(a), Self::Timed(b)) if Arc::ptr_eq(&a.axis, &b.axis) => {
                let values = (0..a.axis.len()).map(|index| a.at(index) + b.at(index)).collect();
                Timed::new(Arc::clone(&a.axis), 0, values).map(Self::Timed)
            }
            _ => None,
        }
    }
}

/// How far a measurement can be trusted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quality {
    /// The share of the time that the counter really ran.
    pub counted: f64,
    /// The source does not say how long its samples are.
    pub assumed_interval: bool,
    /// It may be from another time than the run: an average since boot, or by its clock.
    pub other_time: bool,
}

impl Default for Quality {
    fn default() -> Self {
        Self { counted: 1.0, assumed_interval: false, other_time: false }
    }
}

/// A stretch of time, in seconds from the start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub start: f64,
    pub end: f64,
}

impl Span {
    pub const ALL: Self = Self { start: f64::NEG_INFINITY, end: f64::INFINITY };

    pub fn seconds(self) -> f64 {
        (self.end - self.start).max(0.0)
    }

    pub fn shared(self, other: Self) -> Self {
        Self { start: self.start.max(other.start), end: self.end.min(other.end) }
    }

    /// The last one takes in a remainder of under half a step.
    pub fn windows(self, step: f64) -> Vec<Self> {
        let count = ((self.seconds() / step).round() as usize).max(1);
        let edge =
            |index: usize| if index == count { self.end } else { self.start + index as f64 * step };
        (0..count).map(|index| Self { start: edge(index), end: edge(index + 1) }).collect()
    }

    pub fn hull(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

/// Consecutive intervals, shared by the series that were sampled together.
#[derive(Debug)]
pub struct Axis {
    edges: Vec<f64>,
    lengths: Arc<Vec<f64>>,
}

impl Axis {
    /// `edges` ascend; there is one more of them than there are intervals.
    pub fn new(edges: Vec<f64>) -> Arc<Self> {
        let lengths = edges.windows(2).map(|pair| pair[1] - pair[0]).collect();
        Arc::new(Self { edges, lengths: Arc::new(lengths) })
    }

    pub fn regular(count: usize, step: f64) -> Arc<Self> {
        Self::new((0..=count).map(|index| index as f64 * step).collect())
    }

    pub fn len(&self) -> usize {
        self.lengths.len()
    }

    pub fn lengths(&self) -> &Arc<Vec<f64>> {
        &self.lengths
    }

    pub fn interval(&self, index: usize) -> Span {
        Span { start: self.edges[index], end: self.edges[index + 1] }
    }

    pub fn shifted(&self, seconds: f64) -> Arc<Self> {
        let edges = self.edges.iter().map(|edge| edge + seconds).collect();
        Arc::new(Self { edges, lengths: Arc::clone(&self.lengths) })
    }

    pub fn mean_step(&self) -> f64 {
        (self.edges[self.len()] - self.edges[0]) / self.len() as f64
    }
}

/// One value for each interval of a stretch of an axis.
#[derive(Clone, Debug)]
pub struct Timed {
    pub axis: Arc<Axis>,
    pub first: usize,
    /// Never empty, and neither end is a gap.
    pub values: Arc<Vec<f64>>,
}

impl Timed {
    /// `None` when no interval has a value.
    pub fn new(axis: Arc<Axis>, first: usize, mut values: Vec<f64>) -> Option<Self> {
        values.truncate(axis.len().checked_sub(first)?);
        values.truncate(values.iter().rposition(|value| !value.is_nan())? + 1);
        let leading = values.iter().position(|value| !value.is_nan())?;
        values.drain(..leading);
        Some(Self { axis, first: first + leading, values: Arc::new(values) })
    }

    pub fn at(&self, index: usize) -> f64 {
        let value = index.checked_sub(self.first).and_then(|index| self.values.get(index));
        value.copied().unwrap_or(f64::NAN)
    }

    pub fn span(&self) -> Span {
        Span {
            start: self.axis.edges[self.first],
            end: self.axis.edges[self.first + self.values.len()],
        }
    }

    /// The known samples that overlap `window`: value, own length and seconds of overlap.
    fn within(&self, window: Span) -> impl Iterator<Item = (f64, f64, f64)> {
        let edges = &self.axis.edges[self.first..=self.first + self.values.len()];
        let from = edges[1..].partition_point(|&end| end <= window.start);
        let to = edges[..self.values.len()].partition_point(|&start| start < window.end).max(from);
        let samples = self.values[from..to].iter().zip(edges[from..].windows(2));
        samples.filter(|(value, _)| !value.is_nan()).map(move |(&value, edge)| {
            (value, edge[1] - edge[0], edge[1].min(window.end) - edge[0].max(window.start))
        })
    }

    /// A counter's count in `window`, and the seconds of it that have samples.
    pub fn count(&self, window: Span) -> (f64, f64) {
        if window.shared(self.span()) == self.span() {
            // Eight running sums, so that the loop is vectorised. A gap makes the total NaN.
            let (chunks, rest) = self.values.as_chunks::<8>();
            let lanes = chunks
                .iter()
                .fold([0.0; 8], |sums, chunk| std::array::from_fn(|lane| sums[lane] + chunk[lane]));
            let total: f64 = lanes.iter().chain(rest).sum();
            if !total.is_nan() {
                return (total, self.span().seconds());
            }
        }
        self.within(window).fold((0.0, 0.0), |(count, seconds), (value, length, overlap)| {
            let part = if overlap == length { value } else { value * overlap / length };
            (count + part, seconds + overlap)
        })
    }

    /// The share of its span that has samples.
    pub fn coverage(&self) -> f64 {
        self.count(Span::ALL).1 / self.span().seconds()
    }

    /// A gauge's time-weighted mean in `window`.
    pub fn mean(&self, window: Span) -> f64 {
        let (sum, seconds) =
            self.within(window).fold((0.0, 0.0), |(sum, seconds), (value, _, overlap)| {
                (sum + value * overlap, seconds + overlap)
            });
        sum / seconds
    }

    /// A fact's value in `window`. Facts such as percentiles cannot be averaged, so one that changes is unknown.
    pub fn constant(&self, window: Span) -> f64 {
        let mut values = self.within(window).map(|(value, ..)| value);
        values.next().filter(|&first| values.all(|value| value == first)).unwrap_or(f64::NAN)
    }
}
