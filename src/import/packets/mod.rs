//! Packet captures, reduced to figures for each flow as they stream by. No payload is kept.
//!
//! A capture is taken at one point of the path, here called the tap. Any delay that it shows is
//! made of a part on each side of the tap, and a packet that it lacks may well have arrived.

mod congestion;
mod decode;
mod file;
mod pauses;
mod roce;
mod roce_sequence;
mod tcp;
mod tcp_sender;

pub use file::is_capture;

use super::{ParseError, Runs};
use crate::model::{EntityKey, Flaw, Note, Observations, kind, metric};
use decode::Content;
use file::Frame;

/// Of each kind of flow, the largest so many are reported.
const MAX_REPORTED_FLOWS: usize = 1000;
/// When this many flows of a kind are being followed, all but the largest are forgotten.
const MAX_FOLLOWED_FLOWS: usize = 40_000;

#[derive(Default)]
struct Capture {
    packets: u64,
    /// The last type of link that was not understood.
    unknown_link: Option<i32>,
    bytes: u64,
    /// In nanoseconds since 1970.
    start: Option<i128>,
    /// In seconds since the start.
    now: f64,
    tcp: tcp::Connections,
    roce: roce::QueuePairs,
    pauses: pauses::Pauses,
}

/// `next_piece` gives the file's bytes, and nothing at its end.
pub fn read(source: &str, next_piece: &mut dyn FnMut() -> Result<Vec<u8>, ParseError>) -> Runs {
    let mut capture = Capture::default();
    let is_whole = file::read_frames(next_piece, &mut |frame| capture.add(&frame))?;
    if capture.packets == 0 {
        return Err(match capture.unknown_link {
            Some(link) => ParseError::new(
                format!("its packets are of link type {link}"),
                "xio reads Ethernet, Linux cooked, loopback and raw IP captures",
            ),
            None => ParseError::new("this capture holds no packets", "check the capture's filter"),
        });
    }
    let mut observations = capture.into_observations();
    if !is_whole {
        observations.note(Flaw::LastPacketCut { source: source.into() });
    }
    Ok(vec![observations])
}

impl Capture {
    fn add(&mut self, frame: &Frame<'_>) {
        let Some(content) = decode::decode(frame) else {
            self.unknown_link = Some(frame.link_type);
            return;
        };
        self.packets += 1;
        self.bytes += u64::from(frame.length);
        // Packets from several queues may be stamped a little out of order.
        let start = *self.start.get_or_insert(frame.nanoseconds);
        self.now = self.now.max((frame.nanoseconds - start) as f64 * 1e-9);
        match content {
            Content::Tcp(packet) => self.tcp.add(self.now, &packet),
            Content::Roce(packet) => self.roce.add(self.now, &packet).unwrap_or_default(),
            Content::Pause { sender, frame } => self.pauses.add(self.now, sender, frame),
            Content::Other => {}
        }
    }

    fn into_observations(self) -> Observations {
        let mut observations = Observations::new("packets");
        let capture = EntityKey::new(kind::CAPTURE, "capture");
        observations.number(&capture, metric::PACKETS, self.packets as f64);
        observations.number(&capture, metric::BYTES, self.bytes as f64);
        observations.number(&capture, metric::DURATION, self.now);
        self.tcp.write(&mut observations);
        self.roce.write(&mut observations);
        self.pauses.write(self.now, &mut observations);
        observations
    }
}

/// The flows that are reported, the largest first.
fn largest<T>(
    mut flows: Vec<T>,
    size: impl Fn(&T) -> u64,
    observations: &mut Observations,
) -> Vec<T> {
    flows.sort_by_key(|flow| std::cmp::Reverse(size(flow)));
    if flows.len() > MAX_REPORTED_FLOWS {
        let caveat = format!("Only the capture's {MAX_REPORTED_FLOWS} largest flows are judged.");
        observations.note(Note::caveat(caveat));
        flows.truncate(MAX_REPORTED_FLOWS);
    }
    flows
}

/// The count, the sum and the least of some values.
#[derive(Clone, Copy, Default)]
struct Samples {
    count: f64,
    sum: f64,
    least: Option<f64>,
}

impl Samples {
    fn add(&mut self, value: f64) {
        self.count += 1.0;
        self.sum += value;
        self.least = Some(self.least.map_or(value, |least| least.min(value)));
    }

    fn mean(self) -> Option<f64> {
        (self.count > 0.0).then(|| self.sum / self.count)
    }
}
