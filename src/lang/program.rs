//! A checked program: every name resolved and every unit known. This is what the engine runs.

use std::sync::Arc;

use regex::Regex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::ast::{Given, Operator, TestFiles, Verdict};
use super::experiment::Experiment;
use super::rating::{Drive, Rating, built_in_ratings};
use super::reader::DeclaredReader;
use super::references::References;
use super::runtime::{Runtime, built_in_runtimes};
use super::source::{Place, SourceFile};
use super::technique::Technique;
use crate::model::{Activity, KindId, MetricId, Origin, RelationId, Unit, ValueType, Vocabulary};

/// The built-in one is [saved](super::saved) without the fields that only users' files fill.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Program {
    /// The built-in files and then the user's. A place refers to one by its index.
    #[serde(skip)]
    pub files: Vec<SourceFile>,
    /// Which of those files name which.
    #[serde(skip)]
    pub references: References,
    pub vocabulary: Vocabulary,
    pub constants: Vec<Constant>,
    /// One body for each function and each list of argument types that it is called with.
    pub functions: Vec<Expr>,
    /// What a metric is when nothing measured it. The entity is variable 0.
    pub formulas: FxHashMap<MetricId, Expr>,
    /// The line that introduces an entity at the top of a report.
    pub summaries: Vec<(KindId, Template)>,
    pub properties: Vec<Property>,
    /// The ids of the built-in properties that a user's have replaced.
    pub replaced: Vec<String>,
    pub limits: Vec<Limit>,
    pub techniques: Vec<Technique>,
    pub experiments: Vec<Experiment>,
    #[serde(skip)]
    pub user_runtimes: Vec<Arc<Runtime>>,
    #[serde(skip)]
    pub user_ratings: Vec<Arc<Rating>>,
    #[serde(skip)]
    pub user_readers: Vec<Arc<DeclaredReader>>,
    /// Tests that stand outside any property.
    #[serde(skip)]
    pub tests: Vec<Test>,
    /// Expressions from the command line. Variable 0 is the run, or the entity in turn.
    pub queries: Vec<Expr>,
    /// Warnings about the rule files, ready to print.
    pub warnings: Vec<String>,
    /// Warnings about the expressions from the command line, ready to print.
    pub query_warnings: Vec<String>,
}

impl Program {
    /// The user's come first, so that their patterns win a tie.
    pub fn runtimes(&self) -> impl Iterator<Item = &Runtime> {
        self.user_runtimes.iter().map(Arc::as_ref).chain(built_in_runtimes())
    }

    /// The first that fits. The user's come before the built-in ones.
    pub fn rating_of(&self, drive: Drive<'_>) -> Option<&Rating> {
        // Each built-in rating is for a type of instance or of volume.
        let is_in_cloud = drive.instance_type.or(drive.volume_type).is_some();
        let built_in = if is_in_cloud { built_in_ratings() } else { &[] };
        self.user_ratings.iter().map(Arc::as_ref).chain(built_in).find(|rating| rating.fits(drive))
    }

