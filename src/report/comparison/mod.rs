//! The report of `xio compare`. These types are its JSON, so fields are only ever added.

mod page;
mod wording;

use serde::Serialize;

use super::json::{SCHEMA, rounded};
use super::pages::{COMPARISON, COMPARISON_HTML, COMPARISON_MARKDOWN};
use super::words::display;
use super::{Finding, Format, RenderError, Report, pretty};
use crate::analysis::Analysis;
use crate::analysis::compare::{Compared, Difference, Outcome, Shift, Standing, Trajectory};
use crate::analysis::gate::Verdict;
use crate::model::{Quantity, Unit};

/// Indices into an array that holds both sides.
const BEFORE: usize = 0;
const AFTER: usize = 1;

#[derive(Serialize)]
pub struct Comparison {
    schema: u32,
    before: Side,
    after: Side,
    /// The gain of the first result, which is the one to lead with. Above 1 is better.
    gain: Option<f64>,
    /// The geometric mean of the gains of each benchmark's main result.
    speedup: Option<f64>,
    /// The gain that was predicted for the highest-ranked finding that was fixed or got better.
    predicted_gain: Option<f64>,
    /// The least and the most that it was likely to be.
    predicted_gain_range: Option<[f64; 2]>,
    results: Vec<ResultChange>,
    findings: Vec<FindingChange>,
    configuration: Vec<SettingChange>,
    #[serde(skip)]
    reports: [Report; 2],
}

#[derive(Serialize)]
struct Side {
    runs: usize,
    /// A command or a benchmark did not finish well.
    failed: bool,
    summary: Vec<String>,
    notes: Vec<String>,
    /// The notes that say why a run is not whole.
    flaws: Vec<String>,
    /// The results that the other side lacks.
    unmatched: Vec<ResultName>,
}

#[derive(Serialize)]
struct ResultName {
    role: String,
    metric: &'static str,
}

#[derive(Serialize)]
struct ResultChange {
    #[serde(flatten)]
    name: ResultName,
    unit: String,
    /// One value for each run.
    before: Vec<f64>,
    after: Vec<f64>,
    /// The geometric mean of each side, as people write it.
    display: [String; 2],
    gain: f64,
    /// The 95% interval of the gain.
    interval: Option<[f64; 2]>,
    exceeds_noise: Option<bool>,
    /// It is the first result of its benchmark.
    main: bool,
    notable: bool,
    #[serde(skip)]
    shown_in: Unit,
}

#[derive(Serialize)]
struct FindingChange {
    rule: String,
    role: String,
    title: String,
    change: Shift,
    /// The time that it costs for the same work, after over before.
    cost_ratio: Option<f64>,
    before: Option<FindingOnSide>,
    after: Option<FindingOnSide>,
}

#[derive(Serialize)]
struct FindingOnSide {
    id: usize,
    level: &'static str,
    severity: f64,
    gain: Option<f64>,
    gain_range: Option<[f64; 2]>,
    /// How many subjects, and how many runs, have it.
    subjects: usize,
    runs: usize,
    #[serde(skip)]
    is_cost_known: bool,
}

#[derive(Serialize)]
struct SettingChange {
    role: String,
    name: &'static str,
    before: Vec<String>,
    after: Vec<String>,
}

impl Comparison {
    pub const FORMATS: [Format; 4] = [Format::Text, Format::Json, Format::Markdown, Format::Html];

    pub fn new(compared: Compared, analyses: &[Analysis; 2]) -> Result<Self, RenderError> {
        let ungated = Verdict::default();
        let reports =
            [Report::new(&analyses[BEFORE], &ungated)?, Report::new(&analyses[AFTER], &ungated)?];
        let before = side(&compared, BEFORE, &analyses[BEFORE], &reports[BEFORE]);
        let after = side(&compared, AFTER, &analyses[AFTER], &reports[AFTER]);

        let Compared { results, findings, settings, .. } = compared;
        let findings: Vec<FindingChange> =
            findings.into_iter().filter_map(|finding| finding_change(finding, &reports)).collect();
        Ok(Self {
            schema: SCHEMA,
            before,
            after,
            gain: results.outcomes.first().map(|result| rounded(result.gain.value)),
            speedup: results.speedup().map(rounded),
            predicted_gain: first_helped(&findings).and_then(|before| before.gain),
            predicted_gain_range: first_helped(&findings).and_then(|before| before.gain_range),
            results: results.outcomes.into_iter().map(result_change).collect(),
            findings,
            configuration: settings.into_iter().map(setting_change).collect(),
            reports,
        })
    }

