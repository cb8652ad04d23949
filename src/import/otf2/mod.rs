//! An OTF2 trace of an MPI program, as `otf2-print` lists its events:
//!
//! ```text
//! ENTER     0  1500  Region: "MPI_Send" <7>
//! MPI_SEND  0  1620  Receiver: 1 ("P#1" <1>), Communicator: "world" <0>, Tag: 7, Length: 8
//! LEAVE     0  1900  Region: "MPI_Send" <7>
//! ```
//!
//! The two numbers are the location, which is a thread, and the time in ticks. This module builds a
//! [`Trace`], which then works out who waited for whom.

mod attributes;
mod location;

use std::collections::{BTreeMap, HashMap};

use super::{Lines, ParseError, Runs};
use crate::model::Note;
use crate::waits::mpi::{NameId, Names, Trace};
use attributes::Attributes;
use location::Location;

const MAX_CALLS: usize = 50_000_000;
const NANOSECONDS_A_SECOND: f64 = 1e9;
/// A clock that begins under this many ticks is taken to count nanoseconds from the program's
/// start, as EZTrace's does.
const MAX_FIRST_TICK_OF_RELATIVE_CLOCK: u64 = 1 << 40;

pub fn detect(text: &str) -> bool {
    text.contains("=== OTF2-PRINT ===")
        || (text.contains("=== Events ===") && text.contains("Region: \""))
}

pub fn read(lines: &mut Lines<'_>) -> Runs {
    let mut reader = Reader::default();
    lines.each(|line_number, line| {
        if reader.read_line(line).is_none() {
            let expected = "an event, its location, a time that does not fall and its attributes";
            return Err(ParseError::damaged(line_number, expected, line));
        }
        if reader.call_count > MAX_CALLS {
            let message = format!("the trace has more than {MAX_CALLS} MPI calls");
            return Err(ParseError::new(message, "print a part of it, with otf2-print --time"));
        }
        Ok(())
    })?;

    let is_tick_length_known = reader.is_tick_length_known();
    let trace = reader.into_trace();
    if trace.ranks.is_empty() {
        return Ok(Vec::new());
    }
    let mut observations = trace.into_observations("otf2");
    if !is_tick_length_known {
        observations.note(Note::caveat(
            "The trace's ticks are taken to be nanoseconds, which does not affect shares. \
             otf2-print -A gives their length.",
        ));
    }
    Ok(vec![observations])
}

#[derive(Default)]
struct Reader {
    names: Names,
    places: HashMap<NameId, (String, u64)>,
    locations: BTreeMap<u64, Location>,
    ticks_a_second: Option<f64>,
    call_count: usize,
    /// Each location's rank in `MPI_COMM_WORLD`, once a peer has named it in a message.
    rank_numbers: HashMap<u64, u64>,
}

impl Reader {
    /// Gives `None` for an event that is damaged or out of order.
    fn read_line(&mut self, line: &str) -> Option<()> {
        let (event, rest) = split_first_word(line);
        if event == "CLOCK_PROPERTIES" {
            let ticks = Attributes(rest).number("Ticks per Seconds: ");
            self.ticks_a_second = ticks.filter(|&ticks| ticks > 0).map(|ticks| ticks as f64);
        } else if event == "REGION" {
            if let Some((name, file, line)) = Attributes(rest).definition_of_region() {
                self.places.insert(self.names.intern(name), (file.into(), line));
            }
        } else if matches!(event, "ENTER" | "LEAVE") || event.starts_with("MPI_") {
            let (location, rest) = split_first_word(rest);
            let (tick, attributes) = split_first_word(rest);
            self.add_event(
                event,
                location.parse().ok()?,
                tick.parse().ok()?,
                Attributes(attributes),
            )?;
        }
        Some(())
    }

    fn add_event(
        &mut self,
        event: &str,
        location_id: u64,
        tick: u64,
        attributes: Attributes<'_>,
    ) -> Option<()> {
        let location =
            self.locations.entry(location_id).or_insert_with(|| Location::new(location_id, tick));
        location.advance_to(tick, self.ticks_a_second.unwrap_or(NANOSECONDS_A_SECOND))?;
        if location.is_finalized() {
            return Some(());
        }
        match event {
            "ENTER" => {
                let calls_before = location.call_count();
                location.enter(attributes.region()?, &mut self.names);
                self.call_count += location.call_count() - calls_before;
            }
            "LEAVE" => location.leave(attributes.region()?),
            _ if location.is_in_mpi() => {
                if let Some((peer_location, rank)) = attributes.peer_in_world() {
                    self.rank_numbers.insert(peer_location, rank);
                }
                location.add_mpi_event(event, attributes, &mut self.names)?;
            }
            _ => {}
        }
        Some(())
    }

    fn is_tick_length_known(&self) -> bool {
        let is_relative =
            |location: &Location| location.first_tick < MAX_FIRST_TICK_OF_RELATIVE_CLOCK;
        self.ticks_a_second.is_some() || self.locations.values().all(is_relative)
    }

    /// Unless messages have named every rank, ranks are numbered in the order of their locations.
    fn into_trace(self) -> Trace {
        let mut ranks: Vec<_> = self.locations.into_values().map(Location::into_rank).collect();
        ranks.retain(|rank| !rank.calls.is_empty());
        let are_all_named = ranks.iter().all(|rank| self.rank_numbers.contains_key(&rank.location));
        for (index, rank) in (0..).zip(&mut ranks) {
            rank.number = if are_all_named { self.rank_numbers[&rank.location] } else { index };
        }
        Trace { names: self.names, places: self.places, ranks }
    }
}

fn split_first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_once(' ').unwrap_or((text, ""))
}
