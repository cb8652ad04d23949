//! One stream of RoCE's numbered packets, and each time that its sender goes back: why, and what
//! that cost. The two latencies are those of Yu et al., Lumina (SIGCOMM 2023).

use std::collections::VecDeque;

use super::Samples;

/// No more unacknowledged packets than this are remembered.
const MAX_REMEMBERED: usize = 4096;
// An acknowledgement's syndrome.
const KIND_BITS: u8 = 0x60;
const ACKNOWLEDGED: u8 = 0x00;
const RECEIVER_NOT_READY: u8 = 0x20;
const SEQUENCE_ERROR: u8 = 0x60;

#[derive(Default)]
pub struct Sequence {
    highest: Option<u32>,
    previous: Option<u32>,
    last_activity: f64,
    /// The packets since the sender last went back, and when each passed.
    recent: VecDeque<(u32, f64)>,
    request: Option<Request>,
    /// The packet that the receiver was last not ready for.
    refused: Option<u32>,
    /// Since when the packets that pass have been of no use, because of a NAK.
    useless_since: Option<f64>,
}

/// The receiver has asked for the packets from this one on.
struct Request {
    sequence: u32,
    time: f64,
    is_nak: bool,
}

#[derive(Default)]
pub struct Recovery {
    pub resent_packets: f64,
    pub naks: f64,
    pub rnr_naks: f64,
    /// From the first packet after a lost one to the NAK.
    pub generation: Samples,
    /// From the NAK to the lost packet's coming again.
    pub reaction: Samples,
    /// From the first packet after a lost one until the lost one comes again.
    pub nak_time: f64,
    pub timeouts: Samples,
    pub not_ready: Samples,
    pub round_trips: Samples,
}

/// How far one 24-bit sequence number is ahead of another.
pub fn ahead_of(sequence: u32, other: u32) -> i32 {
    (sequence.wrapping_sub(other) << 8) as i32 >> 8
}

impl Sequence {
    pub fn has_passed(&self, sequence: u32) -> bool {
        self.highest.is_some_and(|highest| ahead_of(sequence, highest) <= 0)
    }

    pub fn stay_active(&mut self, now: f64) {
        self.last_activity = now;
    }

    /// Returns whether the packet is new. A gap alone means nothing, since the capture may have
    /// dropped the packet.
    pub fn pass(&mut self, now: f64, sequence: u32, recovery: &mut Recovery) -> bool {
        let is_asked_for =
            self.request.as_ref().is_some_and(|request| request.sequence == sequence);
        if is_asked_for || self.previous.is_some_and(|previous| ahead_of(sequence, previous) <= 0) {
            self.go_back(now, sequence, recovery);
        }
        let is_new = !self.has_passed(sequence);
        if is_new {
            self.highest = Some(sequence);
        } else {
            recovery.resent_packets += 1.0;
        }
        if self.recent.len() == MAX_REMEMBERED {
            self.recent.pop_front();
        }
        self.recent.push_back((sequence, now));
        (self.previous, self.last_activity) = (Some(sequence), now);
        is_new
    }

    fn go_back(&mut self, now: f64, sequence: u32, recovery: &mut Recovery) {
        let silence = now - self.last_activity;
        let is_refused = self.refused.is_some_and(|refused| ahead_of(sequence, refused) <= 0);
        match self.request.take() {
            Some(request) if is_refused => recovery.not_ready.add(now - request.time),
            None if is_refused => recovery.not_ready.add(silence),
            Some(request) if request.is_nak => {
                recovery.reaction.add(now - request.time);
                recovery.nak_time += now - self.useless_since.unwrap_or(request.time);
            }
            // A read that was asked for again by timer has been counted.
            Some(_) => {}
            None => recovery.timeouts.add(silence),
        }
        self.useless_since = None;
        self.recent.clear();
    }

    pub fn answer(&mut self, now: f64, sequence: u32, syndrome: u8, recovery: &mut Recovery) {
        if syndrome & KIND_BITS == ACKNOWLEDGED {
            while let Some(&(oldest, passed)) =
                self.recent.front().filter(|(oldest, _)| ahead_of(*oldest, sequence) <= 0)
            {
                if oldest == sequence {
                    recovery.round_trips.add(now - passed);
                }
                self.recent.pop_front();
            }
            self.refused.take_if(|refused| ahead_of(sequence, *refused) >= 0);
            self.last_activity = now;
        } else if syndrome & KIND_BITS == RECEIVER_NOT_READY {
            recovery.rnr_naks += 1.0;
            self.refused = Some(sequence);
            self.request.get_or_insert(Request { sequence, time: now, is_nak: false });
        } else if syndrome & 0x7f == SEQUENCE_ERROR && self.refused != Some(sequence) {
            // What follows a refused packet is out of sequence too, but nothing was lost.
            self.nak(now, sequence, recovery);
        }
    }

    /// A read is asked for again, either because a later response came or because none did.
    pub fn ask_again(&mut self, now: f64, sequence: u32, recovery: &mut Recovery) {
        let is_rest_of_one_request =
            self.request.as_ref().is_some_and(|request| ahead_of(sequence, request.sequence) > 0);
        let is_still_to_come =
            self.previous.is_some_and(|previous| ahead_of(sequence, previous) > 1)
                && self.recent.front().is_some_and(|&(first, _)| {
                    self.has_passed(first) && self.highest != self.previous
                });
        if is_rest_of_one_request || is_still_to_come {
            return;
        }
        if self.request.is_none() && self.first_after(sequence).is_some() {
            self.nak(now, sequence, recovery);
        } else {
            recovery.timeouts.add(now - self.last_activity);
            self.request = Some(Request { sequence, time: now, is_nak: false });
        }
        self.last_activity = now;
    }

    fn nak(&mut self, now: f64, sequence: u32, recovery: &mut Recovery) {
        recovery.naks += 1.0;
        if self.request.is_none() {
            self.useless_since = self.first_after(sequence);
            self.useless_since.inspect(|passed| recovery.generation.add(now - passed));
            self.request = Some(Request { sequence, time: now, is_nak: true });
        }
    }

    fn first_after(&self, sequence: u32) -> Option<f64> {
        let place = self.recent.partition_point(|&(recent, _)| ahead_of(recent, sequence) <= 0);
        self.recent.get(place).map(|&(_, passed)| passed)
    }
}
