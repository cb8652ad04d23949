//! JUnit XML, for a report and for rule tests.

use serde::Serialize;

use super::RenderError;
use super::json::{Finding, Report};
use super::pages::{JUNIT, Pages};
use crate::gate::Status;
use crate::lang::Level;

#[derive(Serialize)]
pub struct TestCase {
    pub class: String,
    pub name: String,
    pub outcome: Outcome,
    pub message: String,
    pub details: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Passed,
    Failure,
    Skipped,
}

pub fn junit(pages: &Pages, suite: &str, cases: &[TestCase]) -> Result<String, RenderError> {
    pages.render(&JUNIT, &serde_json::json!({ "suite": suite, "cases": cases }))
}

impl Report {
    /// Without `--fail-on`, a finding fails its case from `medium` on.
    pub(crate) fn junit(&self, pages: &Pages) -> Result<String, RenderError> {
        let checks = || self.gate.iter().flat_map(|gate| &gate.checks);
        let is_gated = self.gate.is_some();
        let case = |class: &str, name: String, outcome, message: &str, details: String| TestCase {
            class: format!("xio.{class}"),
            name,
            outcome,
            message: message.into(),
            details,
        };
        let finding = |finding: &Finding| {
            let fails = if is_gated {
                finding.fails_gate
            } else {
                finding.level >= Level::Medium && finding.waived.is_none()
            };
            let waived = finding
                .waived
                .as_ref()
                .map_or(String::new(), |reason| format!("\nWaived: {reason}"));
            let details =
                format!("{}: {}\n{}{waived}", finding.level.name(), finding.title, finding.advice);
            case(
                &finding.rule,
                format!("{} on {}", finding.rule, finding.subject),
                if fails { Outcome::Failure } else { Outcome::Passed },
                &finding.title,
                details,
            )
        };
        let passed = self.passed.iter().map(|passed| {
            case(&passed.rule, passed.rule.clone(), Outcome::Passed, "", String::new())
        });
        let skipped = self.not_checked.iter().map(|entry| {
            let name = entry
                .silenced_by
                .as_ref()
                .map_or(format!("{} (not checked)", entry.rule), |rule| {
                    format!("{} (silenced by {rule})", entry.rule)
                });
            case(&entry.rule, name, Outcome::Skipped, &entry.how, String::new())
        });
        // The findings that fail are cases already.
        let gate = checks()
            .filter(|check| {
                !(check.name.starts_with("--fail-on")
                    && matches!(check.status, Status::Passed | Status::Failed))
            })
            .map(|check| {
                let outcome = match check.status {
                    Status::Passed => Outcome::Passed,
                    Status::Inconclusive => Outcome::Skipped,
                    Status::Unusable | Status::Failed => Outcome::Failure,
                };
                case("gate", check.name.clone(), outcome, &check.message, check.message.clone())
            });
        junit(
            pages,
            "xio",
            &self
                .findings
                .iter()
                .map(finding)
                .chain(gate)
                .chain(passed)
                .chain(skipped)
                .collect::<Vec<_>>(),
        )
    }
}
