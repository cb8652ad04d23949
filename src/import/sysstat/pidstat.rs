//! `pidstat`: tables with a row for each process, or with `-t` for each thread too.
//!
//! ```text
//! 09:10:56      UID       PID    %usr %system  %guest   %wait    %CPU   CPU  Command
//! 09:10:57        0      4784   60.00    9.00    0.00   30.00   69.00     1  nginx
//! ```

use super::banner::Banner;
use super::columns::Subject;
use super::fields::Field;
use super::timeline::{Period, Timeline};
use crate::import::{Lines, Runs, clock};
use crate::model::number::plain;
use crate::model::{Clock, Span};

const LAST_COLUMN: &str = "Command";
const ID_COLUMNS: [&str; 2] = ["PID", "TGID"];
/// A heading has one of these.
const MARKS: [&str; 4] = ["%usr", "minflt/s", "kB_rd/s", "cswch/s"];

pub fn detect(text: &str) -> bool {
    text.contains(LAST_COLUMN) && text.lines().any(|line| heading(line).is_some())
}

/// The columns after the time.
fn heading(line: &str) -> Option<Vec<String>> {
    if !line.contains(LAST_COLUMN) || !MARKS.iter().any(|mark| line.contains(mark)) {
        return None;
    }
    let is_first = |word: &&str| ["UID", "USER"].contains(word) || ID_COLUMNS.contains(word);
    let columns = line.split_whitespace().skip_while(|word| !is_first(word));
    Some(columns.map(str::to_owned).collect()).filter(|columns: &Vec<String>| !columns.is_empty())
}

pub fn read(lines: &mut Lines<'_>) -> Runs {
    let mut timeline = Timeline::new("pidstat");
    timeline.clock = Some(Clock::local(0.0));
    let mut columns = Vec::new();
    // The sample that the latest row was in.
    let mut sample: Option<Span> = None;
    lines.each(|_, line| {
        let words: Vec<&str> = line.split_whitespace().collect();
        let (time, cells) = split_off_time(&words);
        let time = time.map(|time| clock::following(time, sample.map(|sample| sample.end)));
        if let Some(banner) = Banner::parse(line) {
            timeline.clock = Some(Clock { date: banner.date, ..Clock::local(0.0) });
            timeline.begin_invocation(banner);
            sample = None;
        } else if let Some(found) = heading(line) {
            columns = found;
            // A heading has the time at which its rows' sample began.
            sample = time.map(|start| Span { start, end: start }).or(sample);
        } else if let Some((subject, fields)) = row(&columns, cells) {
            if let Some(end) = time.filter(|&end| sample.is_none_or(|sample| sample.end != end)) {
                sample = Some(Span { start: sample.map_or(end, |sample| sample.end), end });
            }
            let span = sample.filter(|_| time.is_some());
            let period =
                span.map_or(Period::Overall, |span| Period::ending_at(span.end, span.seconds()));
            timeline.add_row(period, subject, &fields);
        }
        Ok(())
    })?;
    Ok(timeline.finish())
}

/// A row begins with a time of day, with seconds since 1970, or with `Average:`.
fn split_off_time<'w, 'l>(words: &'w [&'l str]) -> (Option<f64>, &'w [&'l str]) {
    if let Some(time) = clock::leading_time(words) {
        return (Some(time.seconds), &words[time.word_count..]);
    }
    match words {
        [label, cells @ ..] if label.ends_with([':', '：']) => (None, cells),
        [first, cells @ ..] if plain(first).and_then(clock::epoch).is_some() => {
            (plain(first), cells)
        }
        _ => (None, words),
    }
}

/// A thread's row has `-` for its process, whose own row already holds the sum.
fn row<'a>(columns: &'a [String], cells: &[&'a str]) -> Option<(Subject<'a>, Vec<Field<'a>>)> {
    let id = cells.get(columns.iter().position(|column| ID_COLUMNS.contains(&column.as_str()))?)?;
    id.parse::<u32>().ok()?;
    let name = cells.get(columns.len() - 1).filter(|name| !name.starts_with("|__"))?;
    // `CPU` is the one that it last ran on, and would pass for `%CPU`.
    let figures = columns.iter().zip(cells).filter(|(column, _)| *column != "CPU");
    let fields = figures.filter_map(|(column, cell)| Field::parse(column, cell));
    Some((Subject::Process { id, name }, fields.collect()))
}
