//! Collects a tool's rows, sample by sample, into series on one axis.

use std::collections::HashMap;
use std::sync::Arc;

use crate::model::{Axis, Data, EntityKey, Quality, Reading, Scale, Timed, Unit};

#[derive(Default)]
pub struct Table {
    index: HashMap<(EntityKey, String), usize>,
    columns: Vec<Column>,
}

struct Column {
    entity: EntityKey,
    name: String,
    unit: Unit,
    first: usize,
    values: Vec<f64>,
    /// The sum of each sample's counted share, and how many there are.
    counted: (f64, f64),
}

/// One value of one series.
#[derive(Clone, Copy)]
pub struct Cell {
    pub value: f64,
    pub unit: Unit,
    /// The share of the sample that the counter ran for.
    pub counted: f64,
}

impl Cell {
    pub fn new(value: f64, unit: Unit) -> Self {
        Self { value, unit, counted: 1.0 }
    }
}

impl Table {
    /// Samples come in order. Returns false, and keeps the first, if the series already has this one.
    pub fn put(&mut self, entity: &EntityKey, name: &str, sample: usize, cell: Cell) -> bool {
        let index = self.column(entity, name, sample, cell.unit);
        self.put_in(index, sample, cell.value, cell.counted)
    }

    /// A series' place, for a caller that would rather not name it again.
    pub fn column(&mut self, entity: &EntityKey, name: &str, sample: usize, unit: Unit) -> usize {
        *self.index.entry((entity.clone(), name.to_owned())).or_insert_with(|| {
            self.columns.push(Column {
                entity: entity.clone(),
                name: name.into(),
                unit,
                first: sample,
                values: Vec::new(),
                counted: (0.0, 0.0),
            });
            self.columns.len() - 1
        })
    }

    pub fn put_in(&mut self, index: usize, sample: usize, value: f64, counted: f64) -> bool {
        let column = &mut self.columns[index];
        if sample < column.first + column.values.len() {
            return false;
        }
        column.values.resize(sample - column.first, f64::NAN);
        column.values.push(value);
        column.counted = (column.counted.0 + counted, column.counted.1 + 1.0);
        true
    }

    /// For tools that print no time: a series met again starts the next sample.
    pub fn push(&mut self, entity: &EntityKey, name: &str, sample: &mut usize, cell: Cell) {
        if !self.put(entity, name, *sample, cell) {
            *sample += 1;
            self.put(entity, name, *sample, cell);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    pub fn into_series(self, axis: &Arc<Axis>, assumed_interval: bool) -> Vec<Reading> {
        self.into_readings(assumed_interval, |column| {
            Timed::new(Arc::clone(axis), column.first, std::mem::take(&mut column.values))
                .map(Data::Timed)
        })
    }

    /// For a table of one sample, which took `seconds`.
    pub fn into_totals(self, seconds: Option<f64>) -> Vec<Reading> {
        self.into_readings(false, |column| {
            let value = *column.values.first()?;
            Some(if column.unit.is_level() {
                Data::Number(value)
            } else {
                Data::Total { value, seconds }
            })
        })
    }

    fn into_readings(
        self,
        assumed_interval: bool,
        data: impl Fn(&mut Column) -> Option<Data>,
    ) -> Vec<Reading> {
        let reading = |mut column: Column| {
            let quality = Quality {
                counted: column.counted.0 / column.counted.1,
                assumed_interval,
                other_time: false,
            };
            let data = data(&mut column)?;
            Some(Reading {
                entity: column.entity,
                name: column.name,
                data,
                scale: Scale::Stated(column.unit),
                quality,
                line: None,
            })
        };
        self.columns.into_iter().filter_map(reading).collect()
    }
}

/// An axis that begins at `begin`, from the clock times at which samples ended. The first is taken to be as long as the second.
pub fn axis_ending_at(times: &[f64], begin: f64) -> Arc<Axis> {
    let [first, second, ..] = times else { return Axis::regular(times.len(), 1.0) };
    let shift = begin - (2.0 * first - second);
    Axis::new(std::iter::once(begin).chain(times.iter().map(|time| time + shift)).collect())
}
