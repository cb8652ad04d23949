//! The CI gate, as a caller builds it. `analysis::gate` does the judging.

use jiff::civil::Date;

use super::rules::UnknownRule;
use super::{Error, Inputs, Level, Rules};
use crate::analysis::gate::{self, ALLOW_INCOMPLETE, ALLOW_INCONCLUSIVE, Policy};
use crate::analysis::tags;
use crate::lang::Type;
use crate::report::{GateVerdict, Report};

/// What a run must meet to pass in CI. Each method does what the flag of its name does.
///
/// A gate passes only if all that it was asked to judge is there, is whole, and is judged good.
///
/// ```
/// use xio::{Gate, GateStatus, Inputs, Level, Rules};
///
/// let mut inputs = Inputs::new();
/// inputs.add_path("examples/device-bound/fio.txt")?;
/// inputs.set("rated_iops=460k")?;
///
/// let gate = Gate::new()
///     .fail_on(Level::High)
///     .allow("limits")
///     .require("device_bound")
///     .expect("iops >= 400k");
/// let verdict = gate.judge(&Rules::built_in()?, &inputs)?.verdict;
/// assert_eq!(verdict.status, GateStatus::Passed);
/// # Ok::<(), xio::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Gate {
    policy: Policy,
}

/// What [`Gate::judge`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Judgement {
    /// Whether the run passes, and why.
    pub verdict: GateVerdict,
    /// The diagnosis. Each of its formats shows the verdict too.
    pub report: Report,
    /// Likely slips in the gate's conditions, such as a time that is written with no unit.
    pub warnings: Vec<String>,
}

impl Gate {
    /// A gate with no checks yet. It needs at least one before it can judge.
    pub fn new() -> Self {
        Self::default()
    }

    /// Fails if a finding reaches this level. With a baseline, only a new or worse one does.
    pub fn fail_on(mut self, level: Level) -> Self {
        self.policy.fail_on = Some(level);
        self
    }

    /// Fails unless this rule could be checked, whether or not it holds.
    pub fn require(mut self, rule: &str) -> Self {
        self.policy.require.push(rule.into());
        self
    }

    /// Fails unless this condition of the rule language holds, such as `iops >= 400k`.
    pub fn expect(mut self, condition: &str) -> Self {
        self.policy.expect.push(condition.into());
        self
    }

    /// Fails if a result is this much worse than in the baseline, beyond the baseline's spread.
    ///
    /// `share` is a fraction, so 10% is `0.1`. The baseline comes from [`Inputs::add_baseline`].
    ///
    /// ```
    /// use xio::{Gate, GateStatus, Inputs, Rules};
    ///
    /// let mut inputs = Inputs::new();
    /// inputs.add_path("examples/pcie-link/fio.txt")?;
    /// inputs.add_baseline("examples/pcie-link/fio-small-payload.txt")?;
    ///
    /// let gate = Gate::new().max_regression(0.1);
    /// let verdict = gate.judge(&Rules::built_in()?, &inputs)?.verdict;
    /// assert_eq!(verdict.status, GateStatus::Failed);
    /// # Ok::<(), xio::Error>(())
    /// ```
    pub fn max_regression(mut self, share: f64) -> Self {
        self.policy.max_regression = Some(share);
        self
    }

    /// Lets through the findings of a rule or of a tag, with the symptoms that they explain.
    ///
    /// The tag `limits` is on the findings that only say that a run is at its rating.
    pub fn allow(self, rule: &str) -> Self {
        self.waive(Waiver::new(rule, &format!("--allow {rule}")))
    }

    /// Like [`allow`](Self::allow), with a reason, and perhaps for one subject or for a while.
    pub fn waive(mut self, waiver: Waiver) -> Self {
        self.policy.waivers.push(waiver.0);
        self
    }

    /// Lets a run pass although something other than the workload may have changed its verdict.
    pub fn allow_inconclusive(self) -> Self {
        self.allow(ALLOW_INCONCLUSIVE)
    }

    /// Judges what is there of a run that is cut short or lacks a part.
    pub fn allow_incomplete(self) -> Self {
        self.allow(ALLOW_INCOMPLETE)
    }

    /// Diagnoses the inputs, and judges them.
    ///
    /// A run that does not pass is an `Ok`, so read [`GateVerdict::passes`].
    ///
    /// # Errors
    ///
    /// It fails where [`diagnose`](crate::diagnose) does, and if the gate is wrong: it has no
    /// check, names an unknown rule, has a bad condition, or lacks the baseline that it needs.
    ///
    /// ```
    /// let gate = xio::Gate::new().require("device_bond");
    /// let error = gate.judge(&xio::Rules::built_in()?, &xio::Inputs::new()).unwrap_err();
    /// assert!(error.to_string().contains("did you mean `device_bound`?"));
    /// # Ok::<(), xio::Error>(())
    /// ```
    pub fn judge(&self, rules: &Rules, inputs: &Inputs) -> Result<Judgement, Error> {
        let recompiled;
        let rules = if self.conditions().is_empty() {
            rules
        } else {
            recompiled = rules.with_queries(self.conditions())?;
            &recompiled
        };
        self.check_against_rules(rules)?;
        self.check_against_inputs(inputs)?;
        let report = self.diagnose(rules, inputs)?;
        let Some(verdict) = report.gate.clone() else {
            let help = "give it fail_on, require, expect or max_regression";
            return Err(Error::usage("the gate has nothing to check", help));
        };
        Ok(Judgement { verdict, report, warnings: rules.query_warnings().to_vec() })
    }

