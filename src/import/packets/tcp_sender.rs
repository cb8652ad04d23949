//! One direction of a TCP connection: what was sent, sent again and acknowledged, and when.

use std::collections::VecDeque;
use std::ops::Range;

use super::Samples;
use super::tcp::{Options, Segment};
use crate::model::{EntityKey, Observations, metric};

// These follow from the protocol and from its common implementations.

/// Linux sends nothing again by timer sooner than 200 ms, less the timer's own error.
const SHORTEST_TIMEOUT: f64 = 0.19;
/// Linux delays an acknowledgement by 40 ms or more, less the timer's own error.
const SHORTEST_DELAYED_ACK: f64 = 0.03;
/// A sender that was waiting for an acknowledgement goes on within this.
const PROMPTLY: f64 = 0.005;
/// A segment that is no later than this behind its successor was overtaken, and not lost.
const REORDERING: f64 = 0.003;
/// The segment of Ethernet's default MTU, and the largest of a jumbo frame.
const USUAL_SEGMENT: u32 = 1448;
const JUMBO_SEGMENT: u32 = 9000;
const TIMESTAMP_BYTES: u32 = 12;
const MAX_WINDOW_SHIFT: u8 = 14;
/// The rate is noted over steps of this many seconds.
const RATE_STEP: f64 = 0.2;
/// No more holes, or unechoed timestamps, than this are remembered.
const MAX_REMEMBERED: usize = 1024;

#[derive(Default)]
pub struct Sender {
    tap: Option<(u32, u32)>,
    last_packet: Option<(u16, u32, u32)>,
    /// The sequence number and the options of its SYN.
    opening: Option<(u32, Options)>,
    /// Just past the highest sequence number that was seen, and that was acknowledged. These count
    /// on where the 32 bits wrap.
    next: Option<i64>,
    acknowledged: i64,
    /// What the tap has not seen, with the time at which that showed.
    holes: VecDeque<(Range<i64>, f64)>,
    has_heard_of_loss: bool,

    span: Option<Range<f64>>,
    last_data: f64,
    last_progress: f64,
    pub last_resent: f64,
    last_length: u32,
    pub bytes: u64,
    packets: f64,
    segments: f64,
    resent_packets: f64,
    resent_segments: f64,
    reordered: f64,
    uncaptured_bytes: f64,
    timeouts: Samples,

    /// The end of the segment that is being timed, and when it passed.
    timed: Option<(i64, f64)>,
    /// From the tap to the receiver and back.
    pub to_peer: Samples,
    /// The peer's timestamps that this end has not yet echoed, with when each passed.
    unechoed: VecDeque<(u32, f64)>,
    /// From the tap to the sender and back, for each packet of data.
    from_sender: Samples,

    window: Option<i64>,
    largest_window: i64,
    zero_windows: f64,
    /// The times below are added up to this moment.
    counted_to: f64,
    busy_time: f64,
    full_window_time: f64,
    closed_window_time: f64,
    /// When a delayed acknowledgement of a small segment passed, and by how much it was delayed.
    delayed_ack: Option<(f64, f64)>,
    rate: SteppedRate,
}

#[derive(Default)]
pub struct Sent {
    /// The tap has not seen these bytes before.
    pub is_new_data: bool,
    pub was_lost: bool,
    /// How long the segment was held back for a delayed acknowledgement.
    pub nagle_stall: Option<f64>,
}

impl Sender {
    pub fn is_reused_by(&self, syn: &Segment) -> bool {
        self.next.is_some() && self.opening.is_none_or(|(sequence, _)| sequence != syn.sequence)
    }

    /// A capture on several interfaces, or of a mirrored port, may hold one packet twice.
    pub fn is_duplicate(&mut self, segment: &Segment) -> bool {
        if *self.tap.get_or_insert(segment.tap) != segment.tap {
            return true;
        }
        let packet = (segment.identification, segment.sequence, segment.length);
        self.last_packet.replace(packet) == Some(packet)
            && segment.identification != 0
            && segment.length > 0
    }

