//! xio's own CSV, for any program's numbers: `entity,metric,value[,unit][,time]`, or one column for each metric.

mod layout;
mod marks;
mod samples;

use indexmap::IndexMap;

use super::number::plain;
use super::{ParseError, Runs, clock};
use crate::model::{Clock, Data, EntityKey, Quantity, Reading, Scale, Unit, kinds};
use layout::Layout;
use marks::Marks;
pub use samples::{Samples, into_capture};

pub fn detect(text: &str) -> bool {
    Layout::find(text).is_some()
}

/// A value as a user writes it. A number with no unit of its own takes the metric's.
pub fn user_value(text: &str) -> (Data, Scale) {
    match Quantity::parse(text) {
        Some(Quantity { value, unit: Unit::PLAIN }) => (Data::Number(value), Scale::Declared),
        Some(Quantity { value, unit }) => (Data::Number(value), Scale::Stated(unit)),
        None => (Data::Text(text.trim().into()), Scale::Declared),
    }
}

pub fn read(text: &str) -> Runs {
    let Some(layout) = Layout::find(text) else { return Ok(Vec::new()) };
    let mut marks = Marks::new(layout.separator);
    layout.each_value(text, |cells| {
        [cells.value, cells.time].into_iter().for_each(|cell| marks.learn(cell));
        Ok(())
    })?;
    let (mut all, mut clock) = (IndexMap::<(EntityKey, String), Samples>::new(), None::<Clock>);
    layout.each_value(text, |cells| {
        if cells.metric.is_empty() {
            return Err(ParseError::new("this row names no metric", "fill in its `metric` cell"));
        }
        let (data, scale) =
            user_value(&format!("{} {}", marks.plain(cells.value)?, unit(cells.unit)?));
        let time = time(cells.time, &marks, &mut clock)?;
        let sample = time.zip(if let Data::Number(value) = data { Some(value) } else { None });
        let reading = Reading {
            scale,
            line: Some(cells.line),
            ..Reading::new(&entity(cells.entity)?, cells.metric, data)
        };
        let key = (reading.entity.clone(), reading.name.to_lowercase());
        match all.get_mut(&key) {
            Some(known) => known.add(&reading, sample)?,
            None => drop(
                all.insert(key, Samples { first: reading, samples: sample.into_iter().collect() }),
            ),
        }
        Ok(())
    })?;
    let mut capture = into_capture(all.into_values().collect());
    if let Some(clock) = clock {
        capture.clock =
            Some(clock.plus(capture.clock.map_or(0.0, Clock::seconds) - clock.seconds()))
                .filter(|_| capture.clock.is_some());
    } else {
        capture.clock = capture.clock.and_then(|start| clock::epoch(start.seconds()));
    }
    Ok(vec![capture])
}

fn entity(cell: &str) -> Result<EntityKey, ParseError> {
    let (kind, key) = cell.split_once(':').unwrap_or((cell, ""));
    match (kind.trim().to_lowercase().as_str(), key.trim()) {
        ("run" | kinds::EXPERIMENT, _) => Ok(EntityKey::experiment()),
        (kinds::HOST, _) => Ok(EntityKey::host()),
        ("", _) | (_, "") => Err(ParseError::new(
            format!("expected an entity, found `{cell}`"),
            "write its kind and id, as in `process:7`, or `run` or `host`",
        )),
        (kind, key) => Ok(EntityKey::typed(kind, key)),
    }
}

/// Case tells bits from bytes and milli from mega, so only times and words may have another.
fn unit(cell: &str) -> Result<String, ParseError> {
    let lower = cell.to_lowercase();
    match (Unit::parse(cell), Unit::parse(&lower)) {
        _ if cell == "1" => Ok(String::new()),
        (Some(_), _) if plain(cell).is_none() => Ok(cell.into()),
        (None, Some((_, unit))) if unit.dimension.bytes == 0 || lower.starts_with("byte") => {
            Ok(lower)
        }
        _ => Err(ParseError::new(
            format!("unknown unit `{cell}`"),
            "units look like B, MiB, GB/s, ms, s, IOPS or %; leave it empty for a count",
        )),
    }
}

/// Keeps in `last` the latest time that was a clock's.
fn time(cell: &str, marks: &Marks, last: &mut Option<Clock>) -> Result<Option<f64>, ParseError> {
    if cell.is_empty() {
        return Ok(None);
    } else if let Some(seconds) = plain(&marks.plain(cell)?) {
        return Ok(Some(seconds));
    }
    let mut clock = clock::parse(cell).ok_or_else(|| {
        ParseError::new(
            format!("expected a time, found `{cell}`"),
            "write the end of the sample in seconds, such as 1.5, or as 2026-01-31T12:00:00Z",
        )
    })?;
    clock.local = clock.local.map(|time| clock::following(time, last.and_then(|last| last.local)));
    *last = Some(clock);
    Ok(Some(clock.seconds()))
}
