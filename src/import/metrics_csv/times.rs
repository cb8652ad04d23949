//! The `time` column: seconds from the start or since 1970, a time of day, or a date.

use std::collections::BTreeSet;
use std::ops::Range;

use jiff::civil;

use crate::import::decimal_mark::DecimalMark;
use crate::import::{ParseError, clock};
use crate::model::number::plain;
use crate::model::{Clock, Date, Dimension, SECONDS_A_DAY, Unit};

/// A bare number is taken to be in ms, µs or ns since 1970 if that gives a plausible date.
const TICKS_A_SECOND: [f64; 3] = [1e3, 1e6, 1e9];
/// Words in the heading's parentheses that name a clock, and not a unit.
const CLOCK_NAMES: [&str; 3] = ["utc", "epoch", "unix"];

/// The years 2020 to 2039, as a spreadsheet numbers its days.
const SPREADSHEET_DAYS: Range<f64> = 43_831.0..51_136.0;
/// Seconds are seldom written with more decimals than this. A fraction of a day is.
const MAX_DECIMALS_OF_SECONDS: usize = 6;

/// Which part of a date comes first.
#[derive(Clone, Copy)]
enum DateOrder {
    Month,
    Day,
    Year,
}

impl DateOrder {
    const ALL: [Self; 3] = [Self::Month, Self::Day, Self::Year];

    /// The seconds from 1970 to the date's midnight, if it is a real date in this order.
    fn midnight(self, date: Date) -> Option<f64> {
        let days = match self {
            Self::Month => date.month_first,
            Self::Day => date.day_first,
            Self::Year => date.year_first,
        };
        Some(f64::from(days?) * SECONDS_A_DAY)
    }
}

/// Consecutive rows that have one date, with the times of day of the first and the last.
struct Day {
    date: Date,
    first_time: f64,
    last_time: f64,
}

/// A time that was written as a clock shows it, with the seconds that it was read as.
#[derive(Clone, Copy)]
struct ClockReading {
    moment: Clock,
    seconds: f64,
}

/// Reads a file's times. The order of a date's parts is decided once, from all of its dates.
#[derive(Default)]
pub struct Times {
    days: Vec<Day>,
    /// Dates such as `Mar 4`. The days between two of them cannot be counted.
    days_without_a_year: BTreeSet<String>,
    /// An example for errors to quote.
    first_date_cell: String,
    date_order: Option<DateOrder>,
    latest: Option<ClockReading>,
}

impl Times {
    pub fn learn(&mut self, cell: &str) {
        let Some(Clock { utc: None, local: Some(time), date }) = written_moment(cell) else {
            return;
        };
        if self.first_date_cell.is_empty() {
            self.first_date_cell = cell.into();
        }
        if date.is_known() {
            match self.days.last_mut() {
                Some(day) if day.date == date => day.last_time = time,
                _ => self.days.push(Day { date, first_time: time, last_time: time }),
            }
        } else if cell.starts_with(|first: char| first.is_ascii_alphabetic()) {
            let words_before_time = cell.split_whitespace().take_while(|word| !word.contains(':'));
            self.days_without_a_year.insert(words_before_time.collect());
        }
    }

    /// Call it once every cell has been learnt.
    pub fn settle_date_order(&mut self) -> Result<(), ParseError> {
        if self.days_without_a_year.len() > 1 {
            return Err(self.ambiguity("the dates have no year"));
        }
        let mut candidates = Vec::new();
        for order in DateOrder::ALL {
            if let Some(gaps) = self.gaps_between_days(order) {
                candidates.push((order, gaps));
            }
        }
        // A run that goes on past midnight shows the order by itself.
        let is_continuous =
            |gaps: &[f64]| gaps.iter().all(|gap| (0.0..SECONDS_A_DAY).contains(gap));
        if candidates.iter().any(|(_, gaps)| is_continuous(gaps)) {
            candidates.retain(|(_, gaps)| is_continuous(gaps));
        }
        let Some((order, gaps)) = candidates.first() else {
            return Err(self.ambiguity("the dates do not all have their parts in one order"));
        };
        // If several orders give the same gaps, it does not matter which is right.
        if candidates.iter().any(|(_, other_gaps)| other_gaps != gaps) {
            return Err(self.ambiguity("the dates could have the day or the month first"));
        }
        self.date_order = Some(*order);
        Ok(())
    }

    /// The seconds from each day's last row to the next day's first, if the order fits every date.
    fn gaps_between_days(&self, order: DateOrder) -> Option<Vec<f64>> {
        let mut gaps = Vec::new();
        let mut previous_end = None;
        for day in &self.days {
            let midnight = order.midnight(day.date)?;
            if let Some(previous_end) = previous_end {
                gaps.push(midnight + day.first_time - previous_end);
            }
            previous_end = Some(midnight + day.last_time);
        }
        Some(gaps)
    }

