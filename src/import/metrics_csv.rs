//! xio's own CSV, for any program's numbers: `entity,metric,value[,unit][,time]`.

use std::collections::HashMap;
use std::sync::Arc;

use super::number::plain;
use super::table::axis_ending_at;
use super::{ParseError, Runs, numbered};
use crate::model::{Axis, Capture, Data, EntityKey, Quantity, Reading, Scale, Timed, Unit, kinds};

/// The header's line number and its separator.
fn header(text: &str) -> Option<(usize, u8)> {
    numbered(text).take(20).find_map(|(number, line)| {
        let names = |separator: &u8| {
            line.split(char::from(*separator))
                .map(|name| name.trim().trim_matches('"').to_lowercase())
                .collect::<Vec<_>>()
        };
        let fits = |separator: &u8| {
            ["entity", "metric"]
                .iter()
                .all(|wanted| names(separator).iter().any(|name| name == wanted))
        };
        b",;\t".iter().copied().find(fits).map(|separator| (number, separator))
    })
}

pub fn detect(text: &str) -> bool {
    header(text).is_some()
}

/// A value as a user writes it. A number with no unit of its own takes the metric's.
pub fn user_value(text: &str) -> (Data, Scale) {
    match Quantity::parse(text) {
        Some(Quantity { value, unit: Unit::PLAIN }) => (Data::Number(value), Scale::Declared),
        Some(Quantity { value, unit }) => (Data::Number(value), Scale::Stated(unit)),
        None => (Data::Text(text.trim().into()), Scale::Declared),
    }
}

/// The rows of one entity and metric: the first, and each one's time and value.
struct Series {
    first: Reading,
    samples: Vec<(f64, f64)>,
}

pub fn read(text: &str) -> Runs {
    let (header_line, separator) = header(text).unwrap_or((1, b','));
    let body = text.splitn(header_line, '\n').last().unwrap_or(text);
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .flexible(true)
        .trim(csv::Trim::All)
        .comment(Some(b'#'))
        .from_reader(body.as_bytes());
    let unreadable = |error: csv::Error| {
        ParseError::at(header_line, format!("this is not valid CSV: {error}"), "check its quotes")
    };
    let names = reader.headers().map_err(unreadable)?.clone();
    let column = |wanted: &str| names.iter().position(|name| name.eq_ignore_ascii_case(wanted));
    let [entity, metric, value, unit, time] =
        ["entity", "metric", "value", "unit", "time"].map(column);
    if value.is_none() {
        return Err(ParseError::at(
            header_line,
            "the header has no `value` column",
            "the columns are entity,metric,value and, if wanted, unit and time",
        ));
    }
    let (mut all, mut index): (Vec<Series>, HashMap<(EntityKey, String), usize>) =
        Default::default();
    for record in reader.records() {
        let record = record.map_err(unreadable)?;
        let offset = record.position().map_or(0, |position| position.byte() as usize);
        let skipped = body.get(offset..).map_or(0, |rest| {
            rest.lines().take_while(|line| line.is_empty() || line.starts_with('#')).count()
        });
        let line = header_line - 1
            + skipped
            + record.position().map_or(0, |position| position.line() as usize);
        let cell = |column: Option<usize>| {
            column.and_then(|column| record.get(column)).unwrap_or_default()
        };
        if record.iter().skip(names.len()).any(|extra| !extra.is_empty()) {
            let message =
                format!("this row has {} cells and the header {}", record.len(), names.len());
            return Err(ParseError::at(
                line,
                message,
                "write numbers with a decimal point and no grouping, and quote text that holds a comma",
            ));
        }
        // An empty value is a missing one, not zero.
        if cell(value).is_empty() {
            continue;
        }
        let (reading, time) = row([entity, metric, value, unit, time].map(cell))
            .map_err(|error| ParseError { line: Some(line), ..error })?;
        let reading = Reading { line: Some(line), ..reading };
        let sample =
            time.zip(if let Data::Number(value) = reading.data { Some(value) } else { None });
        let key = (reading.entity.clone(), reading.name.clone());
        match index.get(&key) {
            Some(&known) => all[known]
                .add(&reading, sample)
                .map_err(|error| ParseError { line: Some(line), ..error })?,
            None => {
                index.insert(key, all.len());
                all.push(Series { first: reading, samples: sample.into_iter().collect() });
            }
        }
    }
    Ok(vec![into_capture(all)])
}

