//! The types that every stage shares: quantities, series, entities, observations and runs.
//!
//! It depends on nothing else in the crate.

mod activity;
mod clock;
mod disk_name;
mod event_mapping;
mod name_types;
mod names;
mod note;
pub mod number;
mod object_kind;
mod observations;
mod pci_address;
mod quantity;
mod run;
mod secrets;
mod series;
mod spelling;
mod stacks;
mod statistics;
mod thread_samples;
mod unit;
mod vocabulary;

pub use activity::Activity;
pub use clock::{Clock, Date, SECONDS_A_DAY};
pub use disk_name::whole_disk;
pub use event_mapping::EventMapping;
pub use name_types::{ConstantName, MetricName, RelationName};
pub use names::{constant, kind, metric, relation};
pub use note::{Disagreement, Flaw, JoiningNote, Note, ReadingNote, TimingNote, UndeclaredName};
pub use object_kind::ObjectKind;
pub use observations::{EntityKey, Labelled, Link, Observations, Reading, Role, Scale, Snapshot};
pub use pci_address::PciAddress;
pub use quantity::{Quantity, significant};
pub use run::{Certainty, EntityId, Measurement, Run};
pub use secrets::{mask_named_secrets, mask_secrets, masked_command_line};
pub use series::{Axis, Data, Quality, Span, Timed};
pub use spelling::nearest;
pub use stacks::{Frame, Location, OwnCode, Stack, StackTime, Stacks};
pub use statistics::{Noise, Ratio};
pub use thread_samples::{
    End, Endpoint, SampledThread, Status, ThreadSample, ThreadSamples, ThreadState, WaitObject,
    Wakeups,
};
pub use unit::{Dimension, Unit};
pub use vocabulary::{
    Cardinality, Kind, KindId, Metric, MetricId, Nature, Origin, Relation, RelationId, Route,
    ValueType, Vocabulary,
};
