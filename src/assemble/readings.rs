//! Puts a capture's readings into a Run, in base units, keeping the better of two sources.

use std::collections::HashMap;
use std::sync::Arc;

use super::settings::SOURCE as SET;
use super::snapshots::UNTIMED;
use super::{AssembleError, Builder};
use crate::model::{
    Capture, Certainty, Data, Dimension, EntityId, EntityKey, Measurement, Metric, MetricId,
    Nature, Origin, Quantity, Reading, RelationId, Scale, Span, Unit, ValueType, nearest,
};

/// Two sources that differ by more than this share are reported.
const DISAGREEMENT: f64 = 0.25;

/// What is wrong with a value, and what to do.
pub type Misfit = (String, String);

impl Builder<'_> {
    pub(super) fn add_capture(&mut self, capture: &Capture) -> Result<(), AssembleError> {
        let source: Arc<str> = capture.source.as_str().into();
        // Two files may each hold a job called `randread`.
        let mut jobs: HashMap<&EntityKey, EntityKey> = HashMap::new();
        for job in &capture.jobs {
            let unused = job.clone().unused(|key| self.run.find(key).is_some());
            self.add(&unused);
            jobs.insert(job, unused);
        }
        let renamed = |key| jobs.get(key).unwrap_or(key);
        let has_duration =
            self.run.number(self.vocabulary, self.run.experiment(), "duration").is_some();
        let notes = capture.notes.iter().filter(|note| !(has_duration && note.ends_with(UNTIMED)));
        notes.for_each(|note| self.note(note.clone()));
        self.run
            .raw
            .extend(capture.unused.iter().map(|reading| (reading.clone(), Arc::clone(&source))));
        for reading in &capture.readings {
            self.refuse_crowd(&source)?;
            self.add_reading(renamed(&reading.entity), reading, &source).map_err(
                |(message, help)| AssembleError {
                    source: capture.source.clone(),
                    line: reading.line,
                    message,
                    help,
                },
            )?;
        }
        for link in &capture.links {
            if let Some((from, to)) = self.add(renamed(&link.from)).zip(self.add(renamed(&link.to)))
            {
                self.link(from, &link.relation, to, Certainty::Stated);
            }
        }
        self.add_events(capture, &source);
        self.run.stacks.extend(capture.stacks.clone());
        Ok(())
    }

    fn add_reading(
        &mut self,
        key: &EntityKey,
        reading: &Reading,
        source: &Arc<str>,
    ) -> Result<(), Misfit> {
        let vocabulary = self.vocabulary;
        let Some(entity) = self.add(key) else {
            let hint = nearest(&key.kind, vocabulary.kinds.iter().map(|kind| kind.id.as_str()));
            self.keep_raw(reading, source, &format!("a kind of entity `{}`", key.kind), hint);
            return Ok(());
        };
        let kind = self.run.kind(entity);
        // A spreadsheet's headings come in any case.
        let is_typed = reading.line.is_some() || reading.scale == Scale::Declared;
        let names = || vocabulary.member_names(kind);
        if let Some(name) =
            names().find(|name| is_typed && name.eq_ignore_ascii_case(&reading.name))
            && names().all(|name| name != reading.name)
        {
            return self.add_reading(
                key,
                &Reading { name: name.into(), ..reading.clone() },
                source,
            );
        }
        if let Some(relation) = vocabulary
            .relation_named(kind, &reading.name, Origin::User)
            .filter(|_| vocabulary.metrics_named(kind, &reading.name).next().is_none())
        {
            let target = self
                .add(&self.target_key(relation, &words(&reading.data)))
                .ok_or_else(|| ("no such entity".into(), String::new()))?;
            return self.add_link(entity, relation, target);
        }
        if !self.give(entity, reading, source)? {
            self.keep_raw(
                reading,
                source,
                &format!("`{}` for a {}", reading.name, key.kind),
                nearest(&reading.name, vocabulary.member_names(kind)),
            );
        }
        Ok(())
    }

    fn keep_raw(&mut self, reading: &Reading, source: &Arc<str>, what: &str, hint: Option<&str>) {
        let hint = hint.map_or(String::new(), |hint| format!(" Did you mean `{hint}`?"));
        self.note(format!("{source}: no rule file declares {what}, so no rule reads it.{hint}"));
        self.run.raw.push((reading.clone(), Arc::clone(source)));
    }

    pub(super) fn target_key(&self, relation: RelationId, id: &str) -> EntityKey {
        let kind = &self.vocabulary.kind(self.vocabulary.relation(relation).to).id;
        EntityKey::typed(kind, id.strip_prefix(&format!("{kind}:")).unwrap_or(id))
    }

    pub(super) fn add_link(
        &mut self,
        from: EntityId,
        relation: RelationId,
        to: EntityId,
    ) -> Result<(), Misfit> {
        let name = &self.vocabulary.relation(relation).name;
        let linked = self.run.link(self.vocabulary, from, relation, to, Certainty::Stated);
        linked.then_some(()).ok_or_else(|| {
            (format!("`{name}` is computed from other relations"), "give those instead".into())
        })
    }

    /// Gives a reading to the metrics of its name: a user's, and the built-in one that it shadows if the value fits that too.
    /// Returns false if there is none.
    pub(super) fn give(
        &mut self,
        entity: EntityId,
        reading: &Reading,
        source: &Arc<str>,
    ) -> Result<bool, Misfit> {
        let vocabulary = self.vocabulary;
        let mut found = false;
        for id in vocabulary.metrics_named(self.run.kind(entity), &reading.name) {
            match convert(vocabulary.metric(id), reading) {
                Ok(data) => self.offer(
                    entity,
                    id,
                    Measurement { data, source: Arc::clone(source), quality: reading.quality },
                ),
                Err(misfit) if !found => return Err(misfit),
                Err(_) => {}
            }
            found = true;
        }
        Ok(found)
    }

    /// Two sources of one metric are never added: `--set` wins, then one from the run's own time, then the one that counted for longer, then the one with samples.
    pub(super) fn offer(&mut self, entity: EntityId, id: MetricId, mut new: Measurement) {
        let metric = self.vocabulary.metric(id);
        if let (Data::Number(value), Nature::Counter) = (&new.data, metric.nature) {
            new.data = Data::Total { value: *value, seconds: None };
        }
        let Some(old) = self.run.measurement(entity, id).cloned() else {
            return self.run.set(entity, id, new);
        };
        let merit = |measurement: &Measurement| {
            (
                &*measurement.source == SET,
                !measurement.quality.other_time,
                measurement.quality.counted,
                matches!(measurement.data, Data::Timed(_)),
            )
        };
        let (kept, other) =
            if merit(&new) > merit(&old) || &*new.source == SET { (new, old) } else { (old, new) };
        if let Some((a, b)) = level(metric, &kept.data).zip(level(metric, &other.data)) {
            let is_slight = a.unit == Unit::RATIO && (a.value - b.value).abs() < DISAGREEMENT / 2.0;
            let differs = a.unit == b.unit
                && !is_slight
                && (a.value - b.value).abs() > DISAGREEMENT * a.value.abs().max(b.value.abs());
            if differs
                && !other.quality.other_time
                && &*kept.source != SET
                && metric.name != "duration"
            {
                let key = self.run.key(entity);
                self.note(format!("{} of {} {} is {a} in {} but {b} in {}; the first is used. Diagnose separate runs apart.", metric.name, key.kind, key.id(), kept.source, other.source));
            }
        }
        self.run.set(entity, id, kept);
    }
}

