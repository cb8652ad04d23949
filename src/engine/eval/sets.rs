//! Expressions whose value is a set of entities.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::Evaluator;
use super::context::Context;
use super::trace::{Node, Trace};
use super::value::Value;
use super::variables::Variables;
use crate::lang::{Expr, Op, Over, Type};
use crate::model::{Certainty, EntityId, RelationId};

/// Where a relation leads from an entity, and how certain the way is.
pub type Followed = RefCell<FxHashMap<(EntityId, RelationId), (Vec<EntityId>, Certainty)>>;

#[derive(Clone, Default)]
pub struct Members {
    pub entities: Vec<EntityId>,
    pub trace: Trace,
    /// They were filtered from entities that were seen, so an empty set means that there are none.
    /// Otherwise it means only that the inputs show none.
    pub(super) is_filtered: bool,
    /// A filter could not be decided for an entity, which may or may not belong.
    pub(super) is_in_doubt: bool,
}

impl<'p> Evaluator<'p> {
    /// The entities that an expression gives over the whole run.
    pub fn members(&self, set: &'p Expr, variables: &Variables<'p>) -> Members {
        self.fuel.during(|| self.eval_set(set, &self.whole_run(variables)))
    }

    pub fn follow(&self, entity: EntityId, relation: RelationId) -> Vec<EntityId> {
        let (reached, _) = self.follow_from(&[entity], relation);
        reached
    }

    /// An entity may have thousands of links, and each walk from it goes through them all.
    fn follow_from(&self, from: &[EntityId], relation: RelationId) -> (Vec<EntityId>, Certainty) {
        let walk = || self.run.follow(from, &self.program.vocabulary.relation(relation).route);
        let &[entity] = from else { return walk() };
        self.followed.borrow_mut().entry((entity, relation)).or_insert_with(walk).clone()
    }

    /// An expression that gives one entity is taken as a set of one.
    pub(super) fn eval_set(&self, set: &'p Expr, context: &Context<'p>) -> Members {
        if !self.fuel.take_step() {
            return Members::default();
        }
        match (&set.op, set.ty) {
            (Op::All(kind), _) => {
                Members { entities: self.run.of_kind(*kind).to_vec(), ..Members::default() }
            }
            (Op::Follow(from, relation), _) => {
                self.reached_from(self.eval_set(from, context), *relation)
            }
            // Membership is decided once, also inside an aggregate over time.
            (Op::Subset(over), _) => self.subset(over, &context.outside_samples()),
            (Op::Variable(index), Type::Set(_)) => match context.variables.lazy(*index) {
                Some(lazy) => {
                    let context = context.outside_samples().with_variables(lazy.scope.clone());
                    let key = (context.frame.id, context.counters);
                    lazy.cached_set_or(key, || self.eval_set(lazy.expr, &context))
                }
                None => Members::default(),
            },
            (Op::Constant(index), Type::Set(_)) => {
                let definition = &self.program.constants[*index].value;
                self.eval_set(definition, &context.with_variables(Variables::default()))
            }
            (Op::Call(function, arguments), Type::Set(_)) => {
                self.eval_set(&self.program.functions[*function], &context.for_call(arguments))
            }
            _ => {
                let value = self.eval(set, context);
                let entities = value.entity().into_iter().collect();
                Members { entities, trace: value.trace, ..Members::default() }
            }
        }
    }

    /// The member of a set that surely has just one, and otherwise unknown.
    pub(super) fn only_member(&self, set: &'p Expr, context: &Context<'p>) -> Value {
        let members = self.eval_set(set, context);
        let only = match members.entities[..] {
            [only] if !members.is_in_doubt => Some(only),
            _ => None,
        };
        Value::of_entity(only).with_trace(members.trace)
    }

    fn reached_from(&self, from: Members, relation: RelationId) -> Members {
        let (entities, certainty) = self.follow_from(&from.entities, relation);
        let mut trace = from.trace;
        if certainty == Certainty::Assumed {
            trace.add(Trace::of(Node::AssumedJoin));
        }
        Members {
            entities,
            trace,
            is_filtered: from.is_filtered && from.entities.is_empty(),
            is_in_doubt: from.is_in_doubt,
        }
    }

    fn subset(&self, over: &'p Over, context: &Context<'p>) -> Members {
        let candidates = self.eval_set(&over.set, context);
        let mut entities = Vec::new();
        let mut read = candidates.trace;
        let mut lacking: Option<Trace> = None;
        for &candidate in &candidates.entities {
            let test = self.eval_test(over.filter.as_ref(), &context.with_member(Some(candidate)));
            let Some(passes) = test.truth() else {
                lacking.get_or_insert_default().add(test.trace);
                continue;
            };
            read.add(test.trace);
            if passes {
                entities.push(candidate);
            }
        }
        Members {
            entities,
            is_filtered: candidates.is_filtered || !candidates.entities.is_empty(),
            is_in_doubt: candidates.is_in_doubt || lacking.is_some(),
            trace: lacking.unwrap_or(read),
        }
    }
}
