//! Lets many subjects share work: an aggregate over a large set or over time, or a costly call.
//!
//! A rule about each process may sum over all processes, and one about each disk may compare it
//! with every other. Working that out anew each time would take time in proportion to their square.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Evaluator;
use super::column::Column;
use super::context::{Context, Counters};
use super::frame::FrameId;
use super::trace::Sources;
use super::value::{Cover, Value};
use crate::lang::{Expr, Op, Over, TimeReduction, Type};
use crate::model::EntityId;

/// A smaller set is quicker to go through again than to look up.
const FEWEST_MEMBERS: usize = 32;
const FEWEST_STEPS_OF_CALL: u64 = 64;

/// The expression, and all that its value depends on. The entities are those that it is given.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    /// The address of the body of the aggregate or of the function.
    body: usize,
    /// A text is held as a number that only its own evaluator understands.
    is_text: bool,
    frame: FrameId,
    counters: Counters,
    entities: Vec<Option<EntityId>>,
}

#[derive(Default)]
pub struct SharedWork {
    /// By the address of each aggregate that has met a large set, the variables around it that it
    /// reads. It is `None` if one is no entity, since a number may differ from window to window.
    variables: RefCell<FxHashMap<usize, Option<Arc<[usize]>>>>,
    values: RefCell<FxHashMap<Key, Value>>,
}

/// The same in a form that can pass between threads.
pub struct FinishedWork {
    variables: FxHashMap<usize, Option<Arc<[usize]>>>,
    values: Vec<(Key, Column, Sources, Option<Cover>)>,
}

impl SharedWork {
    pub fn forget(&self) {
        self.values.take();
    }

    /// Of the frames, only that of the whole span is the same in another evaluator.
    pub fn hand_over(&self, whole: FrameId) -> FinishedWork {
        let values = self.values.take().into_iter();
        let values = values.filter(|(key, _)| key.frame == whole && !key.is_text);
        let values =
            values.map(|(key, value)| (key, value.column, value.trace.sources(), value.cover));
        FinishedWork { variables: self.variables.take(), values: values.collect() }
    }

    pub fn take_over(&self, work: FinishedWork) {
        self.variables.borrow_mut().extend(work.variables);
        for (key, column, sources, cover) in work.values {
            self.values.borrow_mut().insert(key, Value { column, trace: sources.trace(), cover });
        }
    }
}

impl<'p> Evaluator<'p> {
    pub(super) fn shared_call(
        &self,
        body: &'p Expr,
        arguments: &'p [Expr],
        context: &Context<'p>,
    ) -> Value {
        let variable = |argument: &Expr| match (&argument.op, argument.ty) {
            (&Op::Variable(index), Type::Entity(_)) => Some(index),
            _ => None,
        };
        let is_of_entities = arguments.iter().all(|argument| variable(argument).is_some());
        let variables = arguments.iter().filter_map(variable);
        let key = is_of_entities.then(|| self.key(body, variables, context)).flatten();
        if let Some(value) = self.remembered(key.as_ref()) {
            return value;
        }
        let steps_before = self.fuel.steps_taken();
        let value = self.eval(body, &context.for_call(arguments));
        if let Some(key) = key
            && self.fuel.steps_taken() - steps_before >= FEWEST_STEPS_OF_CALL
        {
            self.shared.values.borrow_mut().insert(key, value.clone());
        }
        value
    }

    pub(super) fn shared_aggregate(&self, over: &'p Over, context: &Context<'p>) -> Value {
        let shared = &self.shared;
        if let Some(value) = self.remembered(self.key_of(over, context).as_ref()) {
            return value;
        }
        let members = self.eval_set(&over.set, context);
        let is_large = members.entities.len() >= FEWEST_MEMBERS;
        let value = self.over_entities(over, members, context);
        if !is_large {
            return value;
        }
        let find_variables = || entity_variables(over.operands(), context.variables.count());
        shared.variables.borrow_mut().entry(address(over)).or_insert_with(find_variables);
        let Some(key) = self.key_of(over, context) else { return value };
        let value = Value { trace: self.condensed(&value.trace, context), ..value };
        shared.values.borrow_mut().insert(key, value.clone());
        value
    }

    pub(super) fn shared_over_time(
        &self,
        reduction: TimeReduction,
        arguments: &'p [Expr],
        context: &Context<'p>,
    ) -> Value {
        let variables = entity_variables(arguments.iter().collect(), context.variables.count());
        let key = variables.and_then(|read| self.key(&arguments[0], read.iter().copied(), context));
        if let Some(value) = self.remembered(key.as_ref()) {
            return value;
        }
        let value = self.over_time(reduction, arguments, context);
        self.shared.values.borrow_mut().extend(key.map(|key| (key, value.clone())));
        value
    }

    /// `None` unless the aggregate has met a large set, and reads only plain entities.
    fn key_of(&self, over: &'p Over, context: &Context<'p>) -> Option<Key> {
        let variables = self.shared.variables.borrow().get(&address(over))?.clone()?;
        self.key(&over.body, variables.iter().copied(), context)
    }

    /// `None` unless each variable holds a plain entity. One that was chosen by readings brings
    /// them into the evidence, and may be another in another window.
    fn key(
        &self,
        body: &'p Expr,
        variables: impl Iterator<Item = usize>,
        context: &Context<'p>,
    ) -> Option<Key> {
        // The frame of an aggregate over time is used once, and its columns are large.
        if context.frame.is_per_sample() {
            return None;
        }
        let entity = |index: usize| {
            let value = self.variable(index, context);
            (value.trace.is_empty() && value.cover.is_none()).then(|| value.entity())
        };
        let entities = variables.map(entity).collect::<Option<_>>()?;
        let is_text = body.ty == Type::Text;
        Some(Key {
            body: address(body),
            is_text,
            frame: context.frame.id,
            counters: context.counters,
            entities,
        })
    }

    fn remembered(&self, key: Option<&Key>) -> Option<Value> {
        self.shared.values.borrow().get(key?).cloned()
    }
}

fn address<T>(of: &T) -> usize {
    std::ptr::from_ref(of).addr()
}

/// Which of the first `count` variables the expressions read. `None` if one of those is no entity.
fn entity_variables(mut pending: Vec<&Expr>, count: usize) -> Option<Arc<[usize]>> {
    let mut variables = Vec::new();
    while let Some(expr) = pending.pop() {
        match (&expr.op, expr.ty) {
            (&Op::Variable(index), _) if index >= count => {}
            (&Op::Variable(index), Type::Entity(_)) => variables.push(index),
            (Op::Variable(_), _) => return None,
            _ => expr.push_operands(&mut pending),
        }
    }
    variables.sort_unstable();
    variables.dedup();
    Some(variables.into())
}