/// A figure by which two sources can be compared: a counter's rate where it has one.
fn level(metric: &Metric, data: &Data) -> Option<Quantity> {
    let ValueType::Number(unit) = metric.value else { return None };
    let rate = |(count, seconds): (f64, f64)| Quantity {
        value: count / seconds,
        unit: unit.per(Unit::SECONDS),
    };
    Some(match data {
        Data::Number(value) | Data::Total { value, seconds: None } => {
            Quantity { value: *value, unit }
        }
        Data::Total { value, seconds: Some(seconds) } => rate((*value, *seconds)),
        Data::Timed(timed) if metric.nature == Nature::Counter => rate(timed.count(Span::ALL)),
        Data::Timed(timed) => Quantity { value: timed.mean(Span::ALL), unit },
        Data::Text(_) => return None,
    })
}

fn words(data: &Data) -> String {
    match data {
        Data::Text(text) => text.clone(),
        Data::Number(value) | Data::Total { value, .. } => value.to_string(),
        Data::Timed(timed) => timed.values[0].to_string(),
    }
}

fn convert(metric: &Metric, reading: &Reading) -> Result<Data, Misfit> {
    let name = &metric.name;
    if metric.nature == Nature::Derived {
        return Err((
            format!("`{name}` is derived, so it cannot be given"),
            "give the metrics that it is computed from".into(),
        ));
    }
    match (metric.value, &reading.data) {
        (ValueType::Text, data) => Ok(Data::Text(words(data))),
        (ValueType::Bool, data) => match words(data).to_lowercase().as_str() {
            "1" | "true" | "yes" => Ok(Data::Number(1.0)),
            "0" | "false" | "no" => Ok(Data::Number(0.0)),
            other => Err((
                format!("`{name}` is true or false, not `{other}`"),
                "write `true` or `false`".into(),
            )),
        },
        (ValueType::Number(unit), data) => {
            let data = number(name, unit, metric.scale, data, reading.scale)?;
            let negative = match &data {
                Data::Number(value) => *value < 0.0,
                Data::Timed(timed) => {
                    reading.line.is_some() && timed.values.iter().any(|&value| value < 0.0)
                }
                _ => false,
            };
            if negative && (metric.origin == Origin::BuiltIn || metric.nature == Nature::Counter) {
                return Err((
                    format!("`{name}` cannot be negative"),
                    "leave out a value that is not known".into(),
                ));
            }
            Ok(data)
        }
    }
}

/// A user's number in base units. `declared` is the size of the unit that a bare one takes.
pub fn number(
    name: &str,
    unit: Unit,
    declared: f64,
    data: &Data,
    scale: Scale,
) -> Result<Data, Misfit> {
    let example = match unit.dimension {
        Dimension::DATA_RATE => "3.2GB/s",
        Dimension::SIZE => "4KiB",
        Dimension::TIME => "90ms",
        _ if unit == Unit::RATIO => "0.35 or 35%",
        _ => "460k",
    };
    let misfit = |found: String| {
        Err((
            format!("`{name}` is {}, not {found}", unit.dimension.noun()),
            format!("write it like {example}, with a decimal point and no grouping"),
        ))
    };
    match (data, scale) {
        (Data::Text(text), _) => misfit(format!("`{text}`")),
        (_, Scale::Stated(stated)) if stated.dimension != unit.dimension => {
            misfit(stated.dimension.noun())
        }
        (_, Scale::Declared) => Ok(data.scaled(declared)),
        _ => Ok(data.clone()),
    }
}
