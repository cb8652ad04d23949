//! Values over time. NaN marks a gap: it is never read as zero.

use std::ops::Range;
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
        if factor == 1.0 {
            return self.clone(); // The copy shares the samples.
        }
        match self {
            Self::Text(_) => self.clone(),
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
    ///
    /// `None` unless they are of one form and, if they have samples, were sampled together.
    pub fn plus(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Number(left), Self::Number(right)) => Some(Self::Number(left + right)),
            (Self::Total { value: left, seconds }, Self::Total { value: right, .. }) => {
                Some(Self::Total { value: left + right, seconds: *seconds })
            }
            (Self::Timed(left), Self::Timed(right)) if Arc::ptr_eq(&left.axis, &right.axis) => {
                let sums = (0..left.axis.len()).map(|index| left.at(index) + right.at(index));
                Timed::new(Arc::clone(&left.axis), 0, sums.collect()).map(Self::Timed)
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
    /// It may be from another time than the run: it is an average since boot, or its clock says so.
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

    /// The part that lies in both. It has no seconds if they do not overlap.
    pub fn shared(self, other: Self) -> Self {
        Self { start: self.start.max(other.start), end: self.end.min(other.end) }
    }

    /// Cuts it into windows of `step` seconds. The last takes in a remainder of under half a step.
    pub fn windows(self, step: f64) -> Vec<Self> {
        let count = ((self.seconds() / step).round() as usize).max(1);
        let edge =
            |index: usize| if index == count { self.end } else { self.start + index as f64 * step };
        (0..count).map(|index| Self { start: edge(index), end: edge(index + 1) }).collect()
    }

    /// The shortest span that holds both.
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

    /// `count` intervals of `step` seconds each, from time 0.
    pub fn regular(count: usize, step: f64) -> Arc<Self> {
        Self::new((0..=count).map(|index| index as f64 * step).collect())
    }

    /// How many intervals there are.
    pub fn len(&self) -> usize {
        self.lengths.len()
    }

    pub fn lengths(&self) -> &Arc<Vec<f64>> {
        &self.lengths
    }

    pub fn interval(&self, index: usize) -> Span {
        Span { start: self.edges[index], end: self.edges[index + 1] }
    }

    /// The indices of the intervals that overlap a span.
    pub fn intervals_in(&self, span: Span) -> Range<usize> {
        let first = self.edges[1..].partition_point(|&end| end <= span.start);
        let end = self.edges[..self.len()].partition_point(|&start| start < span.end);
        first..end.max(first)
    }

    /// The index of the interval that something which ended at `time` belongs to.
    pub fn interval_ending_by(&self, time: f64) -> usize {
        // A recording keeps its times in microseconds.
        const ROUNDING: f64 = 2e-6;
        self.edges[1..].partition_point(|&end| end + ROUNDING < time)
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
    /// The index on the axis of the first value's interval.
    pub first: usize,
    /// It is never empty, and neither end is a gap.
    pub values: Arc<Vec<f64>>,
}

impl Timed {
    /// Trims the gaps off both ends. `None` when no interval has a value.
    pub fn new(axis: Arc<Axis>, first: usize, mut values: Vec<f64>) -> Option<Self> {
        values.truncate(axis.len().checked_sub(first)?);
        let last_known = values.iter().rposition(|value| !value.is_nan())?;
        values.truncate(last_known + 1);
        let leading = values.iter().position(|value| !value.is_nan())?;
        values.drain(..leading);
        Some(Self { axis, first: first + leading, values: Arc::new(values) })
    }

    /// The value in one interval of the axis, or NaN.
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

    /// The known samples that overlap `window`.
    fn within(&self, window: Span) -> impl Iterator<Item = Sample> {
        let edges = &self.axis.edges[self.first..=self.first + self.values.len()];
        let starts = &edges[..self.values.len()];
        let ends = &edges[1..];
        let from = ends.partition_point(|&end| end <= window.start);
        let to = starts.partition_point(|&start| start < window.end).max(from);
        let samples = self.values[from..to].iter().zip(edges[from..].windows(2));
        samples.filter(|(value, _)| !value.is_nan()).map(move |(&value, edges)| {
            let interval = Span { start: edges[0], end: edges[1] };
            let overlap = interval.shared(window);
            Sample {
                value,
                seconds: interval.end - interval.start,
                seconds_in_window: overlap.end - overlap.start,
            }
        })
    }

    /// A counter's count in `window`, and the seconds of it that have samples.
    pub fn count(&self, window: Span) -> (f64, f64) {
        let edges = &self.axis.edges[self.first..=self.first + self.values.len()];
        let from = edges.partition_point(|&edge| edge < window.start);
        let to = edges.partition_point(|&edge| edge <= window.end).saturating_sub(1);
        // These samples lie wholly in the window. A gap makes their total NaN.
        let total = if from < to { vectorised_sum(&self.values[from..to]) } else { f64::NAN };
        if total.is_nan() {
            return self.count_by_sample(window);
        }
        let before = self.count_by_sample(Span { end: edges[from], ..window });
        let after = self.count_by_sample(Span { start: edges[to], ..window });
        (before.0 + total + after.0, before.1 + (edges[to] - edges[from]) + after.1)
    }

    fn count_by_sample(&self, window: Span) -> (f64, f64) {
        let mut count = 0.0;
        let mut seconds = 0.0;
        for sample in self.within(window) {
            count += sample.count_in_window();
            seconds += sample.seconds_in_window;
        }
        (count, seconds)
    }

    /// The share of its span that has samples.
    pub fn coverage(&self) -> f64 {
        let (_, sampled_seconds) = self.count(Span::ALL);
        sampled_seconds / self.span().seconds()
    }

    /// A gauge's time-weighted mean in `window`.
    pub fn mean(&self, window: Span) -> f64 {
        let mut weighted_sum = 0.0;
        let mut seconds = 0.0;
        for sample in self.within(window) {
            weighted_sum += sample.value * sample.seconds_in_window;
            seconds += sample.seconds_in_window;
        }
        weighted_sum / seconds
    }

    /// A fact's value in `window`.
    ///
    /// Facts such as percentiles cannot be averaged, so one that changes is unknown.
    pub fn constant(&self, window: Span) -> f64 {
        let mut values = self.within(window).map(|sample| sample.value);
        let first = values.next().unwrap_or(f64::NAN);
        if values.all(|value| value == first) { first } else { f64::NAN }
    }
}

/// One known value of a series, seen through a window.
struct Sample {
    value: f64,
    seconds: f64,
    seconds_in_window: f64,
}

impl Sample {
    /// A count is taken to be spread evenly over its interval.
    fn count_in_window(&self) -> f64 {
        if self.seconds_in_window == self.seconds {
            return self.value; // Scaling by 1 could round it.
        }
        self.value * self.seconds_in_window / self.seconds
    }
}

/// Keeps several running sums, since the compiler may not reorder the additions of a single one.
fn vectorised_sum(values: &[f64]) -> f64 {
    const LANES: usize = 8;
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for chunk in chunks {
        sums = std::array::from_fn(|lane| sums[lane] + chunk[lane]);
    }
    sums.iter().chain(rest).sum()
}
