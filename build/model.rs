//! The part of `src/model` that `lang` uses. The rest needs the names that the build script makes.

#[path = "../src/model/activity.rs"]
mod activity;
#[path = "../src/model/event_mapping.rs"]
mod event_mapping;
#[path = "../src/model/name_types.rs"]
mod name_types;
#[path = "../src/model/number.rs"]
pub mod number;
#[path = "../src/model/object_kind.rs"]
mod object_kind;
#[path = "../src/model/quantity.rs"]
mod quantity;
#[path = "../src/model/spelling.rs"]
mod spelling;
#[path = "../src/model/unit.rs"]
mod unit;
#[path = "../src/model/vocabulary.rs"]
mod vocabulary;

pub use activity::Activity;
pub use event_mapping::EventMapping;
pub use object_kind::ObjectKind;
pub use quantity::Quantity;
pub use spelling::nearest;
pub use unit::{Dimension, Unit};
pub use vocabulary::*;

/// The kinds that the language itself knows of.
pub mod kind {
    pub const CACHE_GROUP: &str = "cache_group";
    pub const CONNECTION: &str = "connection";
    pub const CPU: &str = "cpu";
    pub const DISK: &str = "disk";
    pub const EXPERIMENT: &str = "experiment";
    pub const HOST: &str = "host";
    pub const JOB: &str = "job";
    pub const NODE: &str = "node";
    pub const PARAMETER: &str = "parameter";
    pub const PROCESS: &str = "process";
    pub const WORKLOAD: &str = "workload";
}
