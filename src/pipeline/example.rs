//! Picks the subject of a run that a new rule is about, and writes its values as a test gives them.

use std::cmp::Ordering::Equal;

use serde::Serialize;

use super::{Error, Inputs, Rules, metrics};
use crate::engine::{MetricRow, Shown};
use crate::model::{
    Dimension, EntityKey, Metric, MetricName, Nature, Origin, Quantity, ValueType, Vocabulary,
    kind, metric,
};

/// Without `--for`, the rule is about the first of these kinds that was measured, or else about any.
const LIKELY_KINDS: [&str; 5] = [kind::JOB, kind::TRANSFER, kind::WORKLOAD, kind::DISK, kind::NIC];
/// It tests the first metric whose name ends in one of these, or else any other amount.
const LIKELY_METRICS: [MetricName; 5] =
    [metric::LATENCY, metric::IOPS, metric::BANDWIDTH, metric::DURATION, metric::CPU_TIME];
/// A longer series is given as its total or its mean.
const MAX_SAMPLES: usize = 60;
/// A test's samples last a second each. A series is kept if its own are within this many seconds.
const SAMPLE_TOLERANCE: f64 = 0.02;

/// What the templates of a new rule see.
#[derive(Serialize)]
pub struct Example {
    kind: String,
    /// The name of the rule's parameter.
    variable: String,
    /// The metric that the rule tests.
    metric: String,
    /// It is a rate, of which too little is the fault.
    is_rate: bool,
    /// A bound that the run misses by a factor of two.
    bound: String,
    given: Vec<Given>,
}

#[derive(Serialize)]
struct Given {
    path: String,
    /// One value, or one for each second. Each is written as in ASL.
    values: Vec<String>,
}

/// A measured value, with the declaration of its metric.
struct Measured<'r> {
    row: &'r MetricRow,
    metric: &'r Metric,
}

impl Example {
    pub fn of_run(
        rules: &Rules,
        inputs: &Inputs,
        wanted_kind: Option<&str>,
    ) -> Result<Self, Error> {
        let vocabulary = &rules.program.vocabulary;
        let rows = metrics::metrics(rules, inputs)?.rows;
        let measured: Vec<_> =
            rows.iter().filter_map(|row| Measured::new(vocabulary, row)).collect();
        let is_wanted = |candidate: &&Measured<'_>| {
            wanted_kind
                .is_none_or(|name| vocabulary.kind_typed_as(name) == Some(candidate.metric.kind))
        };
        let amounts =
            measured.iter().filter(is_wanted).filter_map(|found| Some((found, found.amount()?)));
        // Of several disks or jobs, the one with the largest value was the one at work.
        let likeliest = amounts.min_by(|(first, first_amount), (second, second_amount)| {
            let is_same_metric = first.row.name == second.row.name;
            let by_amount = second_amount.total_cmp(first_amount);
            first.rank().cmp(&second.rank()).then(if is_same_metric { by_amount } else { Equal })
        });
        let Some((tested, amount)) = likeliest else {
            let message = format!(
                "the inputs hold no figure of {}",
                wanted_kind.map_or("a run".into(), |kind| format!("any {kind}"))
            );
            return Err(Error::usage(message, "`xio metrics` shows what was read"));
        };
        let subject = &tested.row.subject;
        let variable: String = subject.entity.kind.rsplit('_').take(1).collect();
        let is_rate = matches!(tested.metric.value, ValueType::Number(unit) if [Dimension::RATE, Dimension::DATA_RATE].contains(&unit.dimension));
        let mut given = Vec::new();
        for found in measured.iter().filter(|found| found.row.subject.run == subject.run) {
            // A total has a rate only with the run's duration.
            let is_duration = found.row.subject.entity == EntityKey::experiment()
                && found.row.name == metric::DURATION;
            if found.row.subject == *subject {
                given.extend(found.given(&variable));
            } else if is_duration {
                given.extend(found.given("run"));
            }
        }
        Ok(Self {
            kind: vocabulary.kind(tested.metric.kind).name.clone(),
            variable,
            metric: tested.metric.name.clone(),
            is_rate,
            bound: tested.number(if is_rate { amount * 2.0 } else { amount / 2.0 }),
            given,
        })
    }
}

impl<'r> Measured<'r> {
    fn new(vocabulary: &'r Vocabulary, row: &'r MetricRow) -> Option<Self> {
        let kind = vocabulary.kind_with_id(&row.subject.entity.kind)?;
        let metric = vocabulary.metric(vocabulary.metric_named(kind, &row.name, Origin::User)?);
        let is_measured = row.source.is_some() && !row.raw && metric.nature != Nature::Derived;
        is_measured.then_some(Self { row, metric })
    }

    /// Its value, if a rule could set a bound on it.
    fn amount(&self) -> Option<f64> {
        let quantity = self.row.value.quantity()?;
        (quantity.value > 0.0).then_some(quantity.value)
    }

    /// The likeliest thing to write a rule about has the least rank.
    fn rank(&self) -> (usize, usize, bool) {
        let kind = &*self.row.subject.entity.kind;
        let of_kind = LIKELY_KINDS.iter().position(|likely| *likely == kind);
        let is_of_run = kind == kind::EXPERIMENT;
        let of_metric =
            LIKELY_METRICS.iter().position(|&likely| self.row.name.ends_with(likely.as_str()));
        (
            of_kind.unwrap_or(LIKELY_KINDS.len() + usize::from(is_of_run)),
            of_metric.unwrap_or(LIKELY_METRICS.len()),
            self.metric.nature == Nature::Fact,
        )
    }

    fn given(&self, variable: &str) -> Option<Given> {
        let samples = &self.row.samples;
        let is_each_second =
            samples.iter().all(|sample| (sample.span.seconds() - 1.0).abs() <= SAMPLE_TOLERANCE);
        let values = match &self.row.value {
            Shown::Quantity(_) if is_each_second && (2..=MAX_SAMPLES).contains(&samples.len()) => {
                samples.iter().map(|sample| self.number(sample.value)).collect()
            }
            Shown::Quantity(quantity) => vec![self.number(quantity.value)],
            Shown::Bool(truth) => vec![truth.to_string()],
            Shown::Text(text) => {
                let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
                vec![format!("\"{escaped}\"")]
            }
            _ => return None,
        };
        Some(Given { path: format!("{variable}.{}", self.row.name), values })
    }

    /// To six digits, in the unit that a report would choose.
    fn number(&self, value: f64) -> String {
        let ValueType::Number(unit) = self.metric.value else { return "unknown".into() };
        let shown = Quantity { value, unit }.to_string();
        let symbol =
            shown.trim_start_matches(|sign: char| sign.is_ascii_digit() || ".-".contains(sign));
        // Of a form such as `1 min 5 s`, no one unit can be taken.
        let (symbol, scale) = match Quantity::parse(&format!("1{symbol}")) {
            Some(one) if unit.dimension != Dimension::NONE => (symbol.to_owned(), one.value),
            _ => (format!(" {}", unit.dimension.symbol()).replace(" 1/", "/"), 1.0),
        };
        let rounded: f64 = format!("{:.5e}", value / scale).parse().unwrap_or(f64::NAN);
        if rounded.is_finite() {
            format!("{rounded}{}", symbol.trim_end())
        } else {
            "unknown".into()
        }
    }
}
