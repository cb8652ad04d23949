//! When to sample, and when to look at the threads in between.

use std::time::Duration;

/// The first samples come quickly, and then twice as far apart each time, so that a short command is still seen.
const FIRST_STEP: Duration = Duration::from_millis(10);
/// By default a run has about this many samples, within the two bounds.
const SAMPLES_IN_A_RUN: u32 = 20;
const SHORTEST_STEP: Duration = Duration::from_millis(100);
const LONGEST_STEP: Duration = Duration::from_secs(1);
/// Thousands of threads make a sample dear, so by default the next comes at least this many times its cost later.
const REST_AFTER_A_SAMPLE: u32 = 20;
/// A longer run gives enough looks at a lower rate.
const SHORTEST_LOOK: Duration = Duration::from_millis(10);
const LONGEST_LOOK: Duration = Duration::from_millis(50);
const LOOKS_IN_A_RUN: u32 = 500;

pub struct Pace {
    interval: Option<Duration>,
    step: Duration,
    pub next_sample: Duration,
    shortest_look: Duration,
    random: u32,
}

impl Pace {
    pub fn new(interval: Option<Duration>) -> Self {
        let step = interval.map_or(FIRST_STEP, |interval| interval.min(FIRST_STEP));
        Self { interval, step, next_sample: step, shortest_look: SHORTEST_LOOK, random: 1 }
    }

    /// For a run with no end in sight.
    pub fn steady(step: Duration) -> Self {
        Self { step, next_sample: step, shortest_look: LONGEST_LOOK / 2, ..Self::new(Some(step)) }
    }

    /// `cost` is the CPU time that it took.
    pub fn sampled(&mut self, now: Duration, cost: Duration) {
        let longest =
            self.interval.unwrap_or((now / SAMPLES_IN_A_RUN).clamp(SHORTEST_STEP, LONGEST_STEP));
        self.step = self.step.saturating_mul(2).min(longest);
        // After a stall, the missed samples are not made up for.
        self.next_sample = self.next_sample.saturating_add(self.step).max(now + self.step / 2);
        if self.interval.is_none() && cost > FIRST_STEP {
            self.next_sample = self.next_sample.max(now + cost * REST_AFTER_A_SAMPLE);
        }
    }

    /// At random steps, so that the looks do not fall in with a program's timers or a quota's period.
    pub fn next_look(&mut self, now: Duration) -> Duration {
        self.random = self.random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let mean = (now / LOOKS_IN_A_RUN).clamp(self.shortest_look, LONGEST_LOOK);
        now + mean.mul_f64(0.5 + f64::from(self.random) / f64::from(u32::MAX))
    }
}
