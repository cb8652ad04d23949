//! Pause frames, of IEEE 802.3 and of its priority flow control, by their sender and priority.
//!
//! A frame asks for a pause in quanta, whose length depends on a line rate that the capture does
//! not state. So both bounds on each pause are given: the quanta, and the time to the next frame.

use indexmap::IndexMap;

use super::MAX_REPORTED_FLOWS;
use super::decode::number;
use crate::model::{EntityKey, Observations, kind, metric};

const PAUSE_ALL: u32 = 0x0001;
const PAUSE_PRIORITIES: u32 = 0x0101;
const PRIORITIES: usize = 8;

/// By the sender, and by the priority unless the whole link is paused.
#[derive(Default)]
pub struct Pauses(IndexMap<([u8; 6], Option<usize>), Paused>);

#[derive(Default)]
struct Paused {
    frames: f64,
    first: Option<f64>,
    /// When the last pause began, and its quanta.
    open: Option<(f64, f64)>,
    /// The time and the quanta of the pauses that a frame ended, and of those that one followed.
    resumed: [f64; 2],
    renewed: [f64; 2],
}

impl Pauses {
    pub fn add(&mut self, now: f64, sender: [u8; 6], frame: &[u8]) {
        match number::<2>(frame, 0).zip(number::<2>(frame, 2)) {
            Some((PAUSE_ALL, quanta)) => self.ask(now, (sender, None), quanta),
            Some((PAUSE_PRIORITIES, enabled)) => {
                for priority in (0..PRIORITIES).filter(|priority| enabled & 1 << priority != 0) {
                    if let Some(quanta) = number::<2>(frame, 4 + 2 * priority) {
                        self.ask(now, (sender, Some(priority)), quanta);
                    }
                }
            }
            _ => {}
        }
    }

    fn ask(&mut self, now: f64, key: ([u8; 6], Option<usize>), quanta: u32) {
        if self.0.len() >= MAX_REPORTED_FLOWS && !self.0.contains_key(&key) {
            return;
        }
        let paused = self.0.entry(key).or_default();
        if let Some((began, asked)) = paused.open.take() {
            let [time, total] = if quanta == 0 { &mut paused.resumed } else { &mut paused.renewed };
            *time += now - began;
            *total += asked;
        }
        if quanta > 0 {
            paused.frames += 1.0;
            paused.first.get_or_insert(now);
            paused.open = Some((now, quanta.into()));
        }
    }

    pub fn write(self, end: f64, observations: &mut Observations) {
        for ((sender, priority), mut paused) in
            self.0.into_iter().filter(|(_, paused)| paused.frames > 0.0)
        {
            if let Some((began, asked)) = paused.open {
                paused.renewed = [paused.renewed[0] + end - began, paused.renewed[1] + asked];
            }
            let sender = sender.map(|byte| format!("{byte:02x}")).join(":");
            let class = priority.map_or("all".into(), |priority| priority.to_string());
            let entity = EntityKey::new(kind::PAUSED_PRIORITY, format!("{sender}/{class}"));
            for (name, value) in [
                (metric::PRIORITY, priority.map(|priority| priority as f64)),
                (metric::PAUSES, Some(paused.frames)),
                (metric::FIRST_PAUSE, paused.first),
                (metric::DURATION, Some(end)),
                (metric::RESUMED_TIME, Some(paused.resumed[0])),
                (metric::RESUMED_QUANTA, Some(paused.resumed[1])),
                (metric::RENEWED_TIME, Some(paused.renewed[0])),
                (metric::RENEWED_QUANTA, Some(paused.renewed[1])),
            ] {
                observations.number(&entity, name, value);
            }
        }
    }
}
