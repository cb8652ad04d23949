//! Finds the rows of a CSV table, and in each the cells that a declared reader asks for by heading.

use std::ops::Range;

use csv::{ReaderBuilder, StringRecord, Trim};

use super::Found;
use crate::import::decimal_mark::DecimalMark;
use crate::import::{ParseError, numbered};
use crate::lang::Name;
use crate::lang::reader::{Comma, Selector, Step};

const SEPARATORS: [u8; 3] = *b",;\t";

/// Each name that a step gives, with the heading of its column.
type Columns = [(Name, Name)];

pub struct Row<'r> {
    /// A quoted cell may hold line ends.
    pub lines: Range<usize>,
    pub cells: Result<Vec<Found<'r>>, ParseError>,
}

struct Header {
    line_number: usize,
    separator: u8,
    headings: StringRecord,
}

pub struct Table<'r> {
    pub header_line: usize,
    pub rows: Vec<Row<'r>>,
    /// The headings that were asked for, and that the header lacks.
    pub missing: Vec<&'r str>,
}

impl<'r> Table<'r> {
    /// `None` unless the step reads a table, and a line of the text is its header.
    pub fn find(step: &'r Step, comma: Comma, text: &str) -> Option<Self> {
        let Selector::Table { columns } = &step.selector else { return None };
        let header = Header::find(columns, text)?;
        // A last line without a line end may be what is left of a row.
        let cut_line = (!text.ends_with('\n')).then(|| text.lines().count());
        let mut headings = header.headings.clone();
        let mut rows: Vec<Row<'r>> = Vec::new();
        for (lines, cells) in header.records_below(text) {
            let follows_row = rows.last().is_some_and(|row| row.lines.end == lines.start);
            let is_cut_row = follows_row && cut_line == Some(lines.start) && width(&cells) > 0;
            if is_header(columns, &cells) {
                headings = cells;
            } else if is_cut_row || is_row(&lines, &cells, &headings) {
                let cells = chosen_cells(columns, &headings, &cells, lines.start);
                rows.push(Row { lines, cells });
            }
        }
        if comma == Comma::Unknown {
            give_decimal_points(&mut rows, step, header.separator);
        }
        let asked_for = columns.iter().map(|(_, heading)| heading);
        let missing = asked_for.filter(|heading| position_of(heading, &header.headings).is_none());
        let missing = missing.map(|heading| heading.text.as_str()).collect();
        Some(Self { header_line: header.line_number, rows, missing })
    }
}

impl Header {
    fn find(columns: &Columns, text: &str) -> Option<Self> {
        let as_header = |line_number: usize, line: &str, separator: u8| {
            let headings = line.split(char::from(separator));
            let headings = headings.map(|heading| heading.trim().trim_matches('"')).collect();
            is_header(columns, &headings).then_some(Self { line_number, separator, headings })
        };
        numbered(text).find_map(|(line_number, line)| {
            SEPARATORS.into_iter().find_map(|separator| as_header(line_number, line, separator))
        })
    }

    /// Each record, with the numbers of the lines that it takes up.
    fn records_below(&self, text: &str) -> Vec<(Range<usize>, StringRecord)> {
        let body = text.splitn(self.line_number + 1, '\n').nth(self.line_number).unwrap_or("");
        let mut reader = ReaderBuilder::new()
            .delimiter(self.separator)
            .has_headers(false)
            .flexible(true)
            .trim(Trim::All)
            .from_reader(body.as_bytes());
        let mut records = Vec::new();
        let mut cells = StringRecord::new();
        while let (Ok(true), Some(start)) = (reader.read_record(&mut cells), cells.position()) {
            // A record's position is that of any blank lines before it.
            let bytes = start.byte() as usize..reader.position().byte() as usize;
            let written = body.get(bytes).unwrap_or_default();
            let record = written.trim_start_matches('\n');
            let first = self.line_number + start.line() as usize + written.len() - record.len();
            records.push((first..first + record.lines().count(), cells.clone()));
        }
        records
    }
}

/// A tool's versions differ in their columns, so two of the headings are enough.
fn is_header(columns: &Columns, cells: &StringRecord) -> bool {
    let present = columns.iter().filter(|(_, heading)| position_of(heading, cells).is_some());
    present.count() >= columns.len().clamp(1, 2)
}

fn position_of(heading: &Name, headings: &StringRecord) -> Option<usize> {
    // People retype `avg_latency` as `Avg Latency`.
    let plain = |byte: u8| if byte == b' ' { b'_' } else { byte.to_ascii_lowercase() };
    headings
        .iter()
        .position(|written| written.bytes().map(plain).eq(heading.text.bytes().map(plain)))
}

/// A line with few cells is other output, unless a quote in it has taken in the lines after it.
fn is_row(lines: &Range<usize>, cells: &StringRecord, headings: &StringRecord) -> bool {
    width(cells) > 0 && (2 * cells.len() > width(headings) || lines.len() > 1)
}

/// A spreadsheet may add empty cells at the end.
fn width(cells: &StringRecord) -> usize {
    cells.len() - cells.iter().rev().take_while(|cell| cell.is_empty()).count()
}

/// An empty cell gives no value.
fn chosen_cells<'r>(
    columns: &'r Columns,
    headings: &StringRecord,
    cells: &StringRecord,
    line_number: usize,
) -> Result<Vec<Found<'r>>, ParseError> {
    if cells.len() < width(headings) || width(cells) > headings.len() {
        let found = cells.iter().collect::<Vec<_>>().join(", ");
        return Err(ParseError::damaged(line_number, "a cell for each heading", &found));
    }
    let chosen = |(name, heading): &'r (Name, Name)| {
        let cell = position_of(heading, headings).and_then(|position| cells.get(position));
        let cell = cell.map(|cell| cell.trim_matches('"')).filter(|cell| !cell.is_empty());
        (name.text.as_str(), Vec::from_iter(cell.map(str::to_owned)))
    };
    Ok(columns.iter().map(chosen).collect())
}

/// Whether `1,234` has decimals is learnt from the table's other numbers.
fn give_decimal_points(rows: &mut [Row<'_>], step: &Step, separator: u8) {
    let mut decimal_mark = DecimalMark::new(separator);
    for row in rows.iter_mut() {
        row.numbers(step).for_each(|number| decimal_mark.learn(number));
    }
    for row in rows {
        let outcome = row.numbers(step).try_for_each(|number| {
            *number = decimal_mark.normalize(number)?;
            Ok(())
        });
        if let Err(error) = outcome {
            row.cells = Err(ParseError { line: Some(row.lines.start), ..error });
        }
    }
}

impl Row<'_> {
    /// The cells that hold no letter, but for an entity's name, an address or a version.
    fn numbers(&mut self, step: &Step) -> impl Iterator<Item = &mut String> {
        let has_parts = |cell: &str| cell.matches('.').count() > 1 && !cell.contains(',');
        let columns =
            self.cells.iter_mut().flatten().filter(|(name, _)| !step.names_entity_by(name));
        let cells = columns.flat_map(|(_, texts)| texts);
        cells.filter(move |cell| !cell.contains(char::is_alphabetic) && !has_parts(cell))
    }
}
