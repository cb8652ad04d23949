//! procps's `vmstat`, in any of its layouts. Its columns are given sar's names.
//!
//! ```text
//!  r  b   swpd   free   buff  cache   si   so    bi    bo   in   cs us sy id wa st
//!  5  0      0 231110  28752 130580    0    0     0   112  683 5358 66 33  0  0  0
//! ```

use super::columns::Subject;
use super::fields::Field;
use super::timeline::{Period, Timeline};
use crate::import::{Lines, ParseError, Runs, clock, command_line};
use crate::model::Note;
use crate::model::number::{plain, starts_with_digit};

const PAGE_KIBIBYTES: f64 = 4.0;
const SECTORS_A_KIBIBYTE: f64 = 2.0;

/// Each with sar's name for it, and the factor that gives sar's unit.
const COLUMNS: [(&str, &str, f64); 11] = [
    ("r", "runq-sz", 1.0),
    ("b", "blocked", 1.0),
    ("si", "pswpin", 1.0 / PAGE_KIBIBYTES),
    ("so", "pswpout", 1.0 / PAGE_KIBIBYTES),
    ("bi", "bread", SECTORS_A_KIBIBYTE),
    ("bo", "bwrtn", SECTORS_A_KIBIBYTE),
    ("us", "user", 1.0),
    ("sy", "system", 1.0),
    ("id", "idle", 1.0),
    ("wa", "iowait", 1.0),
    ("st", "steal", 1.0),
];
/// The columns where the heading was not kept.
const USUAL_HEADING: &str = "r b swpd free buff cache si so bi bo in cs us sy id wa st";

pub fn detect(text: &str) -> bool {
    text.contains(" swpd ") && text.lines().any(|line| heading(line).is_some())
}

/// A timestamp's column has the time zone for its heading, so only lower-case names count.
fn heading(line: &str) -> Option<Vec<String>> {
    let words: Vec<&str> = line.split_whitespace().collect();
    let start = words.iter().position(|&word| word == "r")?;
    let names = words[start..].iter().take_while(|word| word.starts_with(char::is_lowercase));
    (words.contains(&"swpd") && words.contains(&"id"))
        .then(|| names.map(|&name| name.into()).collect())
}

pub fn read(lines: &mut Lines<'_>) -> Runs {
    let mut reader = Reader {
        timeline: Timeline::new("vmstat"),
        columns: heading(USUAL_HEADING).unwrap_or_default(),
        has_heading: false,
        interval: None,
        swap_unit: 1.0,
        latest_end: None,
        has_times: false,
    };
    lines.each(|line_number, line| reader.read_line(line_number, line))?;
    let is_assumed =
        reader.interval.is_none() && !reader.has_times && reader.latest_end > Some(0.0);
    let mut runs = reader.timeline.finish();
    if let Some(last) = runs.last_mut().filter(|_| is_assumed) {
        last.note(Note::caveat("vmstat's rows have no times, so they are taken to be 1 s apart."));
    }
    Ok(runs)
}

struct Reader {
    timeline: Timeline,
    columns: Vec<String>,
    has_heading: bool,
    /// These two come from the command line. The unit is in KiB.
    interval: Option<f64>,
    swap_unit: f64,
    /// When the latest row's sample ended.
    latest_end: Option<f64>,
    has_times: bool,
}

impl Reader {
    fn read_line(&mut self, line_number: usize, line: &str) -> Result<(), ParseError> {
        if let Some(columns) = heading(line) {
            self.columns = columns;
            self.has_heading = true;
        } else if let Some(words) = command_line::arguments(line, &["vmstat"]) {
            self.interval = words.iter().find_map(|word| plain(word));
            let in_megabytes = words.join("").to_lowercase().contains("sm");
            self.swap_unit = if in_megabytes { 1024.0 } else { 1.0 };
        } else if starts_with_digit(line.trim_start()) {
            return self.read_row(line_number, line);
        }
        Ok(())
    }

    /// A time follows the numbers with `-t`, and comes before them where a script added it.
    fn read_row(&mut self, line_number: usize, line: &str) -> Result<(), ParseError> {
        let words: Vec<&str> = line.split_whitespace().collect();
        let is_number = |word: &&&str| word.bytes().all(|byte| byte.is_ascii_digit());
        let start = words.iter().take_while(|word| !is_number(word)).count();
        let numbers = words[start..].iter().take_while(is_number).filter_map(|word| plain(word));
        let numbers: Vec<f64> = numbers.collect();
        if numbers.len() != self.columns.len() {
            let is_row = self.has_heading && start == 0 && 2 * numbers.len() > self.columns.len();
            let damaged = || ParseError::damaged(line_number, "a number for each column", line);
            return if is_row { Err(damaged()) } else { Ok(()) };
        }
        let time = [&words[..start], &words[start + numbers.len()..]].concat().join(" ");
        let period = self.next_period(&time);
        let field = |(column, &number): (&String, &f64)| {
            let &(_, name, factor) = COLUMNS.iter().find(|(own, ..)| own == column)?;
            let unit = if name.starts_with("pswp") { self.swap_unit } else { 1.0 };
            Some(Field::new(name, number * factor * unit))
        };
        let fields: Vec<Field<'_>> = self.columns.iter().zip(&numbers).filter_map(field).collect();
        self.timeline.add_row(period, Subject::Machine, &fields);
        Ok(())
    }

    /// The first row is an average since boot.
    fn next_period(&mut self, time: &str) -> Period {
        let printed =
            clock::parse(time).map(|moment| self.timeline.seconds_at(moment, self.latest_end));
        self.has_times |= printed.is_some();
        let counted = self.latest_end.map_or(0.0, |end| end + self.interval.unwrap_or(1.0));
        let end = printed.unwrap_or(counted);
        let start = self.latest_end.replace(end).unwrap_or(end);
        Period::ending_at(end, end - start)
    }
}
