//! Times as tools print them.

use jiff::Timestamp;

use super::number::plain;
use crate::model::{Clock, SECONDS_A_DAY};

/// Seconds since 1970 lie between these for this century's runs.
const EPOCHS: std::ops::Range<f64> = 1e9..4e9;

/// `16:05:22`, `16:05:22.715` or `16时05分22秒`.
pub fn time_of_day(word: &str) -> Option<f64> {
    let mut parts = word.split(|c: char| c == ':' || !c.is_ascii());
    let (hours, minutes, seconds) = (parts.next()?, parts.next()?, parts.next()?);
    let whole =
        |text: &str, bound| text.parse::<u8>().ok().filter(|&value| value < bound).map(f64::from);
    let seconds = plain(seconds).filter(|seconds| (0.0..61.0).contains(seconds))?;
    let time = (whole(hours, 24)? * 60.0 + whole(minutes, 60)?) * 60.0 + seconds;
    (minutes.len() == 2 && parts.all(str::is_empty)).then_some(time)
}

/// The time that the words begin with, and how many of them it takes.
pub fn leading(words: &[&str]) -> Option<(f64, usize)> {
    let time = time_of_day(words.first()?)?;
    let half = SECONDS_A_DAY / 2.0;
    Some(match words.get(1).map(|word| word.to_ascii_uppercase()).as_deref() {
        Some("AM") => (time % half, 2),
        Some("PM") => (time % half + half, 2),
        Some("UTC") => (time, 2),
        _ => (time, 1),
    })
}

pub fn epoch(seconds: f64) -> Option<Clock> {
    EPOCHS.contains(&seconds).then(|| Clock::utc(seconds))
}

/// A date and time on its own: ISO 8601, `date`'s output, a locale's, or seconds since 1970.
pub fn parse(text: &str) -> Option<Clock> {
    let text = text.trim();
    if text.len() > 48 {
        return None;
    } else if !text.contains(|c: char| c == ':' || !c.is_ascii()) {
        return epoch(plain(text)?);
    }
    let words: Vec<&str> = text.split_whitespace().collect();
    let words = match words[..] {
        [only] => only.splitn(2, 'T').collect(),
        _ => words,
    };
    if let Ok(moment) = text.replace(" UTC", "Z").parse::<Timestamp>() {
        let written = words.get(1).and_then(|time| time_of_day(time.split(['+', '-']).next()?));
        // A tool that writes UTC may do so in any zone.
        let local = written.filter(|_| !text.ends_with(['Z', 'C']));
        return Some(Clock { utc: Some(moment.as_microsecond() as f64 / 1e6), local });
    }
    let is_date_part =
        |word: &&str| word.len() <= 5 || word.starts_with(|c: char| c.is_ascii_digit());
    let time = (0..words.len()).find_map(|at| leading(&words[at..]))?;
    (words.len() <= 7 && words.iter().all(is_date_part)).then(|| Clock::local(time.0))
}

/// A time of day, on the day that puts it nearest to an earlier time.
pub fn following(time: f64, earlier: Option<f64>) -> f64 {
    time + earlier.map_or(0.0, |earlier| ((earlier - time) / SECONDS_A_DAY).round() * SECONDS_A_DAY)
}
