//! Finds the pattern that says what a thread in some state is doing.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::own_code::{CodeOwners, plain_name};
use crate::lang::{Pattern, Runtime};
use crate::model::{Activity, Location, Stacks, Status, ThreadState};

/// Unless a pattern says otherwise, only this many of the innermost calls say what a thread does.
const USUAL_DEPTH: usize = 6;

pub struct Meaning<'r> {
    pub activity: Activity,
    /// The further counters that its time adds to.
    pub counters: Vec<&'r str>,
}

pub struct Patterns<'a> {
    /// Each with the kind of thread that it is for. The user's come first.
    patterns: Vec<(&'a Pattern, Stage)>,
    /// For each location, the patterns whose `function` and `library`, or whose `kernel`, it
    /// matches.
    matched_by: Vec<Vec<usize>>,
    locations: &'a [Location],
    call_chains: &'a [Vec<usize>],
    owners: &'a CodeOwners,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Running,
    Waiting,
}

/// What a pattern rests on, from the most telling to the least.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Basis {
    /// The kernel's stack shows exactly what a CPU is doing.
    KernelStack,
    /// Runtimes build one kind of wait on another, so the outermost frame tells most.
    UserFrame {
        depth: Reverse<usize>,
    },
    ThreadName,
    SystemCall,
}

impl<'a> Patterns<'a> {
    pub fn new(runtimes: &[&'a Runtime], stacks: &'a Stacks, owners: &'a CodeOwners) -> Self {
        let mut patterns = Vec::new();
        for runtime in runtimes {
            patterns.extend(runtime.running.iter().map(|pattern| (pattern, Stage::Running)));
            patterns.extend(runtime.waiting.iter().map(|pattern| (pattern, Stage::Waiting)));
        }
        // Many locations lie in one function.
        let mut by_function: HashMap<(&str, Vec<&str>), Vec<usize>> = HashMap::new();
        let matched_by = stacks.locations.iter().map(|location| {
            let functions = location.frames.iter().map(|frame| frame.function.as_str()).collect();
            let known = by_function.entry((&location.module, functions));
            known.or_insert_with(|| matching(&patterns, location)).clone()
        });
        Self {
            matched_by: matched_by.collect(),
            patterns,
            locations: &stacks.locations,
            call_chains: &stacks.raw.call_chains,
            owners,
        }
    }

    /// Every counter that a pattern adds to, with the kind of thread that it is for.
    pub fn counters(&self) -> Vec<(&'a str, Stage)> {
        self.patterns
            .iter()
            .filter_map(|&(pattern, stage)| Some((pattern.counts.as_deref()?, stage)))
            .collect()
    }

    pub fn meaning(&self, state: &ThreadState, thread_name: &str) -> Meaning<'a> {
        let plain = |activity| Meaning { activity, counters: Vec::new() };
        let (stage, mut meaning) = match state.status {
            Status::PageFault => return plain(Activity::Fault),
            Status::Runnable => return plain(Activity::Computing),
            Status::OnCpu => (Stage::Running, plain(Activity::Computing)),
            Status::Sleeping | Status::Uninterruptible => (Stage::Waiting, plain(Activity::Idle)),
        };
        let thread_name = thread_name.to_lowercase();
        let mut best: Option<Basis> = None;
        for (index, &(pattern, its_stage)) in self.patterns.iter().enumerate() {
            if its_stage != stage {
                continue;
            }
            let Some(basis) = self.basis(index, state, &thread_name) else { continue };
            if let Some(counter) = pattern.counts.as_deref()
                && !meaning.counters.contains(&counter)
            {
                meaning.counters.push(counter);
            }
            if let Some(activity) = pattern.activity
                && best.as_ref().is_none_or(|best| basis < *best)
            {
                meaning.activity = activity.0;
                best = Some(basis);
            }
        }
        meaning
    }

