//! What a report draws of one run.
//!
//! `rules/report/figures.yaml` says which metrics each picture shows.

mod drives;
mod flame;
mod heat;
mod lanes;
mod memory;
mod path;
mod threads;
mod waits;

pub use drives::Drives;
pub use flame::{CallTree, Node};
pub use heat::{HeatMap, HeatRow, host_rows};
pub use lanes::{Curve, Lane, Step};
pub use memory::MemoryCurves;
pub use path::{Hop, Hub, Route, routes};
pub use threads::Budgets;
pub use waits::WaitEdge;

use crate::engine::{Diagnosis, Evaluator, Shown};
use crate::lang::figures::TABLE;
use crate::model::{EntityId, Quantity, Span, constant, kind, metric};

/// Only a page has pictures, and on a long run they take longer than the diagnosis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pictures {
    #[default]
    Drawn,
    Skipped,
}

#[derive(Clone, Debug, Default)]
pub struct Figures {
    /// The index of the run.
    pub run: usize,
    /// The rate that the run's one benchmark reported.
    pub result: Option<Quantity>,
    /// The share of its capacity at which a limit is reached.
    pub full: f64,
    /// The time that the lanes share.
    pub span: Option<Span>,
    pub lanes: Vec<Lane>,
    pub routes: Vec<Route>,
    pub hubs: Vec<Hub>,
    pub drives: Option<Drives>,
    pub calls: Option<CallTree>,
    pub budgets: Budgets,
    pub waits: Vec<WaitEdge>,
    pub memory: Option<MemoryCurves>,
    pub heat_maps: Vec<HeatMap>,
    /// What is known of the machine, each fact under its heading.
    pub machine: Vec<(&'static str, Shown)>,
}

impl Figures {
    pub fn of(
        evaluator: &Evaluator<'_>,
        diagnosis: &Diagnosis,
        run_index: usize,
        pictures: Pictures,
    ) -> Self {
        let benchmarks = evaluator.all(kind::JOB).len() + evaluator.all(kind::TRANSFER).len();
        let bandwidth = evaluator.quantity(evaluator.run.experiment(), metric::BANDWIDTH);
        let without_pictures = Self {
            run: run_index,
            result: bandwidth.filter(|_| benchmarks == 1),
            full: evaluator.policy_share(constant::AT_RATING),
            ..Self::default()
        };
        if pictures == Pictures::Skipped {
            return without_pictures;
        }
        let subjects = subjects_of_findings(evaluator, diagnosis, run_index);
        let span = evaluator.run.span().map(|span| span.shared(evaluator.span()));
        Self {
            span,
            lanes: span.map_or(Vec::new(), |span| lanes::lanes(evaluator, &subjects, span)),
            routes: routes(evaluator, &subjects),
            hubs: path::hubs(evaluator),
            drives: Drives::of(evaluator, diagnosis, run_index),
            calls: CallTree::of(evaluator),
            budgets: Budgets::of(evaluator),
            waits: waits::edges(evaluator, &subjects),
            memory: MemoryCurves::of(evaluator),
            heat_maps: heat::maps(evaluator, &subjects, span),
            machine: machine(evaluator),
            ..without_pictures
        }
    }
}

/// In the order of the findings.
fn subjects_of_findings(
    evaluator: &Evaluator<'_>,
    diagnosis: &Diagnosis,
    run_index: usize,
) -> Vec<EntityId> {
    let subjects = diagnosis.findings.iter().map(|finding| &finding.subject);
    let of_run = subjects.filter(|subject| subject.run == run_index);
    of_run.filter_map(|subject| evaluator.run.find(&subject.entity)).collect()
}

fn machine(evaluator: &Evaluator<'_>) -> Vec<(&'static str, Shown)> {
    let [host] = evaluator.drawn_by(&TABLE.machine)[..] else { return Vec::new() };
    let headings = TABLE.machine.metrics.iter();
    let facts = headings.map(|(name, heading)| (heading.as_str(), evaluator.called(host, name)));
    facts.filter(|(_, value)| *value != Shown::Unknown).collect()
}
