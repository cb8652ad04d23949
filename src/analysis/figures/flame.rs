//! The time of a run's call stacks as one tree: by process, then by activity, then by call.

use indexmap::IndexMap;

use crate::engine::Evaluator;
use crate::lang::figures::TABLE;
use crate::model::{Activity, Location, Stack, Stacks};

/// Its nodes are in one list, so that no depth of stack is a depth of recursion.
#[derive(Clone, Debug)]
pub struct CallTree {
    /// The first is the root.
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    /// The index of its colour in the table's `budget`. A process has none.
    pub colour: Option<usize>,
    /// Thread time, in the earlier run of a comparison and in this run.
    pub seconds_before: f64,
    pub seconds: f64,
    /// The index of each, by its name.
    pub children: IndexMap<String, usize>,
}

impl CallTree {
    /// `None` if the run has no stacks.
    pub fn of(evaluator: &Evaluator<'_>) -> Option<Self> {
        let mut tree = Self { nodes: vec![Node::default()] };
        for stacks in &evaluator.run.stacks {
            let mut totals = vec![0.0; stacks.stacks.len()];
            for time in stacks.times.iter().filter(|time| time.span.seconds() > 0.0) {
                let judged = time.span.shared(evaluator.span()).seconds() / time.span.seconds();
                totals[time.stack] += time.seconds * judged;
            }
            for (stack, seconds) in stacks.stacks.iter().zip(totals) {
                tree.add(evaluator, stacks, stack, seconds);
            }
        }
        (tree.nodes[0].seconds > 0.0).then_some(tree)
    }

    fn add(&mut self, evaluator: &Evaluator<'_>, stacks: &Stacks, stack: &Stack, seconds: f64) {
        let Some(activity) = stack.activity.filter(|_| seconds > 0.0) else { return };
        let colour = colour_of(activity);
        if colour.is_none() {
            return;
        }
        let vocabulary = &evaluator.program.vocabulary;
        let process = evaluator.run.find(&stack.process);
        let name = process.and_then(|process| evaluator.run.name(vocabulary, process));
        let side = if activity.is_on_cpu() { "on" } else { "off" };
        let activity = format!("{} ({side} CPU)", activity.name().replace('_', " "));
        let calls = stack.calls.iter().rev().flat_map(|&call| names(&stacks.locations[call]));

        self.nodes[0].seconds += seconds;
        let mut node = self.child(0, name.map_or_else(|| stack.process.id(), str::to_owned));
        self.nodes[node].seconds += seconds;
        for name in [activity].into_iter().chain(calls) {
            node = self.child(node, name);
            self.nodes[node].seconds += seconds;
            self.nodes[node].colour = colour;
        }
    }

    fn child(&mut self, parent: usize, name: String) -> usize {
        let next = self.nodes.len();
        let child = *self.nodes[parent].children.entry(name).or_insert(next);
        if child == next {
            self.nodes.push(Node::default());
        }
        child
    }

    /// This tree, with the calls of an earlier run added as `seconds_before`.
    pub fn against(&self, earlier: &Self) -> Self {
        let mut both = self.clone();
        let mut pairs = vec![(0, 0)];
        while let Some((own, old)) = pairs.pop() {
            both.nodes[own].seconds_before = earlier.nodes[old].seconds;
            for (name, &old_child) in &earlier.nodes[old].children {
                pairs.push((both.child(own, name.clone()), old_child));
            }
        }
        both
    }
}

/// It is `None` for time with nothing to do.
fn colour_of(activity: Activity) -> Option<usize> {
    let mut colours = TABLE.budget.values();
    let position = colours.position(|names| names.iter().any(|name| *name == activity.metric()))?;
    (position + 1 < TABLE.budget.len()).then_some(position)
}

/// The outermost first. Code without symbols is named after its file.
fn names(location: &Location) -> Vec<String> {
    if location.frames.is_empty() {
        return vec![location.name_of_file()];
    }
    location.frames.iter().rev().map(|frame| frame.function.clone()).collect()
}
