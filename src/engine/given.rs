//! Builds the runs of a rule's test from its `given` lines.

use std::sync::Arc;

use super::diagnosis::Shown;
use super::eval::{Evaluator, Overrides, Variables};
use crate::lang::{Given, Program, Property, Setting, Test};
use crate::model::{
    Axis, Certainty, Data, EntityId, EntityKey, KindId, Measurement, Nature, Quality, RelationId,
    Run, Timed, Vocabulary, kind,
};

/// Each value in a list of samples lasts this long.
const SECONDS_PER_SAMPLE: f64 = 1.0;

/// The run that a test judges. `data` holds what the test's files gave, and gains a baseline run
/// if a `given` line is for the baseline. `None` if a `given` line has no value.
pub fn test_run(
    program: &Program,
    property: Option<&Property>,
    test: &Test,
    data: &mut super::Data,
) -> Option<Run> {
    let vocabulary = &program.vocabulary;
    let mut run = data.runs.drain(..).next().unwrap_or_else(|| Run::new(vocabulary));
    if let Some(property) = property
        && test.files.inputs.is_empty()
        && test.files.texts.is_empty()
    {
        find_or_add(vocabulary, &mut run, property.signature.subject, "0");
    }
    let mut baseline = None;
    for setting in &test.given {
        if setting.in_baseline {
            apply(program, baseline.get_or_insert_with(|| Run::new(vocabulary)), setting)?;
        } else {
            apply(program, &mut run, setting)?;
        }
    }
    if let Some(mut baseline) = baseline {
        baseline.time_totals(vocabulary);
        data.baselines.push(baseline);
    }
    run.time_totals(vocabulary);
    Some(run)
}

fn apply(program: &Program, run: &mut Run, setting: &Setting) -> Option<()> {
    let vocabulary = &program.vocabulary;
    let (kind, number) = setting.start;
    let mut entity = find_or_add(vocabulary, run, kind, &number.to_string())?;
    for &(relation, index) in &setting.hops {
        entity = follow_or_add(vocabulary, run, entity, relation, index)?;
    }
    let data = given_data(program, run, setting)?;
    let measurement = Measurement { data, source: Arc::from("test"), quality: Quality::default() };
    run.set(entity, setting.metric, measurement);
    Some(())
}

fn find_or_add(vocabulary: &Vocabulary, run: &mut Run, kind: KindId, id: &str) -> Option<EntityId> {
    let key = match vocabulary.kind(kind).id.as_str() {
        kind::EXPERIMENT => EntityKey::experiment(),
        kind::HOST => EntityKey::host(),
        kind => EntityKey::new(kind, id),
    };
    run.add(vocabulary, &key)
}

/// The entity at this index among those that the relation leads to, or else a new one.
fn follow_or_add(
    vocabulary: &Vocabulary,
    run: &mut Run,
    from: EntityId,
    relation_id: RelationId,
    index: usize,
) -> Option<EntityId> {
    let relation = vocabulary.relation(relation_id);
    let (reached, _) = run.follow(&[from], &relation.route);
    if let Some(&existing) = reached.get(index) {
        return Some(existing);
    }
    let unused_id = format!("{}{}", relation.name, run.entities().len());
    let added = find_or_add(vocabulary, run, relation.to, &unused_id)?;
    run.link(vocabulary, from, relation_id, added, Certainty::Stated);
    Some(added)
}

fn given_data(program: &Program, run: &Run, setting: &Setting) -> Option<Data> {
    let overrides = Overrides::new();
    let evaluator = Evaluator::new(program, run, &overrides);
    let evaluate = |expr| evaluator.value(expr, &Variables::default());
    let expr = match &setting.value {
        Given::Value(expr) => expr,
        Given::Samples(samples) => {
            let values = samples.iter().map(|sample| evaluate(sample).column.at(0)).collect();
            let axis = Axis::regular(samples.len(), SECONDS_PER_SAMPLE);
            return Timed::new(axis, 0, values).map(Data::Timed);
        }
    };
    let value = evaluate(expr);
    if let Shown::Text(text) = evaluator.show(&value, expr.ty) {
        return Some(Data::Text(text));
    }
    let value = value.number()?;
    Some(match program.vocabulary.metric(setting.metric).nature {
        Nature::Counter => Data::Total { value, seconds: None },
        _ => Data::Number(value),
    })
}
