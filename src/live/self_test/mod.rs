//! Makes known traffic, records it as any run is recorded, and compares each counter with it.

mod loads;

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::{HardwareEvents, Request, recording};
use crate::engine::Shown;
use crate::lang::parsed_table;
use crate::model::Quantity;
use crate::pipeline::explain::evaluate;
use crate::pipeline::{Error, Inputs, Rules};
use loads::{Load, Step};

const TABLE: &str = "rules/self_test.yaml";
/// In this time every group of events has had several turns.
const TIME_UNDER_LOAD: Duration = Duration::from_secs(2);
const INTERVAL: Duration = Duration::from_millis(50);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    tolerance: f64,
    checks: Vec<Check>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Check {
    counter: String,
    load: Load,
    /// An expression of the rule language.
    counted: String,
}

/// `xio doctor --self-test` publishes this as JSON.
#[derive(Serialize)]
pub struct SelfTest {
    schema: u32,
    counters: Vec<Comparison>,
}

#[derive(Serialize)]
struct Comparison {
    counter: String,
    verdict: Verdict,
    /// These two are rates in base units.
    made: Option<f64>,
    counted: Option<f64>,
    /// The two rates in words, or why there are none.
    detail: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Agrees,
    Disagrees,
    Absent,
    /// The load could not be made here.
    NotTried,
}

impl SelfTest {
    pub fn has_disagreement(&self) -> bool {
        self.counters.iter().any(|comparison| comparison.verdict == Verdict::Disagrees)
    }
}

/// `file` is read directly, and never written. `progress` hears of each load before it starts.
pub fn run(
    events: &HardwareEvents,
    file: Option<&Path>,
    progress: fn(&str),
) -> Result<SelfTest, Error> {
    let table: Table = parsed_table(TABLE);
    let disk = file.map(loads::open_disk).transpose()?;
    progress("the idle machine");
    let idle = record(events)?;
    let mut counters = Vec::new();
    for load in table.checks.iter().map(|check| check.load).collect::<IndexSet<_>>() {
        let checks = table.checks.iter().filter(|check| check.load == load);
        let step = match load.prepare(disk.as_ref()) {
            Ok(step) => step,
            Err(why) => {
                counters.extend(checks.map(|check| check.without_count(Verdict::NotTried, &why)));
                continue;
            }
        };
        progress(load.description());
        let (made, loaded) = record_under(step, events)?;
        for check in checks {
            counters.push(check.compare(made, &loaded, &idle, table.tolerance)?);
        }
    }
    Ok(SelfTest { schema: 1, counters })
}

fn record(events: &HardwareEvents) -> Result<Inputs, Error> {
    let request = Request {
        duration: Some(TIME_UNDER_LOAD),
        interval: Some(INTERVAL),
        events: events.clone(),
        ..Request::default()
    };
    let mut inputs = Inputs::new();
    inputs.add_bytes("the self-test", recording::of_counters(&request)?)?;
    Ok(inputs)
}

/// Returns the load's own rate, and the recording.
fn record_under(step: Step<'_>, events: &HardwareEvents) -> Result<(f64, Inputs), Error> {
    let is_done = AtomicBool::new(false);
    let repeat = || {
        let (start, mut amount) = (Instant::now(), 0.0);
        while !is_done.load(Ordering::Relaxed) {
            amount += step()?;
        }
        io::Result::Ok(amount / start.elapsed().as_secs_f64())
    };
    thread::scope(|scope| {
        let worker = scope.spawn(repeat);
        let recorded = record(events);
        is_done.store(true, Ordering::Relaxed);
        let rate = worker.join().unwrap_or_else(|_| Err(io::Error::other("its thread failed")));
        let failed = |error| Error::usage(format!("a load failed: {error}"), "try it again");
        Ok((rate.map_err(failed)?, recorded?))
    })
}

impl Check {
    fn without_count(&self, verdict: Verdict, why: impl ToString) -> Comparison {
        let (counter, detail) = (self.counter.clone(), why.to_string());
        Comparison { counter, verdict, made: None, counted: None, detail }
    }

    fn compare(
        &self,
        made: f64,
        loaded: &Inputs,
        idle: &Inputs,
        tolerance: f64,
    ) -> Result<Comparison, Error> {
        let rules = Rules::builder().queries(std::slice::from_ref(&self.counted)).build()?;
        let value_in = |inputs| {
            Ok::<_, Error>(
                match evaluate(&rules, inputs, None)?.answers.pop().map(|answer| answer.value) {
                    Some(Shown::Quantity(quantity)) => Some(quantity),
                    _ => None,
                },
            )
        };
        let Some(Quantity { value, unit }) = value_in(loaded)? else {
            return Ok(self.without_count(Verdict::Absent, ""));
        };
        let counted = value - value_in(idle)?.map_or(0.0, |idle| idle.value);
        let agrees = (counted / made - 1.0).abs() <= tolerance;
        let shown = |value| Quantity { value, unit };
        Ok(Comparison {
            counter: self.counter.clone(),
            verdict: if agrees { Verdict::Agrees } else { Verdict::Disagrees },
            made: Some(made),
            counted: Some(counted),
            detail: format!("{} counted, of {} made", shown(counted), shown(made)),
        })
    }
}
