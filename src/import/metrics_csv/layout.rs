//! Finds the header, and gives each value with what it is of.

use csv::{ReaderBuilder, StringRecord, Trim};

use crate::import::{ParseError, numbered};

/// A table with no `entity` column is taken for the workload's own if it has one of these.
const OWN_RESULTS: [&str; 3] = ["iops", "bandwidth", "latency"];
const TIMES: [&str; 2] = ["time", "timestamp"];

pub struct Layout {
    /// The header's.
    line: usize,
    pub separator: u8,
    /// Each column's name in lower case, its name as written, and its unit.
    columns: Vec<(String, String, String)>,
}

pub struct Cells<'r> {
    pub line: usize,
    pub entity: &'r str,
    pub metric: &'r str,
    pub value: &'r str,
    pub unit: &'r str,
    pub time: &'r str,
}

/// `io_time`, `IO time (ms)` or `io_time [ms]`.
fn column(cell: &str) -> (String, String, String) {
    let cell = cell.trim().trim_matches('"');
    let (name, unit) = cell.split_once(['(', '[']).unwrap_or((cell, ""));
    let name = name.trim().replace(' ', "_");
    (name.to_lowercase(), name, unit.trim_end_matches([')', ']']).trim().into())
}

impl Layout {
    pub fn find(text: &str) -> Option<Self> {
        numbered(text).take(40).filter(|(_, line)| line.len() < 1 << 16).find_map(
            |(line, header)| {
                let layout = |&separator: &u8| {
                    let cells =
                        header.trim_end_matches(char::from(separator)).split(char::from(separator));
                    Self { line, separator, columns: cells.map(column).collect() }
                };
                b",;\t|".iter().map(layout).find(|layout| {
                    let is_own = layout.at(&TIMES).is_some() && layout.at(&OWN_RESULTS).is_some();
                    layout.columns.len() > 1 && (layout.at(&["entity"]).is_some() || is_own)
                })
            },
        )
    }

    fn at(&self, names: &[&str]) -> Option<usize> {
        self.columns.iter().position(|column| names.contains(&&*column.0))
    }

    /// An empty value is a missing one, not zero, and is left out.
    pub fn each_value(
        &self,
        text: &str,
        mut take: impl FnMut(Cells<'_>) -> Result<(), ParseError>,
    ) -> Result<(), ParseError> {
        let [entity, metric, value, unit, time] =
            [&["entity"][..], &["metric"], &["value"], &["unit"], &TIMES]
                .map(|names| self.at(names));
        if metric.is_some() && value.is_none() {
            let help = "the columns are entity,metric,value and, if wanted, unit and time";
            return Err(ParseError::at(self.line, "the header has no `value` column", help));
        }
        let mut repeated = self
            .columns
            .iter()
            .enumerate()
            .filter(|(at, column)| !column.0.is_empty() && self.at(&[&column.0]) != Some(*at));
        if let Some((_, column)) = repeated.next() {
            return Err(ParseError::at(
                self.line,
                format!("two columns are called `{}`", column.1),
                "keep one, or rename it",
            ));
        }
        let body = text.splitn(self.line, '\n').last().unwrap_or(text);
        // A fence ends a block in Markdown.
        let body = body.split("\n```").next().unwrap_or(body);
        let mut reader = ReaderBuilder::new()
            .delimiter(self.separator)
            .flexible(true)
            .trim(Trim::All)
            .comment(Some(b'#'))
            .from_reader(body.as_bytes());
        let mut record = StringRecord::new();
        let unreadable = |error| {
            ParseError::at(self.line, format!("this is not valid CSV: {error}"), "check its quotes")
        };
        while reader.read_record(&mut record).map_err(unreadable)? {
            let (offset, line) = record
                .position()
                .map_or((0, 0), |position| (position.byte() as usize, position.line() as usize));
            let skipped = body
                .get(offset..)
                .unwrap_or_default()
                .lines()
                .take_while(|line| line.is_empty() || line.starts_with('#'));
            let line = self.line - 1 + skipped.count() + line;
            let cell = |column: Option<usize>| {
                column.and_then(|column| record.get(column)).unwrap_or_default().trim_matches('"')
            };
            let is_header =
                record.iter().zip(&self.columns).all(|(cell, known)| column(cell).0 == known.0);
            if is_header || record.iter().all(|cell| cell.chars().all(|c| "-:".contains(c))) {
                continue;
            } else if record.iter().skip(self.columns.len()).any(|extra| !extra.is_empty()) {
                return Err(ParseError::at(
                    line,
                    format!(
                        "this row has {} cells and the header {}",
                        record.len(),
                        self.columns.len()
                    ),
                    "write numbers with a decimal point and no grouping, and quote text that holds a comma",
                ));
            }
            let (whose, when) = (if entity.is_some() { cell(entity) } else { "run" }, cell(time));
            let mut give = |metric: &str, value: &str, unit: &str| {
                let is_missing = ["", "n/a", "na", "#n/a", "-", "null"]
                    .iter()
                    .any(|word| value.eq_ignore_ascii_case(word));
                let cells = Cells { line, entity: whose, metric, value, unit, time: when };
                if is_missing {
                    Ok(())
                } else {
                    take(cells).map_err(|error| ParseError { line: Some(line), ..error })
                }
            };
            if metric.is_some() {
                give(cell(metric), cell(value), cell(unit))?;
            } else {
                let mut metrics = self.columns.iter().enumerate().filter(|(at, column)| {
                    ![entity, time].contains(&Some(*at)) && !column.0.is_empty()
                });
                metrics.try_for_each(|(at, (_, name, unit))| give(name, cell(Some(at)), unit))?;
            }
        }
        Ok(())
    }
}
