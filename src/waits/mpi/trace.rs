//! An MPI program's calls and messages, whichever tracer recorded them.

use std::collections::HashMap;

use indexmap::IndexSet;

use crate::model::{EntityKey, kind};

pub struct Trace {
    pub names: Names,
    /// The file and the line at which a region begins, for those whose definition says.
    pub places: HashMap<NameId, (String, u64)>,
    /// Elsewhere in this module a rank is an index into this list, which need not be its number.
    pub ranks: Vec<Rank>,
}

impl Trace {
    pub(super) fn call(&self, id: CallId) -> &Call {
        &self.ranks[id.rank].calls[id.index]
    }
}

/// The names of regions, calls and communicators, each stored once.
#[derive(Default)]
pub struct Names(IndexSet<String>);

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NameId(u32);

impl Names {
    pub fn intern(&mut self, name: &str) -> NameId {
        let index = match self.0.get_index_of(name) {
            Some(index) => index,
            None => self.0.insert_full(name.into()).0,
        };
        NameId(index as u32)
    }

    pub fn text(&self, id: NameId) -> &str {
        &self.0[id.0 as usize]
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (NameId, &str)> {
        (0..).map(NameId).zip(self.0.iter().map(String::as_str))
    }
}

/// Its times are in seconds. They are by its own clock until the clocks have been aligned.
#[derive(Default)]
pub struct Rank {
    /// Its rank in `MPI_COMM_WORLD`.
    pub number: u64,
    /// The id by which its peers' messages name it.
    pub location: u64,
    /// When `MPI_Init` returned.
    pub start: f64,
    /// When `MPI_Finalize` was called.
    pub end: f64,
    /// In the order in which they were made.
    pub calls: Vec<Call>,
    pub sends: Vec<MessageEnd>,
    pub receives: Vec<MessageEnd>,
    /// The receives that a wait completed without saying who had sent the message.
    pub anonymous_receives: Vec<Operation>,
    pub collectives: Vec<CollectiveCall>,
}

impl Rank {
    pub(super) fn entity(&self) -> EntityKey {
        EntityKey::new(kind::RANK, self.number)
    }

    pub(super) fn duration(&self) -> f64 {
        self.end - self.start
    }

    /// The indexes of the calls that began or completed a send or a receive.
    pub(super) fn message_calls(&self) -> IndexSet<usize> {
        let named = self.sends.iter().chain(&self.receives).map(|end| &end.operation);
        let operations = named.chain(&self.anonymous_receives);
        operations.flat_map(|operation| [operation.began, operation.completed]).collect()
    }
}

/// One call of an MPI function.
pub struct Call {
    pub name: NameId,
    /// The program's innermost region around the call.
    pub region: Option<NameId>,
    pub enter: f64,
    pub leave: f64,
}

impl Call {
    pub(super) fn duration(&self) -> f64 {
        self.leave - self.enter
    }
}

/// A call among those of all ranks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CallId {
    pub rank: usize,
    /// Its index in [`Rank::calls`].
    pub index: usize,
}

/// A send or a receive, as indexes in [`Rank::calls`]. A blocking call is both of them.
#[derive(Clone, Copy)]
pub struct Operation {
    pub began: usize,
    pub completed: usize,
}

/// A message, as one of its two ranks saw it.
pub struct MessageEnd {
    /// `None` for a peer that is no rank, such as `MPI_PROC_NULL`.
    pub peer_location: Option<u64>,
    pub communicator: NameId,
    pub tag: Option<u64>,
    pub bytes: u64,
    pub operation: Operation,
}

pub struct CollectiveCall {
    /// An index in [`Rank::calls`].
    pub call: usize,
    pub communicator: NameId,
}
