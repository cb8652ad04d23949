//! How many more runs there is room for.

use std::time::{Duration, Instant};

/// Unless the user says, the runs may take as long as this many of the first.
const DEFAULT_TIME_IN_RUNS: u32 = 18;
const SHORTEST_DEFAULT_TIME: Duration = Duration::from_secs(30);
const LONGEST_DEFAULT_TIME: Duration = Duration::from_secs(30 * 60);

pub struct Budget {
    began: Instant,
    max_runs: usize,
    pub max_time: Duration,
    first_run: Duration,
}

impl Budget {
    /// The first run has just ended.
    pub fn new(began: Instant, max_runs: usize, max_time: Option<Duration>) -> Self {
        let first_run = began.elapsed();
        let by_default =
            (DEFAULT_TIME_IN_RUNS * first_run).clamp(SHORTEST_DEFAULT_TIME, LONGEST_DEFAULT_TIME);
        Self { began, max_runs, max_time: max_time.unwrap_or(by_default), first_run }
    }

    /// Whether so many more fit, each as long as `each`, ahead of a last unchanged run.
    pub fn has_room(&self, runs_done: usize, more: u32, each: Duration) -> bool {
        runs_done + (more as usize) < self.max_runs
            && self.began.elapsed() + more * each + self.first_run <= self.max_time
    }
}