    pub fn property(&self, id: &str, subject: KindId) -> Option<&Property> {
        self.properties
            .iter()
            .find(|property| property.id == id && property.signature.subject == subject)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Constant {
    pub name: String,
    pub origin: Origin,
    pub value: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Type {
    Number(Unit),
    /// A number that adds up over time, and so has a rate.
    Count(Unit),
    /// A bare `0`, which fits any unit.
    Zero,
    /// `unknown`, which fits anything.
    Unknown,
    Bool,
    Text,
    Entity(KindId),
    Set(KindId),
}

impl Type {
    pub fn unit(self) -> Option<Unit> {
        match self {
            Self::Number(unit) | Self::Count(unit) => Some(unit),
            Self::Zero => Some(Unit::PLAIN),
            _ => None,
        }
    }
}

impl From<ValueType> for Type {
    fn from(value: ValueType) -> Self {
        match value {
            ValueType::Number(unit) => Self::Number(unit),
            ValueType::Bool => Self::Bool,
            ValueType::Text => Self::Text,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Expr {
    pub op: Op,
    pub ty: Type,
    /// How deep evaluation recurses below here, through functions and formulas too.
    pub depth: usize,
    /// It is `None` for an expression that the checker put in.
    pub place: Option<Place>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Op {
    /// Truth is 1 or 0, and NaN is unknown.
    Number(f64),
    Text(String),
    /// An index into [`Program::constants`].
    Constant(usize),
    /// Counted from the outermost variable of the property, function or formula.
    Variable(usize),
    /// The run itself.
    Experiment,
    /// Every entity of a kind.
    All(KindId),
    /// An entity's id, as text.
    Id(Box<Expr>),
    Metric(Box<Expr>, MetricId),
    /// The entities that a relation leads to from an entity or a set.
    Follow(Box<Expr>, RelationId),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Builtin(Builtin, Vec<Expr>),
    /// Whether the pattern is found in a text.
    Matches(#[serde(with = "super::saved::pattern")] Box<Regex>, Box<Expr>),
    /// An index into [`Program::functions`], and the arguments.
    Call(usize, Vec<Expr>),
    Over(Box<Over>),
    OverTime(TimeReduction, Vec<Expr>),
    /// The members that pass the filter.
    Subset(Box<Over>),
    /// The member of a set that has just one.
    Only(Box<Expr>),
    /// What the rule with this id found on a subject.
    Result(Aspect, String, Box<Expr>),
    /// An expression's values in the baseline's runs, reduced to one.
    Baseline(Reduction, Box<Expr>),
}

/// The part of a rule's result that another rule reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Aspect {
    Condition,
    Confidence,
    Severity,
}

/// An aggregate over entities. The member is the next variable.
#[derive(Debug, Serialize, Deserialize)]
pub struct Over {
    pub reduction: Reduction,
    /// Members without a value are left out, where they would make the result unknown.
    pub known_only: bool,
    pub set: Expr,
    pub filter: Option<Expr>,
    pub body: Expr,
    /// A percentile's rank. It does not see the member.
    pub rank: Option<Expr>,
}

/// An operation on values. docs/language.md describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Builtin {
    Not,
    Negate,
    /// `if`, with its test and its two values as arguments.
    Choice,
    Known,
    Rate,
    Min,
    Max,
    Abs,
    Ceil,
    Floor,
    Sqrt,
    Log,
    Power,
    Lookup,
    /// `in`, with the value and then the choices as arguments.
    OneOf,
    /// A value as it was some time earlier.
    Offset,
}

/// How the values of several entities or runs become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reduction {
    Sum,
    Min,
    Max,
    Average,
    Median,
    Percentile,
    /// The standard deviation of the members themselves, not of a sample of them.
    Deviation,
    Count,
    Exists,
    ForAll,
    /// The first member that passes the test.
    First,
}

/// How the samples of a value become one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TimeReduction {
    /// The mean before the one step that fits the samples best.
    BeforeStep,
    /// The mean after that step.
    AfterStep,
    /// The time before that step.
    TimeToStep,
    Min,
    Max,
    Average,
    Median,
    Percentile,
    Deviation,
    /// The slope of the straight line that fits the samples best.
    Trend,
    /// The longest unbroken time for which a condition holds.
    Longest,
    /// The share of the time for which a condition holds.
    Share,
    Count,
}

/// The variables of a property or limit: its parameters, then its lets.
#[derive(Debug, Serialize, Deserialize)]
pub struct Signature {
    pub subject: KindId,
    /// The name and the type of each. The first is the subject.
    pub parameters: Vec<(String, Type)>,
    /// The sets that the parameters after the subject range over.
    pub ranges: Vec<Expr>,
    pub lets: Vec<Let>,
    pub applies: Option<Expr>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Let {
    pub name: String,
    /// The value's type, with the display unit that the `let` states.
    pub ty: Type,
    pub value: Expr,
}

/// A rule: a condition that is checked on each entity of one kind.
#[derive(Debug, Serialize, Deserialize)]
pub struct Property {
    pub id: String,
    pub doc: String,
    pub origin: Origin,
    pub place: Place,
    pub signature: Signature,
    /// Where its thresholds come from.
    pub source: Option<String>,
    /// What would supply the data that it lacks.
    pub how: Option<Template>,
    /// The word under which a brief report groups it if it could not be checked.
    pub topic: Option<String>,
    pub tags: Vec<String>,
    /// Its kinds of evidence, the best first. There is at least one.
    pub cases: Vec<Case>,
    #[serde(skip)]
    pub tests: Vec<Test>,
}

/// How one kind of evidence decides a property, and what a finding from it says.
#[derive(Debug, Serialize, Deserialize)]
pub struct Case {
    pub name: Option<String>,
    /// The case is passed over unless this is true.
    pub when: Option<Expr>,
    pub condition: Expr,
    pub confidence: Expr,
    pub severity: Expr,
    pub gain: Option<Expr>,
    /// The factor by which the time lost, against the time that would remain, may be out.
    pub gain_spread: Option<Expr>,
    pub level: Option<Level>,
    /// Multiplies the confidence of the run's other findings.
    pub discounts: Option<Expr>,
    /// Marks the finding as unsized, and says what would size it.
    pub sizing: Option<Template>,
    pub title: Option<Template>,
    pub advice: Option<Template>,
    /// When it holds, for a rule whose data has no samples to tell.
    pub from: Option<Expr>,
    pub until: Option<Expr>,
    /// The activities whose stacks say where in the program the problem is.
    pub activities: Vec<Activity>,
    pub explains: Vec<Target>,
    pub silences: Vec<Target>,
    pub lifts: Vec<Target>,
}

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Severity x confidence under 0.10.
    Low,
    /// From 0.10.
    Medium,
    /// From 0.30.
    High,
}

impl Level {
    pub(crate) const ALL: [Self; 3] = [Self::Low, Self::Medium, Self::High];

    /// `low`, `medium` or `high`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

/// Another rule or a limit, on some entities.
#[derive(Debug, Serialize, Deserialize)]
pub struct Target {
    pub id: String,
    pub on: Expr,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Template {
    pub text: String,
    /// Each dotted name that the text uses, with its value.
    pub variables: Vec<(String, Expr)>,
}

/// A resource with a capacity, and the load on it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Limit {
    pub id: String,
    pub signature: Signature,
    pub title: Option<Template>,
    pub load: Expr,
    pub capacity: Expr,
    /// What the load and the capacity count, such as `CPUs`, if they are plain numbers.
    pub unit: Option<String>,
}

#[derive(Debug)]
pub struct Test {
    pub name: String,
    pub place: Place,
    pub given: Vec<Setting>,
    pub files: TestFiles,
    pub verdict: Option<Verdict>,
    /// A further condition. It sees the property's variables, then [`Test::RESULTS`].
    pub check: Option<Expr>,
}

impl Test {
    /// The variables that hold what the property found.
    pub const RESULTS: [(&str, Type); 5] = [
        ("severity", Type::Number(Unit::PLAIN)),
        ("confidence", Type::Number(Unit::PLAIN)),
        ("gain", Type::Number(Unit::PLAIN)),
        ("level", Type::Text),
        ("evidence", Type::Text),
    ];
}

/// A value that a test gives to one metric of one entity.
#[derive(Debug)]
pub struct Setting {
    /// It is for the baseline, not for the run itself.
    pub in_baseline: bool,
    /// The entity to start from: its kind and its number among those of the test.
    pub start: (KindId, usize),
    /// The relations that lead on from there, each with the number of the entity that it reaches.
    pub hops: Vec<(RelationId, usize)>,
    pub metric: MetricId,
    pub value: Given<Expr>,
}
