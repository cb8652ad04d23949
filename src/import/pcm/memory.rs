//! `pcm-memory`, which gives each socket's DRAM bandwidth. Its MB is 10^6 bytes.

use super::channels::{Boxes, add_channel, channel_of_column};
use super::columns::{GroupedHeader, csv_separator};
use super::samples::Samples;
use crate::import::{Lines, ParseError, Runs};
use crate::model::number::{decimal, number_after};
use crate::model::{EntityKey, Observations, Unit, kind};

pub fn detect(text: &str) -> bool {
    text.contains("Mem Read (MB/s)") || text.contains("Mem Read(MB/s)")
}

pub fn read(lines: &mut Lines<'_>) -> Runs {
    let mut samples = Samples::default();
    let mut interval = None;
    let mut csv_header = None;
    let mut boxes = Boxes::default();
    let mut previous_line = String::new();
    lines.each(|line_number, line| {
        if let Some(seconds) = number_after(line, "Update every ") {
            interval = (seconds > 0.0).then_some(seconds);
        }
        if let Some(separator) = separator_of_csv_header(line) {
            csv_header = Some(GroupedHeader::parse(&previous_line, line, separator));
        } else if let Some(header) = &csv_header
            && GroupedHeader::is_row(line)
        {
            read_csv_row(line_number, line, header, &mut samples)?;
        } else {
            boxes.read_channels(line, &mut samples);
            read_text_line(line_number, line, &mut samples)?;
        }
        line.clone_into(&mut previous_line);
        Ok(())
    })?;

    let clocked_axis = samples.clocked_axis();
    let clock = clocked_axis.as_ref().and_then(|axis| samples.start(axis));
    let axis = clocked_axis.unwrap_or_else(|| samples.regular_axis(interval.unwrap_or(1.0)));
    let events = samples.into_series(&axis);
    Ok(vec![Observations { clock, events, ..Observations::new("pcm_memory") }])
}

fn separator_of_csv_header(line: &str) -> Option<char> {
    let is_header = line.contains("Mem Read") && !line.contains('|');
    if is_header { csv_separator(line) } else { None }
}

fn read_csv_row(
    line_number: usize,
    line: &str,
    header: &GroupedHeader,
    samples: &mut Samples,
) -> Result<(), ParseError> {
    let Some(cells) = header.split_row(line) else {
        let expected = format!("{} cells as in the header", header.columns.len());
        return Err(ParseError::damaged(line_number, &expected, line));
    };
    for (column, cell) in cells {
        if column.name == "Time" {
            samples.push_end_time(&cell);
        } else if let Some(figure) = Figure::identify(&column.group, &column.name) {
            figure.add(line_number, &cell, samples)?;
        } else if let Some((channel, direction)) = channel_of_column(&column.name)
            && let Some(socket) = socket_of(&column.group)
        {
            add_channel(&socket, channel, direction, &cell, samples);
        }
    }
    Ok(())
}

/// The text draws a box for each socket, side by side: `|-- NODE 0 Mem Read (MB/s) : 49.06 --|`.
fn read_text_line(line_number: usize, line: &str, samples: &mut Samples) -> Result<(), ParseError> {
    for boxed in line.split('|') {
        let Some((label, value)) = boxed.trim_matches(['-', ' ']).split_once(':') else { continue };
        let name_start = label.find("Mem ").or_else(|| label.find("Memory Throughput"));
        let (group, name) = label.split_at(name_start.unwrap_or(0));
        if let Some(figure) = Figure::identify(group, name) {
            figure.add(line_number, value, samples)?;
        }
    }
    Ok(())
}

/// The bandwidth of a socket, or of the whole system.
struct Figure {
    entity: EntityKey,
    name: &'static str,
}

impl Figure {
    fn identify(group: &str, label: &str) -> Option<Self> {
        let group = group.trim();
        if group == "System" && label.starts_with("Memory") {
            return Some(Self { entity: EntityKey::host(), name: "System Memory" });
        }
        let entity = socket_of(group)?;
        let name = ["Mem Read", "Mem Write"].into_iter().find(|name| label.starts_with(name))?;
        Some(Self { entity, name })
    }

    fn add(&self, line_number: usize, cell: &str, samples: &mut Samples) -> Result<(), ParseError> {
        let Some(megabytes) = decimal(cell.trim()) else {
            return Err(ParseError::damaged(line_number, &format!("MB/s for {}", self.name), cell));
        };
        samples.push(&self.entity, self.name, megabytes * 1e6, Unit::BYTES_A_SECOND);
        Ok(())
    }
}

fn socket_of(group: &str) -> Option<EntityKey> {
    let group = group.trim();
    // What pcm-memory calls a `NODE` has always been a socket.
    let number = group.strip_prefix("SKT").or(group.strip_prefix("NODE"))?;
    Some(EntityKey::new(kind::SOCKET, number.trim().parse::<u16>().ok()?))
}
