//! Two sets of runs side by side. Subjects are matched by their role, so the two may be on different machines.

mod findings;
mod results;
mod settings;

pub use findings::{Shift, Standing, Trajectory};
pub use results::Outcome;
pub use settings::Difference;

use super::eval::Evaluator;
use super::{Data, Diagnosis, Shown};
use crate::lang::Program;
use crate::model::{EntityId, kinds};

pub struct Compared {
    /// The workload's main result comes first.
    pub results: Vec<Outcome>,
    pub findings: Vec<Trajectory>,
    pub settings: Vec<Difference>,
}

struct Side<'p> {
    runs: Vec<Evaluator<'p>>,
    diagnosis: &'p Diagnosis,
}

/// Before, then after.
pub fn compare<'p>(program: &'p Program, sides: [(&'p Data, &'p Diagnosis); 2]) -> Compared {
    let sides = sides.map(|(data, diagnosis)| Side {
        runs: data.runs.iter().map(|run| Evaluator::new(program, run, &data.overrides)).collect(),
        diagnosis,
    });
    let results = results::results(&sides);
    let gain = results.first().map_or(1.0, |result| result.gain.value);
    Compared {
        findings: findings::trajectories(&sides, gain),
        settings: settings::differences(&sides),
        results,
    }
}

/// What tells an entity from others of its kind on any machine. It is empty where nothing does.
fn role(run: &Evaluator<'_>, entity: EntityId) -> String {
    let key = run.run.key(entity);
    match (key.kind.as_str(), run.named(entity, "name")) {
        (kinds::HOST, _) => String::new(),
        (kinds::JOB | kinds::TRANSFER | kinds::TASK | kinds::FLOW, _) => {
            let alone =
                run.all(&key.kind).iter().all(|&other| run.run.key(other).stem() == key.stem());
            if alone { String::new() } else { key.stem().into() }
        }
        (_, Shown::Text(name)) => name,
        _ => String::new(),
    }
}