    /// `None` unless the pattern at this index matches.
    fn basis(&self, index: usize, state: &ThreadState, thread_name: &str) -> Option<Basis> {
        let (pattern, stage) = self.patterns[index];
        let matches = |&location: &usize| self.matched_by[location].contains(&index);
        let kernel_calls = self.call_chains[state.kernel_calls].iter();
        let mut searched = kernel_calls.take(pattern.kernel_depth.unwrap_or(usize::MAX));
        let fits_kernel = pattern.kernel.is_empty() || searched.any(matches);
        if !fits_kernel {
            return None;
        }
        let frame_depth = if has_frame_condition(pattern) {
            let depth = self.searched_calls(pattern, state).iter().rposition(matches)?;
            if !self.fits_caller(pattern, &self.call_chains[state.user_calls][depth..]) {
                return None;
            }
            Some(depth)
        } else {
            None
        };
        if !fits_call(pattern, state) || !pattern.thread.allows(thread_name) {
            return None;
        }
        Some(match frame_depth {
            _ if stage == Stage::Running && !pattern.kernel.is_empty() => Basis::KernelStack,
            Some(depth) => Basis::UserFrame { depth: Reverse(depth) },
            None if !pattern.thread.is_empty() => Basis::ThreadName,
            None => Basis::SystemCall,
        })
    }

    /// `calls` begin with the frame that matched.
    fn fits_caller(&self, pattern: &Pattern, calls: &[usize]) -> bool {
        if pattern.called_from.is_empty() {
            return true;
        }
        let module = &self.locations[calls[0]].module;
        let mut callers = calls.iter().map(|&call| &self.locations[call]);
        callers.find(|caller| caller.module != *module).is_some_and(|caller| {
            let function = caller.frames.first().map_or("?", |frame| &frame.function);
            pattern
                .called_from
                .matches(&format!("{function} in {}", caller.module_name()).to_lowercase())
        })
    }

    fn searched_calls(&self, pattern: &Pattern, state: &ThreadState) -> &'a [usize] {
        let calls = &self.call_chains[state.user_calls];
        let calls = &calls[..calls.len().min(pattern.depth.unwrap_or(USUAL_DEPTH))];
        if state.status.is_blocked() || pattern.depth.is_some() {
            return calls;
        }
        // A runtime may call back into the program, which then runs for its own sake.
        match calls.iter().position(|&call| self.owners.own_frame(call).is_some()) {
            Some(first_own) => &calls[..first_own.max(1)],
            None => calls,
        }
    }
}

fn has_frame_condition(pattern: &Pattern) -> bool {
    !pattern.function.is_empty() || !pattern.library.is_empty()
}

fn fits_call(pattern: &Pattern, state: &ThreadState) -> bool {
    let has_detail = pattern.detail.is_empty()
        || state.details.iter().any(|detail| pattern.detail.matches(detail));
    let has_object = pattern
        .object
        .is_none_or(|wanted| state.objects.iter().any(|object| object.kind == wanted.0));
    let is_small_enough = pattern
        .request_below
        .is_none_or(|limit| state.request_size.is_some_and(|size| size < limit));
    let has_status = pattern
        .uninterruptible
        .is_none_or(|wanted| wanted == (state.status == Status::Uninterruptible));
    pattern.call.allows(&state.call) && has_detail && has_object && is_small_enough && has_status
}

/// The indices of the patterns that this location matches.
fn matching(patterns: &[(&Pattern, Stage)], location: &Location) -> Vec<usize> {
    let library = location.module_name().to_lowercase();
    // A C library gives one function several names, which differ in their leading underscores.
    let functions: Vec<String> = location
        .frames
        .iter()
        .map(|frame| plain_name(frame.function.trim_start_matches('_')))
        .collect();
    let matches = |pattern: &Pattern| {
        if location.module == Location::KERNEL {
            return functions.iter().any(|function| pattern.kernel.matches(function));
        }
        let has_function = pattern.function.is_empty()
            || functions.iter().any(|function| pattern.function.matches(function));
        has_frame_condition(pattern) && pattern.library.allows(&library) && has_function
    };
    (0..patterns.len()).filter(|&index| matches(patterns[index].0)).collect()
}
