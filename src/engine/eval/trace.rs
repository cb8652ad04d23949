//! Where a value came from: the readings behind it, or the ones that it lacks.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::model::{EntityId, MetricId};

/// A tree that merges in constant time. It is walked only for the values that are reported.
#[derive(Clone, Debug, Default)]
pub struct Trace(Option<Rc<Node>>);

#[derive(Debug)]
pub enum Node {
    Read(EntityId, MetricId),
    Missing(MetricId),
    AssumedJoin,
    NoBaseline,
    /// A value has one figure for the whole run, where its course over time is needed.
    NoSamples,
    Both(Trace, Trace),
}

/// What a trace holds, each thing once.
#[derive(Debug, Default)]
pub struct Sources {
    pub read: BTreeSet<(EntityId, MetricId)>,
    /// In the order that the rule asks for them.
    pub missing: Vec<MetricId>,
    pub assumed_join: bool,
    pub no_baseline: bool,
    pub no_samples: bool,
}

impl Trace {
    pub const EMPTY: Self = Self(None);

    pub fn of(node: Node) -> Self {
        Self(Some(Rc::new(node)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn and(self, other: Self) -> Self {
        match (&self.0, &other.0) {
            (None, _) => other,
            (_, None) => self,
            _ => Self::of(Node::Both(self, other)),
        }
    }

    pub fn add(&mut self, other: Self) {
        *self = std::mem::take(self).and(other);
    }

    pub fn sources(&self) -> Sources {
        let mut sources = Sources::default();
        // A cached value's trace is a branch of many others, and is walked only once.
        let mut visited = FxHashSet::default();
        let mut pending: Vec<&Rc<Node>> = self.0.iter().collect();
        while let Some(node) = pending.pop() {
            if !visited.insert(Rc::as_ptr(node)) {
                continue;
            }
            match &**node {
                Node::Read(entity, metric) => {
                    sources.read.insert((*entity, *metric));
                }
                Node::Missing(metric) if sources.missing.contains(metric) => {}
                Node::Missing(metric) => sources.missing.push(*metric),
                Node::NoBaseline => sources.no_baseline = true,
                Node::NoSamples => sources.no_samples = true,
                Node::AssumedJoin => sources.assumed_join = true,
                Node::Both(left, right) => pending.extend(right.0.iter().chain(&left.0)),
            }
        }
        sources
    }
}

impl Drop for Trace {
    /// A sum over thousands of entities is a chain that long, so it is unlinked without recursion.
    fn drop(&mut self) {
        let mut next = self.0.take();
        while let Some(Node::Both(mut left, _)) = next.and_then(Rc::into_inner) {
            next = left.0.take();
        }
    }
}

impl Sources {
    pub fn trace(&self) -> Trace {
        let mut trace = Trace::EMPTY;
        for &(entity, metric) in &self.read {
            trace.add(Trace::of(Node::Read(entity, metric)));
        }
        for &metric in &self.missing {
            trace.add(Trace::of(Node::Missing(metric)));
        }
        if self.no_baseline {
            trace.add(Trace::of(Node::NoBaseline));
        }
        if self.no_samples {
            trace.add(Trace::of(Node::NoSamples));
        }
        if self.assumed_join {
            trace.add(Trace::of(Node::AssumedJoin));
        }
        trace
    }
}
