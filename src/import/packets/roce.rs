//! RoCEv2's reliable connections: pairs each queue pair's requests with their responses.

use std::net::IpAddr;

use indexmap::IndexMap;

use super::congestion::Congestion;
use super::decode::{Packet, number};
use super::roce_sequence::{Recovery, Sequence, ahead_of};
use super::{MAX_FOLLOWED_FLOWS, Samples, largest};
use crate::model::{EntityKey, Observations, kind, metric};

/// The base transport header, and the checksum at the end.
const HEADER_BYTES: usize = 12;
const CHECKSUM_BYTES: usize = 4;
/// A response is taken to answer a queue pair whose latest request is within this many packets.
const PAIRING_DISTANCE: i32 = 1 << 20;
/// Only so many of the latest queue pairs are searched for it.
const PAIRING_CANDIDATES: usize = 256;

/// The operations of the InfiniBand Architecture Specification, table 38, and of its annex A17.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Send,
    Write,
    Atomic,
    ReadRequest,
    ReadResponse,
    Acknowledge,
    CongestionNotice,
}

impl Operation {
    fn of(opcode: u8) -> Option<Self> {
        Some(match opcode {
            0..=5 | 22 | 23 => Self::Send,
            6..=11 => Self::Write,
            12 => Self::ReadRequest,
            13..=16 => Self::ReadResponse,
            17 | 18 => Self::Acknowledge,
            19 | 20 => Self::Atomic,
            0x81 => Self::CongestionNotice,
            _ => return None,
        })
    }
}

/// A packet names only the queue pair that it goes to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Address {
    source: IpAddr,
    destination: IpAddr,
    queue_pair: u32,
}

#[derive(Default)]
pub struct QueuePairs {
    /// By the address of their requests.
    flows: IndexMap<Address, Flow>,
    /// The place in `flows` of the requests that the packets to this address answer.
    answered: IndexMap<Address, usize>,
}

/// The requests of one queue pair, and the responses to them.
#[derive(Default)]
struct Flow {
    tap: (u32, u32),
    is_paired: bool,
    last_request: u32,
    /// The packets and bytes of sends, of writes and of reads.
    packets: [f64; 3],
    bytes: u64,
    span: Option<(f64, f64)>,
    pushed: Sequence,
    /// The responses to reads. A read that is asked for again stands for a NAK.
    read: Sequence,
    highest_read_request: Option<u32>,
    recovery: Recovery,
    congestion: Congestion,
}

impl QueuePairs {
    pub fn add(&mut self, now: f64, packet: &Packet<'_>) -> Option<()> {
        let operation = Operation::of(*packet.payload.first()?)?;
        let (source, destination) = (packet.source, packet.destination);
        let address = Address { source, destination, queue_pair: number::<3>(packet.payload, 5)? };
        let sequence = number::<3>(packet.payload, 9)?;
        let flow = match operation {
            Operation::Acknowledge | Operation::ReadResponse => {
                self.answered_by(address, Some(sequence))?
            }
            // It goes to whichever end sends the data.
            Operation::CongestionNotice => {
                match self.flows.get(&address).filter(|flow| flow.is_mostly_reads()) {
                    Some(_) => self.flows.get_mut(&address)?,
                    None => self.answered_by(address, None)?,
                }
            }
            _ if self.flows.len() >= MAX_FOLLOWED_FLOWS && !self.flows.contains_key(&address) => {
                return None;
            }
            _ => {
                let flow = self
                    .flows
                    .entry(address)
                    .or_insert_with(|| Flow { tap: packet.tap, ..Flow::default() });
                flow.last_request = sequence;
                Some(flow).filter(|flow| flow.tap == packet.tap)?
            }
        };
        flow.add(now, operation, sequence, packet);
        Some(())
    }

    /// Queue pairs begin at random sequence numbers, so the nearest is the one that is answered.
    fn answered_by(&mut self, address: Address, sequence: Option<u32>) -> Option<&mut Flow> {
        if let Some(&place) = self.answered.get(&address) {
            return Some(&mut self.flows[place]);
        }
        let latest = self.flows.iter().enumerate().rev().take(PAIRING_CANDIDATES);
        let candidates = latest.filter(|(_, (requests, flow))| {
            (requests.source, requests.destination) == (address.destination, address.source)
                && !flow.is_paired
        });
        let distances = candidates.map(|(place, (_, flow))| {
            (sequence.map_or(0, |sequence| ahead_of(sequence, flow.last_request).abs()), place)
        });
        let (_, place) = distances.min().filter(|&(distance, _)| distance <= PAIRING_DISTANCE)?;
        self.answered.insert(address, place);
        self.flows[place].is_paired = true;
        Some(&mut self.flows[place])
    }

