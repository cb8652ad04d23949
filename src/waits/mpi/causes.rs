//! Finds how long each call waited and for whom, and follows each wait back to its origin: the rank
//! that was late without having waited itself.

use std::collections::BTreeMap;

use super::matching::Matches;
use super::trace::{CallId, NameId, Trace};
use crate::model::{EntityKey, Observations, kind, metric, relation};

/// A peer is taken to have passed a delay on if its own wait was at least this share of the delay.
/// With half, the peer's wait accounts for more of the delay than its work can.
const MIN_SHARE_PASSED_ON: f64 = 0.5;
/// How many of the peer's calls are searched for that wait.
const MAX_CALLS_BACK: usize = 64;

/// Adds a `Wait` entity for each group of like waits.
pub fn add_waits(observations: &mut Observations, trace: &Trace, matches: &Matches) {
    let mut waits = Waits::find(trace, matches);
    let mut groups: BTreeMap<Group, Totals> = BTreeMap::new();
    // In this order, a wait's origin is settled before any wait that it caused asks for it.
    for call in waits.calls_by_end_of_wait() {
        let wait = waits.settle_origin(call);
        let totals = groups.entry(Group::of(trace, call, &wait)).or_default();
        totals.seconds += wait.seconds;
        totals.squared_seconds += wait.seconds * wait.seconds;
    }
    for (number, (group, totals)) in groups.into_iter().enumerate() {
        let entity = EntityKey::new(kind::WAIT, format!("{}-{}#{number}", group.rank, group.peer));
        group.describe(observations, &entity, trace);
        observations.number(&entity, metric::TIME, totals.seconds);
        // This is the mean in which each wait is weighted by its own length.
        observations.number(&entity, metric::TYPICAL, totals.squared_seconds / totals.seconds);
    }
}

/// The part that the late peer played.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Late {
    Collective,
    Receiver,
    Sender,
}

impl Late {
    /// The value of the metric `late`.
    fn name(self) -> &'static str {
        match self {
            Self::Collective => "collective",
            Self::Receiver => "receiver",
            Self::Sender => "sender",
        }
    }
}

/// What one call waited for.
#[derive(Clone, Copy)]
struct Wait {
    late: Late,
    /// The call that it waited for.
    peer: CallId,
    /// The late call at the start of the chain. It is the peer's unless that was held up itself.
    origin: CallId,
    /// When the peer arrived.
    end: f64,
    seconds: f64,
}

struct Waits<'trace> {
    trace: &'trace Trace,
    by_call: BTreeMap<CallId, Wait>,
}

impl<'trace> Waits<'trace> {
    fn find(trace: &'trace Trace, matches: &Matches) -> Self {
        let mut waits = Self { trace, by_call: BTreeMap::new() };
        // A call that sends to a peer and receives from it may wait for both at once. Late senders
        // come first so as to win that tie, since the missing message is the plainer account.
        for message in &matches.messages {
            waits.consider(message.receive_completed(), Late::Sender, message.send_began());
        }
        for message in &matches.messages {
            waits.consider(message.send_completed(), Late::Receiver, message.receive_began());
        }
        for members in &matches.collectives {
            waits.consider_collective(members);
        }
        waits
    }

    /// Each member waited for the last one that arrived before it left.
    fn consider_collective(&mut self, members: &[CallId]) {
        let trace = self.trace;
        let mut by_arrival = members.to_vec();
        by_arrival
            .sort_by(|&left, &right| trace.call(left).enter.total_cmp(&trace.call(right).enter));
        for &member in &by_arrival {
            let left_at = trace.call(member).leave;
            let arrived = by_arrival.partition_point(|&other| trace.call(other).enter <= left_at);
            self.consider(member, Late::Collective, by_arrival[arrived.saturating_sub(1)]);
        }
    }

    /// Records that a call waited for a peer, unless it is known to have waited for a later one.
    fn consider(&mut self, waiter: CallId, late: Late, peer: CallId) {
        let call = self.trace.call(waiter);
        let peer_arrival = self.trace.call(peer).enter;
        if waiter.rank == peer.rank || peer_arrival <= call.enter {
            return;
        }
        // A call that returned before its peer arrived did not wait for it. But a receive cannot
        // return before the send, so there it is the clocks that are wrong.
        if peer_arrival > call.leave && late != Late::Sender {
            return;
        }
        if self.by_call.get(&waiter).is_some_and(|known| known.end >= peer_arrival) {
            return;
        }
        let seconds = (peer_arrival - call.enter).min(call.duration());
        self.by_call.insert(waiter, Wait { late, peer, origin: peer, end: peer_arrival, seconds });
    }

