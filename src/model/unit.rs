//! Units and their algebra. The only dimensions are bytes and seconds.

use serde::{Deserialize, Serialize};

/// Powers of bytes and seconds.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Dimension {
    pub bytes: i8,
    pub seconds: i8,
}

impl Dimension {
    pub const NONE: Self = Self::new(0, 0);
    pub const SIZE: Self = Self::new(1, 0);
    pub const TIME: Self = Self::new(0, 1);
    pub const RATE: Self = Self::new(0, -1);
    pub const DATA_RATE: Self = Self::new(1, -1);

    const fn new(bytes: i8, seconds: i8) -> Self {
        Self { bytes, seconds }
    }

    pub fn times(self, other: Self) -> Self {
        Self::new(
            self.bytes.saturating_add(other.bytes),
            self.seconds.saturating_add(other.seconds),
        )
    }

    pub fn per(self, other: Self) -> Self {
        Self::new(
            self.bytes.saturating_sub(other.bytes),
            self.seconds.saturating_sub(other.seconds),
        )
    }

    /// The base unit as JSON spells it: `B`, `s`, `B/s`, `1/s`, or nothing.
    pub fn symbol(self) -> String {
        let bytes = i16::from(self.bytes);
        let seconds = i16::from(self.seconds);
        let numerator = product_of_positive_powers(bytes, seconds);
        let denominator = product_of_positive_powers(-bytes, -seconds);
        if denominator.is_empty() {
            numerator
        } else if numerator.is_empty() {
            format!("1/{denominator}")
        } else {
            format!("{numerator}/{denominator}")
        }
    }

    /// What error messages call a value of this dimension.
    pub fn noun(self) -> String {
        match self {
            Self::NONE => "a plain number".into(),
            Self::SIZE => "a size".into(),
            Self::TIME => "a time".into(),
            Self::RATE => "a rate".into(),
            Self::DATA_RATE => "a data rate".into(),
            other => format!("a quantity in {}", other.symbol()),
        }
    }
}

/// As in `B*s^2`. A power of zero or less is left out.
fn product_of_positive_powers(bytes: i16, seconds: i16) -> String {
    let mut factors = Vec::new();
    for (symbol, power) in [("B", bytes), ("s", seconds)] {
        match power {
            ..=0 => {}
            1 => factors.push(symbol.to_owned()),
            _ => factors.push(format!("{symbol}^{power}")),
        }
    }
    factors.join("*")
}

/// How a value prints. It takes no part in unit checks.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub enum Style {
    #[default]
    Plain,
    Ratio,
    Cycles,
    Iops,
    Hertz,
    Transfers,
}

/// A dimension with a way to print it. Values are always held in base units.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Unit {
    pub dimension: Dimension,
    pub style: Style,
}

const BYTES_PER_BIT: f64 = 0.125;

const PREFIXES: [(&str, f64); 12] = [
    ("", 1.0),
    ("k", 1e3),
    ("K", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
    ("Ki", 1024.0),
    ("ki", 1024.0),
    ("Mi", 1_048_576.0),
    ("Gi", 1_073_741_824.0),
    ("Ti", 1_099_511_627_776.0),
];

impl Unit {
    pub const PLAIN: Self = Self::of(Dimension::NONE);
    pub const RATIO: Self = Self { dimension: Dimension::NONE, style: Style::Ratio };
    pub const BYTES: Self = Self::of(Dimension::SIZE);
    pub const BYTES_A_SECOND: Self = Self::of(Dimension::DATA_RATE);
    pub const PER_SECOND: Self = Self::of(Dimension::RATE);
    pub const SECONDS: Self = Self::of(Dimension::TIME);

    /// Rounding can take a share a little over 1. A bare number above this is a percentage.
    pub const LARGEST_BARE_SHARE: f64 = 1.1;

    pub const fn of(dimension: Dimension) -> Self {
        Self { dimension, style: Style::Plain }
    }

    /// Reads a symbol such as `MiB/s` as its size in base units and its unit.
    pub fn parse(symbol: &str) -> Option<(f64, Self)> {
        let Some((numerator, denominator)) = symbol.split_once('/') else {
            return Self::without_slash(symbol);
        };
        let (scale, numerator) = Self::without_slash(numerator)?;
        let (divisor, denominator) = Self::without_slash(denominator)?;
        let dimension = numerator.dimension.per(denominator.dimension);
        // Only `GT/s` has a way of its own to print as a rate.
        let style = match numerator.style {
            Style::Transfers => Style::Transfers,
            _ => Style::Plain,
        };
        Some((scale / divisor, Self { dimension, style }))
    }

    fn without_slash(symbol: &str) -> Option<(f64, Self)> {
        let time = |scale: f64| Some((scale, Self::SECONDS));
        match symbol {
            "" | "1" | "count" => Some((1.0, Self::PLAIN)),
            "ratio" => Some((1.0, Self::RATIO)),
            "%" | "percent" => Some((0.01, Self::RATIO)),
            "s" | "sec" | "secs" | "second" | "seconds" => time(1.0),
            "ms" | "msec" => time(1e-3),
            "us" | "µs" | "μs" | "usec" => time(1e-6),
            "ns" | "nsec" => time(1e-9),
            "min" => time(60.0),
            "h" => time(3600.0),
            _ => PREFIXES.iter().find_map(|&(prefix, scale)| {
                let (size, unit) = Self::prefixable(symbol.strip_prefix(prefix)?.trim_start())?;
                Some((scale * size, unit))
            }),
        }
    }

    /// A symbol that may take a prefix.
    fn prefixable(symbol: &str) -> Option<(f64, Self)> {
        let styled = |dimension, style| Self { dimension, style };
        Some(match symbol {
            "" => (1.0, Self::PLAIN),
            "B" | "byte" | "bytes" => (1.0, Self::BYTES),
            "b" | "bit" | "bits" => (BYTES_PER_BIT, Self::BYTES),
            "bps" => (BYTES_PER_BIT, Self::BYTES_A_SECOND),
            "Bps" => (1.0, Self::BYTES_A_SECOND),
            "IOPS" | "iops" => (1.0, styled(Dimension::RATE, Style::Iops)),
            "Hz" => (1.0, styled(Dimension::RATE, Style::Hertz)),
            "cycles" => (1.0, styled(Dimension::NONE, Style::Cycles)),
            "GT" => (1e9, styled(Dimension::NONE, Style::Transfers)),
            _ => return None,
        })
    }

    /// Rates and ratios average over time, where counts, sizes and times add up.
    pub fn is_level(self) -> bool {
        self.dimension.seconds < 0 || self.style == Style::Ratio
    }

    /// The unit of a sum, a minimum or a choice between two values of one dimension.
    pub fn or(self, other: Self) -> Self {
        if self.style == Style::Plain { other } else { self }
    }

    /// A plain factor keeps the other's style: twice some IOPS are still IOPS.
    pub fn times(self, other: Self) -> Self {
        match (self.dimension, other.dimension) {
            (Dimension::NONE, Dimension::NONE) if self == other => self,
            (Dimension::NONE, Dimension::NONE) => Self::PLAIN,
            (Dimension::NONE, _) => other,
            (_, Dimension::NONE) => self,
            (left, right) => Self::of(left.times(right)),
        }
    }

    pub fn per(self, other: Self) -> Self {
        if other.dimension == Dimension::NONE && self.dimension != Dimension::NONE {
            self
        } else {
            Self::of(self.dimension.per(other.dimension))
        }
    }
}