fn row(
    [entity, metric, value, unit, time]: [&str; 5],
) -> Result<(Reading, Option<f64>), ParseError> {
    let (kind, key) = entity.split_once(':').unwrap_or((entity, ""));
    let entity = match (kind.trim().to_lowercase().as_str(), key.trim()) {
        ("run" | kinds::EXPERIMENT, _) => EntityKey::experiment(),
        (kinds::HOST, _) => EntityKey::host(),
        ("", _) | (_, "") => {
            return Err(ParseError::new(
                format!("expected an entity, found `{entity}`"),
                "write its kind and id, as in `process:7`, or `run` or `host`",
            ));
        }
        (kind, key) => EntityKey::typed(kind, key),
    };
    if metric.is_empty() {
        return Err(ParseError::new("this row names no metric", "fill in its `metric` cell"));
    }
    if Unit::parse(unit).is_none() || (plain(unit).is_some() && unit != "1") {
        return Err(ParseError::new(
            format!("unknown unit `{unit}`"),
            "units look like B, MiB, GB/s, ms, s, IOPS or %; leave it empty for a count",
        ));
    }
    let (data, scale) = user_value(&format!("{value} {}", if unit == "1" { "" } else { unit }));
    let time = Some(time).filter(|time| !time.is_empty()).map(|time| {
        plain(time).ok_or_else(|| {
            ParseError::new(
                format!("expected a time in seconds, found `{time}`"),
                "write the end of the sample as a number, such as 1.5",
            )
        })
    });
    Ok((Reading { scale, ..Reading::new(&entity, metric, data) }, time.transpose()?))
}

impl Series {
    fn add(&mut self, row: &Reading, sample: Option<(f64, f64)>) -> Result<(), ParseError> {
        let (name, first) = (&self.first.name, self.first.line.unwrap_or(0));
        let dimension = |scale: Scale| {
            if let Scale::Stated(unit) = scale { Some(unit.dimension) } else { None }
        };
        match (sample, self.samples.last(), &row.data, &self.first.data) {
            (_, _, Data::Text(again), Data::Text(text)) if again == text => Ok(()),
            (None, Some(_), Data::Text(text), _) => Err(ParseError::new(
                format!("expected a number for `{name}`, found `{text}`"),
                "write it with a decimal point and no grouping",
            )),
            (Some(_), Some(_), ..) if dimension(row.scale) != dimension(self.first.scale) => {
                Err(ParseError::new(
                    format!("`{name}` has another kind of unit than on line {first}"),
                    "give every row of a metric a unit, or none of them",
                ))
            }
            (Some(sample), Some(last), ..) if sample.0 > last.0 => {
                self.samples.push(sample);
                Ok(())
            }
            (Some(sample), Some(last), ..) => Err(ParseError::new(
                format!("`{name}` has time {} after time {}", sample.0, last.0),
                "put each metric's rows in order of time, one for each time",
            )),
            _ => Err(ParseError::new(
                format!("`{name}` of this entity was already given on line {first}"),
                "keep one row, or give each a `time`",
            )),
        }
    }
}

/// A row's time is the end of its sample. Series with the same times share an axis.
fn into_capture(all: Vec<Series>) -> Capture {
    let mut capture = Capture::new("csv");
    let mut axes: HashMap<Vec<u64>, Arc<Axis>> = HashMap::new();
    // Times may count from the run's start or from an epoch.
    let start = |samples: &[(f64, f64)]| {
        if let [first, second, ..] = samples { Some(2.0 * first.0 - second.0) } else { None }
    };
    let origin =
        all.iter().filter_map(|series| start(&series.samples)).fold(f64::INFINITY, f64::min);
    for Series { mut first, samples } in all {
        if let Some(start) = start(&samples) {
            let (times, values): (Vec<f64>, Vec<f64>) = samples.into_iter().unzip();
            let axis = axes
                .entry(times.iter().map(|time| time.to_bits()).collect())
                .or_insert_with(|| axis_ending_at(&times, start - origin));
            first.data = Timed::new(Arc::clone(axis), 0, values).map_or(first.data, Data::Timed);
        }
        capture.readings.push(first);
    }
    capture
}
