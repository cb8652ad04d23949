//! Lists what was read from the inputs, and what the formulas make of it.

use indexmap::IndexMap;
use serde::Serialize;

use super::{Error, Inputs, Rules, prepare};
use crate::engine::{self, MetricRow};
use crate::model::{EntityKey, Link, Observations, kind};
use crate::report::{metrics_csv, notes};

pub struct Metrics {
    pub rows: Vec<MetricRow>,
    pub notes: Vec<String>,
}

pub fn metrics(rules: &Rules, inputs: &Inputs) -> Result<Metrics, Error> {
    let data = prepare(rules, inputs)?;
    let notes = notes::sentences(&engine::notes(&data.runs));
    Ok(Metrics { rows: engine::metrics(&rules.program, &data)?, notes })
}

/// What was measured, as a metrics CSV.
pub fn csv(rules: &Rules, inputs: &Inputs) -> Result<String, Error> {
    let data = prepare(rules, inputs)?;
    let [run] = &data.runs[..] else {
        let message =
            format!("a metrics CSV holds one run, and the inputs hold {}", data.runs.len());
        return Err(Error::input("--format csv", message, "give one run, or use --format json"));
    };
    if let Some(flaw) = run.notes.iter().find(|note| note.flaw().is_some()) {
        let message =
            format!("a metrics CSV cannot say that a run is not whole: {}", notes::sentence(flaw));
        return Err(Error::input("--format csv", message, "use --format json"));
    }
    // Every run has its host, and the sweeps are found again when the file is read.
    let is_found_again = |link: &Link| {
        [kind::SWEEP, kind::SIZE_SWEEP].contains(&&*link.to.kind)
            || (link.from == EntityKey::experiment() && link.to == EntityKey::host())
    };
    let links = run.links(&rules.program.vocabulary).filter(|link| !is_found_again(link));
    Ok(metrics_csv(&engine::metrics(&rules.program, &data)?, &links.collect::<Vec<_>>()))
}

/// What the built-in formulas make of figures that xio has measured or been given.
pub fn rows_of(observations: Observations) -> Result<Vec<MetricRow>, Error> {
    let mut inputs = Inputs::new();
    inputs.sources.runs.push(vec![observations]);
    Ok(metrics(&Rules::built_in()?, &inputs)?.rows)
}

/// A metric's value, as a template sees it.
#[derive(Serialize)]
pub struct Figure {
    /// In base units. It is `None` unless the value is a number.
    pub value: Option<f64>,
    pub text: String,
}

/// One entity's figures, by the metric's name.
pub type EntityFigures = IndexMap<String, Figure>;

/// Every entity's figures, by its kind and then its id.
pub type Figures = IndexMap<String, IndexMap<String, EntityFigures>>;

pub fn figures(rows: &[MetricRow]) -> Figures {
    let mut figures = Figures::new();
    for row in rows {
        let value = row.value.quantity().map(|quantity| quantity.value);
        let entity = &row.subject.entity;
        let of_kind = figures.entry(entity.kind.clone()).or_default();
        let of_entity = of_kind.entry(entity.id()).or_default();
        of_entity.insert(row.name.clone(), Figure { value, text: row.value.to_string() });
    }
    figures
}
