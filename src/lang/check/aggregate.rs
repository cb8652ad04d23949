//! Aggregates over a set of entities, such as `sum(d.iops where d in j.disks)`, and subsets.

use super::expr::depth_above;
use super::{Checked, Checker, Scope};
use crate::lang::ast;
use crate::lang::program::{Expr, Op, Over, Reduction, Type};
use crate::lang::source::Diagnostic;
use crate::model::KindId;

const REDUCTIONS: [(&str, Reduction); 11] = [
    ("first", Reduction::First),
    ("sum", Reduction::Sum),
    ("min", Reduction::Min),
    ("max", Reduction::Max),
    ("avg", Reduction::Average),
    ("median", Reduction::Median),
    ("percentile", Reduction::Percentile),
    ("stddev", Reduction::Deviation),
    ("count", Reduction::Count),
    ("exists", Reduction::Exists),
    ("forall", Reduction::ForAll),
];

/// After an aggregate's name, this leaves out the members that have no value.
const KNOWN_ONLY: &str = "_known";

const NAMES_HELP: &str = "the aggregates are count, sum, min, max, avg, median, percentile and \
                          stddev; with `_known`, as in `sum_known`, they skip unknown members";
const RANK_HELP: &str = "write `percentile(d.latency where d in Disk, 95%)`";
pub const FORMS_HELP: &str = "write `count(d in j.disks with TEST)`, `sum(VALUE where d in j.disks)` \
                          or `exists d in j.disks such that TEST`";

pub fn is_aggregate(lower_case: &str) -> bool {
    reduction_named(lower_case).is_some()
}

pub fn aggregate_names() -> [&'static str; REDUCTIONS.len()] {
    REDUCTIONS.map(|(name, _)| name)
}

fn reduction_named(lower_case: &str) -> Option<Reduction> {
    REDUCTIONS.iter().find(|(name, _)| *name == lower_case).map(|&(_, reduction)| reduction)
}

/// `count(set)`, which needs no variable.
pub fn count_of(set: Expr) -> Expr {
    let body = Expr::number(1.0, Type::PLAIN);
    let reduction = Reduction::Count;
    let over = Over { reduction, known_only: false, set, filter: None, body, rank: None };
    over.into_expr(Op::Over, Type::PLAIN)
}

impl Over {
    fn into_expr(self, op: fn(Box<Self>) -> Op, ty: Type) -> Expr {
        let depth =
            depth_above([&self.set, &self.body].into_iter().chain(&self.filter).chain(&self.rank));
        Expr::new(op(self.into()), ty, depth)
    }
}

impl Checker<'_> {
    pub(super) fn aggregate(&mut self, written: &ast::Over, scope: &Scope) -> Checked<Expr> {
        let (over, _) = self.over(written, scope)?;
        // Of all the aggregates of counts, only their sum still adds up over time.
        let ty = match over.reduction {
            Reduction::Sum => over.body.ty,
            _ => over.body.ty.without_rate(),
        };
        Ok(over.into_expr(Op::Over, ty))
    }

    pub(super) fn subset(&mut self, written: &ast::Over, scope: &Scope) -> Checked<Expr> {
        let (over, kind) = self.over(written, scope)?;
        Ok(over.into_expr(Op::Subset, Type::Set(kind)))
    }

    /// Gives the kind of the set's members too.
    fn over(&mut self, written: &ast::Over, scope: &Scope) -> Checked<(Over, KindId)> {
        let function = &written.function;
        let lower_case = function.text.to_lowercase();
        let stem = lower_case.strip_suffix(KNOWN_ONLY);
        let Some(reduction) = reduction_named(stem.unwrap_or(&lower_case)) else {
            let message = format!("unknown aggregate `{}`", function.text);
            return self.fail(Diagnostic::new(function.place, message).help(NAMES_HELP));
        };
        let (set, kind) = self.entities(&written.set, scope)?;
        let rank = self.rank(reduction, written, scope)?;
        let mut scope = scope.clone();
        scope.add_parameter(&written.variable.text, Type::Entity(kind));
        let filter = written.filter.as_ref().map(|filter| self.typed(filter, &scope, Type::Bool));
        let body = match (reduction, &written.body) {
            (Reduction::Count, None) => Expr::number(1.0, Type::PLAIN),
            (Reduction::First, None) => {
                let member = scope.variables.len() - 1;
                Expr::leaf(Op::Variable(member), Type::Entity(kind))
            }
            (Reduction::Count | Reduction::First, Some(_)) | (_, None) => {
                let message = format!("`{lower_case}` is not written this way");
                return self.fail(Diagnostic::new(function.place, message).help(FORMS_HELP));
            }
            (Reduction::Exists | Reduction::ForAll, Some(test)) => {
                self.typed(test, &scope, Type::Bool)?
            }
            (_, Some(value)) => self.typed(value, &scope, Type::ANY_NUMBER)?,
        };
        let filter = filter.transpose()?;
        Ok((Over { reduction, known_only: stem.is_some(), set, filter, body, rank }, kind))
    }

    /// A percentile takes its rank after the set. No other aggregate takes anything there.
    fn rank(
        &mut self,
        reduction: Reduction,
        written: &ast::Over,
        scope: &Scope,
    ) -> Checked<Option<Expr>> {
        match (reduction, written.arguments.as_slice()) {
            (Reduction::Percentile, [rank]) => {
                let checked = self.typed(rank, scope, Type::PLAIN)?;
                self.check_percentile(&checked, rank.place)?;
                Ok(Some(checked))
            }
            (Reduction::Percentile, _) => {
                let error = Diagnostic::new(written.function.place, "a percentile takes one rank");
                self.fail(error.help(RANK_HELP))
            }
            (_, []) => Ok(None),
            (_, [excess, ..]) => {
                let error = Diagnostic::new(excess.place, "nothing follows the set here");
                self.fail(error.help(FORMS_HELP))
            }
        }
    }
}
