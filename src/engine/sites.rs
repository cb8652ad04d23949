//! Where in the program a finding's time goes.

use std::collections::HashMap;

use super::diagnosis::Site;
use super::eval::Evaluator;
use crate::model::{Activity, EntityKey, Frame, Location, Run, Span, Stack, Stacks, constant};
use crate::model::{EntityId, MetricName, metric, relation};

const MAX_SITES: usize = 5;

/// A function's name and its file's.
type Function<'r> = (String, &'r str);

/// The seconds of each stack, by the index of its recording and its index there.
type StackSeconds = HashMap<(usize, usize), f64>;

/// The program's own functions that these activities came from, the busiest first.
pub fn sites(
    evaluator: &Evaluator<'_>,
    process: Option<&EntityKey>,
    activities: &[Activity],
    spans: &[Span],
) -> Vec<Site> {
    if activities.is_empty() {
        return Vec::new();
    }
    let run = evaluator.run;
    let is_wanted = |stack: &Stack| {
        stack.activity.is_some_and(|activity| activities.contains(&activity))
            && process.is_none_or(|process| stack.process == *process)
    };
    let (functions, total_seconds) = time_by_function(run, is_wanted, spans);
    let mut sites: Vec<Site> = functions
        .into_iter()
        .filter_map(|(function, times)| site(run, function, &times, total_seconds))
        .collect();
    let least_seconds = evaluator.policy(constant::SHORTEST_SITE_TIME);
    let least_share =
        evaluator.policy(constant::SMALLEST_SITE_SHARE).max(least_seconds / total_seconds);
    sites.retain(|site| site.share >= least_share);
    sites.sort_by(|first, second| {
        second.share.total_cmp(&first.share).then_with(|| first.function.cmp(&second.function))
    });
    sites.truncate(MAX_SITES);
    sites
}

/// The two regions of a wait between ranks, as far as the trace says where they are.
pub fn sites_of_wait(evaluator: &Evaluator<'_>, wait: EntityId) -> Vec<Site> {
    let text = |name| evaluator.named(wait, name).into_text();
    let rank = |name| Some(evaluator.run.key(evaluator.related(wait, name).pop()?).id());
    let site = |[region, file, line]: [MetricName; 3], role: Option<String>| {
        let line = evaluator.quantity(wait, line)?.value as u32;
        Some(Site {
            function: text(region)?,
            module: String::new(),
            place: Some((text(file)?, line)),
            share: 1.0,
            stack: Vec::new(),
            role,
        })
    };
    let waiter = rank(relation::RANK).zip(text(metric::CALL));
    let waiting = waiter.map(|(rank, call)| format!("where rank {rank} waits in {call}"));
    let late = rank(relation::ORIGIN).map(|rank| format!("where rank {rank} is meanwhile"));
    let sites = [
        site([metric::REGION, metric::REGION_FILE, metric::REGION_LINE], waiting),
        site([metric::ORIGIN_REGION, metric::ORIGIN_FILE, metric::ORIGIN_LINE], late),
    ];
    sites.into_iter().flatten().collect()
}

/// The total is more than the functions' sum, since generated code has no name.
fn time_by_function<'r>(
    run: &'r Run,
    is_wanted: impl Fn(&Stack) -> bool,
    spans: &[Span],
) -> (HashMap<Function<'r>, StackSeconds>, f64) {
    let mut functions: HashMap<Function<'_>, StackSeconds> = HashMap::new();
    let mut total_seconds = 0.0;
    for (recording, stacks) in run.stacks.iter().enumerate() {
        for time in stacks.times.iter().filter(|time| is_wanted(&stacks.stacks[time.stack])) {
            let inside: f64 = spans.iter().map(|span| span.shared(time.span).seconds()).sum();
            if inside <= 0.0 {
                continue;
            }
            let seconds = time.seconds * inside / time.span.seconds();
            total_seconds += seconds;
            if let Some((location, frame)) = own_code(stacks, time.stack) {
                let function = (function_name(location, frame), location.module_name());
                let of_function = functions.entry(function).or_default();
                *of_function.entry((recording, time.stack)).or_default() += seconds;
            }
        }
    }
    (functions, total_seconds)
}

/// A function is shown with the line and the callers of its busiest stack.
fn site(
    run: &Run,
    (function, module): Function<'_>,
    times: &StackSeconds,
    total_seconds: f64,
) -> Option<Site> {
    let busiest = times
        .iter()
        .max_by(|first, second| first.1.total_cmp(second.1).then(second.0.cmp(first.0)));
    let (&(recording, stack), _) = busiest?;
    let stacks = &run.stacks[recording];
    let (_, frame) = own_code(stacks, stack)?;
    let frames = stacks.stacks[stack].calls.iter().flat_map(|&call| &stacks.locations[call].frames);
    Some(Site {
        function,
        module: module.into(),
        place: frame
            .filter(|frame| !frame.file.is_empty())
            .map(|frame| (frame.file.clone(), frame.line)),
        share: times.values().sum::<f64>() / total_seconds,
        stack: frames.map(|frame| frame.function.clone()).collect(),
        role: None,
    })
}

fn own_code(stacks: &Stacks, stack: usize) -> Option<(&Location, Option<&Frame>)> {
    let own = stacks.stacks[stack].own_code?;
    let location = &stacks.locations[own.location];
    Some((location, own.frame.map(|frame| &location.frames[frame])))
}

/// Code without symbols is named after its file.
fn function_name(location: &Location, frame: Option<&Frame>) -> String {
    frame.map_or_else(|| location.name_of_file(), |frame| frame.function.clone())
}