    /// The scale of the windows that this end offers. Only the handshake gives it.
    pub fn window_shift(&self, peer: &Self) -> Option<u8> {
        let ((_, own), (_, peers)) = self.opening.zip(peer.opening)?;
        match own.window_shift.zip(peers.window_shift) {
            Some((shift, _)) => Some(shift.min(MAX_WINDOW_SHIFT)),
            None => (own.are_whole && peers.are_whole).then_some(0),
        }
    }

    fn segment_size(&self, peer: &Self) -> Option<u32> {
        let ((_, own), (_, peers)) = self.opening.zip(peer.opening)?;
        let timestamps = own.timestamps.and(peers.timestamps).map_or(0, |_| TIMESTAMP_BYTES);
        own.segment_size.min(peers.segment_size)?.checked_sub(timestamps).filter(|&size| size > 0)
    }

    pub fn send(&mut self, now: f64, segment: &Segment, peer: &Self) -> Sent {
        if self.next.is_none() {
            self.acknowledged = segment.sequence.into();
        }
        let next = *self.next.get_or_insert(segment.sequence.into());
        let start = unwrapped(segment.sequence, next);
        let end = start
            + i64::from(segment.length)
            + i64::from(segment.is_syn)
            + i64::from(segment.is_fin);
        // A keep-alive, or a probe of a closed window, holds at most one byte.
        let is_probe = segment.length == 1 && (end == next || self.window == Some(0));
        if end == start || is_probe {
            return Sent::default();
        }
        self.count_time(now, peer);
        if segment.is_syn {
            self.opening = Some((segment.sequence, segment.options));
        }
        if start > next && self.holes.len() < MAX_REMEMBERED {
            self.holes.push_back((next..start, now));
        }
        self.next = Some(next.max(end));
        if start < next {
            self.timed = None;
        } else if self.timed.is_none() && !segment.is_fin {
            self.timed = Some((end, now));
        }
        if segment.length == 0 {
            return Sent::default();
        }

        let size = self.segment_size(peer);
        let size = size.unwrap_or(if segment.length > JUMBO_SEGMENT {
            USUAL_SEGMENT
        } else {
            JUMBO_SEGMENT
        });
        // Offload puts many segments into one packet.
        let segments = f64::from(segment.length.div_ceil(size));
        self.packets += 1.0;
        self.segments += segments;
        let mut sent = Sent { is_new_data: end > next, ..Sent::default() };
        if start < next {
            sent = self.send_earlier_data(now, start..end, segments, peer);
        } else if let Some((then, delay)) = self.delayed_ack.take()
            && segment.length < size
            && now - then <= PROMPTLY + peer.to_peer.least.unwrap_or(0.0)
        {
            sent.nagle_stall = Some(delay);
        }
        if let Some((_, echoed)) = segment.options.timestamps {
            self.time_from_sender(now, echoed);
        }
        if sent.is_new_data {
            self.bytes += u64::from(segment.length);
        }
        self.rate.add(now, segment.length);
        self.span.get_or_insert(now..now).end = now;
        (self.last_data, self.last_length) = (now, segment.length);
        sent
    }

    fn send_earlier_data(
        &mut self,
        now: f64,
        range: Range<i64>,
        segments: f64,
        peer: &Self,
    ) -> Sent {
        let missed_since = self.fill_hole(&range);
        let round_trip = self.least_round_trip(peer).unwrap_or(0.0);
        let was_overtaken = missed_since.is_some_and(|since| {
            now - since < round_trip / 2.0 || (now - since < REORDERING && !self.has_heard_of_loss)
        });
        if was_overtaken {
            self.reordered += 1.0;
        } else {
            self.resent_packets += 1.0;
            self.resent_segments += segments;
            let silence = now - self.last_data.max(self.last_progress);
            if silence >= SHORTEST_TIMEOUT.max(round_trip) && self.window != Some(0) {
                self.timeouts.add(silence);
            }
            self.last_resent = now;
        }
        Sent { is_new_data: missed_since.is_some(), was_lost: !was_overtaken, nagle_stall: None }
    }

