//! The frames of a pcap or pcapng file.

use pcap_parser::nom::Err::Incomplete;
use pcap_parser::pcapng::{Block, parse_block_be, parse_block_le};
use pcap_parser::{
    PcapHeader, parse_pcap_frame, parse_pcap_frame_be, parse_pcap_frame_modified, parse_pcap_header,
};

use crate::import::ParseError;

const PCAPNG_MAGIC: &[u8] = b"\n\r\r\n";
/// Where a pcapng section says which end of its numbers comes first.
const BYTE_ORDER_OFFSET: usize = 8;
const BIG_ENDIAN: &[u8] = &[0x1a, 0x2b, 0x3c, 0x4d];
const LITTLE_ENDIAN: &[u8] = &[0x4d, 0x3c, 0x2b, 0x1a];
/// Wireshark's own limit on a block.
const MAX_RECORD_BYTES: usize = 16 << 20;
const NANOSECONDS: i128 = 1_000_000_000;

pub struct Frame<'f> {
    /// Since 1970.
    pub nanoseconds: i128,
    pub link_type: i32,
    pub interface: u32,
    /// Its length on the wire, of which `bytes` may be only the start.
    pub length: u32,
    pub bytes: &'f [u8],
}

enum Layout {
    Unread,
    Pcap(PcapHeader),
    Pcapng { is_big_endian: bool, interfaces: Vec<Interface> },
}

struct Interface {
    link_type: i32,
    ticks_a_second: u64,
    offset_seconds: i64,
}

enum Failure {
    NeedsMore,
    Damaged,
}

impl<E> From<pcap_parser::nom::Err<E>> for Failure {
    fn from(error: pcap_parser::nom::Err<E>) -> Self {
        if matches!(error, Incomplete(_)) { Self::NeedsMore } else { Self::Damaged }
    }
}

pub fn is_capture(start: &[u8]) -> bool {
    byte_order(start).is_some() || parse_pcap_header(start).is_ok()
}

/// Whether the pcapng section that begins here is big-endian.
fn byte_order(bytes: &[u8]) -> Option<bool> {
    let mark =
        bytes.get(BYTE_ORDER_OFFSET..)?.get(..4).filter(|_| bytes.starts_with(PCAPNG_MAGIC))?;
    [BIG_ENDIAN, LITTLE_ENDIAN].contains(&mark).then_some(mark == BIG_ENDIAN)
}

/// Returns whether the file ended where a record does.
pub fn read_frames(
    next_piece: &mut dyn FnMut() -> Result<Vec<u8>, ParseError>,
    take: &mut dyn FnMut(Frame<'_>),
) -> Result<bool, ParseError> {
    let (mut layout, mut held, mut offset) = (Layout::Unread, Vec::new(), 0);
    loop {
        let piece = next_piece()?;
        if piece.is_empty() {
            return Ok(held.is_empty());
        }
        held.extend(piece);
        let mut rest = &held[..];
        let failure = loop {
            match layout.read_record(rest, take) {
                Ok(after) => rest = after,
                Err(failure) => break failure,
            }
        };
        let used = held.len() - rest.len();
        offset += used;
        if matches!(failure, Failure::Damaged) || rest.len() > MAX_RECORD_BYTES {
            let message = format!("this capture is damaged at byte {offset}");
            return Err(ParseError::new(message, "editcap can copy the packets before that"));
        }
        held.drain(..used);
    }
}

impl Layout {
    fn read_record<'b>(
        &mut self,
        bytes: &'b [u8],
        take: &mut dyn FnMut(Frame<'_>),
    ) -> Result<&'b [u8], Failure> {
        if !matches!(self, Self::Pcap(_)) && bytes.len() < BYTE_ORDER_OFFSET + 4 {
            return Err(Failure::NeedsMore);
        }
        if let Some(is_big_endian) = byte_order(bytes) {
            *self = Self::Pcapng { is_big_endian, interfaces: Vec::new() };
        }
        match self {
            Self::Unread => {
                let (rest, header) = parse_pcap_header(bytes)?;
                *self = Self::Pcap(header);
                Ok(rest)
            }
            Self::Pcap(header) => {
                let (rest, record) = match header {
                    _ if header.is_modified_format() => parse_pcap_frame_modified(bytes)?,
                    _ if header.is_bigendian() => parse_pcap_frame_be(bytes)?,
                    _ => parse_pcap_frame(bytes)?,
                };
                let tick = if header.is_nanosecond_precision() { 1 } else { 1000 };
                take(Frame {
                    nanoseconds: i128::from(record.ts_sec) * NANOSECONDS
                        + i128::from(record.ts_usec) * tick,
                    // The upper bits say whether frames end with their checksum.
                    link_type: header.network.0 & 0xffff,
                    interface: 0,
                    length: record.origlen,
                    bytes: record.data,
                });
                Ok(rest)
            }
            Self::Pcapng { is_big_endian, interfaces } => {
                let (rest, block) =
                    if *is_big_endian { parse_block_be(bytes) } else { parse_block_le(bytes) }?;
                read_block(&block, interfaces, take).ok_or(Failure::Damaged)?;
                Ok(rest)
            }
        }
    }
}

fn read_block(
    block: &Block<'_>,
    interfaces: &mut Vec<Interface>,
    take: &mut dyn FnMut(Frame<'_>),
) -> Option<()> {
    match block {
        Block::InterfaceDescription(description) => interfaces.push(Interface {
            link_type: description.linktype.0,
            ticks_a_second: description.ts_resolution().filter(|&ticks| ticks > 0)?,
            offset_seconds: description.ts_offset(),
        }),
        Block::EnhancedPacket(packet) => {
            let interface = interfaces.get(packet.if_id as usize)?;
            let ticks = i128::from(packet.ts_high) << 32 | i128::from(packet.ts_low);
            take(Frame {
                nanoseconds: ticks * NANOSECONDS / i128::from(interface.ticks_a_second)
                    + i128::from(interface.offset_seconds) * NANOSECONDS,
                link_type: interface.link_type,
                interface: packet.if_id,
                length: packet.origlen,
                bytes: packet.data.get(..packet.caplen as usize)?,
            });
        }
        _ => {}
    }
    Some(())
}
