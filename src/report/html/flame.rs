//! A flame graph, with its root at the top. Its frames are listed parents first.

use serde::Serialize;

use super::scale::{percentage, with_unit};
use super::threads::legend;
use crate::analysis::figures::{CallTree, Node};
use crate::model::Unit;
use crate::report::words::percent;

/// The narrowest frames are left out until about this many remain.
const MAX_FRAMES: usize = 1500;
const LEAST_SHARE: f64 = 0.001;
const MAX_DEPTH: usize = 60;
/// The rows of the whole, the process and the activity, which are no calls.
const HEADING_ROWS: usize = 3;
/// Of a long row of calls that each only make the next, the first and this many of the last are shown.
const CALLS_KEPT: usize = 4;
const MAX_UNFOLDED_CALLS: usize = 8;
/// About how many frames a row of calls takes.
const FRAMES_PER_ROW: usize = 3;
const MAX_NAME: usize = 120;
const MAX_FOLDED_NAMES: usize = 400;
/// A frame's time has changed a little, and a lot, at these ratios.
const SMALL_CHANGE: f64 = 1.1;
const LARGE_CHANGE: f64 = 2.0;

#[derive(Serialize)]
pub struct Flame {
    frames: Vec<Frame>,
    rows: usize,
    legend: Vec<(usize, &'static str)>,
}

#[derive(Serialize)]
struct Frame {
    depth: usize,
    left: f64,
    width: f64,
    name: String,
    /// The names of the calls that it stands for, if it stands for several.
    folded: String,
    /// Its time in words.
    time: String,
    class: String,
}

pub fn of_run(tree: &CallTree) -> Flame {
    let total = tree.nodes[0].seconds;
    let colours: Vec<usize> = tree.nodes.iter().filter_map(|node| node.colour).collect();
    let flame = lay_out(tree, &|node| {
        let class = node.colour.map_or(String::new(), |colour| format!("activity-{colour}"));
        (format!("{}, {}", seconds(node.seconds), percent(node.seconds / total)), class)
    });
    Flame { legend: legend(&colours), ..flame }
}

/// A frame is as wide as its time in both runs, so that one which has gone is seen too.
pub fn of_change(tree: &CallTree) -> Flame {
    lay_out(tree, &|node| {
        let class = match node.seconds / node.seconds_before {
            ratio if ratio >= LARGE_CHANGE => "much-longer",
            ratio if ratio >= SMALL_CHANGE => "longer",
            ratio if ratio <= 1.0 / LARGE_CHANGE => "much-shorter",
            ratio if ratio <= 1.0 / SMALL_CHANGE => "shorter",
            _ => "",
        };
        let (before, after) = (seconds(node.seconds_before), seconds(node.seconds));
        (format!("{before} before, {after} after"), class.into())
    })
}

fn seconds(value: f64) -> String {
    with_unit(value, Unit::SECONDS)
}

fn weight(node: &Node) -> f64 {
    node.seconds + node.seconds_before
}

/// A node that is still to be drawn.
struct Pending<'t> {
    name: &'t str,
    node: &'t Node,
    depth: usize,
    /// The weight to its left.
    start: f64,
}

/// `describe` gives a node's time in words, and its class.
fn lay_out(tree: &CallTree, describe: &dyn Fn(&Node) -> (String, String)) -> Flame {
    let total = weight(&tree.nodes[0]);
    let least = least_weight(tree).max(LEAST_SHARE * total);
    let mut frames = Vec::new();
    let mut pending = vec![Pending { name: "all", node: &tree.nodes[0], depth: 0, start: 0.0 }];
    while let Some(Pending { name, node, mut depth, mut start }) = pending.pop() {
        let (names, last) = straight_calls(tree, name, node, depth);
        for (name, folded) in fold(&names).into_iter().take(MAX_DEPTH - depth) {
            let (time, class) = describe(node);
            let (left, width) = (percentage(start / total), percentage(weight(node) / total));
            frames.push(Frame { depth, left, width, name, folded, time, class });
            depth += 1;
        }
        let mut children: Vec<_> =
            last.children.iter().map(|(name, &child)| (name, &tree.nodes[child])).collect();
        children.retain(|(_, child)| weight(child) > least && depth < MAX_DEPTH);
        children.sort_by(|first, second| weight(second.1).total_cmp(&weight(first.1)));
        let first_child = pending.len();
        for (name, node) in children {
            pending.push(Pending { name, node, depth, start });
            start += weight(node);
        }
        pending[first_child..].reverse();
    }
    let rows = frames.iter().map(|frame| frame.depth + 1).max().unwrap_or(0);
    Flame { frames, rows, legend: Vec::new() }
}

/// The weight of the widest frame that there is no room for. A straight row of calls is counted
/// at its end only, since it is folded.
fn least_weight(tree: &CallTree) -> f64 {
    let ends = tree.nodes.iter().filter(|node| only_callee(tree, node).is_none());
    let mut weights: Vec<f64> = ends.map(weight).collect();
    weights.sort_by(|first, second| second.total_cmp(first));
    weights.get(MAX_FRAMES / FRAMES_PER_ROW).copied().unwrap_or(0.0)
}

/// The one function that has all of this one's time.
fn only_callee<'t>(tree: &'t CallTree, node: &'t Node) -> Option<(&'t str, &'t Node)> {
    let (name, &child) = node.children.first().filter(|_| node.children.len() == 1)?;
    let child = &tree.nodes[child];
    (weight(child) >= weight(node) * (1.0 - 1e-9)).then_some((name, child))
}

/// The names from a node down to the first call that does more than make one other, and that call.
fn straight_calls<'t>(
    tree: &'t CallTree,
    name: &'t str,
    mut node: &'t Node,
    depth: usize,
) -> (Vec<&'t str>, &'t Node) {
    let mut names = vec![name];
    while let Some((name, callee)) = only_callee(tree, node).filter(|_| depth >= HEADING_ROWS) {
        names.push(name);
        node = callee;
    }
    (names, node)
}

/// The name of each frame, and the names that it stands for.
fn fold(names: &[&str]) -> Vec<(String, String)> {
    let cut = |text: &str, length| text.chars().take(length).collect::<String>();
    let own = |name: &&str| (cut(name, MAX_NAME), String::new());
    if names.len() <= MAX_UNFOLDED_CALLS {
        return names.iter().map(own).collect();
    }
    let (first, rest) = names.split_at(1);
    let (middle, last) = rest.split_at(rest.len() - CALLS_KEPT);
    let folded = (format!("… {} calls", middle.len()), cut(&middle.join(" → "), MAX_FOLDED_NAMES));
    first.iter().map(own).chain([folded]).chain(last.iter().map(own)).collect()
}
