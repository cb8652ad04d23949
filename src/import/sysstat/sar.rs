//! `sar` and `mpstat` as text: tables in which every line starts with a time.
//!
//! ```text
//! 16:05:22        CPU     %user     %nice   %system   %iowait    %steal     %idle
//! 16:05:23        all     12.10      0.00      4.52      0.25      0.00     83.13
//! Average:        all     12.10      0.00      4.52      0.25      0.00     83.13
//! ```

use std::collections::HashMap;
use std::mem;

use super::banner::Banner;
use super::columns::{Subject, marks_useful_table};
use super::fields::{count_numbers, parse_row};
use super::timeline::{Period, Timeline};
use crate::import::{Lines, ParseError, Runs, clock};
use crate::model::{Clock, EntityKey, Span};

/// A text is searched for a table only if it holds one of these column names.
const MARKS: [&str; 11] = [
    "%idle",
    "%util",
    "bread/s",
    "runq-sz",
    "pswpin/s",
    "pgsteal/s",
    "rxpck/s",
    "rxerr/s",
    "%scpu",
    "%sio",
    "%smem",
];
/// Only mpstat has these two columns side by side.
const MPSTAT_MARK: &str = "%iowait    %irq";
/// The columns that say what a row is about.
const SUBJECT_COLUMNS: [&str; 4] = ["CPU", "DEV", "IFACE", "NODE"];
/// The columns that `mpstat -T` adds after `CPU`.
const TOPOLOGY_COLUMNS: [&str; 3] = ["CORE", "SOCK", "NODE"];
/// iostat's headers begin with these, which would otherwise pass for `Average:`.
const IOSTAT_LABELS: [&str; 2] = ["avg-cpu:", "Device:"];
/// A line with an unknown kind of time is taken for a header only if it has this many words.
const MIN_WORDS_IN_HEADER: usize = 7;

pub fn detect(text: &str) -> bool {
    let is_useful_header = |text: &str| {
        text.contains(['%', '/'])
            && Line::parse(text).is_some_and(|line| line.cells.into_iter().any(marks_useful_table))
    };
    MARKS.iter().any(|mark| text.contains(mark)) && text.lines().any(is_useful_header)
}

pub fn read(lines: &mut Lines<'_>) -> Runs {
    let tool = if lines.start.contains(MPSTAT_MARK) { "mpstat" } else { "sar" };
    let mut reader = Reader {
        timeline: Timeline::new(tool),
        table: None,
        first_header_time: None,
        latest_row_time: None,
        follows_blank_line: true,
        untimed_reports: HashMap::new(),
    };
    reader.timeline.clock = Some(Clock::local(0.0));
    lines.each(|line_number, line| reader.read_line(line_number, line))?;
    Ok(reader.timeline.finish())
}

struct Reader {
    timeline: Timeline,
    /// `None` outside a table, and in one that xio has no use for.
    table: Option<Table>,
    first_header_time: Option<f64>,
    latest_row_time: Option<f64>,
    follows_blank_line: bool,
    /// How many rows without a time each subject has had.
    untimed_reports: HashMap<EntityKey, u32>,
}

impl Reader {
    fn read_line(&mut self, line_number: usize, text: &str) -> Result<(), ParseError> {
        let follows_blank_line = mem::replace(&mut self.follows_blank_line, text.trim().is_empty());
        if let Some(banner) = Banner::parse(text) {
            self.begin_invocation(banner);
        }
        let Some(line) = Line::parse(text) else {
            self.read_untimed_row(text);
            return refuse_unknown_time(line_number, text);
        };
        let number_count = count_numbers(&line.cells);
        if line.cells.contains(&"RESTART") {
            self.table = None;
        } else if number_count == 0 {
            if !line.cells.is_empty() && (follows_blank_line || line.looks_like_column_names()) {
                self.begin_table(line);
            }
        } else if line.cells.len() <= number_count + 1 {
            let is_read = self.add_row(&line);
            // Any `label: number` looks like an average, so only a row with a time must fit.
            if !is_read && line.time.is_some() {
                return Err(ParseError::damaged(line_number, "a number for each column", text));
            }
        }
        Ok(())
    }

    /// A row of a table whose times were cut off. Its first report may be an average since boot,
    /// and the others are taken to be 1 s apart.
    fn read_untimed_row(&mut self, text: &str) {
        let Some(table) = &self.table else { return };
        let cells: Vec<&str> = text.split_whitespace().collect();
        let (Some(subject), cells) = table.split_off_subject(&cells) else { return };
        let Some(fields) = parse_row(&table.columns, cells) else { return };
        let reports = self.untimed_reports.entry(subject.entity()).or_default();
        let period = if *reports == 0 {
            Period::Overall
        } else {
            Period::ending_at(f64::from(*reports), 1.0)
        };
        *reports += 1;
        self.timeline.clock = None;
        self.timeline.add_row(period, subject, &fields);
    }

    fn begin_invocation(&mut self, banner: Banner) {
        let midnight = Clock { date: banner.date, ..Clock::local(0.0) };
        self.timeline.begin_invocation(banner);
        self.timeline.clock = Some(midnight);
        self.table = None;
        self.first_header_time = None;
        self.latest_row_time = None;
    }

