//! The kinds of thing that a thread can wait on.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ObjectKind {
    Futex = 0,
    /// A regular file or a block device.
    File = 1,
    Pipe = 2,
    Socket = 3,
    /// A terminal, an eventfd, a timer or any other descriptor.
    Other = 4,
}

impl ObjectKind {
    pub const ALL: [Self; 5] = [Self::Futex, Self::File, Self::Pipe, Self::Socket, Self::Other];

    /// As runtime files write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Futex => "futex",
            Self::File => "file",
            Self::Pipe => "pipe",
            Self::Socket => "socket",
            Self::Other => "other",
        }
    }
}