    pub(crate) fn conditions(&self) -> &[String] {
        &self.policy.expect
    }

    /// A report, with a verdict if the gate has any check. `rules` must hold the gate's
    /// conditions as its queries.
    pub(crate) fn diagnose(&self, rules: &Rules, inputs: &Inputs) -> Result<Report, Error> {
        super::diagnose_under(&self.policy, rules, inputs)
    }

    /// Refuses unknown rules and bad conditions. `rules` must hold the conditions as its queries.
    pub(crate) fn check_against_rules(&self, rules: &Rules) -> Result<(), Error> {
        for waiver in &self.policy.waivers {
            waivable(rules, &waiver.rule)?;
            if waiver.reason.trim().is_empty() {
                let message = format!("the waiver of `{}` needs a reason", waiver.rule);
                return Err(Error::usage(message, "say why its findings may pass"));
            }
        }
        for rule in &self.policy.require {
            rules.find(rule)?;
        }
        for (text, query) in self.conditions().iter().zip(&rules.program.queries) {
            if query.ty != Type::Bool {
                return Err(Error::usage(
                    format!("--expect {text}: that is not a condition"),
                    "compare it with something, as in 'iops >= 400k'",
                ));
            }
        }
        Ok(())
    }

    /// Refuses a limit on regressions that cannot be applied.
    pub(crate) fn check_against_inputs(&self, inputs: &Inputs) -> Result<(), Error> {
        let Some(share) = self.policy.max_regression else { return Ok(()) };
        if !share.is_finite() || share < 0.0 {
            let message = format!("--max-regression {share}: that is not a share");
            return Err(Error::usage(message, "give 0.1 for 10%"));
        }
        if !inputs.has_baseline() {
            return Err(Error::usage(
                "--max-regression needs an earlier run to compare with",
                "add --baseline FILE",
            ));
        }
        Ok(())
    }
}

/// A waiver may name a rule, a tag, or one of the words that let a doubtful run through.
pub(super) fn waivable(rules: &Rules, name: &str) -> Result<(), UnknownRule> {
    let properties = &rules.program.properties;
    let mut names: Vec<&str> = rules.ids().collect();
    names.extend(properties.iter().flat_map(|property| &property.tags).map(String::as_str));
    names.extend([tags::LIMITS, ALLOW_INCONCLUSIVE, ALLOW_INCOMPLETE]);
    UnknownRule::unless_among(name, &names)
}

/// Lets the findings of one rule through a [`Gate`], for a reason that the report shows.
///
/// ```
/// use xio::{Gate, Inputs, Level, Rules, Waiver};
///
/// let mut inputs = Inputs::new();
/// inputs.add_path("examples/pcie-link/fio.txt")?;
/// inputs.add_path("examples/pcie-link/lspci.txt")?;
///
/// let waiver = Waiver::new("pcie_link_downgraded", "the riser is to be replaced")
///     .on("3b:00.0")
///     .until("2099-03-31")?;
/// let gate = Gate::new().fail_on(Level::Medium);
/// let rules = Rules::built_in()?;
/// assert!(!gate.judge(&rules, &inputs)?.verdict.passes);
/// assert!(gate.waive(waiver).judge(&rules, &inputs)?.verdict.passes);
/// # Ok::<(), xio::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Waiver(gate::Waiver);

impl Waiver {
    /// A waiver for every subject, with no end. `rule` is a rule's id or a tag.
    pub fn new(rule: &str, reason: &str) -> Self {
        let reason = reason.into();
        Self(gate::Waiver { rule: rule.into(), subject: None, reason, expires: None })
    }

    /// Narrows it to one subject, given by its id (`nvme0n1`) or with its kind (`disk:nvme0n1`).
    pub fn on(mut self, subject: &str) -> Self {
        self.0.subject = Some(subject.into());
        self
    }

    /// Sets the last day that it holds, in UTC. It fails unless that is written like `2027-03-31`.
    pub fn until(self, last_day: &str) -> Result<Self, Error> {
        let date = last_day.parse().map_err(|_| {
            Error::usage(format!("`{last_day}` is not a date"), "write it like 2027-03-31")
        })?;
        Ok(self.until_date(date))
    }

    pub(super) fn until_date(mut self, last_day: Date) -> Self {
        self.0.expires = Some(last_day);
        self
    }
}
