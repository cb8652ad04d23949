//! The variables that an expression can see: parameters, lets, arguments and members of sets.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::context::Counters;
use super::frame::FrameId;
use super::sets::Members;
use super::trace::Trace;
use super::value::Value;
use crate::lang::Expr;
use crate::model::EntityId;

/// A stack of variables. Adding one makes a new stack that shares the slots below it.
#[derive(Clone, Default)]
pub struct Variables<'p>(Option<Rc<Slot<'p>>>);

struct Slot<'p> {
    /// Counted from the bottom of the stack.
    index: usize,
    variable: Variable<'p>,
    below: Variables<'p>,
}

pub enum Variable<'p> {
    Value(Value),
    Entity(Value),
    Lazy(Lazy<'p>),
}

/// A `let` or an argument. It is evaluated where it is used, since the use decides the windows.
pub struct Lazy<'p> {
    pub expr: &'p Expr,
    /// The variables that `expr` sees.
    pub scope: Variables<'p>,
    cache: RefCell<Vec<(LazyKey, Value)>>,
    /// The same for one that is a set.
    sets: RefCell<Vec<(LazyKey, Members)>>,
}

type LazyKey = (FrameId, Counters);

impl Lazy<'_> {
    pub fn cached_or(&self, key: LazyKey, evaluate: impl FnOnce() -> Value) -> Value {
        cached_in(&self.cache, key, evaluate)
    }

    pub fn cached_set_or(&self, key: LazyKey, evaluate: impl FnOnce() -> Members) -> Members {
        cached_in(&self.sets, key, evaluate)
    }
}

fn cached_in<T: Clone>(
    cache: &RefCell<Vec<(LazyKey, T)>>,
    key: LazyKey,
    evaluate: impl FnOnce() -> T,
) -> T {
    if let Some((_, value)) = cache.borrow().iter().find(|(known, _)| *known == key) {
        return value.clone();
    }
    let value = evaluate();
    cache.borrow_mut().push((key, value.clone()));
    value
}

impl<'p> Variables<'p> {
    /// A stack that holds only this entity.
    pub fn of_entity(entity: Option<EntityId>) -> Self {
        Self::default().with_entity(entity)
    }

    pub fn with_value(&self, value: Value) -> Self {
        self.with(Variable::Value(value))
    }

    /// Everything about an absent entity is unknown.
    pub fn with_entity(&self, entity: Option<EntityId>) -> Self {
        self.with(Variable::Entity(Value::of_entity(entity)))
    }

    /// `trace` says how the entity was found.
    pub fn with_traced_entity(&self, entity: Option<EntityId>, trace: Trace) -> Self {
        self.with(Variable::Entity(Value::of_entity(entity).with_trace(trace)))
    }

    pub fn with_lazy(&self, expr: &'p Expr, scope: &Self) -> Self {
        let (cache, sets) = Default::default();
        self.with(Variable::Lazy(Lazy { expr, scope: scope.clone(), cache, sets }))
    }

    /// What a function's body sees when it is called from here.
    pub fn for_call(&self, arguments: &'p [Expr]) -> Self {
        let mut parameters = Self::default();
        for argument in arguments {
            parameters = parameters.with_lazy(argument, self);
        }
        parameters
    }

    pub fn count(&self) -> usize {
        self.0.as_ref().map_or(0, |top| top.index + 1)
    }

    /// The variables before the one at this index.
    pub fn below(&self, index: usize) -> Self {
        self.slot(index).map_or_else(Self::default, |slot| slot.below.clone())
    }

    pub fn get(&self, index: usize) -> Option<&Variable<'p>> {
        self.slot(index).map(|slot| &slot.variable)
    }

    /// The variable at this index, if it is a `let` or an argument.
    pub fn lazy(&self, index: usize) -> Option<&Lazy<'p>> {
        match self.get(index)? {
            Variable::Lazy(lazy) => Some(lazy),
            _ => None,
        }
    }

    /// The same variables for another run: each entity is replaced by its counterpart there, and
    /// nothing is worked out yet.
    pub fn translated(&self, counterpart: &dyn Fn(EntityId) -> Option<EntityId>) -> Self {
        self.translate(counterpart, &mut HashMap::new())
    }

    /// Many stacks share a slot. Without `done`, copying each of them would take exponential time.
    fn translate(
        &self,
        counterpart: &dyn Fn(EntityId) -> Option<EntityId>,
        done: &mut HashMap<*const Slot<'p>, Self>,
    ) -> Self {
        let Some(slot) = &self.0 else { return Self::default() };
        if let Some(translated) = done.get(&Rc::as_ptr(slot)) {
            return translated.clone();
        }
        let below = slot.below.translate(counterpart, done);
        let translated = match &slot.variable {
            Variable::Value(value) => below.with_value(value.clone()),
            Variable::Entity(value) => below.with_entity(value.entity().and_then(counterpart)),
            Variable::Lazy(lazy) => {
                below.with_lazy(lazy.expr, &lazy.scope.translate(counterpart, done))
            }
        };
        done.insert(Rc::as_ptr(slot), translated.clone());
        translated
    }

    fn with(&self, variable: Variable<'p>) -> Self {
        Self(Some(Rc::new(Slot { index: self.count(), variable, below: self.clone() })))
    }

    fn slot(&self, index: usize) -> Option<&Slot<'p>> {
        let mut slots = std::iter::successors(self.0.as_deref(), |slot| slot.below.0.as_deref());
        slots.find(|slot| slot.index == index)
    }
}