    fn ambiguity(&self, problem: &str) -> ParseError {
        let message = format!("{problem}, as in `{}`", self.first_date_cell);
        ParseError::new(message, "write the year first, as in 2026-01-31 12:00:00")
    }

    /// Reads a cell, in the order of the rows. `unit` is the one in the column's heading.
    pub fn seconds(
        &mut self,
        cell: &str,
        unit: &str,
        decimal_mark: &DecimalMark,
    ) -> Result<f64, ParseError> {
        if let Some(moment) = written_moment(cell) {
            return Ok(self.seconds_of_moment(moment));
        }
        let Some(number) = plain(&decimal_mark.normalize(cell)?) else {
            return Err(ParseError::new(
                format!("expected a time, found `{cell}`"),
                "write the end of the sample in seconds, such as 1.5, or as 2026-01-31T12:00:00Z",
            ));
        };
        if unit.is_empty() {
            refuse_date_written_as_number(cell, number)?;
        }
        number_in_seconds(number, unit)
    }

    fn seconds_of_moment(&mut self, mut moment: Clock) -> f64 {
        let midnight = self.date_order.and_then(|order| order.midnight(moment.date));
        if midnight.is_none() {
            let earlier = self.latest.and_then(|latest| latest.moment.local);
            moment.local = moment.local.map(|time| clock::following(time, earlier));
        }
        let seconds = moment.utc.unwrap_or(midnight.unwrap_or(0.0) + moment.seconds());
        self.latest = Some(ClockReading { moment, seconds });
        seconds
    }

    /// The moment that a result of [`Self::seconds`] stands for, if the file's times say.
    pub fn clock_at(&self, seconds: f64) -> Option<Clock> {
        match self.latest {
            Some(latest) => Some(latest.moment.plus(seconds - latest.seconds)),
            None => clock::epoch(seconds),
        }
    }
}

/// A time of day, a date, or both. A date alone stands for its midnight.
fn written_moment(cell: &str) -> Option<Clock> {
    if plain(cell).is_some() {
        return None;
    }
    let date = clock::date(&[cell]);
    let is_only_a_date = date.is_known() && cell.len() <= "2026-01-31".len() && !cell.contains(':');
    // `14.10.00` may be a date or a Finnish time. Only a year of four digits settles it.
    let may_be_finnish_time = cell.contains('.') && cell.len() <= "14.10.00".len();
    if is_only_a_date && !may_be_finnish_time {
        return Some(Clock { date, ..Clock::local(0.0) });
    }
    let may_hold_time = cell.contains([':', ' ']) || !cell.is_ascii();
    if may_hold_time { clock::parse(cell) } else { None }
}

/// Read as seconds, such a date would give every rate wrongly.
fn refuse_date_written_as_number(cell: &str, number: f64) -> Result<(), ParseError> {
    let last_digits = cell.rsplit(['.', ',']).next().unwrap_or_default();
    if SPREADSHEET_DAYS.contains(&number) && last_digits.len() > MAX_DECIMALS_OF_SECONDS {
        return Err(ParseError::new(
            format!("`{cell}` may be seconds, or a spreadsheet's count of days"),
            "head the column `time (s)`, or save its cells as dates",
        ));
    }
    if is_date_without_separators(cell) {
        return Err(ParseError::new(
            format!("`{cell}` may be seconds, or a date without separators"),
            "head the column `time (s)`, or write dates as 2026-01-31 12:00:00",
        ));
    }
    Ok(())
}

fn is_date_without_separators(cell: &str) -> bool {
    const DATE_LENGTH: usize = "20260131".len();
    const DATE_AND_TIME_LENGTH: usize = "20260131120000".len();
    if !matches!(cell.len(), DATE_LENGTH | DATE_AND_TIME_LENGTH) {
        return false;
    }
    let date = civil::Date::strptime("%Y%m%d", cell.get(..DATE_LENGTH).unwrap_or_default());
    date.is_ok_and(|date| (2000..2100).contains(&date.year()))
}

/// `unit` may have other words around the unit itself, as in `ms since start`.
fn number_in_seconds(number: f64, unit: &str) -> Result<f64, ParseError> {
    let unit = unit.to_lowercase();
    for word in unit.split([' ', '_', ',']) {
        if let Some((scale, Unit { dimension: Dimension::TIME, .. })) = Unit::parse(word) {
            return Ok(number * scale);
        }
    }
    if !unit.is_empty() && !CLOCK_NAMES.contains(&unit.as_str()) {
        let help = "times are in ns, us, ms, s, min or h";
        return Err(ParseError::new(format!("unknown unit `{unit}` for the time"), help));
    }
    let mut since_1970 = TICKS_A_SECOND.into_iter().map(|ticks| number / ticks);
    Ok(since_1970.find(|&seconds| clock::epoch(seconds).is_some()).unwrap_or(number))
}
