//! Chooses the next experiment, runs it, and diagnoses again once a fix is confirmed.

use std::time::{Duration, Instant};

use super::budget::Budget;
use super::judging::Thresholds;
use super::{Progress, Setup, risk};
use crate::analysis::results::own_speed;
use crate::live::trial::{Change, Pairs, Ran, Runner, Stop};
use crate::model::{MetricName, Ratio, metric};
use crate::pipeline::{self, Error, Inputs};
use crate::report::{ExperimentResult, ExperimentVerdict, Finding, Offer, Proof, Report};

/// Two pairs give an interval, but the spread of so few may be small by chance.
const FEWEST_PAIRS: usize = 3;
/// One experiment must not take the whole budget.
const MOST_PAIRS: usize = 8;
const OUT_OF_BUDGET: &str = "the budget is spent. Raise --runs or --time";

pub struct Prover<'p> {
    setup: &'p Setup<'p>,
    tell: &'p dyn Fn(Progress<'_>),
    runner: Runner<'p>,
    budget: Budget,
    thresholds: Thresholds,
    /// The benchmark's own result, if the command gives one.
    objective: Option<MetricName>,
    first_run: Ran,
    /// The diagnosis of the unchanged command.
    report: Report,
    proof: Proof,
    confirmed: Vec<Change>,
    /// The findings with the confirmed fixes in place, as far as they are known.
    findings: Vec<Finding>,
    /// How long a run takes with those fixes.
    run_time: Duration,
    unchanged_speeds: Vec<f64>,
}

