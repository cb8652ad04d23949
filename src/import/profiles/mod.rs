//! Other profilers' samples of running code. They become the same raw samples as a recording's, so
//! the same runtime files say what they mean.

pub mod folded;
#[cfg(live)]
pub mod perf_data;
pub mod perf_report;
pub mod perf_script;
#[cfg(live)]
mod perf_sizes;
#[cfg(live)]
mod symbols;

use std::sync::{Arc, LazyLock};

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;

use super::{ParseError, Runs};
use crate::lang::{Globs, parsed_table};
use crate::model::{
    Axis, Data, EntityKey, Frame, Location, Note, Observations, Reading, SampledThread, Span,
    Stacks, ThreadSample, ThreadSamples, ThreadState, Timed, kind, metric,
};

static NAMES: LazyLock<Names> = LazyLock::new(|| parsed_table("rules/profiles.yaml"));

/// A profile without times is taken to have a sample this often, in seconds.
const ASSUMED_PERIOD: f64 = 0.01;

/// `rules/profiles.yaml` explains each.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Names {
    time_events: Globs,
    clock_events: Globs,
    idle_threads: Globs,
    idle_functions: Globs,
    kernel_entries: Globs,
    blocking_functions: Globs,
    libraries: IndexMap<String, Globs>,
}

/// One call on a stack. The function is empty if it has no name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Call {
    pub function: String,
    pub module: String,
}

impl Call {
    /// From perf's names for a symbol and for its file.
    fn of_perf(symbol: &str, file: &str) -> Self {
        let is_kernel = ["[kernel", "vmlinux", ".ko"].iter().any(|mark| file.contains(mark));
        let module = match file {
            _ if is_kernel => Location::KERNEL,
            _ if file.starts_with("[JIT]") || file.ends_with(".map") => Location::GENERATED,
            _ => file,
        };
        let is_nameless = symbol == "[unknown]" || symbol.starts_with("0x");
        let symbol = symbol.rsplit_once("+0x").map_or(symbol, |(name, _offset)| name);
        let name = symbol.split("@@").next().filter(|_| !is_nameless).unwrap_or_default();
        // With debugging symbols, glibc's functions go by the names that it calls them itself.
        let name = name.strip_prefix("__GI_").unwrap_or(name);
        // A compiler's copy of a kernel function is called `name.isra.0` or the like.
        let name = if is_kernel { name.split('.').next().unwrap_or(name) } else { name };
        Self { function: name.into(), module: module.into() }
    }

    fn is_in_kernel(&self) -> bool {
        self.module == Location::KERNEL
    }

    fn is_among(&self, names: &Globs) -> bool {
        names.matches(&self.function.to_lowercase())
    }
}

/// The samples of one event, added up by thread and by stack.
#[derive(Default)]
struct Profile {
    /// The first event that counts time. Samples of any other are left out.
    event: Option<String>,
    other_event: Option<String>,
    threads: IndexSet<String>,
    calls: IndexSet<Call>,
    /// By the thread and the calls, from the leaf up.
    weights: IndexMap<(usize, Vec<usize>), f64>,
    sample_count: f64,
    /// When the first and the last sample were taken.
    span: Option<Span>,
    /// Each weight is in nanoseconds.
    is_timed: bool,
    notes: Vec<Note>,
}

impl Profile {
    /// Whether samples of this event belong in the profile.
    fn takes_event(&mut self, event: &str) -> bool {
        let name = event.to_lowercase();
        if self.event.is_none() && NAMES.time_events.matches(&name) {
            self.event = Some(event.into());
            self.is_timed = NAMES.clock_events.matches(&name);
        }
        // A hybrid CPU has an event for the cycles of each kind of core.
        let is_same_kind = NAMES.clock_events.matches(&name) == self.is_timed;
        let is_taken = NAMES.time_events.matches(&name) && is_same_kind;
        if !is_taken {
            self.other_event.get_or_insert_with(|| event.into());
        }
        is_taken
    }

    fn saw_time(&mut self, seconds: f64) {
        let moment = Span { start: seconds, end: seconds };
        self.span = Some(self.span.map_or(moment, |span| span.hull(moment)));
    }

    /// `calls` go from the leaf up. An idle CPU's samples are no part of any program's time.
    fn add(&mut self, thread: &str, calls: Vec<Call>, weight: f64, sample_count: f64) {
        let is_idle = NAMES.idle_threads.matches(&thread.to_lowercase())
            || calls.first().is_some_and(|leaf| leaf.is_among(&NAMES.idle_functions));
        if is_idle || calls.is_empty() || weight <= 0.0 {
            return;
        }
        let (thread, _) = self.threads.insert_full(thread.into());
        let calls = calls.into_iter().map(|call| self.calls.insert_full(call).0).collect();
        *self.weights.entry((thread, calls)).or_default() += weight;
        self.sample_count += sample_count;
    }

