//! The wait-for graph, unfolded into trees. A side that several wait for is followed only once.

use std::collections::HashSet;

use serde::Serialize;

use crate::analysis::figures::WaitEdge;

const MAX_EDGES: usize = 24;
/// A shorter wait is left out, unless it is on the chain.
const LEAST_SHARE: f64 = 0.05;

#[derive(Serialize)]
pub struct Waiter<'r> {
    name: &'r str,
    /// What it did while it was waited for.
    doing: Option<&'r str>,
    is_on_chain: bool,
    waits: Vec<Wait<'r>>,
}

#[derive(Serialize)]
struct Wait<'r> {
    share: f64,
    through: &'r str,
    awaited: Waiter<'r>,
}

/// The tree with the chain that matters comes first.
pub fn graph(all: &[WaitEdge]) -> Vec<Waiter<'_>> {
    let is_worth_showing = |edge: &&WaitEdge| edge.is_on_chain || edge.share >= LEAST_SHARE;
    let mut edges: Vec<&WaitEdge> = all.iter().filter(is_worth_showing).collect();
    edges.sort_by(|first, second| {
        second.is_on_chain.cmp(&first.is_on_chain).then(second.share.total_cmp(&first.share))
    });
    edges.truncate(MAX_EDGES);
    // That a shell waits for its child is no news.
    if edges.iter().all(|edge| edge.through == "child" && !edge.is_on_chain) {
        return Vec::new();
    }

    let is_awaited = |edge: &WaitEdge| {
        let mut alike = edges.iter().filter(|other| other.is_on_chain || !edge.is_on_chain);
        alike.any(|other| other.awaited == edge.waiter)
    };
    let mut starts = edges.clone();
    starts.sort_by_key(|edge| (!edge.is_on_chain, is_awaited(edge)));
    let mut followed = HashSet::new();
    let mut trees = Vec::new();
    for edge in starts {
        let waits = waits_of(&edge.waiter, &edges, &mut followed);
        if !waits.is_empty() {
            let is_on_chain = edge.is_on_chain;
            trees.push(Waiter { name: &edge.waiter, doing: None, is_on_chain, waits });
        }
    }
    trees
}

fn waits_of<'r>(
    name: &'r str,
    edges: &[&'r WaitEdge],
    followed: &mut HashSet<&'r str>,
) -> Vec<Wait<'r>> {
    if !followed.insert(name) {
        return Vec::new();
    }
    let mut waits = Vec::new();
    for edge in edges.iter().filter(|edge| edge.waiter == name) {
        let awaited = Waiter {
            name: &edge.awaited,
            doing: edge.doing.as_deref(),
            is_on_chain: edge.is_on_chain,
            waits: waits_of(&edge.awaited, edges, followed),
        };
        waits.push(Wait { share: edge.share, through: &edge.through, awaited });
    }
    waits
}
