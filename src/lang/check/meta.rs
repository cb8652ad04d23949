//! The functions that read more than values: another rule's result, the baseline, a set's one
//! member, or a regular expression.

use regex::Regex;

use super::{Checked, Checker, Scope, bad_pattern, undeclared};
use crate::lang::ast::{self, ExprKind, Name};
use crate::lang::packs::RuleSort;
use crate::lang::program::{Aspect, Expr, Op, Reduction, Type};
use crate::lang::source::{Diagnostic, Place};
use crate::model::KindId;

#[derive(Clone, Copy)]
pub enum MetaFunction {
    Result(Aspect),
    Baseline(Reduction),
    Unique,
    Matches,
}

const META_FUNCTIONS: [(&str, MetaFunction); 9] = [
    ("condition", MetaFunction::Result(Aspect::Condition)),
    ("holds", MetaFunction::Result(Aspect::Condition)),
    ("confidence", MetaFunction::Result(Aspect::Confidence)),
    ("severity", MetaFunction::Result(Aspect::Severity)),
    ("baseline", MetaFunction::Baseline(Reduction::Average)),
    ("baseline_min", MetaFunction::Baseline(Reduction::Min)),
    ("baseline_max", MetaFunction::Baseline(Reduction::Max)),
    ("unique", MetaFunction::Unique),
    ("matches", MetaFunction::Matches),
];

impl MetaFunction {
    pub fn named(lower_case: &str) -> Option<Self> {
        META_FUNCTIONS.iter().find(|(name, _)| *name == lower_case).map(|&(_, function)| function)
    }

    pub fn names() -> [&'static str; META_FUNCTIONS.len()] {
        META_FUNCTIONS.map(|(name, _)| name)
    }
}

impl Checker<'_> {
    pub(super) fn meta_call(
        &mut self,
        function: MetaFunction,
        name: &Name,
        arguments: &[ast::Expr],
        scope: &Scope,
    ) -> Checked<Expr> {
        match function {
            MetaFunction::Result(aspect) => self.result(aspect, name, arguments, scope),
            MetaFunction::Baseline(reduction) => {
                self.require_argument_count(name, arguments, 1..=1)?;
                self.baseline(reduction, &arguments[0], scope)
            }
            MetaFunction::Unique => {
                self.require_argument_count(name, arguments, 1..=1)?;
                let (set, kind) = self.entities(&arguments[0], scope)?;
                Ok(Expr::unary(Op::Only, set, Type::Entity(kind)))
            }
            MetaFunction::Matches => {
                self.require_argument_count(name, arguments, 2..=2)?;
                let text = self.typed(&arguments[0], scope, Type::Text);
                let pattern = self.pattern(&arguments[1], scope)?;
                Ok(Expr::unary(|text| Op::Matches(pattern.into(), text), text?, Type::Bool))
            }
        }
    }

    fn pattern(&mut self, written: &ast::Expr, scope: &Scope) -> Checked<Regex> {
        let Some((literal, place)) = self.literal(written, scope)? else {
            let message = "a pattern is text in quotes, or a constant that is";
            return self.fail(Diagnostic::new(written.place, message));
        };
        Regex::new(&literal.pattern).map_err(|error| self.report(bad_pattern(place, &error)))
    }

    fn baseline(
        &mut self,
        over_runs: Reduction,
        written: &ast::Expr,
        scope: &Scope,
    ) -> Checked<Expr> {
        let inner = self.expr(written, scope)?;
        if inner.ty != Type::Bool {
            self.require_number(inner.ty, written.place)?;
        }
        let ty = inner.ty.without_rate();
        let over_runs = match (ty, over_runs) {
            // A truth holds in the baseline if it holds in every run of it.
            (Type::Bool, Reduction::Average) => Reduction::Min,
            _ => over_runs,
        };
        Ok(Expr::unary(|inner| Op::Baseline(over_runs, inner), inner, ty))
    }

    fn result(
        &mut self,
        aspect: Aspect,
        function: &Name,
        arguments: &[ast::Expr],
        scope: &Scope,
    ) -> Checked<Expr> {
        let Some((rule, written_subject)) = rule_and_subject(arguments) else {
            let message = format!("`{}` takes a rule and its subject", function.text);
            let help = format!("write it as in `{}(RULE, p)`", function.text);
            return self.fail(Diagnostic::new(function.place, message).help(help));
        };
        let (subject, kind) = self.entities(written_subject, scope)?;
        self.require(subject.ty, Type::Entity(kind), written_subject.place)?;
        let rule = self.qualified(RuleSort::Property, rule)?;
        self.require_rule_about(kind, &rule, written_subject.place)?;
        self.reads_results = true;
        let ty = if aspect == Aspect::Condition { Type::Bool } else { Type::PLAIN };
        Ok(Expr::unary(|subject| Op::Result(aspect, rule.text, subject), subject, ty))
    }

    fn require_rule_about(&mut self, kind: KindId, rule: &Name, subject: Place) -> Checked<()> {
        let declared = self.globals.subjects_of(&rule.text);
        if declared.is_empty() {
            let error = undeclared("rule", rule).suggest(&rule.text, self.globals.property_ids());
            return self.fail(error);
        }
        let found = self.program.vocabulary.kind(kind).name.as_str();
        if !declared.contains(&found) {
            let message =
                format!("`{}` is about {}, not {found}", rule.text, declared.join(" or "));
            return self.fail(Diagnostic::new(subject, message));
        }
        Ok(())
    }
}

/// Reads the arguments of `severity(rule, subject)` or of `severity(rule(subject))`.
///
/// Any further arguments are ignored, because the rule binds its other parameters itself.
fn rule_and_subject(arguments: &[ast::Expr]) -> Option<(Name, &ast::Expr)> {
    match arguments {
        [ast::Expr { kind: ExprKind::Name(rule), place }, subject, ..] => {
            Some((Name::new(rule, *place), subject))
        }
        [ast::Expr { kind: ExprKind::Call(rule, inner), .. }] => {
            Some((rule.clone(), inner.first()?))
        }
        _ => None,
    }
}
