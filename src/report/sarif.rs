//! SARIF 2.1.0, for code scanning.

use serde_json::{Value, json};

use super::json::{Finding, Novelty, Report, pretty};
use crate::lang::Level;

impl Report {
    /// `anchor` is the file that a finding with no source line and no input file is shown on.
    pub(crate) fn sarif(&self, anchor: &str) -> String {
        let mut rules: Vec<&Finding> = self.findings.iter().collect();
        rules.sort_by_key(|finding| &finding.rule);
        rules.dedup_by_key(|finding| &finding.rule);
        let rule = |finding: &&Finding| json!({ "id": finding.rule, "shortDescription": message(&finding.rule.replace('_', " ")), "properties": { "tags": ["performance"] } });
        let unchecked = self.not_checked.iter().map(|entry| json!({ "level": "note", "message": message(&format!("{} was not checked: {}", entry.rule, entry.how)) }));
        let gate = self.gate.iter().map(|gate| json!({ "level": if gate.status > crate::gate::Status::Inconclusive { "error" } else { "note" }, "message": message(&gate.message) }));
        // What fails --fail-on is a result already.
        let failed = self.gate.iter().flat_map(|gate| &gate.checks).filter(|check| {
            check.status == crate::gate::Status::Failed && !check.name.starts_with("--fail-on")
        });
        let failure = |check: &crate::gate::Check| {
            let location = json!({ "physicalLocation": { "artifactLocation": { "uri": uri(anchor) }, "region": { "startLine": 1 } } });
            json!({ "ruleId": "gate", "level": "error", "message": message(&check.message), "locations": [location] })
        };
        pretty(&json!({
            "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": { "driver": { "name": "xio", "version": env!("CARGO_PKG_VERSION"), "rules": rules.iter().map(rule).collect::<Vec<_>>() } },
                "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": unchecked.chain(gate).collect::<Vec<_>>() }],
                "results": self.findings.iter().map(|finding| result(finding, anchor)).chain(failed.map(failure)).collect::<Vec<_>>(),
            }],
        }))
    }
}

/// Brackets would make a link, and braces a placeholder.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}") })
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"/-_.~".contains(&byte) {
            char::from(byte).into()
        } else {
            format!("%{byte:02X}")
        }
    };
    let encoded: String = path.trim_start_matches("./").bytes().map(encode).collect();
    if encoded.starts_with('/') { format!("file://{encoded}") } else { encoded }
}

fn result(finding: &Finding, anchor: &str) -> Value {
    let in_code =
        finding.r#where.first().and_then(|site| Some((site.file.as_deref()?, site.line?.max(1))));
    let mut inputs = finding
        .evidence
        .iter()
        .map(|evidence| evidence.source.as_str())
        .filter(|source| source.contains(['.', '/']));
    let (file, line) = in_code.unwrap_or_else(|| (inputs.next().unwrap_or(anchor), 1));
    let level = match finding.level {
        Level::High => "error",
        Level::Medium => "warning",
        Level::Low => "note",
    };
    let mut result = json!({
        "ruleId": finding.rule,
        "level": level,
        "message": message(format!("{}.\n{}", finding.title, finding.advice).trim_end()),
        "locations": [{
            "physicalLocation": { "artifactLocation": { "uri": uri(file) }, "region": { "startLine": line } },
            "logicalLocations": [{ "name": finding.subject.id, "kind": finding.subject.kind }],
        }],
        "rank": (1000.0 * finding.severity * finding.confidence).round() / 10.0,
        "properties": { "severity": finding.severity, "confidence": finding.confidence, "gain": finding.gain },
    });
    if let Some(reason) = &finding.waived {
        result["suppressions"] = json!([{ "kind": "external", "justification": reason }]);
    }
    if let Some(novelty) = finding.baseline {
        result["baselineState"] = json!(match novelty {
            Novelty::New => "new",
            Novelty::Worse => "updated",
            Novelty::Unchanged => "unchanged",
        });
    }
    result
}
