//! When to take a sample of every counter, and when to take the far cheaper looks at the threads'
//! states in between. Times count from the start of the recording.

use std::time::Duration;

/// The first sample comes this soon, so that a short command is still seen. The step from one
/// sample to the next then doubles until it reaches the interval.
const FIRST_STEP: Duration = Duration::from_millis(10);
/// Without an interval, the step grows so that a run has about this many samples.
const SAMPLES_IN_A_RUN: u32 = 20;
const SHORTEST_DEFAULT_INTERVAL: Duration = Duration::from_millis(100);
const LONGEST_DEFAULT_INTERVAL: Duration = Duration::from_secs(1);
/// Thousands of threads make a sample costly. Without an interval, a pause of this many times its
/// cost then follows it.
const PAUSE_PER_COST: u32 = 20;
/// With this many threads the pause is longer still, and the looks are as rare as in a long run.
/// The two together then take about 3% of a CPU.
pub const THREADS_OF_A_CROWD: usize = 500;
const PAUSE_PER_COST_IN_A_CROWD: u32 = 100;

/// A longer run gives enough looks at a lower rate, so their step grows too.
const LOOKS_IN_A_RUN: u32 = 500;
const SHORTEST_LOOK_STEP: Duration = Duration::from_millis(10);
const LONGEST_LOOK_STEP: Duration = Duration::from_millis(50);

pub struct Pace {
    /// The interval that the user asked for.
    interval: Option<Duration>,
    step: Duration,
    pub next_sample: Duration,
    shortest_look_step: Duration,
    last_cost: Duration,
    is_crowded: bool,
    random_state: u32,
}

impl Pace {
    pub fn new(interval: Option<Duration>) -> Self {
        let step = interval.map_or(FIRST_STEP, |interval| interval.min(FIRST_STEP));
        let shortest_look_step = SHORTEST_LOOK_STEP;
        Self {
            interval,
            step,
            next_sample: step,
            shortest_look_step,
            last_cost: Duration::ZERO,
            is_crowded: false,
            random_state: 1,
        }
    }

    /// For a run with no end in sight, which needs no quick start.
    pub fn steady(interval: Duration) -> Self {
        Self {
            step: interval,
            next_sample: interval,
            shortest_look_step: LONGEST_LOOK_STEP / 2,
            ..Self::new(Some(interval))
        }
    }

    /// Says how many threads the workload has now.
    pub fn count_threads(&mut self, threads: usize) {
        self.is_crowded = threads >= THREADS_OF_A_CROWD;
    }

    /// Plans the next sample. `cost` is the CPU time that the last one took.
    pub fn sampled(&mut self, now: Duration, cost: Duration) {
        let default_interval =
            (now / SAMPLES_IN_A_RUN).clamp(SHORTEST_DEFAULT_INTERVAL, LONGEST_DEFAULT_INTERVAL);
        self.step = self.step.saturating_mul(2).min(self.interval.unwrap_or(default_interval));
        let on_schedule = self.next_sample.saturating_add(self.step);
        // After a stall, the missed samples are not made up for.
        self.next_sample = on_schedule.max(now + self.step / 2);
        // Reading a new program's symbols is costly too, but that happens once.
        let lasting_cost = cost.min(std::mem::replace(&mut self.last_cost, cost));
        if self.interval.is_some() {
            return;
        }
        if self.is_crowded {
            let pause = (lasting_cost * PAUSE_PER_COST_IN_A_CROWD).max(LONGEST_DEFAULT_INTERVAL);
            self.next_sample = self.next_sample.max(now + pause);
        } else if lasting_cost > FIRST_STEP {
            self.next_sample = self.next_sample.max(now + lasting_cost * PAUSE_PER_COST);
        }
    }

    /// The steps are random, so that the looks do not keep time with a program's timers or with a
    /// quota's period.
    pub fn next_look(&mut self, now: Duration) -> Duration {
        let shortest = if self.is_crowded { LONGEST_LOOK_STEP } else { self.shortest_look_step };
        let mean_step = (now / LOOKS_IN_A_RUN).clamp(shortest, LONGEST_LOOK_STEP);
        now + mean_step.mul_f64(0.5 + self.random_fraction())
    }

    /// A number from 0 to 1, by a linear congruential generator.
    fn random_fraction(&mut self) -> f64 {
        const MULTIPLIER: u32 = 1_664_525;
        const INCREMENT: u32 = 1_013_904_223;
        self.random_state = self.random_state.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
        f64::from(self.random_state) / f64::from(u32::MAX)
    }
}
