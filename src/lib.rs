//! xio diagnoses performance bottlenecks by rule: load rules, read inputs, diagnose, render.
//!
//! ```
//! let mut inputs = xio::Inputs::new();
//! let csv = "entity,metric,value,unit
//! process:7,io_time,3.5,s
//! process:7,num_reads,1000,
//! process:7,bytes_read,64000,B
//! process:7,duration,10,s";
//! inputs.add_bytes("app.csv", csv.into())?;
//!
//! let report = xio::diagnose(&xio::Rules::built_in()?, &inputs)?;
//! assert_eq!(report.findings[0].rule, "small_io_requests");
//! assert_eq!(report.findings[0].severity, 0.35);
//! print!("{}", report.to_text(xio::Detail::Brief, xio::Colour::Never)?);
//! # Ok::<(), xio::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | load your own rules, from files or strings | [`Rules`] |
//! | read recordings and other tools' output | [`Inputs`] |
//! | rank the bottlenecks | [`diagnose`] |
//! | decide whether a run passes in CI | [`Gate`] |
//! | read or render the result | [`Report`] |
//!
//! The Cargo features `cli`, `editor`, `live` and `prometheus` serve the `xio` program. The library
//! needs none of them, so depend on it with `default-features = false`.

#![deny(unsafe_code)]
#![warn(missing_docs)]
// Parts of the portable folders serve only the program. The full build finds what is truly dead.
#![cfg_attr(
    not(all(feature = "cli", feature = "editor", live, feature = "prometheus")),
    allow(dead_code, unused_imports)
)]

mod analysis;
mod assemble;
mod classify;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "editor")]
mod editor;
mod engine;
mod generated;
mod import;
mod input;
mod lang;
mod linux;
#[cfg(live)]
mod live;
mod model;
mod pipeline;
#[cfg(live)]
mod record;
mod redact;
mod report;
mod store;
mod waits;

pub use pipeline::{
    BuiltIns, Error, Gate, Inputs, Judgement, Level, Rules, RulesBuilder, Waiver, diagnose,
};
pub use report::{
    Colour, Detail, Evidence, ExperimentResult, ExperimentVerdict, Finding, GateCheck, GateStatus,
    GateVerdict, Interval, IoFigures, JobResult, Limit, NotChecked, Novelty, Passed, Proof, Report,
    Site, Subject, Sweep, Value,
};

/// The `xio` program. It is here only for `main.rs`, and is not part of the library's interface.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main;

/// Runs the code in the manual's page as a test.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;

/// Whether a rule file's syntax is right. Checking its names too would slow the fuzzer a hundredfold.
#[cfg(fuzzing)]
pub fn parses(text: &str, is_yaml: bool) -> bool {
    let syntax = if is_yaml { lang::Syntax::Yaml } else { lang::Syntax::Asl };
    let origin = model::Origin::User;
    let text = text.to_owned().into();
    let file = lang::SourceFile { name: "fuzzed".into(), text, origin, syntax };
    lang::syntax_errors(&file).is_empty()
}
