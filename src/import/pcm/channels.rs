//! The bandwidth of each memory channel, in the output of `pcm-memory`.

use super::samples::Samples;
use crate::model::number::decimal;
use crate::model::{EntityKey, Unit, kind};

const DIRECTIONS: [&str; 2] = ["Read", "Write"];

/// The channel and the direction of a CSV column such as `Ch0Read`.
pub fn channel_of_column(name: &str) -> Option<(u16, &'static str)> {
    let rest = name.trim().strip_prefix("Ch")?;
    DIRECTIONS
        .into_iter()
        .find_map(|direction| Some((rest.strip_suffix(direction)?.parse().ok()?, direction)))
}

/// A channel without a module has an empty cell or a negative number, and is left out.
pub fn add_channel(
    socket: &EntityKey,
    channel: u16,
    direction: &str,
    cell: &str,
    samples: &mut Samples,
) {
    if let Some(megabytes) = decimal(cell.trim()).filter(|megabytes| *megabytes >= 0.0) {
        let name = format!("channel_{channel}/{direction}");
        samples.push(socket, &name, megabytes * 1e6, Unit::BYTES_A_SECOND);
    }
}

/// The boxes that the text draws side by side, one for each socket.
#[derive(Default)]
pub struct Boxes(Vec<SocketBox>);

struct SocketBox {
    socket: EntityKey,
    /// The channel that the last line named. The line of its writes does not name it again.
    channel: Option<u16>,
}

impl Boxes {
    pub fn read_channels(&mut self, line: &str, samples: &mut Samples) {
        let cells = line.split("||").map(|cell| cell.trim_matches(['|', '-', ' ']));
        let sockets: Vec<SocketBox> = cells.clone().filter_map(SocketBox::of_title).collect();
        if !sockets.is_empty() {
            self.0 = sockets;
            return;
        }
        for (socket_box, cell) in self.0.iter_mut().zip(cells) {
            socket_box.read(cell, samples);
        }
    }
}

impl SocketBox {
    fn of_title(cell: &str) -> Option<Self> {
        let number: u16 = cell.strip_prefix("Socket")?.trim().parse().ok()?;
        Some(Self { socket: EntityKey::new(kind::SOCKET, number), channel: None })
    }

    /// Reads `Mem Ch  0: Reads (MB/s):  2599.10`, and then `Writes(MB/s):   262.32`.
    fn read(&mut self, cell: &str, samples: &mut Samples) {
        let Some((label, value)) = cell.rsplit_once(':') else { return };
        let named = label.strip_prefix("Mem Ch").and_then(|rest| rest.split_once(':'));
        if let Some(Ok(channel)) = named.map(|(number, _)| number.trim().parse()) {
            self.channel = Some(channel);
            add_channel(&self.socket, channel, "Read", value, samples);
        } else if let Some(channel) = self.channel.take().filter(|_| label.starts_with("Writes")) {
            add_channel(&self.socket, channel, "Write", value, samples);
        }
    }
}