    fn calls_by_end_of_wait(&self) -> Vec<CallId> {
        let mut waits: Vec<_> = self.by_call.iter().collect();
        waits.sort_by(|(_, left), (_, right)| left.end.total_cmp(&right.end));
        waits.into_iter().map(|(&call, _)| call).collect()
    }

    /// If the peer was held up by a wait of its own, this wait takes that one's origin.
    fn settle_origin(&mut self, waiter: CallId) -> Wait {
        let mut wait = self.by_call[&waiter];
        if let Some(cause) = self.wait_that_delayed_peer(waiter, &wait) {
            wait.origin = cause.origin;
            self.by_call.insert(waiter, wait);
        }
        wait
    }

    /// The peer's longest recent wait, if that is long enough to explain why the peer was late.
    fn wait_that_delayed_peer(&self, waiter: CallId, wait: &Wait) -> Option<&Wait> {
        // Recent means since the waiter's previous call, or for as far back as the wait is long.
        let recent_since = match waiter.index.checked_sub(1) {
            Some(index) => {
                let previous_call = self.trace.call(CallId { index, ..waiter });
                previous_call.leave.min(self.trace.call(waiter).enter - wait.seconds)
            }
            None => f64::MIN,
        };
        let earliest =
            CallId { index: wait.peer.index.saturating_sub(MAX_CALLS_BACK), ..wait.peer };
        self.by_call
            .range(earliest..wait.peer)
            .map(|(_, earlier)| earlier)
            .filter(|earlier| earlier.end > recent_since)
            .filter(|earlier| earlier.seconds >= MIN_SHARE_PASSED_ON * wait.seconds)
            .filter(|earlier| earlier.origin.rank != waiter.rank)
            .max_by(|left, right| left.seconds.total_cmp(&right.seconds))
    }
}

/// What the waits that are summed into one entity have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    rank: usize,
    late: Late,
    peer: usize,
    origin: usize,
    call: NameId,
    region: Option<NameId>,
    origin_region: Option<NameId>,
    /// The power of ten of their seconds. It keeps long waits apart from short ones, which may be
    /// only latency.
    magnitude: i32,
}

#[derive(Default)]
struct Totals {
    seconds: f64,
    squared_seconds: f64,
}

impl Group {
    fn of(trace: &Trace, waiter: CallId, wait: &Wait) -> Self {
        Self {
            rank: waiter.rank,
            late: wait.late,
            peer: wait.peer.rank,
            origin: wait.origin.rank,
            call: trace.call(waiter).name,
            region: trace.call(waiter).region,
            origin_region: trace.call(wait.origin).region,
            magnitude: wait.seconds.log10().floor() as i32,
        }
    }

    fn describe(&self, observations: &mut Observations, entity: &EntityKey, trace: &Trace) {
        let rank = |index: usize| trace.ranks[index].entity();
        observations.link(entity, relation::RANK, &rank(self.rank));
        observations.link(entity, relation::PEER, &rank(self.peer));
        observations.link(entity, relation::ORIGIN, &rank(self.origin));
        if self.origin != self.peer {
            observations.link(entity, relation::RELAY, &rank(self.peer));
        }
        let text = |name: NameId| trace.names.text(name);
        observations.text(entity, metric::LATE, self.late.name());
        observations.text(entity, metric::CALL, text(self.call));
        observations.text(entity, metric::REGION, self.region.map(text));
        observations.text(entity, metric::ORIGIN_REGION, self.origin_region.map(text));
        for (region, file_metric, line_metric) in [
            (self.region, metric::REGION_FILE, metric::REGION_LINE),
            (self.origin_region, metric::ORIGIN_FILE, metric::ORIGIN_LINE),
        ] {
            if let Some((file, line)) = region.and_then(|region| trace.places.get(&region)) {
                observations.text(entity, file_metric, file.as_str());
                observations.number(entity, line_metric, *line as f64);
            }
        }
    }
}
