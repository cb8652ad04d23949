//! Seeded random formulas, against an evaluator that takes one entity and one sample at a time.
//!
//! xio works on whole columns, cuts them to a window, and shares aggregates and calls between
//! subjects. None of that may change a value.

use std::fmt::Write;
use std::ops::Range;

use crate::support::{Folder, Random};

/// Enough for aggregates to be shared.
const ENTITIES: usize = 36;
const SAMPLES: usize = 6;
const FORMULAS: usize = 150;
/// The most aggregates over entities that may lie inside each other.
const MAX_VARIABLES: usize = 3;

enum Formula {
    Number(f64),
    /// The load of the entity in the variable at this index.
    Load(usize),
    /// That load times the highest of all, by a function.
    Scaled(usize),
    Sum(Box<[Self; 2]>),
    Product(Box<[Self; 2]>),
    /// The second if the first is over the threshold, and else the third.
    Choice(Box<[Self; 3]>),
    /// The first, over the entities for which the second is over the threshold.
    Total(Box<[Self; 2]>),
    Highest(Box<Self>),
    MeanOverTime(Box<Self>),
    PeakOverTime(Box<Self>),
}

/// No sum or product of the loads comes within rounding of it.
const THRESHOLD: f64 = 4.567_891;

impl Formula {
    fn random(random: &mut Random, depth: usize, variables: usize) -> Self {
        let choices = if variables < MAX_VARIABLES { 10 } else { 8 };
        let choice = if depth == 0 { random.below(3) } else { random.below(choices) };
        let (number, variable) = (random.below(8) as f64, random.below(variables));
        let mut part = |variables| Self::random(random, depth - 1, variables);
        match choice {
            0 => Self::Number(number),
            1 => Self::Load(variable),
            2 => Self::Scaled(variable),
            3 => Self::Sum([variables; 2].map(part).into()),
            4 => Self::Product([variables; 2].map(part).into()),
            5 => Self::Choice([variables; 3].map(part).into()),
            6 => Self::MeanOverTime(part(variables).into()),
            7 => Self::PeakOverTime(part(variables).into()),
            8 => Self::Total([variables + 1; 2].map(part).into()),
            _ => Self::Highest(part(variables + 1).into()),
        }
    }

    fn text(&self, variables: usize) -> String {
        let name = |index: &usize| if *index == 0 { "self".into() } else { format!("v{index}") };
        let text = |part: &Self| part.text(variables);
        let inner = |part: &Self| part.text(variables + 1);
        let members = format!("where v{variables} in Shard");
        match self {
            Self::Number(number) => number.to_string(),
            Self::Load(index) => format!("{}.load", name(index)),
            Self::Scaled(index) => format!("scaled({})", name(index)),
            Self::Sum(parts) => format!("({} + {})", text(&parts[0]), text(&parts[1])),
            Self::Product(parts) => format!("({} * {})", text(&parts[0]), text(&parts[1])),
            Self::Choice(parts) => {
                let [test, yes, no] = parts.each_ref().map(text);
                format!("(if {test} > {THRESHOLD} then {yes} else {no})")
            }
            Self::Total(parts) => {
                format!(
                    "sum({} {members} with {} > {THRESHOLD})",
                    inner(&parts[0]),
                    inner(&parts[1])
                )
            }
            Self::Highest(part) => format!("max({} {members})", inner(part)),
            Self::MeanOverTime(part) => format!("avg_over_time({})", text(part)),
            Self::PeakOverTime(part) => format!("max_over_time({})", text(part)),
        }
    }
}

/// Where a formula is worked out.
#[derive(Clone)]
struct Place<'l> {
    loads: &'l [[f64; SAMPLES]],
    window: Range<usize>,
    /// The samples that a load is the mean of: the window's, or one of them.
    samples: Range<usize>,
    entities: Vec<usize>,
}

impl Place<'_> {
    fn load(&self, entity: usize) -> f64 {
        self.loads[entity][self.samples.clone()].iter().sum::<f64>() / self.samples.len() as f64
    }

    fn value(&self, formula: &Formula) -> f64 {
        let members = (0..ENTITIES).map(|member| Self {
            entities: [&self.entities[..], &[member]].concat(),
            ..self.clone()
        });
        let samples =
            self.window.clone().map(|sample| Self { samples: sample..sample + 1, ..self.clone() });
        match formula {
            Formula::Number(number) => *number,
            Formula::Load(index) => self.load(self.entities[*index]),
            Formula::Scaled(index) => {
                let highest = (0..ENTITIES).map(|entity| self.load(entity)).fold(0.0, f64::max);
                self.load(self.entities[*index]) * highest
            }
            Formula::Sum(parts) => self.value(&parts[0]) + self.value(&parts[1]),
            Formula::Product(parts) => self.value(&parts[0]) * self.value(&parts[1]),
            Formula::Choice(parts) if self.value(&parts[0]) > THRESHOLD => self.value(&parts[1]),
            Formula::Choice(parts) => self.value(&parts[2]),
            Formula::Total(parts) => {
                let wanted = members.filter(|member| member.value(&parts[1]) > THRESHOLD);
                wanted.map(|member| member.value(&parts[0])).sum()
            }
            Formula::Highest(part) => members.map(|member| member.value(part)).fold(0.0, f64::max),
            Formula::MeanOverTime(part) => {
                samples.map(|sample| sample.value(part)).sum::<f64>() / self.window.len() as f64
            }
            Formula::PeakOverTime(part) => samples.map(|one| one.value(part)).fold(0.0, f64::max),
        }
    }
}

#[test]
fn random_formulas_have_the_values_that_a_plain_evaluator_gives() {
    let mut random = Random(7);
    let loads = [(); ENTITIES].map(|()| [(); SAMPLES].map(|()| 1.0 + random.below(9) as f64));
    let mut csv = String::from("time,entity,metric,value\n");
    for sample in 0..SAMPLES {
        for (entity, load) in loads.iter().enumerate() {
            writeln!(csv, "{},shard:{entity},load,{}", sample + 1, load[sample]).unwrap();
        }
    }
    let formulas = [(); FORMULAS].map(|()| Formula::random(&mut random, 3, 1));
    let mut rules = String::from(
        "function scaled(Shard shard) = shard.load * max(other.load where other in Shard);
         entity Shard { gauge load: count;\n",
    );
    for (index, formula) in formulas.iter().enumerate() {
        // A formula is listed only if it rests on a reading.
        writeln!(rules, "gauge f{index}: count = 0 * load + {};", formula.text(1)).unwrap();
    }
    let folder = Folder::with(&[("run.csv", &csv), ("shards.asl", &(rules + "}"))]);

    for window in [0..SAMPLES, 2..5] {
        let span = format!("--from {} --to {}", window.start, window.end);
        let command = format!("metrics run.csv --rules shards.asl --format json {span}");
        let found = folder.xio(&command).exits(0).json();
        for entity in [0, 17, ENTITIES - 1] {
            let (samples, entities) = (window.clone(), vec![entity]);
            let place = Place { loads: &loads, window: window.clone(), samples, entities };
            for (index, formula) in formulas.iter().enumerate() {
                let expected = place.value(formula);
                let value = found.metric(&format!("shard:{entity}"), &format!("f{index}"));
                let is_same = (value - expected).abs() <= 1e-9 * expected;
                assert!(is_same, "{} {span}: {value}, not {expected}", formula.text(1));
            }
        }
    }
}
