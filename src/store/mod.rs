//! The recording file: raw names and counts in checksummed frames, only ever appended to.
//! `docs/file-format.md` specifies it. A file that was cut short opens up to its last whole frame.

mod block;
mod codec;
mod column;
mod columns;
#[cfg(live)]
mod compact;
mod ending;
#[cfg(live)]
mod follow;
mod frames;
mod limits;
mod read;
mod rewrite;
mod stacks;
mod stream;
mod thread_samples;
mod write;

#[cfg(live)]
pub use compact::compact;
#[cfg(live)]
pub use follow::Follower;
pub use frames::is_recording;
pub use limits::LIFTED_LIMIT;
pub use read::{HEAD, Recording, first_facts, first_facts_length};
pub use rewrite::{Rewriter, rewrite};
pub use stream::{StoreError, Stream, read};
#[cfg(live)]
pub use write::{SeriesId, Writer};

/// What a series' raw values mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeriesKind {
    /// A running total; its first value only sets the base.
    Counter = 0,
    /// A running total that was zero at the sample before its first.
    CounterFromZero = 1,
    Gauge = 2,
    /// A hardware event under perf's name for it: its count in the interval, scaled for
    /// multiplexing.
    Event = 3,
    /// The share of the interval in which the event of the same name was counted.
    Counted = 4,
}

impl SeriesKind {
    /// In the order of their numbers.
    const ALL: [Self; 5] =
        [Self::Counter, Self::CounterFromZero, Self::Gauge, Self::Event, Self::Counted];
}
