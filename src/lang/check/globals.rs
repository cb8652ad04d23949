//! The names at the top level of the files, and the definitions that are checked on first use.

use std::collections::HashMap;

use super::{Checked, Checker, Scope};
use crate::lang::ast::{self, Declaration, Item, Name};
use crate::lang::program::{Constant, Expr, Op, Type};
use crate::lang::source::{Diagnostic, Place};
use crate::model::{MetricId, Origin};

/// The declarations of one sort, by name. A user's shadows a built-in one in the user's files.
pub struct Namespace<'a, T>(HashMap<(&'a str, Origin), &'a T>);

impl<T> Default for Namespace<'_, T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<'a, T> Namespace<'a, T> {
    /// Gives back the declaration that already had this name and origin, if there is one.
    fn insert(&mut self, name: &'a Name, origin: Origin, declaration: &'a T) -> Option<&'a T> {
        self.0.insert((&name.text, origin), declaration)
    }

    /// What a name means in a file of this origin, and who declared it.
    pub fn find(&self, name: &str, seen_from: Origin) -> Option<(Origin, &'a T)> {
        let declared_by = |origin| Some((origin, *self.0.get(&(name, origin))?));
        match seen_from {
            Origin::BuiltIn => declared_by(Origin::BuiltIn),
            Origin::User => declared_by(Origin::User).or_else(|| declared_by(Origin::BuiltIn)),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.0.keys().map(|&(name, _)| name)
    }

    fn user_declares(&self, name: &str) -> bool {
        self.0.contains_key(&(name, Origin::User))
    }
}

#[derive(Default)]
pub struct Globals<'a> {
    pub constants: Namespace<'a, ast::Definition>,
    pub functions: Namespace<'a, ast::Function>,
    pub limits: Namespace<'a, Declaration>,
    techniques: Namespace<'a, Declaration>,
    experiments: Namespace<'a, Declaration>,
    /// One id may be declared once for each kind of subject, so there is a namespace for each.
    properties_by_subject: HashMap<&'a str, Namespace<'a, Declaration>>,
}

impl<'a> Globals<'a> {
    pub fn property_ids(&self) -> impl Iterator<Item = &'a str> {
        self.properties_by_subject.values().flat_map(Namespace::names)
    }

    /// The kinds of subject for which a property is declared, in alphabetical order.
    pub fn subjects_of(&self, id: &str) -> Vec<&'a str> {
        let mut subjects = Vec::new();
        for (&subject, properties) in &self.properties_by_subject {
            if properties.find(id, Origin::User).is_some() {
                subjects.push(subject);
            }
        }
        subjects.sort_unstable();
        subjects
    }

    /// Whether a user declares a property, limit, technique or experiment with this one's id.
    pub fn user_replaces(&self, item: &Item) -> bool {
        match item {
            Item::Property(property) => {
                let mut namespaces = self.properties_by_subject.values();
                namespaces.any(|properties| properties.user_declares(&property.name.text))
            }
            Item::Limit(limit) => self.limits.user_declares(&limit.name.text),
            Item::Technique(technique) => self.techniques.user_declares(&technique.name.text),
            Item::Experiment(experiment) => self.experiments.user_declares(&experiment.name.text),
            _ => false,
        }
    }

    fn properties_like(&mut self, property: &'a Declaration) -> &mut Namespace<'a, Declaration> {
        let subject = property.parameters.first().map_or("", |subject| &subject.type_name.text);
        self.properties_by_subject.entry(subject).or_default()
    }
}

/// Something that is checked on first use, so that declarations may come in any order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Lazy {
    /// By the place of its name.
    Constant(Place),
    /// A function is checked once for each list of argument types.
    Function(Place, Vec<Type>),
    Formula(MetricId),
}

/// What its users need to know of a definition that has been checked.
#[derive(Clone, Copy)]
pub struct Defined {
    /// Its position among the program's constants, functions or metrics.
    pub index: usize,
    pub ty: Type,
    pub depth: usize,
}

impl<'a> Checker<'a> {
    pub(super) fn declare_global(&mut self, origin: Origin, item: &'a Item) {
        let globals = &mut self.globals;
        let rule = |namespace: &mut Namespace<'a, Declaration>, rule: &'a Declaration| {
            (&rule.name, namespace.insert(&rule.name, origin, rule).map(|first| &first.name))
        };
        let (name, first) = match item {
            Item::Constant(constant) => {
                let first = globals.constants.insert(&constant.name, origin, constant);
                (&constant.name, first.map(|first| &first.name))
            }
            Item::Function(function) => {
                let first = globals.functions.insert(&function.name, origin, function);
                (&function.name, first.map(|first| &first.name))
            }
            Item::Property(property) => rule(globals.properties_like(property), property),
            Item::Limit(limit) => rule(&mut globals.limits, limit),
            Item::Technique(technique) => rule(&mut globals.techniques, technique),
            Item::Experiment(experiment) => rule(&mut globals.experiments, experiment),
            _ => return,
        };
        if let Some(first) = first {
            self.report_duplicate(name, first.place);
        }
    }

    /// Checks a definition unless that has been done, and refuses one that depends on itself.
    pub(super) fn define_once(
        &mut self,
        key: Lazy,
        name: &'a Name,
        used_at: Place,
        define: impl FnOnce(&mut Self) -> Checked<Defined>,
    ) -> Checked<Defined> {
        if let Some(&defined) = self.defined.get(&key) {
            return defined;
        }
        if let Some(start) = self.in_progress.iter().position(|open| open.place == name.place) {
            let cycle = self.in_progress[start..].iter().chain([&name]);
            let names: Vec<&str> = cycle.map(|name| name.text.as_str()).collect();
            let error = Diagnostic::new(used_at, format!("`{}` depends on itself", name.text));
            return self.fail(error.label(names.join(" -> ")));
        }
        self.in_progress.push(name);
        let defined = define(self);
        self.in_progress.pop();
        self.defined.insert(key, defined);
        defined
    }

    /// The expression that reads a constant.
    pub(super) fn constant(
        &mut self,
        origin: Origin,
        constant: &'a ast::Definition,
        used_at: Place,
    ) -> Checked<Expr> {
        let key = Lazy::Constant(constant.name.place);
        let defined = self.define_once(key, &constant.name, used_at, |checker| {
            checker.define_constant(origin, constant)
        })?;
        Ok(Expr::new(Op::Constant(defined.index), defined.ty, defined.depth + 1))
    }

    fn define_constant(&mut self, origin: Origin, constant: &ast::Definition) -> Checked<Defined> {
        let stated = self.type_stated_by(constant)?;
        let value = self.typed(&constant.value, &Scope::new(origin), stated)?;
        let constants = &mut self.program.constants;
        let defined = Defined { index: constants.len(), ty: value.ty, depth: value.depth };
        constants.push(Constant { name: constant.name.text.clone(), origin, value });
        Ok(defined)
    }
}