impl<'p> Prover<'p> {
    /// Runs the command once, and diagnoses it.
    pub fn start(
        setup: &'p Setup<'p>,
        mut runner: Runner<'p>,
        tell: &'p dyn Fn(Progress<'_>),
    ) -> Result<Self, Stop> {
        let began = Instant::now();
        let (first_run, recording) = runner.record(&[])?;
        let budget = Budget::new(began, setup.max_runs, setup.max_time);
        let inputs = setup.inputs_of(&first_run, &recording)?;
        let report = pipeline::diagnose(setup.rules, &inputs)?;
        let objective = setup.own_result(&first_run).map(|(metric, _)| metric);
        let name = objective.unwrap_or(metric::TIME_TAKEN).as_str().into();
        Ok(Self {
            setup,
            tell,
            runner,
            budget,
            thresholds: Thresholds::of(setup.rules, &pipeline::prepare(setup.rules, &inputs)?),
            objective,
            run_time: Duration::from_secs_f64(first_run.seconds),
            first_run,
            findings: report.findings.clone(),
            report,
            proof: Proof { objective: name, ..Proof::default() },
            confirmed: Vec::new(),
            unchanged_speeds: Vec::new(),
        })
    }

    pub fn try_all(&mut self) -> Result<(), Stop> {
        if self.report.command_failure.is_some() {
            self.report.notes.extend(
                self.first_run
                    .last_error_line
                    .iter()
                    .map(|line| format!("Its standard error ends with: {line}")),
            );
            return Ok(());
        }
        let experiments = self.untried().count();
        (self.tell)(Progress::Planned { experiments, max_time: self.budget.max_time });
        loop {
            let Some((finding, offer)) = self.untried().next() else { break };
            let (finding, offer) = (finding.clone(), offer.clone());
            let mut result = planned(&finding, &offer);
            let outcome =
                self.try_one(&finding, Change { fix: offer.fix, value: offer.value }, &mut result);
            self.proof.experiments.push(result);
            outcome?;
        }
        if self.runner.last_was_changed {
            (self.tell)(Progress::LastRun { runs_done: self.runner.runs });
            self.runner.time(&[])?;
        }
        Ok(())
    }

    pub fn left_changed_files(&self) -> bool {
        self.runner.last_was_changed
    }

    pub fn into_report(mut self) -> Report {
        self.proof.command_runs = self.runner.runs;
        self.report.proof = Some(self.proof);
        self.report
    }

    /// In the order of the findings. An experiment that several of them offer comes once.
    fn untried(&self) -> impl Iterator<Item = (&Finding, &Offer)> {
        let mut seen: Vec<&str> =
            self.proof.experiments.iter().map(|done| &*done.experiment).collect();
        let offers = self
            .findings
            .iter()
            .flat_map(|finding| finding.offers.iter().map(move |offer| (finding, offer)));
        offers.filter(move |(_, offer)| {
            let is_new = !seen.contains(&&*offer.experiment);
            seen.push(&offer.experiment);
            is_new
        })
    }

    /// It fills in `result` as it goes, so that an interrupt leaves what is known.
    fn try_one(
        &mut self,
        finding: &Finding,
        change: Change,
        result: &mut ExperimentResult,
    ) -> Result<(), Stop> {
        let mut pairs = Pairs::new(&self.confirmed, change);
        if let Some(reason) = self.reason_to_skip(change, &pairs) {
            result.conclude(ExperimentVerdict::Skipped, &reason);
            return Ok(());
        }
        result.conclude(ExperimentVerdict::Inconclusive, "it was interrupted");
        if let Some((verdict, reason)) = self.measure(change, &mut pairs, result)? {
            (result.gain, result.interval) = (None, None);
            result.conclude(verdict, &reason);
            return Ok(());
        }
        let gain = pairs.gain(|run| self.speed(run));
        result.verdict = gain.map_or(result.verdict, |gain| self.thresholds.verdict(gain));
        result.reason = (result.verdict == ExperimentVerdict::Inconclusive)
            .then(|| "the runs differ too much among themselves. Try a quieter machine, or raise --runs or --time".into());
        if self.confirmed.is_empty() {
            self.unchanged_speeds.extend(self.speeds(&pairs.without));
        }
        if result.verdict == ExperimentVerdict::Confirmed {
            return self.keep(&pairs);
        }
        // The fix may have gained nothing, or it may never have reached the program.
        let thresholds = self.thresholds;
        let is_unmended = |again: &Finding| {
            again.rule == finding.rule && thresholds.is_unmended(finding.severity, again.severity)
        };
        let findings = self.diagnose_with(&pairs.all_changes())?;
        if findings.is_some_and(|findings| findings.iter().any(is_unmended)) {
            let reason = "it did not take effect: the finding stands as it was. The program may \
                          choose this itself, or go around it";
            result.conclude(ExperimentVerdict::Skipped, reason);
        }
        Ok(())
    }

    fn reason_to_skip(&self, change: Change, pairs: &Pairs) -> Option<String> {
        let name = change.fix.name();
        if let Some(risk) = risk(change.fix).filter(|_| !self.setup.accepted.contains(&change.fix))
        {
            return Some(format!("it needs --accept {name}, since {risk}"));
        }
        if let Some(obstacle) = self.runner.obstacle(&pairs.all_changes()) {
            return Some(obstacle);
        }
        if self.setup.is_dry_run {
            return Some("it would be tried, but this is a dry run".into());
        }
        (!self.has_room(4)).then(|| OUT_OF_BUDGET.into())
    }

    /// Times pairs until the gain is clear. It returns a verdict if there is no gain to judge.
    fn measure(
        &mut self,
        change: Change,
        pairs: &mut Pairs,
        result: &mut ExperimentResult,
    ) -> Result<Option<(ExperimentVerdict, String)>, Stop> {
        loop {
            (self.tell)(Progress::Timing { experiment: result, runs_done: self.runner.runs });
            pairs.add_one(&mut self.runner)?;
            result.pairs += 1;
            if let Some(failure) = pairs.failure() {
                return Ok(Some((ExperimentVerdict::Failed, failure)));
            }
            if let Some(why) = pairs.with[0].without_effect(change) {
                return Ok(Some((
                    ExperimentVerdict::Skipped,
                    format!("it did not take effect: {why}"),
                )));
            }
            let Some(gain) = pairs.gain(|run| self.speed(run)) else {
                return Ok(Some((
                    ExperimentVerdict::Failed,
                    "a run gave no result to compare".into(),
                )));
            };
            (result.gain, result.interval) = (Some(gain.value), gain.interval);
            let is_clear = result.pairs >= FEWEST_PAIRS && self.thresholds.is_clear(gain);
            // Once there is an interval, room is left to diagnose again.
            let runs_needed = if result.pairs < FEWEST_PAIRS { 2 } else { 3 };
            if is_clear || result.pairs == MOST_PAIRS || !self.has_room(runs_needed) {
                // A benchmark's report holds its result, which is meant to differ.
                let stream =
                    pairs.changed_stream(&self.first_run).filter(|_| self.objective.is_none());
                let reason =
                    stream.map(|stream| format!("with the fix, the command's {stream} differs"));
                return Ok(reason.map(|reason| (ExperimentVerdict::Failed, reason)));
            }
        }
    }

    /// Leaves the fix in place for all that follows.
    fn keep(&mut self, pairs: &Pairs) -> Result<(), Stop> {
        self.confirmed = pairs.all_changes();
        let total = Ratio::of(&self.speeds(&pairs.with), &self.unchanged_speeds);
        self.proof.total_gain = total.map(|total| total.value);
        self.proof.total_interval = total.and_then(|total| total.interval);
        let longest = pairs.with.iter().map(|run| run.seconds).fold(0.0, f64::max);
        self.run_time = Duration::from_secs_f64(longest);
        self.proof.remaining = None;
        self.proof.remaining = self.diagnose_with(&pairs.all_changes())?;
        if let Some(findings) = &self.proof.remaining {
            self.findings.clone_from(findings);
        }
        Ok(())
    }

    /// `None` if the budget has no room for it.
    fn diagnose_with(&mut self, changes: &[Change]) -> Result<Option<Vec<Finding>>, Stop> {
        if !self.has_room(1) {
            return Ok(None);
        }
        (self.tell)(Progress::DiagnosingAgain { runs_done: self.runner.runs });
        let (run, recording) = self.runner.record(changes)?;
        let inputs = self.setup.inputs_of(&run, &recording)?;
        Ok(Some(pipeline::diagnose(self.setup.rules, &inputs)?.findings))
    }

    fn has_room(&self, more: u32) -> bool {
        self.budget.has_room(self.runner.runs, more, self.run_time)
    }

    fn speed(&self, run: &Ran) -> Option<f64> {
        let Some(objective) = self.objective else { return Some(1.0 / run.seconds) };
        self.setup
            .own_result(run)
            .filter(|&(metric, _)| metric == objective)
            .map(|(_, speed)| speed)
    }

    fn speeds(&self, runs: &[Ran]) -> Vec<f64> {
        runs.iter().filter_map(|run| self.speed(run)).collect()
    }
}