    /// When the hole that these bytes fall into showed.
    fn fill_hole(&mut self, range: &Range<i64>) -> Option<f64> {
        let place = self.holes.partition_point(|(hole, _)| hole.end <= range.start);
        self.holes.get(place).filter(|(hole, _)| hole.start < range.end)?;
        let (hole, since) = self.holes.remove(place)?;
        for rest in [range.end..hole.end, hole.start..range.start] {
            if !rest.is_empty() && self.holes.len() < MAX_REMEMBERED {
                self.holes.insert(place, (rest, since));
            }
        }
        Some(since)
    }

    /// A packet that does not echo a timestamp was made before that timestamp reached the sender.
    /// That shows a queue ahead of the tap, such as the sender's own shaper.
    fn time_from_sender(&mut self, now: f64, echoed: u32) {
        while self
            .unechoed
            .front()
            .is_some_and(|&(oldest, _)| echoed.wrapping_sub(oldest) as i32 >= 0)
        {
            self.unechoed.pop_front();
        }
        self.from_sender.add(self.unechoed.front().map_or(0.0, |&(_, passed)| now - passed));
    }

    /// `shift` scales the window that the segment offers.
    pub fn hear_from_peer(&mut self, now: f64, segment: &Segment, shift: Option<u8>, peer: &Self) {
        self.count_time(now, peer);
        if let Some((timestamp, _)) = segment.options.timestamps
            && self.unechoed.back().is_none_or(|&(last, _)| last != timestamp)
            && self.unechoed.len() < MAX_REMEMBERED
        {
            self.unechoed.push_back((timestamp, now));
        }
        let window = match shift {
            _ if segment.is_syn || segment.is_fin => self.window,
            _ if segment.window == 0 => Some(0),
            shift => shift.map(|shift| i64::from(segment.window) << shift),
        };
        self.zero_windows += f64::from(segment.window == 0 && !segment.is_syn && !segment.is_fin);
        self.window = window;
        self.largest_window = self.largest_window.max(window.unwrap_or(0));
        self.delayed_ack = None;

        let Some((acknowledgement, next)) = segment.acknowledgement.zip(self.next) else { return };
        let acknowledged = unwrapped(acknowledgement, next);
        self.has_heard_of_loss =
            self.holes.back().is_some_and(|(hole, _)| acknowledged <= hole.start);
        if acknowledged <= self.acknowledged {
            return;
        }
        (self.acknowledged, self.last_progress) = (acknowledged, now);
        self.excuse_holes(next);
        let least = self.to_peer.least.unwrap_or(0.0);
        let delay = now - self.last_data - least;
        let is_small = self.segment_size(peer).unwrap_or(USUAL_SEGMENT) > self.last_length;
        if segment.length == 0
            && acknowledged == next
            && is_small
            && delay >= SHORTEST_DELAYED_ACK
            && self.last_resent < self.last_data
        {
            self.delayed_ack = Some((now, delay));
        }
        if let Some((_, passed)) = self.timed.take_if(|&mut (end, _)| end <= acknowledged) {
            self.to_peer.add(now - passed);
        }
    }

    /// What was acknowledged has arrived. If the tap never saw it, the capture dropped it.
    fn excuse_holes(&mut self, next: i64) {
        while let Some((hole, _)) =
            self.holes.front().filter(|(hole, _)| hole.end <= self.acknowledged)
        {
            self.uncaptured_bytes += (hole.end - hole.start) as f64;
            self.holes.pop_front();
        }
        self.uncaptured_bytes += (self.acknowledged - next).max(0) as f64;
        self.next = Some(next.max(self.acknowledged));
    }

