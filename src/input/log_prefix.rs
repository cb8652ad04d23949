//! Finds what a log has put before each line of a tool's output: a time, a level, a host's name.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::clean::{map_lines, start_of};
use crate::import::{Formats, ParseError};

/// A prefix must be on this share of the sampled lines.
const MIN_SHARE_OF_LINES: f64 = 0.8;
/// Enough of a text to tell which formats it holds.
const PROBED_BYTES: usize = 256 << 10;

const TIME: &str = r"\d\d:\d\d:\d\d(?:[.,]\d+)?";
/// `bench-1  |` from Docker Compose, `node01:` from pdsh, `0:` from srun, and the tags of kubectl
/// and mpirun.
const LABEL: &str = r"[\w.-]+ *\|(?: |$)|[\w.-]+:(?: |$)|\[\w+/[^\] ]+\] ?|\[[\d,]+\]<std\w+>: ?";

/// The forms that a prefix may take, with whether a tool's own lines may begin that way too.
static FORMS: LazyLock<Vec<(Regex, Ambiguity)>> = LazyLock::new(|| {
    let date = r"\d{4}[-/]\d\d[-/]\d\d[ T]|(?:\w{3} )?[A-Z][a-z]{2} [ \d]\d ";
    let zone_or_year = r"Z|[+-]\d\d:?\d\d| 20\d\d";
    let syslog_unit = r" \S+ \S+\[\d+\]:";
    let level = r" [\[(]?(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR)\b[\])]?:?";
    let dated = format!("(?:{date}){TIME}(?:{zone_or_year})?(?:{syslog_unit})?");
    let bracketed = format!(r"\[[^\]]*{TIME}[^\]]*\]");
    let stamp = format!("(?:{dated}|{bracketed})(?:{level})?(?: |$)");
    [
        (format!("^(?<label>{LABEL})?{stamp}"), Ambiguity::OnlyLogs),
        // GitHub's job and step, a step of `docker build`, the kernel's console, and glog.
        (format!(r"^[^\t]+\t[^\t]+\t\x{{feff}}?{stamp}"), Ambiguity::OnlyLogs),
        (r"^#\d+ \d+\.\d+(?: |$)".to_owned(), Ambiguity::OnlyLogs),
        (r"^\[ *\d+\.\d{6}\](?: \S+\[\d+\]:)?(?: |$)".to_owned(), Ambiguity::OnlyLogs),
        (format!(r"^[IWEF]\d{{4,8}} {TIME} +\d+ \S+:\d+\](?: |$)"), Ambiguity::OnlyLogs),
        (format!(r"^(?:{TIME}|[12]\d{{9}}\.\d+)(?:{level})?(?: |$)"), Ambiguity::ToolsToo),
        (format!("^(?<label>{LABEL})"), Ambiguity::ToolsToo),
    ]
    .into_iter()
    .map(|(pattern, ambiguity)| {
        (Regex::new(&pattern).expect("the pattern is a constant that the tests compile"), ambiguity)
    })
    .collect()
});

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ambiguity {
    OnlyLogs,
    ToolsToo,
}

pub struct LogPrefix {
    form: &'static Regex,
    /// The words that follow the form on every line, such as a logger's name.
    constant: String,
}

impl LogPrefix {
    /// `sample` holds the first lines of `text` that are not blank.
    pub fn find(
        text: &str,
        sample: &[&str],
        formats: &Formats,
    ) -> Result<Option<Self>, ParseError> {
        let probed = start_of(text, PROBED_BYTES);
        for (form, ambiguity) in FORMS.iter() {
            let Some(prefix) = Self::on_most_lines(form, sample) else { continue };
            if !prefix.hides_a_format(probed, *ambiguity, formats) {
                continue;
            }
            prefix.refuse_several_labels(probed)?;
            return Ok(Some(prefix));
        }
        Ok(None)
    }

    pub fn strip<'l>(&self, line: &'l str) -> &'l str {
        let Some(found) = self.form.find(line) else { return line };
        let rest = &line[found.end()..];
        if rest == self.constant.trim_end() {
            return "";
        }
        rest.strip_prefix(&self.constant).unwrap_or(rest)
    }

    fn on_most_lines(form: &'static Regex, sample: &[&str]) -> Option<Self> {
        let rests: Vec<&str> =
            sample.iter().filter_map(|line| Some(&line[form.find(line)?.end()..])).collect();
        let is_on_most = rests.len() as f64 >= MIN_SHARE_OF_LINES * sample.len() as f64;
        (rests.len() >= 2 && is_on_most).then(|| Self { form, constant: shared_words(&rests) })
    }

    /// A table's rows may begin with a time too. Its header then has none, and shows the format.
    fn hides_a_format(&self, text: &str, ambiguity: Ambiguity, formats: &Formats) -> bool {
        let other_lines = map_lines(text, |line| if self.form.is_match(line) { "" } else { line });
        let stripped = map_lines(text, |line| self.strip(line));
        let is_tools_own = formats
            .found_in(text)
            .filter(|format| ambiguity == Ambiguity::ToolsToo || format.is_declared())
            .any(|format| format.owns_prefix(text, &stripped));
        !is_tools_own
            && formats.found_in(&other_lines).next().is_none()
            && formats.found_in(&stripped).next().is_some()
    }

    fn refuse_several_labels(&self, text: &str) -> Result<(), ParseError> {
        let labels: BTreeSet<&str> = text
            .lines()
            .filter_map(|line| Some(self.form.captures(line)?.name("label")?.as_str().trim()))
            .collect();
        let mut labels = labels.into_iter();
        match labels.next().zip(labels.next()) {
            None => Ok(()),
            Some((first, second)) => Err(ParseError::new(
                format!("it mixes the lines of several senders, such as `{first}` and `{second}`"),
                "give each one's lines as a file of its own, picked out with grep",
            )),
        }
    }
}

/// The whole words that every line begins with, and the space after them.
fn shared_words(lines: &[&str]) -> String {
    let mut shared = String::new();
    for word in lines[0].split_inclusive(' ') {
        let longer = format!("{shared}{word}");
        let has_it = |line: &&str| line.starts_with(&longer) || *line == longer.trim_end();
        // Lines of JSON share their first key, which is no logger's.
        if !word.ends_with(' ') || word.contains(['{', '"']) || !lines.iter().all(has_it) {
            break;
        }
        shared = longer;
    }
    shared
}
