//! Spreads work over threads: the runs of a folder or a baseline, or the rules of one long run.

use rayon::prelude::*;

/// Each worker holds the caches of one run in memory.
const MAX_WORKERS: usize = 8;
/// A deeply nested rule needs as much stack as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// How many threads should work.
pub fn count() -> usize {
    // A caller that is itself a worker, as for one host of a fleet, keeps the CPUs busy already.
    if rayon::current_thread_index().is_some() {
        return 1;
    }
    let cpus = std::thread::available_parallelism().map_or(1, usize::from);
    cpus.min(MAX_WORKERS)
}

/// What `work` gives for each item and its index, in the order of the items.
///
/// With one worker, or where no threads can be started, the caller's thread does the work.
pub fn map<Item: Sync, Output: Send>(
    items: &[Item],
    workers: usize,
    work: impl Fn(usize, &Item) -> Output + Sync,
) -> Vec<Output> {
    let work = |(index, item)| work(index, item);
    let workers = workers.min(items.len());
    if workers > 1 {
        let builder = rayon::ThreadPoolBuilder::new().num_threads(workers).stack_size(STACK_BYTES);
        if let Ok(pool) = builder.build() {
            return pool.install(|| items.par_iter().enumerate().map(work).collect());
        }
    }
    items.iter().enumerate().map(work).collect()
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn a_single_run_stays_on_the_callers_thread() {
        let threads = map(&["run"], 2, |_, _| thread::current().id());
        assert_eq!(threads, [thread::current().id()]);
    }

    #[test]
    fn a_worker_starts_no_pool_of_its_own() {
        assert_eq!(map(&["run", "run"], 2, |_, _| count()), [1, 1]);
    }
}