impl Setup<'_> {
    fn inputs_of(&self, run: &Ran, recording: &[u8]) -> Result<Inputs, Error> {
        let mut inputs = (self.inputs)()?;
        inputs.add_stream("recording", recording)?;
        if let Some(results) = run.results.as_ref().filter(|_| self.own_result(run).is_some()) {
            inputs.add_stream("the command's output", results.as_bytes())?;
        }
        Ok(inputs)
    }

    /// The main result of the benchmark that the command is, as a speed.
    fn own_result(&self, run: &Ran) -> Option<(MetricName, f64)> {
        let mut inputs = Inputs::for_rules(self.rules);
        inputs.add_stream("the command's output", run.results.as_ref()?.as_bytes()).ok()?;
        let data = pipeline::prepare(self.rules, &inputs).ok()?;
        own_speed(data.runs.iter().map(|run| data.evaluator(&self.rules.program, run)))
    }
}

fn planned(finding: &Finding, offer: &Offer) -> ExperimentResult {
    ExperimentResult {
        experiment: offer.experiment.clone(),
        rule: finding.rule.clone(),
        action: offer.fix.name(),
        title: offer.title.clone(),
        predicted_gain: finding.gain,
        gain: None,
        interval: None,
        pairs: 0,
        verdict: ExperimentVerdict::Skipped,
        reason: None,
        apply: offer.apply.clone(),
    }
}

impl ExperimentResult {
    fn conclude(&mut self, verdict: ExperimentVerdict, reason: &str) {
        self.verdict = verdict;
        self.reason = Some(reason.into());
    }
}
