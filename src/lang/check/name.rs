//! Resolves a name that stands alone, and one that follows a dot.

use super::globals::{Defined, Lazy};
use super::{Checked, Checker, Reported, Scope, undeclared};
use crate::lang::ast::{self, Name};
use crate::lang::program::{Expr, Op, Type};
use crate::lang::source::{Diagnostic, Place};
use crate::model::{
    Cardinality, KindId, Metric, MetricId, Nature, Origin, RelationId, ValueType, kind,
};

/// Every entity has this member, without a declaration.
const ID: &str = "id";

enum Member {
    Metric(MetricId),
    Relation(RelationId),
}

impl Checker<'_> {
    /// A variable, a member of the scope's own entity, a constant, a kind or a keyword, in that
    /// order.
    pub(super) fn name(&mut self, name: &Name, scope: &Scope) -> Checked<Expr> {
        let text = name.text.as_str();
        if let Some(index) = scope.variables.iter().rposition(|variable| variable.name == text) {
            let variable = &scope.variables[index];
            variable.is_used.set(true);
            return Ok(Expr::new(Op::Variable(index), variable.ty?, variable.depth + 1));
        }
        if let Some(own) = scope.own_kind
            && (text == ID || self.has_member(own, text))
        {
            return self.member(Expr::subject(own), own, name, scope);
        }
        if let Some((origin, constant)) = self.constant_named(name, scope)? {
            return self.constant(origin, constant, name.place);
        }
        if let Some(kind) = self.program.vocabulary.kind_named(text) {
            return Ok(Expr::all(kind));
        }
        if let Some(keyword) = self.keyword(name, scope)? {
            return Ok(keyword);
        }
        if scope.is_query
            && let Some(found) = self.name_in_query(name, scope)?
        {
            return Ok(found);
        }
        self.fail(self.unknown_name(name, scope))
    }

    fn keyword(&mut self, name: &Name, scope: &Scope) -> Checked<Option<Expr>> {
        let experiment = self.built_in_kind(kind::EXPERIMENT)?;
        let run = Expr::leaf(Op::Experiment, Type::Entity(experiment));
        Ok(Some(match name.text.to_lowercase().as_str() {
            "true" => Expr::number(1.0, Type::Bool),
            "false" => Expr::number(0.0, Type::Bool),
            "unknown" => Expr::number(f64::NAN, Type::Unknown),
            "run" => run,
            // It is short for `run.host`.
            "host" => self.member(run, experiment, name, scope)?,
            _ => return Ok(None),
        }))
    }

    fn unknown_name(&self, name: &Name, scope: &Scope) -> Diagnostic {
        let error = undeclared("name", name);
        for variable in &scope.variables {
            if let Ok(Type::Entity(kind)) = variable.ty
                && self.has_member(kind, &name.text)
            {
                return error.help(format!("did you mean `{}.{}`?", variable.name, name.text));
            }
        }
        let vocabulary = &self.program.vocabulary;
        let mut visible: Vec<&str> = self.globals.constants.names().collect();
        visible.extend(scope.variables.iter().map(|variable| variable.name.as_str()));
        visible.extend(vocabulary.kinds.iter().map(|kind| kind.name.as_str()));
        if let Some(own) = scope.own_kind {
            visible.extend(vocabulary.member_names(own));
        }
        if scope.is_query {
            visible.extend(vocabulary.metrics.iter().map(|metric| metric.name.as_str()));
        }
        error.suggest(&name.text, visible)
    }

    fn has_member(&self, kind: KindId, name: &str) -> bool {
        self.program.vocabulary.member_names(kind).any(|member| member == name)
    }

    /// `base.name`, where `base` is one entity of this kind or a set of them.
    pub(super) fn member(
        &mut self,
        base: Expr,
        kind: KindId,
        name: &Name,
        scope: &Scope,
    ) -> Checked<Expr> {
        let is_one_entity = matches!(base.ty, Type::Entity(_));
        match self.find_member(kind, &name.text, scope.origin) {
            Some(Member::Relation(relation)) => Ok(self.follow(base, relation)),
            Some(Member::Metric(metric)) if is_one_entity => {
                let defined = self.metric(metric, name.place)?;
                let depth = base.depth.max(defined.depth) + 1;
                Ok(Expr::new(Op::Metric(base.into(), metric), defined.ty, depth))
            }
            Some(Member::Metric(_)) => {
                let found = self.noun(base.ty);
                let message = format!("`{}` belongs to one entity, and this is {found}", name.text);
                let help = format!("reduce the set, as in `sum(x.{} where x in ...)`", name.text);
                self.fail(Diagnostic::new(name.place, message).help(help))
            }
            None if is_one_entity && name.text == ID => Ok(Expr::unary(Op::Id, base, Type::Text)),
            None => Err(self.report_no_member(kind, name)),
        }
    }

    fn find_member(&self, kind: KindId, name: &str, seen_from: Origin) -> Option<Member> {
        let vocabulary = &self.program.vocabulary;
        let relation = vocabulary.relation_named(kind, name, seen_from);
        let Some(metric) = vocabulary.metric_named(kind, name, seen_from) else {
            return relation.map(Member::Relation);
        };
        match relation {
            // A user's relation shadows a built-in metric.
            Some(id) if vocabulary.relation(id).origin > vocabulary.metric(metric).origin => {
                Some(Member::Relation(id))
            }
            _ => Some(Member::Metric(metric)),
        }
    }

    /// It gives one entity only if `base` is one, and the relation leads to one.
    pub(super) fn follow(&self, base: Expr, id: RelationId) -> Expr {
        let relation = self.program.vocabulary.relation(id);
        let ty = match (base.ty, relation.cardinality) {
            (Type::Entity(_), Cardinality::One) => Type::Entity(relation.to),
            _ => Type::Set(relation.to),
        };
        Expr::unary(|base| Op::Follow(base, id), base, ty)
    }

    pub(super) fn report_no_member(&mut self, kind: KindId, name: &Name) -> Reported {
        let vocabulary = &self.program.vocabulary;
        let members: Vec<&str> = vocabulary.member_names(kind).collect();
        let message = format!("{} has no `{}`", vocabulary.kind(kind).name, name.text);
        let error = Diagnostic::new(name.place, message)
            .undeclared(&name.text)
            .help(format!("it has {}", members.join(", ")))
            .suggest(&name.text, members);
        self.report(error)
    }

    /// A metric's type, and the depth of its formula, which is checked on the way.
    pub(super) fn metric(&mut self, id: MetricId, used_at: Place) -> Checked<Defined> {
        let Some(&(name, formula)) = self.formulas.get(&id) else {
            let ty = type_of(self.program.vocabulary.metric(id));
            return Ok(Defined { index: id.0, ty, depth: 0 });
        };
        self.define_once(Lazy::Formula(id), name, used_at, |checker| {
            checker.define_formula(id, formula)
        })
    }

    fn define_formula(&mut self, id: MetricId, written: &ast::Expr) -> Checked<Defined> {
        let metric = self.program.vocabulary.metric(id);
        let ty = type_of(metric);
        let is_counter = metric.nature == Nature::Counter;
        let scope = Scope::of_entity(metric.origin, metric.kind);
        let formula = self.typed(written, &scope, ty)?;
        if is_counter && !matches!(formula.ty, Type::Count(_)) {
            let error = Diagnostic::new(written.place, "a counter's formula must add up over time");
            return self.fail(error.help("build it from counters, or declare a `gauge`"));
        }
        let depth = formula.depth;
        self.program.formulas.insert(id, formula);
        Ok(Defined { index: id.0, ty, depth })
    }
}

fn type_of(metric: &Metric) -> Type {
    match metric.value {
        ValueType::Number(unit) if metric.nature == Nature::Counter => Type::Count(unit),
        other => other.into(),
    }
}