    pub fn write(self, observations: &mut Observations) {
        let flows = self.flows.into_iter().filter(|(_, flow)| flow.bytes > 0).collect();
        for (address, flow) in largest(flows, |(_, flow)| flow.bytes, observations) {
            let Address { source, destination, queue_pair } = address;
            let id = format!("{source}>{destination}/{queue_pair:#x}");
            flow.write(&EntityKey::new(kind::ROCE_FLOW, id), observations);
        }
    }
}

impl Flow {
    fn add(&mut self, now: f64, operation: Operation, sequence: u32, packet: &Packet<'_>) {
        self.span.get_or_insert((now, now)).1 = now;
        let (kind, packets) = match operation {
            Operation::Send => (0, &mut self.pushed),
            Operation::Write | Operation::Atomic => (1, &mut self.pushed),
            Operation::ReadResponse => (2, &mut self.read),
            Operation::ReadRequest => return self.request_read(now, sequence),
            Operation::CongestionNotice => return self.congestion.notice(now),
            Operation::Acknowledge => {
                if let Some(&syndrome) = packet.payload.get(HEADER_BYTES) {
                    self.pushed.answer(now, sequence, syndrome, &mut self.recovery);
                }
                return;
            }
        };
        let bytes = packet.length.saturating_sub(HEADER_BYTES + CHECKSUM_BYTES);
        if packets.pass(now, sequence, &mut self.recovery) {
            self.bytes += bytes as u64;
        }
        self.packets[kind] += 1.0;
        self.congestion.pass(now, bytes as f64, packet.is_marked);
    }

    fn request_read(&mut self, now: f64, sequence: u32) {
        let is_repeated =
            self.highest_read_request.is_some_and(|highest| ahead_of(sequence, highest) <= 0);
        if is_repeated || self.read.has_passed(sequence) {
            self.read.ask_again(now, sequence, &mut self.recovery);
        } else {
            self.read.stay_active(now);
        }
        if !is_repeated {
            self.highest_read_request = Some(sequence);
        }
    }

    fn is_mostly_reads(&self) -> bool {
        self.packets[2] > self.packets[0] + self.packets[1]
    }

    fn write(self, flow: &EntityKey, observations: &mut Observations) {
        let operations = ["send", "write", "read"].into_iter().zip(self.packets);
        let most = operations.max_by(|one, other| one.1.total_cmp(&other.1));
        observations.text(flow, metric::OPERATION, most.map(|(name, _)| name));
        observations.flag(flow, metric::HAS_REPLIES, self.is_paired);
        observations.number(flow, metric::DURATION, self.span.map(|(start, end)| end - start));
        observations.number(flow, metric::BYTES, self.bytes as f64);
        observations.number(flow, metric::PACKETS, self.packets.iter().sum::<f64>());
        let Recovery { generation, reaction, round_trips, timeouts, not_ready, .. } = self.recovery;
        // The way from the tap to the responder and back is no part of the responder's delay.
        let generation = Samples::mean(generation)
            .map(|mean| (mean - round_trips.least.unwrap_or(0.0)).max(0.0));
        for (name, value) in [
            (metric::RETRANSMITTED_PACKETS, Some(self.recovery.resent_packets)),
            (metric::NAKS, Some(self.recovery.naks)),
            (metric::NAK_RECOVERY_TIME, Some(self.recovery.nak_time)),
            (metric::NACK_GENERATION_LATENCY, generation),
            (metric::NACK_REACTION_LATENCY, reaction.mean()),
            (metric::TIMEOUTS, Some(timeouts.count)),
            (metric::TIMEOUT_TIME, Some(timeouts.sum)),
            (metric::RNR_NAKS, Some(self.recovery.rnr_naks)),
            (metric::RNR_TIME, Some(not_ready.sum)),
            (metric::MIN_RTT, round_trips.least),
        ] {
            observations.number(flow, name, value);
        }
        self.congestion.write(flow, observations);
    }
}
