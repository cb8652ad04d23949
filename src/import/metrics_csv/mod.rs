//! xio's own CSV, for any program's numbers. It has either one value in each row, under
//! `entity,metric,value[,unit][,time]`, or one column for each metric.
//!
//! People write it by hand and export it from spreadsheets, so it is read twice: first to learn how
//! it writes its numbers and dates, and then for its values.

mod cut_row;
mod layout;
mod rows;
mod series;
mod times;

use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;
use indexmap::map::Entry;

use super::decimal_mark::DecimalMark;
use super::{Lines, ParseError, Runs};
use crate::model::number::{plain, starts_with_digit};
use crate::model::{Data, EntityKey, Quantity, Reading, ReadingNote, Scale, Unit, kind};
use layout::Layout;
use rows::{LabelledValue, for_each_value};
pub use series::{Sample, UserSeries, into_observations};
use times::Times;

pub fn detect(text: &str) -> bool {
    Layout::find(text).is_some()
}

/// A table of times and numbers, under any headings.
pub fn detect_any_timed(text: &str) -> bool {
    Layout::find_any_timed(text).is_some()
}

pub fn read(lines: &mut Lines<'_>) -> Runs {
    let layout = Layout::find(lines.start).or_else(|| Layout::find_any_timed(lines.start));
    let Some(layout) = layout else { return Ok(Vec::new()) };
    let without_cut_row = cut_row::remove(&layout, lines.start);
    lines.last_line_is_cut = without_cut_row.is_some();
    let text = without_cut_row.unwrap_or(lines.start);

    let mut conventions = Conventions::learn(&layout, text)?;
    let mut observations = into_observations("csv", read_series(&layout, text, &mut conventions)?);
    observations.clock =
        observations.clock.and_then(|start| conventions.times.clock_at(start.seconds()));

    let remark_columns = conventions.remark_columns.iter().map(String::as_str);
    for column in layout.unread_columns().into_iter().chain(remark_columns) {
        let source = lines.name.into();
        observations.note(ReadingNote::ColumnNotRead { source, column: column.into() });
    }
    Ok(vec![observations])
}

/// Reads a value as a user writes it. A number with no unit of its own takes the metric's.
pub fn user_value(text: &str) -> (Data, Scale) {
    match Quantity::parse(text) {
        Some(Quantity { value, unit: Unit::PLAIN }) => (Data::Number(value), Scale::Declared),
        Some(Quantity { value, unit }) => (Data::Number(value), Scale::Stated(unit)),
        None => (Data::Text(text.trim().into()), Scale::Declared),
    }
}

/// What must be known of the whole file before one row can be read.
struct Conventions {
    decimal_mark: DecimalMark,
    times: Times,
    /// The columns that hold changing text and no number, such as comments on the samples.
    remark_columns: BTreeSet<String>,
}

impl Conventions {
    fn learn(layout: &Layout, text: &str) -> Result<Self, ParseError> {
        let mut decimal_mark = DecimalMark::new(layout.separator);
        let mut times = Times::default();
        let mut remarks = RemarkFinder::default();
        for_each_value(layout, text, |cells| {
            decimal_mark.learn(cells.value);
            decimal_mark.learn(cells.time);
            times.learn(cells.time);
            if layout.has_a_column_for_each_metric() {
                remarks.learn(cells);
            }
            Ok(())
        })?;
        times.settle_date_order()?;
        Ok(Self { decimal_mark, times, remark_columns: remarks.into_columns() })
    }
}

/// Finds the columns whose text changes from row to row, and that never hold a number.
#[derive(Default)]
struct RemarkFinder {
    /// By entity and column.
    first_texts: HashMap<(String, String), String>,
    changing_columns: BTreeSet<String>,
    numeric_columns: HashSet<String>,
}

impl RemarkFinder {
    fn learn(&mut self, cells: &LabelledValue<'_>) {
        if starts_with_digit(cells.value) || cells.value.starts_with(['+', '-', '.']) {
            // Looking first saves an allocation for nearly every value.
            if !self.numeric_columns.contains(cells.metric) {
                self.numeric_columns.insert(cells.metric.into());
            }
            return;
        }
        let key = (cells.entity.into(), cells.metric.into());
        let first_text = self.first_texts.entry(key).or_insert_with(|| cells.value.into());
        if first_text != cells.value {
            self.changing_columns.insert(cells.metric.into());
        }
    }

