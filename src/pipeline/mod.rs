//! Calls the stages in order. This is the library's public face: files in, a report out.
//! It knows nothing of the terminal, and prints nothing.

pub(crate) mod catalogue;
pub(crate) mod config;
mod error;
pub(crate) mod example;
pub(crate) mod excerpts;
pub(crate) mod explain;
mod fleet;
mod gate;
mod inputs;
pub(crate) mod metrics;
pub(crate) mod predict;
mod prepare;
#[cfg(feature = "prometheus")]
pub(crate) mod prometheus;
mod ratings;
pub(crate) mod redaction;
mod render;
pub(crate) mod rule_files;
pub(crate) mod rule_tests;
mod rules;
mod rules_builder;
mod settings;
pub(crate) mod starters;
pub(crate) mod topology;

use jiff::Timestamp;
use jiff::tz::TimeZone;

pub(crate) use crate::input::Formats;
pub use crate::lang::{BuiltIns, Level};
pub use error::Error;
pub use gate::{Gate, Judgement, Waiver};
pub use inputs::Inputs;
pub use rules::Rules;
pub use rules_builder::RulesBuilder;

use crate::analysis::gate::{Evidence, Policy};
use crate::analysis::{self, Fleets, compare::compare as compare_runs};
use crate::engine::Data;
use crate::redact::{Redactor, redact_runs};
use crate::report::{Comparison, Report};
use prepare::Prepared;

/// Checks every rule against the inputs, and ranks the findings.
///
/// To decide whether the run may pass in CI, use a [`Gate`].
///
/// ```
/// let mut inputs = xio::Inputs::new();
/// inputs.add_path("examples/device-bound/fio.txt")?;
/// inputs.set("rated_iops=460k")?;
///
/// let report = xio::diagnose(&xio::Rules::built_in()?, &inputs)?;
/// assert_eq!(report.findings[0].rule, "device_bound");
/// # Ok::<(), xio::Error>(())
/// ```
pub fn diagnose(rules: &Rules, inputs: &Inputs) -> Result<Report, Error> {
    diagnose_under(&Policy::default(), rules, inputs)
}

/// A diagnosis with a gate's verdict. `rules` must hold the policy's conditions as its queries.
fn diagnose_under(policy: &Policy, rules: &Rules, inputs: &Inputs) -> Result<Report, Error> {
    let program = &rules.program;
    let Prepared { data, fleets } = prepare::prepare(rules, inputs)?;
    let analysis = analysis::analyse(program, &data, &fleets, inputs.pictures)?;
    let today = TimeZone::UTC.to_datetime(Timestamp::now()).date();
    let verdict = policy.judge(Evidence { program, data: &data, analysis: &analysis, today })?;
    Ok(Report::new(&analysis, &verdict)?)
}

/// The inputs as runs, for the commands that look at them and make no diagnosis.
pub(crate) fn prepare(rules: &Rules, inputs: &Inputs) -> Result<Data, Error> {
    Ok(prepare::prepare(rules, inputs)?.data)
}

/// Whether host names, addresses, paths and command lines are replaced with stand-ins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Privacy {
    Shown,
    Redacted,
}

/// What changed from the runs before to the runs after.
pub(crate) fn compare(
    rules: &Rules,
    before: &Inputs,
    after: &Inputs,
    privacy: Privacy,
) -> Result<Comparison, Error> {
    let program = &rules.program;
    let pictures = after.pictures;
    let mut before = prepare(rules, before)?;
    let mut after = prepare(rules, after)?;
    if privacy == Privacy::Redacted {
        // The sides are redacted together, so that a name has one stand-in on both.
        let runs = before.runs.iter_mut().chain(&mut after.runs).collect();
        redact_runs(runs, &program.vocabulary, &mut Redactor::default());
    }
    let analyse = |data| analysis::analyse(program, data, &Fleets::default(), pictures);
    let analyses = [analyse(&before)?, analyse(&after)?];
    let sides = [(&before, &analyses[0].diagnosis), (&after, &analyses[1].diagnosis)];
    Ok(Comparison::new(compare_runs(program, sides), &analyses)?)
}
