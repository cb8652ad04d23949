//! TCP: pairs the two directions of each connection, and times each server's replies.

use std::net::SocketAddr;

use etherparse::{TcpOptionElement, TcpOptionsIterator};
use indexmap::IndexMap;

use super::decode::{Packet, number};
use super::tcp_sender::Sender;
use super::{MAX_FOLLOWED_FLOWS, MAX_REPORTED_FLOWS, Samples, largest};
use crate::model::{EntityKey, Observations, kind, metric};

const FIXED_HEADER_BYTES: usize = 20;
/// In seconds. A shorter time is lost in the error of the round trip that is taken off it.
const QUICKEST_REPLY: f64 = 1e-6;
const FIN: u8 = 0x01;
const SYN: u8 = 0x02;
const RESET: u8 = 0x04;
const ACK: u8 = 0x10;

pub struct Segment {
    pub tap: (u32, u32),
    pub identification: u16,
    pub sequence: u32,
    pub acknowledgement: Option<u32>,
    pub window: u32,
    pub length: u32,
    pub is_syn: bool,
    pub is_fin: bool,
    pub options: Options,
}

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// None of them was cut off by the capture.
    pub are_whole: bool,
    pub segment_size: Option<u32>,
    pub window_shift: Option<u8>,
    /// The sender's own, and the one that it echoes.
    pub timestamps: Option<(u32, u32)>,
}

#[derive(Default)]
pub struct Connections {
    /// By their two ends, the lesser first.
    open: IndexMap<[SocketAddr; 2], Box<Connection>>,
    services: IndexMap<SocketAddr, Service>,
    data_packets: f64,
}

struct Connection {
    ends: [Sender; 2],
    /// Which end is the server.
    server: usize,
    /// When the last data was sent, and by which end.
    last_data: Option<(f64, usize)>,
}

/// All the connections to one address and port.
#[derive(Default)]
struct Service {
    connections: f64,
    data_packets: f64,
    /// From the first data of each connection to its last.
    time: f64,
    replies: Samples,
    reply_logarithms: Samples,
    network_time: f64,
    nagle_stalls: Samples,
}

impl Segment {
    /// With its two ports. A reset says nothing about speed, and is left out.
    fn parse(packet: &Packet<'_>) -> Option<([u16; 2], Self)> {
        let header = packet.payload;
        let (header_length, flags) = (usize::from(header.get(12)? >> 4) * 4, *header.get(13)?);
        if flags & RESET != 0 || header_length < FIXED_HEADER_BYTES {
            return None;
        }
        let captured = header.get(FIXED_HEADER_BYTES..header_length.min(header.len()));
        let mut options =
            Options { are_whole: header.len() >= header_length, ..Options::default() };
        for option in TcpOptionsIterator::from_slice(captured.unwrap_or_default()).flatten() {
            match option {
                TcpOptionElement::MaximumSegmentSize(size) => {
                    options.segment_size = Some(size.into())
                }
                TcpOptionElement::WindowScale(shift) => options.window_shift = Some(shift),
                TcpOptionElement::Timestamp(own, echoed) => {
                    options.timestamps = Some((own, echoed))
                }
                _ => {}
            }
        }
        let segment = Self {
            tap: packet.tap,
            identification: packet.identification,
            sequence: number::<4>(header, 4)?,
            acknowledgement: number::<4>(header, 8).filter(|_| flags & ACK != 0),
            window: number::<2>(header, 14)?,
            length: packet.length.checked_sub(header_length)?.try_into().ok()?,
            is_syn: flags & SYN != 0,
            is_fin: flags & FIN != 0,
            options,
        };
        Some(([number::<2>(header, 0)? as u16, number::<2>(header, 2)? as u16], segment))
    }

    fn opens(&self) -> bool {
        self.is_syn && self.acknowledgement.is_none()
    }
}

