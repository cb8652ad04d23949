//! The attributes that end an event's line.

/// Such as `Receiver: 1 ("P#1" <1>), Communicator: "MPI_COMM_WORLD" <0>, Tag: 7, Length: 8`.
///
/// A reference to a definition is its name in quotes, and then its id in angle brackets.
#[derive(Clone, Copy)]
pub struct Attributes<'line>(pub &'line str);

impl<'line> Attributes<'line> {
    /// The last match of `key` is used, because a quoted name may hold anything.
    pub fn number(self, key: &str) -> Option<u64> {
        let (_, after_key) = self.0.rsplit_once(key)?;
        after_key.split([',', ' ']).next()?.parse().ok()
    }

    /// The name of the region that is entered or left.
    pub fn region(self) -> Option<&'line str> {
        let (_, after_quote) = self.0.split_once("Region: \"")?;
        let (name, _id) = after_quote.rsplit_once("\" <")?;
        Some(name)
    }

    /// The name, the file and the first line in a region's definition, if it has them all.
    pub fn definition_of_region(self) -> Option<(&'line str, &'line str, u64)> {
        let quoted_after = |key: &str| Some(self.0.split_once(key)?.1.split_once("\" <")?.0);
        let file = quoted_after(", File: \"").filter(|file| !file.is_empty())?;
        let line = self.number("Begin: ").filter(|&line| line > 0)?;
        Some((quoted_after("Name: \"")?, file, line))
    }

    pub fn request(self) -> Option<u64> {
        self.number("Request: ")
    }

    /// The communicator's id, or an empty text if there is none.
    pub fn communicator(self) -> &'line str {
        self.id_after("Communicator: ").unwrap_or_default()
    }

    /// The location of a message's sender or receiver. A peer that is no rank, such as
    /// `MPI_PROC_NULL`, has none.
    pub fn peer_location(self) -> Option<u64> {
        let peer = self.0.split(", Communicator").next()?;
        Self(peer).id_after(": ")?.parse().ok()
    }

    /// For a message on `MPI_COMM_WORLD`, its peer's location and rank.
    pub fn peer_in_world(self) -> Option<(u64, u64)> {
        let (peer, _) = self.0.split_once(", Communicator: \"MPI_COMM_WORLD")?;
        let rank = Self(peer).number("Sender: ").or_else(|| Self(peer).number("Receiver: "))?;
        Some((self.peer_location()?, rank))
    }

    /// The id in the first reference after `key`.
    fn id_after(self, key: &str) -> Option<&'line str> {
        let (_, after_key) = self.0.split_once(key)?;
        let (_name, after_name) = after_key.split_once("\" <")?;
        let (id, _) = after_name.split_once('>')?;
        Some(id)
    }
}
