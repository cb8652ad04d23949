//! Lets the groups of one unit take turns, and changes them at each sample.
//!
//! The kernel would do that by itself, but at every tick and on the socket's first CPU, where a
//! poller may run. So a die's unit is never given more than one group at a time.

use std::time::Duration;

use super::group::{OpenEvent, OpenGroup, Times};

/// A core's one group, or all the groups of a die's unit.
pub struct Turns<E> {
    groups: Vec<Turn<E>>,
    /// The index of the group that is counting.
    current: usize,
    /// The group is stopped before it is read, even if no other waits.
    is_read_stopped: bool,
}

struct Turn<E> {
    open: OpenGroup<E>,
    /// Each event's count for a nanosecond, in the group's last turn.
    rates: Option<Vec<f64>>,
}

/// What one group counted in an interval. It is `None` before the group's first turn.
pub type Rise = Option<(Times, Vec<f64>)>;

impl<E: OpenEvent> Turns<E> {
    /// The kernel schedules a core's groups, which follow their threads.
    pub fn of_core(open: OpenGroup<E>) -> Self {
        Self { groups: vec![Turn { open, rates: None }], current: 0, is_read_stopped: false }
    }

    /// `groups` must not be empty. The first of them starts to count.
    pub fn of_unit(groups: Vec<OpenGroup<E>>, is_read_stopped: bool) -> Self {
        let groups = groups.into_iter().map(|open| Turn { open, rates: None }).collect();
        let mut turns = Self { groups, current: 0, is_read_stopped };
        turns.groups[0].open.set_counting(true);
        turns
    }

    /// A rise for each group. One that has waited is taken to have kept its last rate.
    pub fn read(&mut self, interval: Duration) -> Vec<Rise> {
        let group_count = self.groups.len();
        let turn = &mut self.groups[self.current];
        if group_count == 1 && !self.is_read_stopped {
            return vec![Some(turn.open.read_rise())];
        }
        turn.open.set_counting(false);
        let (times, counts) = turn.open.read_rise();
        // The first sample only starts the recording, and is too soon to end a turn.
        if !interval.is_zero() {
            turn.rates = Some(counts.iter().map(|count| count / times.running_ns).collect());
            self.current = (self.current + 1) % group_count;
        }
        self.groups[self.current].open.set_counting(true);

        let enabled_ns = interval.as_nanos() as f64;
        let rise = |turn: &Turn<E>| {
            let rates = turn.rates.as_ref()?;
            let is_starved = rates.iter().all(|rate| !rate.is_finite());
            let running_ns = if is_starved { 0.0 } else { enabled_ns / group_count as f64 };
            let counts = rates.iter().map(|rate| rate * running_ns).collect();
            Some((Times { enabled_ns, running_ns }, counts))
        };
        self.groups.iter().map(rise).collect()
    }
}
