//! Sets of entities, and aggregates over them.

use std::rc::Rc;

use super::Evaluator;
use super::column::{Column, UNKNOWN};
use super::context::{Context, Variable, Variables, Windows};
use super::value::{Cover, Note, Trace, Value};
use crate::lang::{Expr, Op, Operator, Over, Reduction, Type};
use crate::model::{Certainty, EntityId, Span};

/// A set of entities.
#[derive(Default)]
pub struct Members {
    pub list: Vec<EntityId>,
    pub trace: Trace,
    /// It was picked from some that were seen, so being empty means that there are none.
    picked: bool,
    /// A test could not be decided for one that may belong.
    pub doubtful: bool,
}

impl<'p> Evaluator<'p> {
    /// The entities that an expression gives.
    pub fn members(&self, expr: &'p Expr, variables: &Variables<'p>) -> (Vec<EntityId>, Trace) {
        let members = self.fuel.during(|| self.members_in(expr, &self.whole_run(variables)));
        (members.list, members.trace)
    }

    pub(super) fn members_in(&self, expr: &'p Expr, at: &Context<'p>) -> Members {
        match (&expr.op, expr.ty) {
            _ if !self.fuel.spend(1) => Members::default(),
            (Op::All(kind), _) => {
                Members { list: self.run.of_kind(*kind).to_vec(), ..Members::default() }
            }
            (Op::Follow(from, relation), _) => {
                let from = self.members_in(from, at);
                let (list, certainty) =
                    self.run.follow(&from.list, &self.program.vocabulary.relation(*relation).route);
                let trace = if certainty == Certainty::Assumed {
                    from.trace.and(Trace::of(Note::AssumedJoin))
                } else {
                    from.trace
                };
                Members {
                    picked: from.picked && from.list.is_empty(),
                    list,
                    trace,
                    doubtful: from.doubtful,
                }
            }
            (Op::Subset(over), _) => self.subset(over, at),
            (Op::Variable(index), Type::Set(_)) => match at.variables.get(*index) {
                Some(Variable::Lazy { expr, variables, .. }) => {
                    self.members_in(expr, &at.seeing(variables.clone()))
                }
                _ => Members::default(),
            },
            (Op::Constant(index), Type::Set(_)) => self.members_in(
                &self.program.constants[*index].value,
                &at.seeing(Variables::default()),
            ),
            (Op::Call(function, arguments), Type::Set(_)) => self.members_in(
                &self.program.functions[*function],
                &at.seeing(at.variables.for_call(arguments)),
            ),
            _ => {
                let value = self.eval(expr, at);
                Members {
                    list: value.entity().into_iter().collect(),
                    trace: value.trace,
                    ..Members::default()
                }
            }
        }
    }

    /// Membership is decided once, also inside an aggregate over time.
    fn subset(&self, over: &'p Over, at: &Context<'p>) -> Members {
        if let Windows::Samples { outer, .. } = &at.frame.windows {
            return self.subset(over, &at.over(Rc::clone(outer)));
        }
        let all = self.members_in(&over.set, at);
        let (mut list, mut read, mut lacking) = (Vec::new(), all.trace, None);
        for &member in &all.list {
            let at = at.seeing(at.variables.with_entity(Some(member), Trace::default()));
            let test =
                over.filter.as_ref().map_or(Value::plain(1.0), |filter| self.eval(filter, &at));
            match test.truth() {
                Some(passes) => {
                    list.extend(passes.then_some(member));
                    read = read.and(test.trace);
                }
                None => lacking = Some(lacking.unwrap_or_else(Trace::default).and(test.trace)),
            }
        }
        Members {
            list,
            picked: all.picked || !all.list.is_empty(),
            doubtful: all.doubtful || lacking.is_some(),
            trace: lacking.unwrap_or(read),
        }
    }

    pub(super) fn over_entities(&self, over: &'p Over, at: &Context<'p>) -> Value {
        let Members { list: members, trace, picked, doubtful } = self.members_in(&over.set, at);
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
        if doubtful
            && !over.known_only
            && !matches!(over.reduction, Reduction::Exists | Reduction::ForAll)
        {
            return Value::unknown(trace);
        }
        if members.is_empty() && !picked && over.reduction != Reduction::Count {
            // No members means that none were seen, not that their sum is zero.
            return Value::unknown(self.eval(&over.body, &with(None)).trace);
        }
        let identity = Value::plain(match over.reduction {
            Reduction::Min => f64::INFINITY,
            Reduction::Max => f64::NEG_INFINITY,
            Reduction::ForAll => 1.0,
            // It marks a member that is left out.
            Reduction::Median => f64::INFINITY,
            _ => 0.0,
        });
        let counts_members = over.known_only || over.reduction == Reduction::Average;
        let (mut result, mut taken, mut lacking) =
            (identity.clone(), Column::One(0.0), Trace::default());
        let mut terms = Vec::new();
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
            terms.extend((over.reduction == Reduction::Median).then(|| term.column.clone()));
            // Members live for different stretches, and the aggregate covers them all.
            let cover = Cover::merge(result.cover.clone(), term.cover.clone(), Span::hull);
            result = Value {
                cover,
                ..result.combine(term, |so_far, term| fold(over.reduction, so_far, term))
            };
        }
        let result = result.map(|column| match over.reduction {
            Reduction::Average => column.apply(Operator::Divide, taken),
            Reduction::Median => median(&column, &terms),
            _ if over.known_only => {
                column.zip(taken, |value, taken| if taken > 0.0 { value } else { UNKNOWN })
            }
            Reduction::Min | Reduction::Max => {
                column.map(|value| if value.is_finite() { value } else { UNKNOWN })
            }
            _ => column,
        });
        // A member in doubt could still overturn "none does" or "all do".
        if doubtful && !over.known_only && result.number() == identity.number() {
            return Value::unknown(trace);
        }
        let extra = if result.is_unknown() { lacking } else { trace };
        Value { trace: result.trace.clone().and(extra), ..result }
    }
}

fn fold(reduction: Reduction, so_far: Column, term: Column) -> Column {
    match reduction {
        Reduction::Sum | Reduction::Average | Reduction::Count => so_far.apply(Operator::Add, term),
        Reduction::First => so_far,
        Reduction::Min | Reduction::Median => so_far.min(term),
        Reduction::Max => so_far.max(term),
        Reduction::Exists => so_far.apply(Operator::Or, term),
        Reduction::ForAll => so_far.apply(Operator::And, term),
    }
}

/// `least` is unknown wherever a term is.
fn median(least: &Column, terms: &[Column]) -> Column {
    let at = |window: usize| {
        let mut values: Vec<f64> =
            terms.iter().map(|term| term.at(window)).filter(|value| value.is_finite()).collect();
        values.sort_by(f64::total_cmp);
        let middle = values.get(values.len() / 2).filter(|_| !least.at(window).is_nan());
        middle.map_or(UNKNOWN, |upper| upper.midpoint(values[(values.len() - 1) / 2]))
    };
    match least {
        Column::One(_) => Column::One(at(0)),
        Column::Many(windows) => (0..windows.len()).map(at).collect(),
    }
}
