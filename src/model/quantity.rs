//! A number with its unit, read and printed as people write it.

use std::fmt;

use super::unit::{Dimension, Style, Unit};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantity {
    /// In base units.
    pub value: f64,
    pub unit: Unit,
}

impl Quantity {
    /// Reads `460k`, `3.2GB/s` or `90 ms`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        // The longest leading number, so that `1e3` is a thousand and not 1 of the unit `e3`.
        let digits = text.find(|c: char| !matches!(c, '0'..='9' | '.' | '+' | '-' | 'e' | 'E'));
        let (number, symbol) = text.split_at(digits.unwrap_or(text.len()));
        let (scale, unit) = Unit::parse(symbol.trim())?;
        let value = number.parse::<f64>().ok()? * scale;
        value.is_finite().then_some(Self { value, unit })
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.value;
        let text = match (self.unit.dimension, self.unit.style) {
            _ if !value.is_finite() => "unknown".into(),
            (Dimension::NONE, Style::Ratio) => percent(value),
            (Dimension::NONE, Style::Cycles) => prefixed(value, " ", "cycles"),
            (Dimension::NONE, _) => prefixed(value, "", ""),
            (Dimension::SIZE, _) => size(value),
            (Dimension::TIME, _) => time(value),
            (Dimension::DATA_RATE, _) => prefixed(value, "", "B/s"),
            (Dimension::RATE, Style::Iops) => prefixed(value, " ", "IOPS"),
            (Dimension::RATE, Style::Hertz) => prefixed(value, "", "Hz"),
            (Dimension::RATE, Style::Transfers) => prefixed(value, "", "T/s"),
            (Dimension::RATE, _) => prefixed(value, "", "/s").replace(" /s", "/s"),
            (other, _) => format!("{} {}", significant(value), other.symbol()),
        };
        f.pad(&text)
    }
}

/// Three significant digits, with no trailing zeros.
pub fn significant(value: f64) -> String {
    if value == 0.0 {
        return "0".into();
    }
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 12.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').into() }
}

fn percent(ratio: f64) -> String {
    let value = ratio * 100.0;
    let rounded = if value.abs() >= 10.0 { value.round() } else { (value * 10.0).round() / 10.0 };
    format!("{}%", significant(rounded))
}

fn prefixed(value: f64, gap: &str, symbol: &str) -> String {
    let steps = [("P", 1e15), ("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3)];
    // 999.6 k would round to "1000 k".
    let text = match steps.iter().find(|(_, scale)| value.abs() >= scale * 0.9995) {
        Some((prefix, scale)) => format!("{} {prefix}{gap}{symbol}", significant(value / scale)),
        None => format!("{} {symbol}", significant(value)),
    };
    text.trim_end().into()
}

/// Block and buffer sizes are whole powers of two, and people write those in KiB.
fn size(value: f64) -> String {
    let steps = [("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];
    let binary = steps.iter().map(|&(symbol, scale)| (symbol, value / f64::from(scale)));
    let mut whole =
        binary.filter(|(_, count)| count.fract() == 0.0 && (1.0..1024.0).contains(count));
    match whole.next() {
        Some((symbol, count)) if value % 1000.0 != 0.0 => format!("{count} {symbol}"),
        _ => prefixed(value, "", "B"),
    }
}

fn time(value: f64) -> String {
    let steps = [("s", 1.0), ("ms", 1e-3), ("us", 1e-6)];
    let fits = |scale: f64| value == 0.0 || value.abs() >= scale * 0.9995;
    let (symbol, scale) = steps.into_iter().find(|&(_, scale)| fits(scale)).unwrap_or(("ns", 1e-9));
    format!("{} {symbol}", significant(value / scale))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_and_prints_as_people_write() {
        for (written, base, printed) in [
            ("64B", 64.0, "64 B"),
            ("64 kB", 64e3, "64 kB"),
            ("4096 B", 4096.0, "4 KiB"),
            ("3.312GB/s", 3.312e9, "3.31 GB/s"),
            ("100Gb/s", 12.5e9, "12.5 GB/s"),
            ("25 Gbps", 3.125e9, "3.12 GB/s"),
            ("460k", 460e3, "460 k"),
            ("999.6k", 999.6e3, "1 M"),
            ("25.3k IOPS", 25.3e3, "25.3 k IOPS"),
            ("90ms", 0.09, "90 ms"),
            ("1e3 µs", 1e-3, "1 ms"),
            ("16 GT/s", 16e9, "16 GT/s"),
            ("35%", 0.35, "35%"),
            ("12/s", 12.0, "12/s"),
        ] {
            let quantity = Quantity::parse(written).expect(written);
            assert!((quantity.value / base - 1.0).abs() < 1e-12, "{written}");
            assert_eq!(quantity.to_string(), printed);
        }
    }

    #[test]
    fn refuses_what_it_cannot_read() {
        for text in ["", "fast", "3,2GB/s", "1e999", "4 parsecs", "GB", "nan"] {
            assert_eq!(Quantity::parse(text), None, "{text}");
        }
    }
}
