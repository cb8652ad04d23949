//! Expressions from the command line, which may leave out a metric's entity and a number's unit.

use super::types::common;
use super::{Checked, Checker, Scope};
use crate::lang::ast::{self, Name, Operator};
use crate::lang::program::{Expr, Op, Type};
use crate::lang::source::{Diagnostic, Place};
use crate::model::{Dimension, KindId, MetricId, Origin, Quantity, Unit, kind};

/// A metric that is named alone is sought on these kinds first.
const PREFERRED_KINDS: [&str; 3] = [kind::JOB, kind::WORKLOAD, kind::HOST];

impl Checker<'_> {
    pub(super) fn query(
        &mut self,
        origin: Origin,
        each: Option<&Name>,
        written: &ast::Expr,
    ) -> Checked<Expr> {
        let kind = match each {
            Some(name) => match self.program.vocabulary.kind_typed_as(&name.text) {
                Some(kind) => kind,
                None => self.kind(name)?,
            },
            None => self.built_in_kind(kind::EXPERIMENT)?,
        };
        self.expr(written, &Scope { is_query: true, ..Scope::of_entity(origin, kind) })
    }

    /// A lone metric, or else the entity in turn: with `--each Disk`, that is `disk` or `d`.
    pub(super) fn name_in_query(&mut self, name: &Name, scope: &Scope) -> Checked<Option<Expr>> {
        if let Some(metric) = self.lone_metric(name, scope)? {
            return Ok(Some(metric));
        }
        let is_named = |&kind: &KindId| {
            let id = &self.program.vocabulary.kind(kind).id;
            *id == name.text || (name.text.len() == 1 && id.starts_with(&name.text))
        };
        Ok(scope.own_kind.filter(is_named).map(Expr::subject))
    }

    /// If `bare` is a number without a unit, gives it the unit of the operand beside it.
    ///
    /// As with `--set`, the number in `iops >= 400k` is in the unit that the metric declares.
    pub(super) fn lend_unit(
        &mut self,
        lender: &Expr,
        bare: &mut Expr,
        place: Place,
    ) -> Checked<()> {
        let (&Op::Number(written), Type::PLAIN) = (&bare.op, bare.ty) else { return Ok(()) };
        let Some(unit) = lender.ty.unit() else { return Ok(()) };
        let metric = first_metric(lender).map(|metric| self.program.vocabulary.metric(metric));
        let value = written * metric.map_or(1.0, |metric| metric.scale);
        bare.op = Op::Number(value);
        bare.ty = Type::Number(unit);

        let meaning = Quantity { value, unit };
        let doubt = Diagnostic::new(place, format!("{written} has no unit, so it means {meaning}"));
        let is_built_in = metric.is_some_and(|metric| metric.origin == Origin::BuiltIn);
        if is_built_in && unit == Unit::RATIO && value > Unit::LARGEST_BARE_SHARE {
            return self.fail(doubt.help(format!("write {written}%")));
        }
        if unit.dimension == Dimension::TIME || unit.dimension.bytes != 0 {
            self.warnings.push(doubt.help("write the unit, as in `100 us` or `400 MB/s`"));
        }
        Ok(())
    }

    /// A metric by its name alone: the workload's, or else that of the one entity which has it.
    ///
    /// It becomes `unique(Job).name ?? unique(Workload).name ?? ...`, over the kinds that have it.
    /// Gives `None` if no kind does.
    fn lone_metric(&mut self, name: &Name, scope: &Scope) -> Checked<Option<Expr>> {
        let mut choices: Option<Expr> = None;
        for kind in self.kinds_with_metric(&name.text, scope.origin) {
            let only_one = Expr::unary(Op::Only, Expr::all(kind), Type::Entity(kind));
            let next = self.member(only_one, kind, name, scope)?;
            choices = Some(match choices {
                Some(earlier) => or_else(earlier, next),
                None => next,
            });
        }
        Ok(choices)
    }

    fn kinds_with_metric(&self, name: &str, seen_from: Origin) -> Vec<KindId> {
        let vocabulary = &self.program.vocabulary;
        let preferred = PREFERRED_KINDS.into_iter().filter_map(|id| vocabulary.kind_with_id(id));
        let all = (0..vocabulary.kinds.len()).map(KindId);
        let has_metric = |&kind: &KindId| vocabulary.metric_named(kind, name, seen_from).is_some();
        preferred.chain(all).filter(has_metric).collect()
    }
}

/// `first ?? next`, or only `first` if their types differ.
fn or_else(first: Expr, next: Expr) -> Expr {
    match common(first.ty, next.ty) {
        Some(ty) => Expr::binary(Operator::Fallback, first, next, ty),
        None => first,
    }
}

/// The metric that an expression reads, if it is one metric or begins a chain of `??` with one.
fn first_metric(expr: &Expr) -> Option<MetricId> {
    match &expr.op {
        Op::Metric(_, metric) => Some(*metric),
        Op::Binary(Operator::Fallback, first, _) => first_metric(first),
        _ => None,
    }
}
