//! Rule files as written, before names and units are checked.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::rating::Rating;
use super::reader::DeclaredReader;
use super::runtime::Runtime;
use super::source::Place;
use crate::model::{Cardinality, Nature, Quantity};

/// A name or a piece of text, with the place where it was written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Name {
    pub text: String,
    pub place: Place,
}

impl Name {
    pub fn new(text: impl Into<String>, place: Place) -> Self {
        Self { text: text.into(), place }
    }
}

/// What stands at the top level of a file.
#[derive(Debug)]
pub enum Item {
    /// The path of another rule file.
    Import(Name),
    Constant(Definition),
    Function(Function),
    Entity(Entity),
    Events {
        tool: Name,
        mappings: Vec<Mapping>,
    },
    Property(Declaration),
    Limit(Declaration),
    Technique(Declaration),
    Experiment(Declaration),
    Test(Test),
    /// Only YAML can write one.
    Runtime {
        runtime: Arc<Runtime>,
        place: Place,
    },
    /// Only YAML can write one.
    Rating(Arc<Rating>),
    Reader(Arc<DeclaredReader>),
    /// An expression from the command line, about the run or about each entity of a kind.
    Query {
        each: Option<Name>,
        value: Expr,
    },
}

impl Item {
    /// The name that it declares, if it is an item that does.
    pub fn name(&self) -> Option<&Name> {
        match self {
            Self::Constant(Definition { name, .. })
            | Self::Function(Function { name, .. })
            | Self::Entity(Entity { name, .. })
            | Self::Property(Declaration { name, .. })
            | Self::Limit(Declaration { name, .. })
            | Self::Technique(Declaration { name, .. })
            | Self::Experiment(Declaration { name, .. }) => Some(name),
            _ => None,
        }
    }
}

/// A constant or a `let`.
#[derive(Debug)]
pub struct Definition {
    pub type_name: Option<Name>,
    pub name: Name,
    pub value: Expr,
}

#[derive(Debug)]
pub struct Function {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub body: Expr,
}

#[derive(Debug)]
pub struct Parameter {
    pub type_name: Name,
    pub name: Name,
    /// The set that it ranges over.
    pub within: Option<Expr>,
}

#[derive(Debug)]
pub struct Entity {
    pub name: Name,
    pub doc: String,
    pub metrics: Vec<Metric>,
    pub relations: Vec<Relation>,
    /// The relations that lead to the entities whose limits also bound this one's work.
    pub path: Vec<Name>,
    /// The template of the line that introduces it at the top of a report.
    pub summary: Option<Name>,
}

impl Entity {
    pub fn new(name: Name, doc: String) -> Self {
        Self {
            name,
            doc,
            metrics: Vec::new(),
            relations: Vec::new(),
            path: Vec::new(),
            summary: None,
        }
    }
}

#[derive(Debug)]
pub struct Metric {
    pub doc: String,
    pub nature: Nature,
    pub name: Name,
    pub type_name: Name,
    pub formula: Option<Expr>,
}

#[derive(Debug)]
pub struct Relation {
    pub cardinality: Cardinality,
    pub name: Name,
    pub target: Name,
    pub inverse: Option<Inverse>,
    /// How it is computed from other relations. Without a route, the inputs give its links.
    pub route: Option<Route>,
}

/// A relation as its target sees it.
#[derive(Debug)]
pub struct Inverse {
    pub cardinality: Cardinality,
    pub name: Name,
}

#[derive(Debug)]
pub enum Route {
    Step(Name),
    /// `first.second`.
    Sequence(Vec<Route>),
    /// `one | other`.
    Union(Vec<Route>),
    /// `route*`.
    Repeat(Box<Route>),
}

/// `Kind.metric = factor * "pattern", "pattern" by label, label;` in a table of a tool's events.
#[derive(Debug)]
pub struct Mapping {
    pub kind: Name,
    pub metric: Name,
    pub factor: f64,
    pub patterns: Vec<String>,
    pub id_labels: Vec<String>,
}

/// A property, a limit or a technique.
#[derive(Debug)]
pub struct Declaration {
    pub doc: String,
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub body: Body,
    pub place: Place,
}

