//! The names at the top level of the files, and the definitions that are checked on first use.

use std::collections::HashMap;

use super::{Checked, Checker, Scope};
use crate::lang::ast::{self, Declaration, Item, Name};
use crate::lang::packs::{Renamed, RuleSort};
use crate::lang::program::{Constant, Expr, Op, Type};
use crate::lang::source::{Diagnostic, Place};
use crate::model::{MetricId, Origin};

/// The declarations of one sort, by name. Several files may each declare the same name.
pub struct Namespace<'a, T>(HashMap<&'a str, Vec<Candidate<'a, T>>>);

/// One declaration that a name may mean.
pub struct Candidate<'a, T> {
    origin: Origin,
    place: Place,
    declaration: &'a T,
}

impl<T> Default for Namespace<'_, T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<'a, T> Namespace<'a, T> {
    /// Gives back the place of each earlier declaration that has this name and origin.
    fn insert(&mut self, name: &'a Name, origin: Origin, declaration: &'a T) -> Vec<Place> {
        let namesakes = self.0.entry(&name.text).or_default();
        let of_origin = namesakes.iter().filter(|earlier| earlier.origin == origin);
        let earlier = of_origin.map(|earlier| earlier.place).collect();
        namesakes.push(Candidate { origin, place: name.place, declaration });
        earlier
    }

    /// What a name may mean in a file of this origin. A built-in file sees no user's names.
    pub fn candidates(&self, name: &str, seen_from: Origin) -> Vec<Candidate<'a, T>> {
        let namesakes = self.0.get(name).into_iter().flatten();
        let visible = namesakes.filter(|candidate| candidate.origin <= seen_from);
        visible.map(|candidate| Candidate { ..*candidate }).collect()
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.0.keys().copied()
    }

    fn user_declares(&self, name: &str) -> bool {
        self.0.get(name).into_iter().flatten().any(|candidate| candidate.origin == Origin::User)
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
            if properties.0.contains_key(id) {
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
            (&rule.name, namespace.insert(&rule.name, origin, rule))
        };
        let (name, mut earlier) = match item {
            Item::Constant(constant) => {
                (&constant.name, globals.constants.insert(&constant.name, origin, constant))
            }
            Item::Function(function) => {
                (&function.name, globals.functions.insert(&function.name, origin, function))
            }
            Item::Property(property) => rule(globals.properties_like(property), property),
            Item::Limit(limit) => rule(&mut globals.limits, limit),
            Item::Technique(technique) => rule(&mut globals.techniques, technique),
            Item::Experiment(experiment) => rule(&mut globals.experiments, experiment),
            _ => return,
        };
        // Each of the user's files may have its own constant or function of one name.
        if origin == Origin::User && matches!(item, Item::Constant(_) | Item::Function(_)) {
            earlier.retain(|place| place.file == name.place.file);
        }
        if let Some(&first) = earlier.first() {
            self.report_duplicate(name, first);
        }
    }

    /// The candidate that a name means where it is used, and who declared it.
    pub(super) fn nearest_of<T>(
        &mut self,
        candidates: &[Candidate<'a, T>],
        name: &Name,
    ) -> Checked<Option<(Origin, &'a T)>> {
        let places: Vec<Place> = candidates.iter().map(|candidate| candidate.place).collect();
        let nearest = self.nearest_place(&places, name)?;
        Ok(nearest.map(|index| (candidates[index].origin, candidates[index].declaration)))
    }

    /// The index of the declaration that is nearest to the use of a name.
    fn nearest_place(&mut self, places: &[Place], name: &Name) -> Checked<Option<usize>> {
        let nearest = self.program.references.nearest(self.files, name.place.file, places);
        if let [first, .., last] = nearest[..]
            && places[first].file != places[last].file
        {
            let error = Diagnostic::new(name.place, format!("`{}` has two meanings", name.text))
                .also(places[first], "one is declared here")
                .also(places[last], "the other is declared here")
                .help("import only the file that is meant, or declare the name in this one");
            return self.fail(error);
        }
        Ok(nearest.first().copied())
    }

    pub(super) fn constant_named(
        &mut self,
        name: &Name,
        scope: &Scope,
    ) -> Checked<Option<(Origin, &'a ast::Definition)>> {
        self.nearest_of(&self.globals.constants.candidates(&name.text, scope.origin), name)
    }

    /// A rule's id, with its pack's name before it if several packs have a rule of that name.
    pub(super) fn qualified(&mut self, sort: RuleSort, id: Name) -> Checked<Name> {
        if self.files[id.place.file].origin == Origin::BuiltIn {
            return Ok(id);
        }
        let is_meant = |renamed: &&Renamed| renamed.sort == sort && renamed.written == id.text;
        let namesakes: Vec<&Renamed> = self.renamed.iter().filter(is_meant).collect();
        let places: Vec<Place> = namesakes.iter().map(|renamed| renamed.id.place).collect();
        Ok(match self.nearest_place(&places, &id)? {
            Some(index) => Name::new(&namesakes[index].id.text, id.place),
            None => id,
        })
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