    fn begin_table(&mut self, header: Line<'_>) {
        self.first_header_time = self.first_header_time.or(header.time);
        let start = match header.time {
            None => 0.0,
            // Each table of a saved day goes back to the day's first time.
            Some(time) if header.time == self.first_header_time => time,
            Some(time) => clock::following(time, self.latest_row_time),
        };
        self.table = Table::from_header(start, header.cells);
    }

    /// Returns false if the row does not fit the table that it is in.
    fn add_row(&mut self, line: &Line<'_>) -> bool {
        let Some(table) = &mut self.table else { return true };
        let (subject, cells) = table.split_off_subject(&line.cells);
        let Some(fields) = parse_row(&table.columns, cells) else { return false };
        let mut period = Period::Overall;
        if let Some(time) = line.time {
            table.sample = sample_ending_at(time, table.sample);
            self.latest_row_time = Some(table.sample.end);
            // A row that has its header's time is an average since boot.
            if table.sample.end > table.sample.start {
                period = Period::Sample(table.sample);
            }
        }
        if let Some(subject) = subject {
            self.timeline.add_row(period, subject, &fields);
        }
        true
    }
}

/// The rows of one sample share a time. A new time begins the next sample.
fn sample_ending_at(time_of_day: f64, current: Span) -> Span {
    let end = clock::following(time_of_day, Some(current.end));
    if end == current.end { current } else { Span { start: current.end, end } }
}

/// Without this, a table whose times cannot be read would pass for its average alone.
fn refuse_unknown_time(line_number: usize, line: &str) -> Result<(), ParseError> {
    let words: Vec<&str> = line.split_whitespace().collect();
    let is_header =
        words.len() >= MIN_WORDS_IN_HEADER && words.iter().any(|word| marks_useful_table(word));
    let may_begin_with_time = words.iter().take(2).any(|word| word.contains(char::is_numeric));
    if is_header && may_begin_with_time {
        let message = "its times are in a form that xio does not read";
        return Err(ParseError::at(line_number, message, "run the tool with LC_ALL=C"));
    }
    Ok(())
}

/// A header or a row.
struct Line<'a> {
    /// Seconds since midnight, or `None` for a line that begins with `Average:` in any language.
    time: Option<f64>,
    cells: Vec<&'a str>,
}

impl<'a> Line<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let mut words: Vec<&str> = text.split_whitespace().collect();
        if let Some(time) = clock::leading_time(&words) {
            return Some(Self {
                time: Some(time.seconds),
                cells: words.split_off(time.word_count),
            });
        }
        let label_word_count = match words[..] {
            [label, ..] if label.ends_with([':', '：']) && !IOSTAT_LABELS.contains(&label) => 1,
            // French puts a space before the colon.
            [_, ":", ..] => 2,
            // The times were cut off the table.
            [first, .., last] if SUBJECT_COLUMNS.contains(&first) && last.starts_with('%') => 0,
            _ => return None,
        };
        Some(Self { time: None, cells: words.split_off(label_word_count) })
    }

    /// Whether at least half of its cells are like `%idle`, `rxpck/s`, `aqu-sz` or `kbmemfree`.
    fn looks_like_column_names(&self) -> bool {
        let is_like_name = |cell: &str| cell.contains(['%', '/', '-']) || cell.starts_with("kb");
        2 * self.cells.iter().filter(|cell| is_like_name(cell)).count() >= self.cells.len()
    }
}

struct Table {
    /// The columns that hold numbers.
    columns: Vec<String>,
    subject_column: SubjectColumn,
    has_topology: bool,
    /// The sample that the latest row was in. Before any row, it is the moment in the header, when
    /// the first sample began.
    sample: Span,
}

enum SubjectColumn {
    /// The rows are about the whole machine.
    None,
    First(String),
    /// This is how `--pretty` prints devices.
    Last(String),
}

impl Table {
    /// `None` if xio has no use for the table.
    fn from_header(time: f64, mut columns: Vec<&str>) -> Option<Self> {
        if !columns.iter().any(|column| marks_useful_table(column)) {
            return None;
        }
        let has_topology = columns.first() == Some(&"CPU")
            && columns.iter().any(|column| TOPOLOGY_COLUMNS.contains(column));
        if has_topology {
            columns.retain(|column| !TOPOLOGY_COLUMNS.contains(column));
        }
        let subject_column = match columns.iter().position(|name| SUBJECT_COLUMNS.contains(name)) {
            None => SubjectColumn::None,
            Some(0) => SubjectColumn::First(columns.remove(0).into()),
            Some(index) => SubjectColumn::Last(columns.remove(index).into()),
        };
        Some(Self {
            columns: columns.into_iter().map(str::to_owned).collect(),
            subject_column,
            has_topology,
            sample: Span { start: time, end: time },
        })
    }

    /// Returns what a row is about, if xio has a use for that, and the cells under `columns`.
    fn split_off_subject<'a>(&self, cells: &'a [&'a str]) -> (Option<Subject<'a>>, &'a [&'a str]) {
        let (subject, cells) = match (&self.subject_column, cells) {
            (SubjectColumn::First(column), [id, cells @ ..])
            | (SubjectColumn::Last(column), [cells @ .., id]) => {
                (Subject::from_cell(column, id), cells)
            }
            _ => (Some(Subject::Machine), cells),
        };
        // The row for all the CPUs leaves its topology blank, so those cells are counted per row.
        let topology_cells =
            if self.has_topology { cells.len().saturating_sub(self.columns.len()) } else { 0 };
        (subject, &cells[topology_cells..])
    }
}