    /// `format` is one of [`Self::FORMATS`].
    pub fn render(&self, format: Format) -> Result<String, RenderError> {
        let page = match format {
            Format::Json => return Ok(pretty(self)),
            Format::Markdown => COMPARISON_MARKDOWN,
            Format::Html => return COMPARISON_HTML.render(&page::View::new(self)),
            _ => COMPARISON,
        };
        page.render(&wording::View::new(self))
    }
}

fn side(compared: &Compared, index: usize, analysis: &Analysis, report: &Report) -> Side {
    let mut unmatched = Vec::new();
    for result in compared.results.unmatched.iter().filter(|result| result.side == index) {
        unmatched
            .push(ResultName { role: result.role.clone(), metric: result.measure.metric.as_str() });
    }
    Side {
        runs: analysis.diagnosis.runs,
        failed: compared.failed[index],
        summary: report.summary.clone(),
        notes: report.notes.clone(),
        flaws: report.flaws.clone(),
        unmatched,
    }
}

fn first_helped(findings: &[FindingChange]) -> Option<&FindingOnSide> {
    let helped =
        findings.iter().filter(|finding| matches!(finding.change, Shift::Fixed | Shift::Better));
    helped.filter_map(|finding| finding.before.as_ref()).min_by_key(|before| before.id)
}

fn finding_change(trajectory: Trajectory, reports: &[Report; 2]) -> Option<FindingChange> {
    let on_side = |side: usize| {
        let standing = trajectory.sides[side].as_ref()?;
        Some((&reports[side].findings[standing.index], standing))
    };
    let (latest, _) = on_side(AFTER).or(on_side(BEFORE))?;
    Some(FindingChange {
        rule: latest.rule.clone(),
        title: latest.title.clone(),
        change: trajectory.shift,
        cost_ratio: trajectory.cost_ratio.map(rounded),
        before: on_side(BEFORE).map(|(finding, standing)| finding_on_side(finding, standing)),
        after: on_side(AFTER).map(|(finding, standing)| finding_on_side(finding, standing)),
        role: trajectory.role,
    })
}

fn finding_on_side(finding: &Finding, standing: &Standing) -> FindingOnSide {
    FindingOnSide {
        id: finding.id,
        level: finding.level.name(),
        severity: rounded(standing.severity),
        gain: finding.gain,
        gain_range: finding.gain_range,
        subjects: standing.subjects,
        runs: standing.runs,
        is_cost_known: finding.to_size.is_none(),
    }
}

fn setting_change(difference: Difference) -> SettingChange {
    let [before, after] = difference.values.map(|values| values.iter().map(display).collect());
    SettingChange { role: difference.role, name: difference.name, before, after }
}

fn result_change(outcome: Outcome) -> ResultChange {
    let Outcome { role, measure, unit, values: [before, after], gain, is_main, is_notable } =
        outcome;
    ResultChange {
        name: ResultName { role, metric: measure.metric.as_str() },
        unit: unit.dimension.symbol(),
        display: [geometric_mean(&before, unit), geometric_mean(&after, unit)],
        before,
        after,
        gain: rounded(gain.value),
        interval: gain.interval.map(|ends| ends.map(rounded)),
        exceeds_noise: gain.exceeds_noise(),
        main: is_main,
        notable: is_notable,
        shown_in: unit,
    }
}

fn geometric_mean(values: &[f64], unit: Unit) -> String {
    let sum_of_logarithms: f64 = values.iter().map(|value| value.ln()).sum();
    Quantity { value: (sum_of_logarithms / values.len() as f64).exp(), unit }.to_string()
}
