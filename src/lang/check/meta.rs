//! Expressions that read other rules' results or the baseline, and the cycles that the first can make.

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;

use super::types::level;
use super::{Checked, Checker, Scope};
use crate::lang::ast::{self, ExprKind, Name};
use crate::lang::program::{Aspect, Expr, Op, Reduction, Type};
use crate::lang::source::Diagnostic;
use crate::model::Unit;

/// Rules that read rules that read rules.
const MAX_CHAIN: usize = 8;

const ASPECTS: [(&str, Aspect); 4] = [
    ("condition", Aspect::Condition),
    ("holds", Aspect::Condition),
    ("confidence", Aspect::Confidence),
    ("severity", Aspect::Severity),
];
const BASELINES: [(&str, Reduction); 3] = [
    ("baseline", Reduction::Average),
    ("baseline_min", Reduction::Min),
    ("baseline_max", Reduction::Max),
];

pub fn function_names<'n>() -> impl Iterator<Item = &'n str> {
    ASPECTS
        .iter()
        .map(|aspect| aspect.0)
        .chain(BASELINES.iter().map(|baseline| baseline.0))
        .chain(["unique"])
}

impl Checker<'_> {
    /// `None` if the function is not one of these.
    pub(super) fn meta_call(
        &mut self,
        name: &Name,
        arguments: &[ast::Expr],
        scope: &Scope,
    ) -> Option<Checked<Expr>> {
        let lower = name.text.to_lowercase();
        if let Some(&(_, aspect)) = ASPECTS.iter().find(|aspect| aspect.0 == lower) {
            return Some(self.result(aspect, name, arguments, scope));
        }
        let baseline =
            BASELINES.iter().find(|baseline| baseline.0 == lower).map(|baseline| baseline.1);
        (baseline.is_some() || lower == "unique").then(|| {
            self.arity(name, arguments.len(), 1, 1)?;
            let Some(reduction) = baseline else {
                let (set, kind) = self.entities(&arguments[0], scope)?;
                return Ok(Expr::above(set, Op::Only, Type::Entity(kind)));
            };
            let inner = self.expr(&arguments[0], scope)?;
            let ty = if inner.ty == Type::Bool {
                Type::Bool
            } else {
                self.numeric(inner.ty, arguments[0].place).map(|_| level(inner.ty))?
            };
            // A truth holds in the baseline if it holds in every run of it.
            let reduction = if ty == Type::Bool && reduction == Reduction::Average {
                Reduction::Min
            } else {
                reduction
            };
            Ok(Expr::above(inner, |inner| Op::Baseline(reduction, inner), ty))
        })
    }

    /// `severity(rule, subject)` or `severity(rule(subject))`. The rule's further parameters are its own affair.
    fn result(
        &mut self,
        aspect: Aspect,
        name: &Name,
        arguments: &[ast::Expr],
        scope: &Scope,
    ) -> Checked<Expr> {
        let (rule, subject) = match arguments {
            [ast::Expr { kind: ExprKind::Name(text), place }, subject, ..] => {
                (Name { text: text.clone(), place: *place }, subject)
            }
            [ast::Expr { kind: ExprKind::Call(rule, arguments), .. }] if !arguments.is_empty() => {
                (rule.clone(), &arguments[0])
            }
            _ => {
                let error = Diagnostic::new(
                    name.place,
                    format!("`{}` takes a rule and its subject", name.text),
                );
                return Err(self.report(
                    error.help(format!("write it as in `{}(small_io_requests, p)`", name.text)),
                ));
            }
        };
        let (entity, kind) = self.entities(subject, scope)?;
        self.require(entity.ty, Type::Entity(kind), subject.place)?;
        let mut subjects: Vec<&str> =
            self.declared.keys().filter(|key| key.0 == rule.text).filter_map(|key| key.1).collect();
        subjects.sort_unstable();
        let wanted = &self.program.vocabulary.kind(kind).name;
        if subjects.is_empty() {
            return Err(self.report(
                Diagnostic::new(rule.place, format!("unknown rule `{}`", rule.text))
                    .suggest(&rule.text, self.rule_ids.iter().copied()),
            ));
        } else if !subjects.contains(&wanted.as_str()) {
            return Err(self.report(Diagnostic::new(
                subject.place,
                format!("`{}` is about {}, not {wanted}", rule.text, subjects.join(" or ")),
            )));
        }
        let ty = if aspect == Aspect::Condition { Type::Bool } else { Type::Number(Unit::PLAIN) };
        self.reads_results = true;
        Ok(Expr::above(entity, |entity| Op::Result(aspect, rule.text, entity), ty))
    }

    pub(super) fn refuse_result_cycles(&mut self) {
        let (program, mut graph) = (&self.program, DiGraphMap::<_, _>::new());
        for property in program.properties.iter().filter(|_| self.reads_results) {
            for expr in program.reachable(property.expressions()) {
                if let Op::Result(_, rule, entity) = &expr.op {
                    graph.add_edge(
                        (property.id.as_str(), Type::Entity(property.signature.subject)),
                        (rule.as_str(), entity.ty),
                        expr.place.unwrap_or(property.place),
                    );
                }
            }
        }
        let mut lengths = std::collections::HashMap::new();
        // Each group comes after those that it reads.
        for group in tarjan_scc(&graph) {
            let rule = group[0];
            let length =
                1 + graph.neighbors(rule).filter_map(|read| lengths.get(&read)).max().unwrap_or(&0);
            lengths.insert(rule, length);
            if let Some((.., &place)) = graph.edges(rule).find(|(_, read, _)| group.contains(read))
            {
                let names: Vec<&str> =
                    group.iter().take(MAX_CHAIN).chain([&rule]).map(|rule| rule.0).collect();
                self.errors.push(
                    Diagnostic::new(place, format!("`{}` depends on itself", rule.0))
                        .label(names.join(" -> ")),
                );
            } else if let Some((.., &place)) =
                graph.edges(rule).next().filter(|_| length == MAX_CHAIN + 1)
            {
                self.errors.push(Diagnostic::new(
                    place,
                    format!("this makes a chain of more than {MAX_CHAIN} rules"),
                ));
            }
        }
    }
}
