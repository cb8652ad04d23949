//! A type for each sort of built-in name, so that one cannot stand in for another.

use std::fmt;

macro_rules! name_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub(super) &'static str);

        impl $name {
            pub const fn as_str(self) -> &'static str {
                self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(self.0)
            }
        }

        impl PartialEq<$name> for String {
            fn eq(&self, other: &$name) -> bool {
                self == other.0
            }
        }
    };
}

name_type! {
    /// The name of a built-in metric.
    MetricName
}
name_type! {
    /// The name of a built-in relation.
    RelationName
}
name_type! {
    /// The name of a built-in constant.
    ConstantName
}
