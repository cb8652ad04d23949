//! A frame's headers, down to the start of its TCP or RoCE header.

use std::net::IpAddr;

use etherparse::{EtherType, IpNumber, LaxNetSlice, LaxSlicedPacket};

use super::file::Frame;

// The link types of tcpdump.org's list.
const BSD_LOOPBACK: [i32; 2] = [0, 108];
const ETHERNET: i32 = 1;
const RAW_IP: [i32; 4] = [12, 101, 228, 229];
const LINUX_COOKED: i32 = 113;
const LINUX_COOKED_2: i32 = 276;

const MAC_CONTROL: u16 = 0x8808;
const UDP_HEADER_BYTES: usize = 8;
const ROCE_PORT: u16 = 4791;
const CONGESTION_EXPERIENCED: u8 = 3;

pub enum Content<'f> {
    Tcp(Packet<'f>),
    /// Its payload begins with the base transport header.
    Roce(Packet<'f>),
    Pause {
        sender: [u8; 6],
        frame: &'f [u8],
    },
    Other,
}

pub struct Packet<'f> {
    /// It tells apart the interfaces on which one packet may be captured again.
    pub tap: (u32, u32),
    pub source: IpAddr,
    pub destination: IpAddr,
    /// IPv4's identification. A packet that is sent again has a new one, unless it is always 0.
    pub identification: u16,
    pub is_marked: bool,
    /// The length of the whole payload, of which `payload` is the part that was captured.
    pub length: usize,
    pub payload: &'f [u8],
}

/// `None` for a type of link that is not understood.
pub fn decode<'f>(frame: &Frame<'f>) -> Option<Content<'f>> {
    let bytes = frame.bytes;
    // Where the link's header has its protocol, its sender and its interface, and how long it is.
    let (protocol, sender, interface, length) = match frame.link_type {
        ETHERNET => (Some(12), 6, None, 14),
        LINUX_COOKED => (Some(14), 6, number::<2>(bytes, 0), 16),
        LINUX_COOKED_2 => (Some(0), 12, number::<4>(bytes, 4), 20),
        link if BSD_LOOPBACK.contains(&link) => (None, 0, None, 4),
        link if RAW_IP.contains(&link) => (None, 0, None, 0),
        _ => return None,
    };
    let Some(inner) = bytes.get(length..) else { return Some(Content::Other) };
    let sliced = match protocol
        .and_then(|offset| number::<2>(bytes, offset))
        .map(|word| word as u16)
    {
        Some(MAC_CONTROL) => {
            return Some(Content::Pause { sender: *bytes[sender..].first_chunk()?, frame: inner });
        }
        Some(protocol) => Some(LaxSlicedPacket::from_ether_type(EtherType(protocol), inner)),
        None => LaxSlicedPacket::from_ip(inner).ok(),
    };
    let tap = (frame.interface, interface.unwrap_or(0));
    Some(sliced.and_then(|sliced| over_ip(&sliced.net?, frame, tap)).unwrap_or(Content::Other))
}

fn over_ip<'f>(
    network: &LaxNetSlice<'f>,
    frame: &Frame<'f>,
    tap: (u32, u32),
) -> Option<Content<'f>> {
    let (start, stated, source, destination, identification, ecn, payload) = match network {
        LaxNetSlice::Ipv4(packet) => {
            let header = packet.header();
            let (source, destination) =
                (header.source_addr().into(), header.destination_addr().into());
            let stated = usize::from(header.total_len());
            (
                header.slice(),
                stated,
                source,
                destination,
                header.identification(),
                header.ecn().value(),
                packet.payload(),
            )
        }
        LaxNetSlice::Ipv6(packet) => {
            let header = packet.header();
            let (source, destination) =
                (header.source_addr().into(), header.destination_addr().into());
            let stated = Some(header.payload_length()).filter(|&length| length > 0);
            let stated = stated.map_or(0, |length| header.slice().len() + usize::from(length));
            (
                header.slice(),
                stated,
                source,
                destination,
                0,
                header.traffic_class() & 3,
                packet.payload(),
            )
        }
        LaxNetSlice::Arp(_) => return None,
    };
    if payload.fragmented || payload.payload.is_empty() {
        return None;
    }
    let offset = |part: &[u8]| part.as_ptr().addr() - frame.bytes.as_ptr().addr();
    // A packet that the card is to cut up may state no length.
    let end = if stated == 0 { frame.length as usize } else { offset(start) + stated };
    let packet = Packet {
        tap,
        source,
        destination,
        identification,
        is_marked: ecn == CONGESTION_EXPERIENCED,
        length: end.checked_sub(offset(payload.payload))?,
        payload: payload.payload,
    };
    match payload.ip_number {
        IpNumber::TCP => Some(Content::Tcp(packet)),
        IpNumber::UDP if number::<2>(packet.payload, 2)? == u32::from(ROCE_PORT) => {
            Some(Content::Roce(Packet {
                length: packet.length.checked_sub(UDP_HEADER_BYTES)?,
                payload: packet.payload.get(UDP_HEADER_BYTES..)?,
                ..packet
            }))
        }
        _ => None,
    }
}

/// A big-endian number of so many bytes, if they were captured.
pub fn number<const BYTES: usize>(bytes: &[u8], offset: usize) -> Option<u32> {
    let bytes: &[u8; BYTES] = bytes.get(offset..)?.first_chunk()?;
    Some(bytes.iter().fold(0, |number, &byte| number << 8 | u32::from(byte)))
}