    /// A receiver's window shrinks as unread data piles up. One that is full while it is still
    /// near its largest is only too small.
    fn count_time(&mut self, now: f64, peer: &Self) {
        let passed = now - std::mem::replace(&mut self.counted_to, now);
        let in_flight = self.next.unwrap_or(0) - self.acknowledged;
        if self.bytes == 0 {
            return;
        }
        let size = i64::from(self.segment_size(peer).unwrap_or(USUAL_SEGMENT));
        let is_full = |window: i64| {
            window - in_flight < size.min(self.largest_window / 2).max(window / 4).max(1)
        };
        match self.window.filter(|&window| is_full(window)) {
            Some(window) if 2 * window <= self.largest_window => self.closed_window_time += passed,
            Some(_) => self.full_window_time += passed,
            None if in_flight > 0 => {}
            None => return,
        }
        self.busy_time += passed;
    }

    fn least_round_trip(&self, peer: &Self) -> Option<f64> {
        Some(self.to_peer.least? + peer.to_peer.least.unwrap_or(0.0))
    }

    pub fn write(&self, peer: &Self, flow: &EntityKey, observations: &mut Observations) {
        let behind_tap =
            peer.to_peer.least.unwrap_or(0.0).max(self.from_sender.mean().unwrap_or(0.0));
        let end = |span: &Range<f64>| {
            if self.last_progress - span.end < SHORTEST_TIMEOUT {
                span.end.max(self.last_progress)
            } else {
                span.end
            }
        };
        // Without the other direction, nothing is known to be acknowledged.
        let with_peer = |value: f64| peer.tap.map(|_| value);
        let with_window = |value: f64| (self.largest_window > 0).then_some(value);
        for (name, value) in [
            (metric::DURATION, self.span.as_ref().map(|span| end(span) - span.start)),
            (metric::BYTES, Some(self.bytes as f64 + self.uncaptured_bytes)),
            (metric::UNCAPTURED_BYTES, with_peer(self.uncaptured_bytes)),
            (metric::PACKETS, Some(self.packets)),
            (metric::SEGMENTS, Some(self.segments)),
            (metric::SEGMENT_SIZE, self.segment_size(peer).map(f64::from)),
            (metric::RETRANSMITTED_PACKETS, Some(self.resent_packets)),
            (metric::RETRANSMITS, Some(self.resent_segments)),
            (metric::REORDERED_PACKETS, Some(self.reordered)),
            (metric::TIMEOUTS, Some(self.timeouts.count)),
            (metric::TIMEOUT_TIME, Some(self.timeouts.sum)),
            (metric::RTT, self.to_peer.mean().map(|mean| mean + behind_tap)),
            (metric::MIN_RTT, self.least_round_trip(peer)),
            (metric::PEER_WINDOW, with_window(self.largest_window as f64)),
            (metric::ZERO_WINDOWS, with_peer(self.zero_windows)),
            (metric::BUSY_TIME, with_peer(self.busy_time)),
            (metric::FULL_WINDOW_TIME, with_window(self.full_window_time)),
            (metric::CLOSED_WINDOW_TIME, with_peer(self.closed_window_time)),
            (metric::RATE_VARIATION, self.rate.variation()),
        ] {
            observations.number(flow, name, value);
        }
    }
}

/// The number nearest to `near` that has these low 32 bits.
fn unwrapped(number: u32, near: i64) -> i64 {
    near + i64::from(number.wrapping_sub(near as u32) as i32)
}

/// The rate in each step but the first, in which a sender gathers speed.
#[derive(Default)]
struct SteppedRate {
    step_start: Option<f64>,
    bytes: f64,
    is_under_way: bool,
    rates: Samples,
    squares: f64,
}

impl SteppedRate {
    fn add(&mut self, now: f64, bytes: u32) {
        let passed = now - *self.step_start.get_or_insert(now);
        if passed >= RATE_STEP {
            if std::mem::replace(&mut self.is_under_way, true) {
                self.rates.add(self.bytes / passed);
                self.squares += (self.bytes / passed).powi(2);
            }
            (self.step_start, self.bytes) = (Some(now), 0.0);
        }
        self.bytes += f64::from(bytes);
    }

    /// The standard deviation over the mean, of three steps or more.
    fn variation(&self) -> Option<f64> {
        let mean = self.rates.mean().filter(|_| self.rates.count >= 3.0)?;
        Some((self.squares / self.rates.count - mean * mean).max(0.0).sqrt() / mean)
    }
}
