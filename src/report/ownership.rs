//! How xio knows a file for one of its own reports, which it may replace.
//!
//! A report is known by its form, if it has the usual one and nothing around it. Any other report
//! is saved with a last line that holds its checksum.
//!
//! The patterns here follow the wording in `templates/`. They also keep the wording of earlier
//! releases, whose reports users still have.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

use super::Format;

/// A summary and its notes take no more lines than this in a report of the usual form.
const MAX_OPENING_LINES: usize = 30;

/// An HTML page has its title within this many lines.
const MAX_LINES_TO_TITLE: usize = 12;

/// The first line of a summary, which gives a count of hosts or runs, a rate, or xio's own cost.
static SUMMARY_LINE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"^\d+ (?:hosts?|runs)\b",
        r": [\d.]+ (?:[kMGT]? ?IOPS|[kMGT]?i?[Bb]/s)",
        r"xio (?:took|used) [\d.]+%",
    ])
});

/// The lines after the summary that are not indented.
static REPORT_LINE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"^\d+\. (?:HIGH|MEDIUM|LOW)  ",
        r"^How close .* is to its limits:$",
        r"^(?:No findings|Nothing could be checked|\d+ checks? passed\.)",
        r"^(?:Not checked|Also not checked)",
        r"^(?:Experiments, |No finding has an experiment)",
        r"^(?:The waiver |Gate \w+)",
        // Only version 0.1 writes these.
        r"^(?:[█░]|Limits:|Nor were)",
    ])
});

fn any_of(patterns: &[&str]) -> Regex {
    Regex::new(&patterns.join("|")).expect("the patterns are constants that the tests compile")
}

impl Format {
    /// Whether a text is a report or a comparison that xio wrote in this format, and nothing more.
    pub fn is_own_report(self, text: &str) -> bool {
        let (body, last_line) = text.trim_end().rsplit_once('\n').unwrap_or_default();
        last_line == self.signature(body) || self.has_usual_form(text)
    }

    /// Adds the checksum line to a report that its form alone would not identify.
    pub fn signed_if_needed(self, text: String) -> String {
        if self.has_usual_form(&text) {
            return text;
        }
        let body = text.trim_end();
        format!("{body}\n{}\n", self.signature(body))
    }

    fn signature(self, body: &str) -> String {
        let sentence =
            format!("Written by xio, checksum {:08x}.", crc32fast::hash(body.as_bytes()));
        match self {
            Self::Text => sentence,
            Self::Prometheus => format!("# {sentence}"),
            _ => format!("<!-- {sentence} -->"),
        }
    }

    fn has_usual_form(self, text: &str) -> bool {
        match self {
            Self::Text => is_text_report(text) || is_text_comparison(text),
            Self::Json => is_json_report(text),
            Self::Junit => is_junit_report(text),
            Self::Sarif => is_sarif_report(text),
            Self::Markdown => is_markdown_report(text),
            Self::Html => is_html_report(text),
            Self::Prometheus => is_prometheus_report(text),
        }
    }
}

fn is_text_report(text: &str) -> bool {
    let Some(body) = after_summary(text) else { return false };
    let belongs =
        |line: &str| line.is_empty() || line.starts_with("  ") || REPORT_LINE.is_match(line);
    body.lines().any(|line| REPORT_LINE.is_match(line)) && body.lines().all(belongs)
}

/// The text without its opening paragraph, or `None` if it does not open as a report does.
fn after_summary(text: &str) -> Option<&str> {
    let first_line = text.lines().next()?;
    if REPORT_LINE.is_match(first_line) {
        return Some(text);
    }
    let (opening, body) = text.split_once("\n\n")?;
    let is_summary =
        SUMMARY_LINE.is_match(first_line) && opening.lines().count() <= MAX_OPENING_LINES;
    is_summary.then_some(body)
}

fn is_text_comparison(text: &str) -> bool {
    let last_paragraph = text.trim_end().rsplit("\n\n").next().unwrap_or_default();
    let (heading, settings) = last_paragraph.split_once('\n').unwrap_or((last_paragraph, ""));
    text.starts_with("before: ")
        && heading.contains(" in the configuration")
        && settings.lines().all(|line| line.starts_with("  "))
}

/// A diagnosis has `not_checked`, and a comparison has `configuration`.
fn is_json_report(text: &str) -> bool {
    let report: Value = serde_json::from_str(text).unwrap_or_default();
    let has_list = |field: &str| report[field].is_array();
    report["schema"].is_u64()
        && has_list("findings")
        && (has_list("not_checked") || has_list("configuration"))
}

fn is_junit_report(text: &str) -> bool {
    let root = text.lines().nth(1).unwrap_or_default();
    root.starts_with("<testsuites name=\"xio") && text.trim_end().ends_with("</testsuites>")
}

fn is_sarif_report(text: &str) -> bool {
    let log: Value = serde_json::from_str(text).unwrap_or_default();
    let runs = &log["runs"];
    runs[0]["tool"]["driver"]["name"] == "xio" && runs[1].is_null()
}

fn is_markdown_report(text: &str) -> bool {
    const ENDINGS: [&str; 4] = ["</details>", " |", "checks passed.", "check passed."];
    text.starts_with("## xio: ") && ENDINGS.iter().any(|ending| text.trim_end().ends_with(ending))
}

fn is_html_report(text: &str) -> bool {
    text.starts_with("<!")
        && text.lines().take(MAX_LINES_TO_TITLE).any(|line| line.starts_with("<title>xio: "))
        && text.trim_end().ends_with("</html>")
}

fn is_prometheus_report(text: &str) -> bool {
    let is_own =
        |line: &str| ["xio_", "# HELP xio_", "# TYPE xio_"].iter().any(|own| line.starts_with(own));
    text.starts_with("# HELP xio_") && text.lines().all(is_own)
}
