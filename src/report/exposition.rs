//! Findings as Prometheus metrics, for node_exporter's textfile collector.

use std::collections::BTreeMap;

use serde::Serialize;

use super::pages::EXPOSITION;
use super::{Finding, RenderError, Report, Subject};
use crate::lang::Level;

#[derive(Serialize)]
struct View<'r> {
    report: &'r Report,
    /// By their labels, which must not repeat.
    findings: BTreeMap<String, &'r Finding>,
    limits: BTreeMap<String, f64>,
    levels: [(&'static str, usize); 3],
    time: i64,
}

fn labels(subject: &Subject, more: &[(&str, &str)]) -> String {
    let run = subject.run.map(|run| run.to_string());
    let own = [("kind", &*subject.kind), ("subject", &subject.id)]
        .into_iter()
        .chain(run.as_deref().map(|run| ("run", run)));
    let pair = |(name, text): (&str, &str)| {
        format!("{name}=\"{}\"", super::printable(text).replace('\\', "\\\\").replace('"', "\\\""))
    };
    more.iter().copied().chain(own).map(pair).collect::<Vec<_>>().join(",")
}

impl Report {
    /// `time` is in seconds from 1970.
    pub(crate) fn prometheus(&self, time: i64) -> Result<String, RenderError> {
        let findings = self.findings.iter().rev();
        EXPOSITION.render(&View {
            report: self,
            findings: findings
                .map(|finding| {
                    (
                        labels(
                            &finding.subject,
                            &[("rule", &finding.rule), ("level", finding.level.name())],
                        ),
                        finding,
                    )
                })
                .collect(),
            limits: self
                .limits
                .iter()
                .rev()
                .map(|limit| (labels(&limit.subject, &[("limit", &limit.limit)]), limit.used()))
                .collect(),
            levels: Level::ALL.map(|level| {
                (
                    level.name(),
                    self.findings.iter().filter(|finding| finding.level == level).count(),
                )
            }),
            time,
        })
    }
}
