//! Opens a group of events on one CPU or thread, and reads its counts.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::ops::AddAssign;

use perf_event_open_sys::bindings::{self as sys, perf_event_attr};

use super::plan::Group;
use crate::linux::sys::perf::{self, Modes, Scope};

const READ_FORMAT: u32 = sys::PERF_FORMAT_GROUP
    | sys::PERF_FORMAT_TOTAL_TIME_ENABLED
    | sys::PERF_FORMAT_TOTAL_TIME_RUNNING;
// In that format, reading the leader gives the number of events, and then these words.
const TIME_ENABLED_WORD: usize = 1;
const TIME_RUNNING_WORD: usize = 2;
const FIRST_COUNT_WORD: usize = 3;
/// Reading an inherited group fails with ECHILD for the moment in which a child exits.
const READ_ATTEMPTS: usize = 100;

/// `perf_event_open`, as a trait so that tests can stand in for the hardware.
pub trait Kernel {
    type Event: OpenEvent;

    fn open(
        &mut self,
        attributes: perf_event_attr,
        scope: Scope,
        cpu: Option<u32>,
        leader: Option<&Self::Event>,
    ) -> io::Result<Self::Event>;
}

/// Reading it gives its group's counts.
pub trait OpenEvent: Read {
    fn set_counting(&mut self, counts: bool) -> io::Result<()>;
}

impl OpenEvent for File {
    fn set_counting(&mut self, counts: bool) -> io::Result<()> {
        perf::set_counting(self, counts)
    }
}

pub struct Linux;

impl Kernel for Linux {
    type Event = File;

    fn open(
        &mut self,
        attributes: perf_event_attr,
        scope: Scope,
        cpu: Option<u32>,
        leader: Option<&File>,
    ) -> io::Result<File> {
        perf::open_in_group(attributes, scope, cpu, leader)
    }
}

pub struct OpenGroup<E> {
    /// The leader comes first.
    events: Vec<E>,
    /// The words of the last read.
    last_words: Vec<u64>,
}

impl<E: OpenEvent> OpenGroup<E> {
    /// A die's group is opened stopped, since it must wait for its turn.
    /// A user who may not count in the kernel can still count a thread's own code.
    pub fn open(
        kernel: &mut impl Kernel<Event = E>,
        group: &Group,
        scope: Scope,
        cpu: Option<u32>,
    ) -> io::Result<Self> {
        let mut open_in = |modes| {
            let mut events = Vec::new();
            for event in &group.events {
                let mut attributes = perf::event(group.perf_type, event.config, modes);
                attributes.read_format = READ_FORMAT.into();
                attributes.set_disabled((group.cpu.is_some() && events.is_empty()).into());
                events.push(kernel.open(attributes, scope, cpu, events.first())?);
            }
            io::Result::Ok(Self { last_words: vec![0; FIRST_COUNT_WORD + events.len()], events })
        };
        match open_in(Modes::UserAndKernel) {
            Err(error)
                if error.kind() == ErrorKind::PermissionDenied && scope != Scope::Machine =>
            {
                open_in(Modes::UserOnly)
            }
            result => result,
        }
    }

    /// A failure shows as a group that never runs, so it needs no report of its own.
    pub fn set_counting(&mut self, counts: bool) {
        if let Some(leader) = self.events.first_mut() {
            let _ = leader.set_counting(counts);
        }
    }

    /// How much its times and each event's count have risen since the last call. A figure that
    /// could not be read, or that fell, is NaN.
    pub fn read_rise(&mut self) -> (Times, Vec<f64>) {
        let mut rises = vec![f64::NAN; self.last_words.len()];
        if let Some(words) = self.read_words() {
            for (index, word) in words.iter().enumerate() {
                if let Some(rise) = word.checked_sub(self.last_words[index]) {
                    rises[index] = rise as f64;
                }
            }
            self.last_words = words;
        }
        let times =
            Times { enabled_ns: rises[TIME_ENABLED_WORD], running_ns: rises[TIME_RUNNING_WORD] };
        (times, rises.split_off(FIRST_COUNT_WORD))
    }

    fn read_words(&mut self) -> Option<Vec<u64>> {
        let mut bytes = vec![0; size_of::<u64>() * self.last_words.len()];
        let leader = self.events.first_mut()?;
        let length = (0..READ_ATTEMPTS).find_map(|_| leader.read(&mut bytes).ok())?;
        if length != bytes.len() {
            return None;
        }
        let (words, _) = bytes.as_chunks();
        Some(words.iter().map(|&word| u64::from_ne_bytes(word)).collect())
    }
}

/// For how long events wanted to count, and for how long they did.
#[derive(Clone, Copy, Default)]
pub struct Times {
    pub enabled_ns: f64,
    pub running_ns: f64,
}

impl Times {
    /// What the count would have been without multiplexing.
    pub fn scale_up(self, count: f64) -> f64 {
        if self.enabled_ns == 0.0 {
            return 0.0; // The thread did not run.
        }
        count * self.enabled_ns / self.running_ns
    }

    pub fn running_share(self) -> Option<f64> {
        (self.enabled_ns > 0.0).then(|| self.running_ns / self.enabled_ns)
    }
}

impl AddAssign for Times {
    fn add_assign(&mut self, other: Self) {
        self.enabled_ns += other.enabled_ns;
        self.running_ns += other.running_ns;
    }
}