#[derive(Debug, Default)]
pub struct Body {
    pub lets: Vec<Definition>,
    /// The named conditions, each of which also defines a variable, as a `let` does.
    pub conditions: Vec<Definition>,
    pub clauses: Vec<Clause>,
    pub evidence: Vec<Evidence>,
    pub tests: Vec<Test>,
}

/// One kind of evidence for a property, with the clauses that differ from the property's own.
#[derive(Debug)]
pub struct Evidence {
    pub name: Name,
    pub body: Body,
}

/// `key: value;`, or `key: value on set, value on set;`.
#[derive(Debug)]
pub struct Clause {
    pub key: Name,
    pub arguments: Vec<Argument>,
}

impl Clause {
    pub fn with_value(key: Name, value: Expr) -> Self {
        Self { key, arguments: vec![Argument { value, on: None }] }
    }
}

#[derive(Debug)]
pub struct Argument {
    pub value: Expr,
    pub on: Option<Expr>,
}

#[derive(Debug)]
pub struct Test {
    pub name: Name,
    pub given: Vec<Setting>,
    pub files: TestFiles,
    pub expectation: Expectation,
}

/// `expect verdict and check;`, in which either part may be left out.
#[derive(Debug)]
pub struct Expectation {
    pub verdict: Option<Verdict>,
    pub check: Option<Expr>,
}

/// What a test reads, as `xio diagnose` would be given it.
#[derive(Clone, Debug, Default)]
pub struct TestFiles {
    pub inputs: Vec<Name>,
    /// Inputs that are written out in the test.
    pub texts: Vec<Name>,
    pub baselines: Vec<Name>,
    pub settings: Vec<Name>,
}

/// A value that a test gives, as in `j.disks[1].iops = 5k`.
#[derive(Debug)]
pub struct Setting {
    /// The last one is the metric.
    pub hops: Vec<Hop>,
    pub value: Given<Expr>,
}

/// `name[index]`, or `name` for index 0.
#[derive(Debug)]
pub struct Hop {
    pub name: Name,
    pub index: usize,
}

#[derive(Debug)]
pub enum Given<T> {
    Value(T),
    /// One value a second.
    Samples(Vec<T>),
}

/// How the check of a property on one subject can end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    Passes,
    NotChecked,
    DoesNotApply,
}

impl Verdict {
    pub const ALL: [Self; 4] = [Self::Holds, Self::Passes, Self::NotChecked, Self::DoesNotApply];

    pub fn words(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Passes => "passes",
            Self::NotChecked => "not checked",
            Self::DoesNotApply => "does not apply",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub place: Place,
}

impl Expr {
    pub fn name(name: Name) -> Self {
        Self { kind: ExprKind::Name(name.text), place: name.place }
    }
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Quantity(Quantity),
    Text(Literal),
    Name(String),
    Field(Box<Expr>, Name),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    /// `value in [first, second]`.
    OneOf(Box<Expr>, Vec<Expr>),
    Choice(Box<Choice>),
    Call(Name, Vec<Expr>),
    /// `sum(body where variable in set and filter)`, `count(...)` and the quantifiers.
    Over(Box<Over>),
    /// `{variable in set with filter}`.
    Subset(Box<Over>),
    /// `(condition) -> value`.
    Guarded(Name, Box<Expr>),
}

/// A text in quotes.
#[derive(Clone, Debug)]
pub struct Literal {
    pub text: String,
    /// The same as a regular expression, in which a backslash before a letter or a sign stays.
    pub pattern: String,
}

impl Literal {
    /// A text that has no escapes.
    pub fn plain(text: &str) -> Self {
        Self { text: text.into(), pattern: text.into() }
    }
}

/// `if test then if_true else if_false`.
#[derive(Clone, Debug)]
pub struct Choice {
    pub test: Expr,
    pub if_true: Expr,
    pub if_false: Expr,
}

/// `function(body where variable in set and filter)`.
#[derive(Clone, Debug)]
pub struct Over {
    pub function: Name,
    pub variable: Name,
    pub set: Expr,
    pub filter: Option<Expr>,
    pub body: Option<Expr>,
    /// What follows the selection, as a percentile's rank does.
    pub arguments: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operator {
    Or,
    And,
    /// `??`, which gives its right side where its left is unknown.
    Fallback,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
}