    fn share_where(&self, holds_for_stack: impl Fn(&[usize]) -> bool) -> f64 {
        let stacks = self.weights.iter().filter(|((_, calls), _)| holds_for_stack(calls));
        stacks.map(|(_, weight)| weight).sum::<f64>() / self.weights.values().sum::<f64>()
    }

    fn refuse_other_kinds(&self) -> Result<(), ParseError> {
        const HELP: &str = "sample the time on a CPU, with perf record -g, or use xio record";
        if let Some(event) = self.other_event.as_ref().filter(|_| self.event.is_none()) {
            return Err(ParseError::new(format!("it samples `{event}`, and not time"), HELP));
        }
        let is_blocking = |&call: &usize| self.calls[call].is_among(&NAMES.blocking_functions);
        if self.share_where(|calls| calls.iter().take(3).any(is_blocking)) > 0.9 {
            return Err(ParseError::new("its stacks are those of blocked threads", HELP));
        }
        Ok(())
    }

    fn finish(mut self, tool: &str) -> Runs {
        self.refuse_other_kinds()?;
        if self.weights.is_empty() {
            return Ok(Vec::new());
        }
        let total_weight: f64 = self.weights.values().sum();
        let cpu_seconds =
            if self.is_timed { total_weight * 1e-9 } else { self.sample_count * ASSUMED_PERIOD };
        let lasted = self.span.map(Span::seconds).filter(|&seconds| seconds > 0.0);
        let span = Span { start: 0.0, end: lasted.unwrap_or(cpu_seconds) };
        let kernel_share = self.share_where(|calls| self.calls[calls[0]].is_in_kernel());
        let nameless_share = self.share_where(|calls| self.calls[calls[0]].function.is_empty());

        let mut observations = Observations::new(tool);
        observations.notes = std::mem::take(&mut self.notes);
        let profile = EntityKey::new(kind::CPU_PROFILE, tool);
        for (name, share) in
            [(metric::USER_TIME, 1.0 - kernel_share), (metric::SYSTEM_TIME, kernel_share)]
        {
            let series = Timed::new(Axis::new(vec![0.0, span.end]), 0, vec![share * cpu_seconds]);
            let reading = |series| Reading::new(&profile, name.as_str(), Data::Timed(series));
            observations.readings.extend(series.map(reading));
        }
        observations.number(&profile, metric::SAMPLES, self.sample_count.round());
        observations.number(&profile, metric::DURATION, lasted);
        observations.number(&profile, metric::NAMELESS_SHARE, nameless_share);
        observations.flag(&profile, metric::IS_TIMED, self.is_timed);
        let has_callers = self.share_where(|calls| calls.len() > 1) > 0.5;
        observations.flag(&profile, metric::HAS_CALLERS, has_callers);
        observations.stacks =
            Some(Arc::new(self.into_stacks(&profile, span, cpu_seconds / total_weight)));
        Ok(vec![observations])
    }

    fn into_stacks(self, profile: &EntityKey, span: Span, seconds_a_weight: f64) -> Stacks {
        let mut raw = ThreadSamples { is_profile: true, ..ThreadSamples::default() };
        for name in self.threads {
            let thread = EntityKey::new(kind::THREAD, &name);
            let process = profile.clone();
            raw.threads.push(SampledThread {
                thread,
                process,
                tid: 0,
                pid: 0,
                parent_pid: 0,
                name,
            });
        }
        for ((thread, calls), weight) in self.weights {
            let (kernel, user): (Vec<usize>, Vec<usize>) =
                calls.into_iter().partition(|&call| self.calls[call].is_in_kernel());
            // Without a caller in the program, the kernel's own function is the place to name.
            let user = if user.is_empty() { kernel.clone() } else { user };
            let kernel_calls = raw.call_chains.len();
            raw.call_chains.extend([kernel, user]);
            let state = raw.states.len();
            let user_calls = kernel_calls + 1;
            raw.states.push(ThreadState { kernel_calls, user_calls, ..ThreadState::default() });
            raw.samples.push(ThreadSample {
                thread,
                state,
                span,
                seconds: weight * seconds_a_weight,
            });
        }
        let location = |Call { function, module }| {
            let frame = (!function.is_empty()).then(|| Frame { function, ..Frame::default() });
            Location { module, address: 0, frames: frame.into_iter().collect() }
        };
        Stacks {
            locations: self.calls.into_iter().map(location).collect(),
            raw,
            ..Stacks::default()
        }
    }
}
