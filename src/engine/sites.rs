//! Where in the program a finding's time goes.

use std::collections::HashMap;

use super::diagnosis::Site;
use crate::model::{Activity, EntityKey, Frame, Location, Run, Span, Stack, Stacks};

const MAX_SITES: usize = 5;
const SMALLEST_SHARE: f64 = 0.03;
/// Fewer than three samples name no function.
const LEAST_SECONDS: f64 = 0.025;

/// The seconds of each stack, by its source and its index there.
type Times = HashMap<(usize, usize), f64>;

/// The program's own functions that these activities came from, the busiest first.
pub fn sites(
    run: &Run,
    process: Option<&EntityKey>,
    activities: &[Activity],
    spans: &[Span],
) -> Vec<Site> {
    let mut functions: HashMap<(String, &str), Times> = HashMap::new();
    // Generated code has no name, but it has its share.
    let mut total = 0.0;
    for (source, stacks) in run.stacks.iter().enumerate().filter(|_| !activities.is_empty()) {
        for time in &stacks.times {
            let stack = &stacks.stacks[time.stack];
            let inside: f64 = spans.iter().map(|span| span.shared(time.span).seconds()).sum();
            let fits = stack.activity.is_some_and(|activity| activities.contains(&activity))
                && process.is_none_or(|process| stack.process == *process);
            if !fits || inside <= 0.0 {
                continue;
            }
            let seconds = time.seconds * inside / time.span.seconds();
            total += seconds;
            if let Some((location, frame)) = own_call(stacks, stack) {
                let function =
                    functions.entry((name(location, frame), location.module_name())).or_default();
                *function.entry((source, time.stack)).or_default() += seconds;
            }
        }
    }
    let site = |((function, module), times): ((String, &str), Times)| {
        let (&(source, index), _) =
            times.iter().max_by(|a, b| a.1.total_cmp(b.1).then(b.0.cmp(a.0)))?;
        let stacks = &run.stacks[source];
        let place =
            own_call(stacks, &stacks.stacks[index])?.1.filter(|frame| !frame.file.is_empty());
        let calls = stacks.stacks[index].calls.iter().map(|&call| &stacks.locations[call]);
        Some(Site {
            function,
            module: module.into(),
            place: place.map(|frame| (frame.file.clone(), frame.line)),
            share: times.values().sum::<f64>() / total,
            stack: calls
                .flat_map(|call| call.frames.iter().map(|frame| frame.function.clone()))
                .collect(),
        })
    };
    let mut sites: Vec<Site> = functions
        .into_iter()
        .filter_map(site)
        .filter(|site| site.share >= SMALLEST_SHARE && site.share * total >= LEAST_SECONDS)
        .collect();
    sites.sort_by(|a, b| b.share.total_cmp(&a.share).then_with(|| a.function.cmp(&b.function)));
    sites.truncate(MAX_SITES);
    sites
}

/// Walks up to the program's own function; failing that, to a library's, and then to any code that is not the runtime's.
fn own_call<'s>(stacks: &'s Stacks, stack: &Stack) -> Option<(&'s Location, Option<&'s Frame>)> {
    let calls = || stack.calls.iter().map(|&call| &stacks.locations[call]);
    let named = |call: &'s Location| Some((call, Some(call.own_frame()?)));
    // An interpreter's or a tool's `main` says less than the library function that it called.
    let in_program = calls().find(|call| {
        !call.is_runtime()
            && !call.is_system_library()
            && (call.frames.is_empty() || call.own_frame().is_some())
    });
    in_program
        .and_then(named)
        .or_else(|| {
            calls()
                .take_while(|&call| in_program.is_none_or(|own| !std::ptr::eq(own, call)))
                .find_map(named)
        })
        .or_else(|| {
            in_program.or_else(|| calls().find(|call| !call.is_runtime())).map(|call| (call, None))
        })
}

/// Code without symbols is named after its file.
fn name(location: &Location, frame: Option<&Frame>) -> String {
    frame
        .or(location.frames.last())
        .map_or_else(|| format!("[{}]", location.module_name()), |frame| frame.function.clone())
}
