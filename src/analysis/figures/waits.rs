//! Who waits for whom: the processes of a run, or the ranks of an MPI trace.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::engine::{Evaluator, first_greatest};
use crate::model::{EntityId, kind, metric, relation};

#[derive(Clone, Debug)]
pub struct WaitEdge {
    pub waiter: String,
    pub awaited: String,
    /// The share of the waiter's time.
    pub share: f64,
    /// A dependency's `through`, or an MPI call.
    pub through: String,
    /// What the awaited side did meanwhile, as in "is computing".
    pub doing: Option<String>,
    /// It is a link of the chain that holds the run back.
    pub is_on_chain: bool,
}

/// `subjects` are those of the findings, in their order.
pub fn edges(evaluator: &Evaluator<'_>, subjects: &[EntityId]) -> Vec<WaitEdge> {
    let mut edges = between_processes(evaluator);
    edges.extend(between_ranks(evaluator, subjects));
    edges
}

fn between_processes(evaluator: &Evaluator<'_>) -> Vec<WaitEdge> {
    let all = evaluator.all(kind::DEPENDENCY);
    let mut chain = HashSet::new();
    let mut links: Vec<EntityId> =
        all.iter().copied().filter(|&link| evaluator.is(link, metric::IS_MAIN)).collect();
    while let Some(link) = links.pop() {
        if chain.insert(link) && evaluator.is(link, metric::LEADS_ON) {
            links.extend(evaluator.related(link, relation::NEXT));
        }
    }
    let edge = |&link: &EntityId| {
        let text = |name| evaluator.named(link, name).into_text();
        Some(WaitEdge {
            waiter: text(metric::WAITER_NAME)?,
            awaited: text(metric::LABEL)?,
            share: evaluator.quantity(link, metric::SHARE)?.value,
            through: text(metric::THROUGH)?,
            doing: text(metric::DOING),
            is_on_chain: chain.contains(&link),
        })
    };
    all.iter().filter_map(edge).collect()
}

/// The chain starts at the rank of the highest finding, and follows each rank's longest wait.
fn between_ranks(evaluator: &Evaluator<'_>, subjects: &[EntityId]) -> Vec<WaitEdge> {
    let name = |rank: EntityId| format!("rank {}", evaluator.run.key(rank).id());
    let mut edges: IndexMap<(EntityId, EntityId, String), f64> = IndexMap::new();
    for &wait in evaluator.all(kind::WAIT) {
        if let Some(rank) = evaluator.related(wait, relation::RANK).pop()
            && let Some(peer) = evaluator.related(wait, relation::PEER).pop()
            && let Some(call) = evaluator.named(wait, metric::CALL).into_text()
            && let Some(time) = evaluator.quantity(wait, metric::TIME)
            && let Some(duration) = evaluator.quantity(rank, metric::DURATION)
        {
            *edges.entry((rank, peer, call)).or_default() += time.value / duration.value;
        }
    }
    let mut chain = Vec::new();
    let mut waiter = subjects.iter().copied().find(|&id| evaluator.run.key(id).kind == kind::RANK);
    let mut least_share = 0.0;
    let mut visited = HashSet::new();
    while let Some(rank) = waiter.take().filter(|&rank| visited.insert(rank)) {
        let own = edges.iter().filter(|((from, ..), share)| *from == rank && **share > least_share);
        if let Some((key, share)) = first_greatest(own, |(_, share)| **share) {
            chain.push(key.clone());
            waiter = Some(key.1);
            // A rank passes a delay on only if its own wait is most of that delay.
            least_share = share / 2.0;
        }
    }
    let edge = |(key, share): ((EntityId, EntityId, String), f64)| WaitEdge {
        waiter: name(key.0),
        awaited: name(key.1),
        share,
        is_on_chain: chain.contains(&key),
        through: key.2,
        doing: None,
    };
    edges.into_iter().map(edge).collect()
}
