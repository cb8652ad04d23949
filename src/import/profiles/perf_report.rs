//! The table of `perf report --stdio` and `perf top`. Only each function's own share is read.
//!
//! ```text
//! # Children      Self  Command  Shared Object      Symbol
//!     40.10%    12.90%  records  [kernel.kallsyms]  [k] do_syscall_64
//! ```

use super::{Call, Profile};
use crate::import::{Lines, Runs};
use crate::model::number::{after, decimal};
use crate::model::{Location, Note, Quantity};

const MARKS: [&str; 2] = [" [.] ", " [k] "];
/// Where the heading was not kept, the profile is taken to have been large enough to trust.
const ASSUMED_SAMPLES: f64 = 1000.0;
/// An excerpt that lists less than this percentage of the samples gets a note.
const MOST_PERCENT: f64 = 90.0;

pub fn detect(text: &str) -> bool {
    MARKS.iter().any(|mark| text.contains(mark))
        && text.lines().any(|line| Row::parse(line).is_some())
}

pub fn read(lines: &mut Lines<'_>) -> Runs {
    let mut profile = Profile::default();
    let mut samples = ASSUMED_SAMPLES;
    let mut is_wanted = true;
    let mut listed_percent = 0.0;
    lines.each(|_, line| {
        if let Some((count, event)) = line.split_once(" of event") {
            // A later table is of another event, or repeats this one.
            let event = event.split('\'').nth(1).unwrap_or_default();
            is_wanted = listed_percent == 0.0 && profile.takes_event(event);
            if let Some(count) =
                after(count, "Samples:").and_then(Quantity::parse).filter(|_| is_wanted)
            {
                samples = count.value;
            }
        } else if let Some(row) = Row::parse(line).filter(|_| is_wanted) {
            listed_percent += row.percent;
            profile.add(row.command, vec![row.call], row.percent, samples * row.percent / 100.0);
        }
        Ok(())
    })?;
    // The shares must stay shares of the whole, so what is not listed is added without a name.
    let unlisted = 100.0 - listed_percent;
    if listed_percent > 0.0 && listed_percent < MOST_PERCENT {
        profile.add("", vec![Call::of_perf("", "")], unlisted, samples * unlisted / 100.0);
        let caveat = format!("The profile lists only {listed_percent:.0}% of its samples.");
        profile.notes.push(Note::caveat(caveat));
    }
    profile.is_timed = false;
    profile.finish("perf report")
}

struct Row<'l> {
    percent: f64,
    command: &'l str,
    call: Call,
}

impl<'l> Row<'l> {
    fn parse(line: &'l str) -> Option<Self> {
        let (mark, (columns, symbol)) =
            MARKS.iter().find_map(|&mark| Some((mark, line.split_once(mark)?)))?;
        // The interactive view begins a row with `+` or `-`.
        let columns = columns.trim_start().trim_start_matches(['+', '-']);
        let words: Vec<&str> = columns.split_whitespace().collect();
        let percentages: Vec<f64> =
            words.iter().map_while(|word| decimal(word.strip_suffix('%')?)).collect();
        // With callers there are two columns, and the second is the function's own.
        let percent = *percentages.get(1).or(percentages.first())?;
        let names = &words[percentages.len()..];
        let names = if names.first().is_some_and(|word| decimal(word).is_some()) {
            &names[1..]
        } else {
            names
        };
        let file = match names {
            _ if mark == " [k] " => Location::KERNEL,
            [.., "[JIT]", "tid", _] => "[JIT]",
            [.., file] => file,
            [] => "program",
        };
        let command = if names.len() > 1 { names[0] } else { "" };
        let symbol = symbol.trim().split("  ").next().unwrap_or_default();
        Some(Self { percent, command, call: Call::of_perf(symbol, file) })
    }
}