impl Connections {
    pub fn add(&mut self, now: f64, packet: &Packet<'_>) {
        let Some((ports, segment)) = Segment::parse(packet) else { return };
        let from = SocketAddr::new(packet.source, ports[0]);
        let to = SocketAddr::new(packet.destination, ports[1]);
        let (ends, side) = if from < to { ([from, to], 0) } else { ([to, from], 1) };
        if self.open.len() >= MAX_FOLLOWED_FLOWS {
            self.forget_small_ones();
        }
        let connection =
            self.open.entry(ends).or_insert_with(|| Connection::new(&segment, side, ends));
        if segment.opens() && connection.ends[side].is_reused_by(&segment) {
            *connection = Connection::new(&segment, side, ends);
        }
        let [first, second] = &mut connection.ends;
        let (sender, receiver) = if side == 0 { (first, second) } else { (second, first) };
        if sender.is_duplicate(&segment) {
            return;
        }
        receiver.hear_from_peer(now, &segment, sender.window_shift(receiver), sender);
        let sent = sender.send(now, &segment, receiver);
        if !sent.is_new_data {
            return;
        }

        self.data_packets += 1.0;
        let service = self.services.entry(ends[connection.server]).or_default();
        service.data_packets += 1.0;
        sent.nagle_stall.inspect(|&stall| service.nagle_stalls.add(stall));
        match connection.last_data.replace((now, side)) {
            None => service.connections += 1.0,
            Some((then, last_side)) => {
                service.time += now - then;
                if side == connection.server && last_side != side {
                    let to_server = receiver.to_peer.least.unwrap_or(0.0);
                    // The wait for a lost request, or for a lost reply, is not the server's.
                    let since = if sent.was_lost { now } else { then.max(receiver.last_resent) };
                    let reply = (now - since - to_server).max(QUICKEST_REPLY);
                    service.replies.add(reply);
                    service.reply_logarithms.add(reply.ln());
                    service.network_time += to_server + sender.to_peer.least.unwrap_or(0.0);
                }
            }
        }
    }

    fn forget_small_ones(&mut self) {
        self.open.sort_by_cached_key(|_, connection| std::cmp::Reverse(connection.bytes()));
        self.open.truncate(MAX_REPORTED_FLOWS + 1);
        self.keep_busiest_services();
    }

    fn keep_busiest_services(&mut self) {
        self.services.sort_by(|_, one, _, other| other.data_packets.total_cmp(&one.data_packets));
        self.services.truncate(MAX_REPORTED_FLOWS);
    }

    pub fn write(mut self, observations: &mut Observations) {
        let directions = self.open.iter().flat_map(|(ends, connection)| {
            [0, 1].map(|side| {
                (ends[side], ends[1 - side], &connection.ends[side], &connection.ends[1 - side])
            })
        });
        let with_data = directions.filter(|(_, _, sender, _)| sender.bytes > 0).collect();
        for (from, to, sender, receiver) in largest(with_data, |flow| flow.2.bytes, observations) {
            sender.write(
                receiver,
                &EntityKey::new(kind::TCP_FLOW, format!("{from}>{to}")),
                observations,
            );
        }
        self.keep_busiest_services();
        for (address, service) in &self.services {
            let entity = EntityKey::new(kind::TCP_SERVICE, address);
            observations.number(
                &entity,
                metric::TYPICAL_REPLY_TIME,
                service.reply_logarithms.mean().map(f64::exp),
            );
            for (name, value) in [
                (metric::CONNECTIONS, service.connections),
                (metric::PACKET_SHARE, service.data_packets / self.data_packets),
                (metric::TIME, service.time),
                (metric::EXCHANGES, service.replies.count),
                (metric::SERVER_TIME, service.replies.sum),
                (metric::NETWORK_TIME, service.network_time),
                (metric::NAGLE_STALLS, service.nagle_stalls.count),
                (metric::NAGLE_TIME, service.nagle_stalls.sum),
            ] {
                observations.number(&entity, name, value);
            }
        }
    }
}

impl Connection {
    /// Without the handshake, the end with the lower port is taken for the server.
    fn new(first: &Segment, side: usize, ends: [SocketAddr; 2]) -> Box<Self> {
        let server = match first {
            _ if first.opens() => 1 - side,
            _ if first.is_syn => side,
            _ => usize::from(ends[1].port() < ends[0].port()),
        };
        Box::new(Self { ends: Default::default(), server, last_data: None })
    }

    fn bytes(&self) -> u64 {
        self.ends[0].bytes + self.ends[1].bytes
    }
}
