//! Finds the function that a call names, and checks calls of the functions that rules declare.

use std::ops::RangeInclusive;

use super::aggregate::{FORMS_HELP, count_of, is_aggregate};
use super::expr::depth_above;
use super::globals::{Defined, Lazy};
use super::meta::MetaFunction;
use super::native::Native;
use super::types::Operand;
use super::{Checked, Checker, Scope, check_all, undeclared};
use crate::lang::ast::{self, Name};
use crate::lang::program::{Expr, Op, Type};
use crate::lang::source::{Diagnostic, Place};
use crate::model::Origin;

/// Functions are checked once for each list of argument types. This bounds that work.
const MAX_FUNCTION_BODIES: usize = 20_000;

/// Functions of PromQL and SQL, each with the way to say the same here.
const FROM_OTHER_LANGUAGES: [(&[&str], &str); 5] = [
    (&["mean_over_time"], "write `avg_over_time`"),
    (&["quantile_over_time"], "write `percentile_over_time(x, 95%)`"),
    (&["increase", "sum_over_time"], "a counter's own name gives its count over the run"),
    (&["default", "coalesce", "ifnull"], "write `x ?? y` for `y` where `x` is unknown"),
    (&["has", "absent", "isnull"], "`known(x)` says whether `x` was measured"),
];

/// As the most arguments that a function takes, it means any number.
pub const ANY_MORE: usize = usize::MAX;

impl<'a> Checker<'a> {
    /// A declared function comes before a built-in one, whose name may be in either case.
    pub(super) fn call(
        &mut self,
        name: &Name,
        written: &[ast::Expr],
        scope: &Scope,
    ) -> Checked<Expr> {
        let declared = self.globals.functions.candidates(&name.text, scope.origin);
        if let Some((origin, function)) = self.nearest_of(&declared, name)? {
            let arguments = self.arguments(written, scope)?;
            let count = function.parameters.len();
            self.require_argument_count(name, written, count..=count)?;
            let body =
                self.instance(origin, function, &operands(&arguments, written), name.place)?;
            let depth = body.depth + depth_above(&arguments);
            return Ok(Expr::new(Op::Call(body.index, arguments), body.ty, depth));
        }
        let lower_case = name.text.to_lowercase();
        if let Some(function) = MetaFunction::named(&lower_case) {
            return self.meta_call(function, name, written, scope);
        }
        let mut arguments = self.arguments(written, scope)?;
        if let Some(native) = Native::named(&lower_case) {
            self.require_argument_count(name, written, native.argument_counts())?;
            let operands = operands(&arguments, written);
            return self.native_call(native, arguments, &operands);
        }
        if lower_case == "count"
            && let [Expr { ty: Type::Set(_) | Type::Entity(_), .. }] = arguments[..]
        {
            return Ok(count_of(arguments.remove(0)));
        }
        self.fail(self.unknown_function(name))
    }

    fn arguments(&mut self, written: &[ast::Expr], scope: &Scope) -> Checked<Vec<Expr>> {
        check_all(written.iter().map(|argument| self.expr(argument, scope)))
    }

    fn unknown_function(&self, name: &Name) -> Diagnostic {
        let lower_case = name.text.to_lowercase();
        if is_aggregate(&lower_case) {
            let rank = if lower_case == "percentile" { ", 95%" } else { "" };
            let over_time = format!("{lower_case}_over_time");
            let mut help = match lower_case.as_str() {
                "count" | "first" | "exists" | "forall" => FORMS_HELP.to_owned(),
                _ => format!("write it as in `{lower_case}(d.iops where d in j.disks{rank})`"),
            };
            if Native::named(&over_time).is_some() {
                help += &format!(", or use `{over_time}` for the samples of one value");
            }
            return Diagnostic::new(name.place, format!("`{lower_case}` needs a set")).help(help);
        }
        let is_meant = |(names, _): &&(&[&str], &str)| names.contains(&lower_case.as_str());
        if let Some((_, help)) = FROM_OTHER_LANGUAGES.iter().find(is_meant) {
            return undeclared("function", name).help(*help);
        }
        let mut known: Vec<&str> = self.globals.functions.names().collect();
        known.extend(Native::names());
        known.extend(MetaFunction::names());
        undeclared("function", name).suggest(&name.text, known)
    }

    pub(super) fn require_argument_count(
        &mut self,
        function: &Name,
        arguments: &[ast::Expr],
        allowed: RangeInclusive<usize>,
    ) -> Checked<()> {
        let found = arguments.len();
        if allowed.contains(&found) {
            return Ok(());
        }
        let wanted = match allowed.into_inner() {
            (fewest, ANY_MORE) => format!("{fewest} or more arguments"),
            (_, 1) => "1 argument".into(),
            (fewest, most) if fewest == most => format!("{most} arguments"),
            (fewest, most) => format!("{fewest} or {most} arguments"),
        };
        let message = format!("`{}` takes {wanted}, not {found}", function.text);
        self.fail(Diagnostic::new(function.place, message))
    }

    /// Checks the names in a function that may never be called. Its units depend on the caller's.
    pub(super) fn uncalled_function(
        &mut self,
        origin: Origin,
        function: &'a ast::Function,
    ) -> Checked<()> {
        let mut arguments = Vec::new();
        for parameter in &function.parameters {
            let ty = match self.stated_type(&parameter.type_name)? {
                Type::ANY_NUMBER => Type::Unknown,
                stated => stated,
            };
            arguments.push(Operand { ty, place: parameter.name.place });
        }
        self.instance(origin, function, &arguments, function.name.place)?;
        Ok(())
    }

    /// A function's body, checked for arguments of these types.
    fn instance(
        &mut self,
        origin: Origin,
        function: &'a ast::Function,
        arguments: &[Operand],
        called_at: Place,
    ) -> Checked<Defined> {
        let scope = self.scope_of_call(origin, function, arguments)?;
        if self.program.functions.len() > MAX_FUNCTION_BODIES {
            let message = format!("functions are called in more than {MAX_FUNCTION_BODIES} ways");
            return self.fail(Diagnostic::new(called_at, message));
        }
        let types = arguments.iter().map(|argument| argument.ty).collect();
        let key = Lazy::Function(function.name.place, types);
        let earlier_errors = self.errors.len();
        let defined = self.define_once(key, &function.name, called_at, |checker| {
            let body = checker.expr(&function.body, &scope)?;
            let functions = &mut checker.program.functions;
            let defined = Defined { index: functions.len(), ty: body.ty, depth: body.depth };
            functions.push(body);
            Ok(defined)
        });
        // An error in the body may be the caller's fault, so it shows the outermost call too.
        if self.in_progress.is_empty() && called_at != function.name.place {
            for error in self.errors.split_off(earlier_errors) {
                self.errors.push(error.also(called_at, "in this call"));
            }
        }
        defined
    }

    fn scope_of_call(
        &mut self,
        origin: Origin,
        function: &ast::Function,
        arguments: &[Operand],
    ) -> Checked<Scope> {
        let mut scope = Scope::new(origin);
        for (parameter, argument) in function.parameters.iter().zip(arguments) {
            let stated = self.stated_type(&parameter.type_name)?;
            self.require(argument.ty, stated, argument.place)?;
            let says_more = argument.ty == Type::Unknown && stated != Type::ANY_NUMBER;
            scope.add_parameter(&parameter.name.text, if says_more { stated } else { argument.ty });
        }
        Ok(scope)
    }
}

fn operands(checked: &[Expr], written: &[ast::Expr]) -> Vec<Operand> {
    checked.iter().zip(written).map(|(checked, written)| Operand::new(checked, written)).collect()
}
