//! Tuning techniques, and the closed list of what one may do.

use serde::{Deserialize, Serialize};

use super::program::{Expr, Signature, Template};
use crate::model::kind;

/// A change that `xio tune` may try where its condition holds.
#[derive(Debug, Serialize, Deserialize)]
pub struct Technique {
    pub id: String,
    pub signature: Signature,
    pub condition: Expr,
    pub action: Action,
    /// The entities that the action is done to.
    pub on: Expr,
    pub value: Option<Expr>,
    pub gain: Option<Expr>,
    pub title: Option<Template>,
}

/// What an action's `value` is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    Size,
    Number,
    /// An entity of this kind.
    Entity(&'static str),
}

/// Defines [`Action`] from one row for each action, so that no list can miss one.
macro_rules! actions {
    ($($variant:ident = $name:literal on $kind:ident takes $takes:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Action { $($variant,)* }

        impl Action {
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            /// As rules write it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The kind of entity that it is done to.
            pub fn target_kind(self) -> &'static str {
                match self { $(Self::$variant => kind::$kind,)* }
            }

            pub fn takes(self) -> Takes {
                match self { $(Self::$variant => $takes,)* }
            }
        }
    };
}

actions! {
    TcpNoDelay = "tcp_nodelay" on CONNECTION takes Takes::Nothing,
    SendBuffer = "send_buffer" on CONNECTION takes Takes::Size,
    ReceiveBuffer = "receive_buffer" on CONNECTION takes Takes::Size,
    FileReadAhead = "file_read_ahead" on PROCESS takes Takes::Nothing,
    CpuAffinity = "cpu_affinity" on PROCESS takes Takes::Number,
    NodeAffinity = "node_affinity" on PROCESS takes Takes::Entity(kind::NODE),
    MigratePages = "migrate_pages" on PROCESS takes Takes::Entity(kind::NODE),
    IrqAffinity = "irq_affinity" on CPU takes Takes::Entity(kind::CPU),
    DiskReadAhead = "disk_read_ahead" on DISK takes Takes::Size,
    CacheWays = "cache_ways" on CACHE_GROUP takes Takes::Number,
    Parameter = "parameter" on PARAMETER takes Takes::Number,
    Allocator = "allocator" on WORKLOAD takes Takes::Size,
}