    fn into_columns(mut self) -> BTreeSet<String> {
        self.changing_columns.retain(|column| !self.numeric_columns.contains(column));
        self.changing_columns
    }
}

fn read_series(
    layout: &Layout,
    text: &str,
    conventions: &mut Conventions,
) -> Result<Vec<UserSeries>, ParseError> {
    let Conventions { decimal_mark, times, remark_columns } = conventions;
    let mut all_series: IndexMap<(EntityKey, String, String), UserSeries> = IndexMap::new();
    for_each_value(layout, text, |cells| {
        if remark_columns.contains(cells.metric) {
            return Ok(());
        }
        let reading = parse_reading(cells, decimal_mark)?;
        let time = match cells.time {
            "" => None,
            cell => Some(times.seconds(cell, cells.time_unit, decimal_mark)?),
        };
        let sample = match (time, &reading.data) {
            (Some(time), &Data::Number(value)) => Some(Sample { time, value }),
            _ => None,
        };
        let name = reading.name.to_lowercase();
        let member = if names_one_of_many(&name, cells.value) { cells.value } else { "" };
        match all_series.entry((reading.entity.clone(), name, member.into())) {
            Entry::Occupied(known) => known.into_mut().add_row(&reading, sample)?,
            Entry::Vacant(new) => {
                new.insert(UserSeries { reading, samples: Vec::from_iter(sample) });
            }
        }
        Ok(())
    })?;
    Ok(all_series.into_values().collect())
}

/// A relation to many, such as `disks`, has a row for each, with a value such as `disk:sda`.
fn names_one_of_many(name: &str, value: &str) -> bool {
    let is_kind =
        |word: &str| word.chars().all(|letter| letter.is_ascii_lowercase() || letter == '_');
    name.ends_with('s') && value.split_once(':').is_some_and(|(kind, _)| is_kind(kind))
}

fn parse_reading(
    cells: &LabelledValue<'_>,
    decimal_mark: &DecimalMark,
) -> Result<Reading, ParseError> {
    if cells.metric.is_empty() {
        return Err(ParseError::new("this row names no metric", "fill in its `metric` cell"));
    }
    // As in a spreadsheet, a leading apostrophe says that the rest is text.
    let (data, scale) = match cells.value.strip_prefix('\'') {
        Some(text) => (Data::Text(text.into()), Scale::Declared),
        None => {
            let value = decimal_mark.normalize(cells.value)?;
            user_value(&format!("{value} {}", unit_symbol(cells.unit)?))
        }
    };
    let reading = Reading::new(&parse_entity(cells.entity)?, cells.metric, data);
    Ok(Reading { scale, line: Some(cells.line_number), ..reading })
}

/// Reads `kind:id`, `run` or `host`.
fn parse_entity(cell: &str) -> Result<EntityKey, ParseError> {
    let (kind, id) = cell.split_once(':').unwrap_or((cell, ""));
    match (kind.trim().to_lowercase().as_str(), id.trim()) {
        ("run" | kind::EXPERIMENT, _) => Ok(EntityKey::experiment()),
        (kind::HOST, _) => Ok(EntityKey::host()),
        ("", _) | (_, "") => Err(ParseError::new(
            format!("expected an entity, found `{cell}`"),
            "write its kind and id, as in `process:7`, or `run` or `host`",
        )),
        (kind, id) => Ok(EntityKey::typed(kind, id)),
    }
}

/// The unit in a cell, spelt so that it can follow a number.
fn unit_symbol(cell: &str) -> Result<String, ParseError> {
    if cell == "1" {
        return Ok(String::new());
    }
    let lowercase = cell.to_lowercase();
    // Case tells bits from bytes and milli from mega, so the symbol of a size must have the right
    // one. A time or a whole word may be in any case.
    let may_change_case = |unit: Unit| unit.dimension.bytes == 0 || lowercase.starts_with("byte");
    match (Unit::parse(cell), Unit::parse(&lowercase)) {
        (Some(_), _) if plain(cell).is_none() => Ok(cell.into()),
        (None, Some((_, unit))) if may_change_case(unit) => Ok(lowercase),
        _ => Err(ParseError::new(
            format!("unknown unit `{cell}`"),
            "units look like B, MiB, GB/s, ms, s, IOPS or %; leave it empty for a count",
        )),
    }
}
