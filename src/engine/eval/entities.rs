//! Sets of entities, and aggregates over them.

use super::column::{Column, UNKNOWN};
use super::context::{Context, Variable, Variables};
use super::value::{Cover, Note, Trace, Value};
use super::{Evaluator, call_context};
use crate::lang::{Expr, Op, Operator, Over, Reduction, Type};
use crate::model::{Certainty, EntityId, Span};

impl<'p> Evaluator<'p> {
    /// The entities that an expression gives.
    pub fn members(&self, expr: &'p Expr, variables: &Variables<'p>) -> (Vec<EntityId>, Trace) {
        self.members_in(expr, &self.whole_run(variables))
    }

    pub(super) fn members_in(&self, expr: &'p Expr, at: &Context<'p>) -> (Vec<EntityId>, Trace) {
        match (&expr.op, expr.ty) {
            (Op::All(kind), _) => (self.run.of_kind(*kind).to_vec(), Trace::default()),
            (Op::Follow(from, relation), _) => {
                let (from, trace) = self.members_in(from, at);
                let (members, certainty) =
                    self.run.follow(&from, &self.program.vocabulary.relation(*relation).route);
                (
                    members,
                    if certainty == Certainty::Assumed {
                        trace.and(Trace::of(Note::AssumedJoin))
                    } else {
                        trace
                    },
                )
            }
            (Op::Variable(index), Type::Set(_)) => match at.variables.get(*index) {
                Some(Variable::Lazy { expr, variables, .. }) => {
                    self.members_in(expr, &at.seeing(variables.clone()))
                }
                _ => Default::default(),
            },
            (Op::Constant(index), Type::Set(_)) => self.members_in(
                &self.program.constants[*index].value,
                &at.seeing(Variables::default()),
            ),
            (Op::Call(function, arguments), Type::Set(_)) => {
                self.members_in(&self.program.functions[*function], &call_context(arguments, at))
            }
            _ => {
                let value = self.eval(expr, at);
                (value.entity().into_iter().collect(), value.trace)
            }
        }
    }

    pub(super) fn over_entities(&self, over: &'p Over, at: &Context<'p>) -> Value {
        let (members, trace) = self.members_in(&over.set, at);
        let with = |member: Option<EntityId>| {
            at.seeing(at.variables.with_entity(member, Trace::default()))
        };
        if over.reduction == Reduction::First {
            let passes = |member: &EntityId| {
                over.filter.as_ref().is_none_or(|filter| {
                    self.eval(filter, &with(Some(*member))).truth() == Some(true)
                })
            };
            return self.eval(&over.body, &with(members.into_iter().find(passes)));
        }
        if members.is_empty() && over.reduction != Reduction::Count {
            // No members means that none were seen, not that their sum is zero.
            return Value::unknown(self.eval(&over.body, &with(None)).trace);
        }
        let identity = Value::plain(match over.reduction {
            Reduction::Min => f64::INFINITY,
            Reduction::Max => f64::NEG_INFINITY,
            Reduction::ForAll => 1.0,
            _ => 0.0,
        });
        let counts_members = over.known_only || over.reduction == Reduction::Average;
        let (mut result, mut taken, mut lacking) =
            (identity.clone(), Column::One(0.0), Trace::default());
        for member in members {
            let at = with(Some(member));
            let mut wanted = over
                .filter
                .as_ref()
                .map_or_else(|| Value::plain(1.0), |filter| self.eval(filter, &at));
            if wanted.truth() == Some(false) {
                continue;
            }
            let body = self.eval(&over.body, &at);
            if over.known_only {
                if body.is_unknown() {
                    lacking = lacking.and(body.trace);
                    continue;
                }
                wanted = wanted.map(|wanted| {
                    wanted.zip(body.column.clone(), |wanted, body| {
                        f64::from(wanted == 1.0 && !body.is_nan())
                    })
                });
            }
            if counts_members {
                taken = taken.apply(Operator::Add, wanted.column.clone());
            }
            let term = super::choose(wanted, || body, || identity.clone());
            // Members live for different stretches, and the aggregate covers them all.
            let cover = Cover::merge(result.cover.clone(), term.cover.clone(), Span::hull);
            result = Value {
                cover,
                ..result.combine(term, |so_far, term| fold(over.reduction, so_far, term))
            };
        }
        let result = result.map(|column| match over.reduction {
            Reduction::Average => column.apply(Operator::Divide, taken),
            _ if over.known_only => {
                column.zip(taken, |value, taken| if taken > 0.0 { value } else { UNKNOWN })
            }
            Reduction::Min | Reduction::Max => {
                column.map(|value| if value.is_finite() { value } else { UNKNOWN })
            }
            _ => column,
        });
        let extra = if result.is_unknown() { lacking } else { trace };
        Value { trace: result.trace.clone().and(extra), ..result }
    }
}

fn fold(reduction: Reduction, so_far: Column, term: Column) -> Column {
    match reduction {
        Reduction::Sum | Reduction::Average | Reduction::Count => so_far.apply(Operator::Add, term),
        Reduction::First => so_far,
        Reduction::Min => so_far.min(term),
        Reduction::Max => so_far.max(term),
        Reduction::Exists => so_far.apply(Operator::Or, term),
        Reduction::ForAll => so_far.apply(Operator::And, term),
    }
}
