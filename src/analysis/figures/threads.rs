//! What each thread spent its time on.

use crate::engine::Evaluator;
use crate::lang::figures::TABLE;
use crate::model::{EntityId, kind, metric};

const MAX_THREADS: usize = 24;

#[derive(Clone, Debug, Default)]
pub struct Budgets {
    /// The threads that were least idle, in that order.
    pub threads: Vec<Budget>,
    /// How many more there are.
    pub others: usize,
}

#[derive(Clone, Debug)]
pub struct Budget {
    pub name: String,
    /// One for each colour of the table's `budget`.
    pub seconds: Vec<f64>,
}

impl Budgets {
    pub fn of(evaluator: &Evaluator<'_>) -> Self {
        let all = evaluator.all(kind::THREAD).iter();
        let mut threads: Vec<Budget> = all.filter_map(|&id| Budget::of(evaluator, id)).collect();
        threads.sort_by(|first, second| second.not_idle().total_cmp(&first.not_idle()));
        let others = threads.len().saturating_sub(MAX_THREADS);
        threads.truncate(MAX_THREADS);
        Self { threads, others }
    }
}

impl Budget {
    /// `None` if the thread's time was not divided among activities.
    fn of(evaluator: &Evaluator<'_>, thread: EntityId) -> Option<Self> {
        evaluator.quantity(thread, metric::COMPUTING_TIME)?;
        let time_in = |name: &String| Some(evaluator.called(thread, name).quantity()?.value);
        let total_of = |names: &Vec<String>| names.iter().filter_map(time_in).sum();
        let id = evaluator.run.key(thread).id();
        let name = evaluator.named(thread, metric::NAME).into_text().unwrap_or("thread".into());
        let seconds = TABLE.budget.values().map(total_of).collect();
        Some(Self { name: format!("{name} {id}"), seconds }).filter(|found| found.total() > 0.0)
    }

    pub fn total(&self) -> f64 {
        self.seconds.iter().sum()
    }

    fn not_idle(&self) -> f64 {
        self.total() - self.seconds.last().unwrap_or(&0.0)
    }
}
