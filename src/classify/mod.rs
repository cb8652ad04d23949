//! Says what each thread sample means, by the runtime files, and adds up where the time went.
//! It knows no symbol by name, and nothing of the live machine.

mod budgets;
mod generated_code;
mod own_code;
mod patterns;
mod runtime_tests;
mod teams;

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;

pub use runtime_tests::run_tests;

use crate::lang::{Program, Runtime};
use crate::model::{
    Activity, ConstantName, Observations, Span, Stack, StackTime, Stacks, Status, ThreadSample,
};
use own_code::CodeOwners;
use patterns::{Meaning, Patterns};

/// Adds the metrics and the stacks that the thread samples give.
///
/// `policy` gives the value of a built-in constant.
///
/// A recording that has stacks and no raw samples keeps the activities that it was made with.
pub fn classify(
    program: &Program,
    policy: &dyn Fn(ConstantName) -> f64,
    observations: &mut Observations,
) {
    let Some(mut stacks) = observations.stacks.take().map(Arc::unwrap_or_clone) else { return };
    let runtimes: Vec<&Runtime> = program.runtimes().collect();
    let owners = CodeOwners::new(&runtimes, &stacks.locations);
    if !stacks.raw.threads.is_empty() {
        let patterns = Patterns::new(&runtimes, &stacks, &owners);
        let classified = Classified::new(&patterns, &stacks);
        budgets::add(&classified, &patterns.counters(), &program.vocabulary, observations);
        if !stacks.raw.is_profile {
            teams::add(policy, &classified, &owners, observations);
        }
        generated_code::explain(&runtimes, &classified, observations);
        let activities = classified.samples().map(|(_, meaning)| meaning.activity).collect();
        (stacks.stacks, stacks.times) = classified.stacks_and_times();
        stacks.activities = activities;
    }
    for stack in &mut stacks.stacks {
        stack.own_code = owners.own_code(&stack.calls);
    }
    observations.stacks = Some(Arc::new(stacks));
}

/// The raw samples, each with its meaning.
struct Classified<'a> {
    stacks: &'a Stacks,
    meanings: Vec<Meaning<'a>>,
    /// For each sample, an index into `meanings`.
    meaning_of_sample: Vec<usize>,
}

impl<'a> Classified<'a> {
    fn new(patterns: &Patterns<'a>, stacks: &'a Stacks) -> Self {
        let raw = &stacks.raw;
        let mut meanings = Vec::new();
        let mut known: HashMap<(usize, &str), usize> = HashMap::new();
        let meaning_of = |sample: &ThreadSample| {
            let thread_name = raw.threads[sample.thread].name.as_str();
            *known.entry((sample.state, thread_name)).or_insert_with(|| {
                meanings.push(patterns.meaning(&raw.states[sample.state], thread_name));
                meanings.len() - 1
            })
        };
        let meaning_of_sample = raw.samples.iter().map(meaning_of).collect();
        Self { stacks, meanings, meaning_of_sample }
    }

    fn samples(&self) -> impl Iterator<Item = (&'a ThreadSample, &Meaning<'a>)> {
        let meanings = self.meaning_of_sample.iter().map(|&index| &self.meanings[index]);
        self.stacks.raw.samples.iter().zip(meanings)
    }

    fn status(&self, sample: &ThreadSample) -> Status {
        self.stacks.raw.states[sample.state].status
    }

    fn user_calls(&self, sample: &ThreadSample) -> &'a [usize] {
        let raw = &self.stacks.raw;
        &raw.call_chains[raw.states[sample.state].user_calls]
    }

    /// The samples that a finding's `where` may name, by process and activity.
    fn stacks_and_times(&self) -> (Vec<Stack>, Vec<StackTime>) {
        let raw = &self.stacks.raw;
        let mut distinct = IndexSet::new();
        let mut times = Vec::new();
        for (sample, meaning) in self.samples() {
            let calls = self.user_calls(sample);
            let is_at_rest = matches!(meaning.activity, Activity::Idle | Activity::Housekeeping);
            if calls.is_empty() || sample.seconds == 0.0 || is_at_rest {
                continue;
            }
            let process = &raw.threads[sample.thread].process;
            let (stack, _) = distinct.insert_full((process, meaning.activity, calls));
            // A span is never empty, so that the share of it within another can be taken.
            let span = Span { start: sample.span.start.min(sample.span.end - 1e-6), ..sample.span };
            times.push(StackTime { span, stack, seconds: sample.seconds });
        }
        let stacks = distinct.into_iter().map(|(process, activity, calls)| Stack {
            process: process.clone(),
            activity: Some(activity),
            calls: calls.to_vec(),
            own_code: None,
        });
        (stacks.collect(), times)
    }
}
