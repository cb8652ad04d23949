//! The ways in which a rule's parameters can be given entities.

use super::eval::{Evaluator, Variables};
use crate::lang::{Expr, Signature};
use crate::model::{EntityId, Run};

/// A rule with more bindings than this on one subject is too costly.
const MAX_BINDINGS: usize = 20_000;

/// A subject, with one entity for each further parameter.
#[derive(Clone)]
pub struct Binding<'p> {
    /// The subject comes first. A parameter whose set is empty has no entry.
    pub entities: Vec<EntityId>,
    /// The parameters, then the lets.
    pub variables: Variables<'p>,
}

impl<'p> Binding<'p> {
    /// Every binding on one subject. With no subject, there is one in which all is unknown.
    pub fn all(
        evaluator: &Evaluator<'p>,
        signature: &'p Signature,
        subject: Option<EntityId>,
    ) -> Vec<Self> {
        let entities = subject.into_iter().collect();
        let mut bindings = vec![Self { entities, variables: Variables::of_entity(subject) }];
        for range in &signature.ranges {
            let extended = bindings.iter().flat_map(|binding| binding.extended(evaluator, range));
            bindings = extended.take(MAX_BINDINGS + 1).collect();
            if bindings.len() > MAX_BINDINGS {
                evaluator.fuel.exhaust();
                return Vec::new();
            }
        }
        for Self { variables, .. } in &mut bindings {
            for definition in &signature.lets {
                *variables = variables.with_lazy(&definition.value, variables);
            }
        }
        bindings
    }

    /// It must have been bound to a subject.
    pub fn subject(&self) -> EntityId {
        self.entities[0]
    }

    /// False if it binds another entity of the same kind in place of this one.
    pub fn may_concern(&self, entity: EntityId, run: &Run) -> bool {
        self.entities.contains(&entity)
            || self.entities.iter().all(|&own| run.kind(own) != run.kind(entity))
    }

    /// False if a further parameter of `other` is, say, another job than this binding's. Jobs do
    /// not overlap in time, so what holds for one says nothing of the other.
    pub fn agrees_with(&self, other: &Self, run: &Run) -> bool {
        other.entities.iter().skip(1).all(|&entity| self.may_concern(entity, run))
    }

    /// This binding with one more parameter, for each member of the set that it ranges over.
    fn extended(&self, evaluator: &Evaluator<'p>, range: &'p Expr) -> Vec<Self> {
        let members = evaluator.members(range, &self.variables);
        let bind = |member: Option<EntityId>| Self {
            entities: self.entities.iter().copied().chain(member).collect(),
            variables: self.variables.with_traced_entity(member, members.trace.clone()),
        };
        if members.entities.is_empty() {
            return vec![bind(None)];
        }
        members.entities.iter().map(|&member| bind(Some(member))).collect()
    }
}
