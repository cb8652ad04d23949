//! Takes host names, addresses, paths and command lines out of what is to be shared.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::net::{IpAddr, SocketAddr};

use indexmap::IndexMap;

use super::capture::{EntityKey, kinds};
use super::stacks::Location;

/// The facts that are private as a whole, and what stands for each.
const PRIVATE: [(&str, &str, &str); 6] = [
    (kinds::HOST, "name", "host"),
    (kinds::EXPERIMENT, "command", "command"),
    (kinds::DISK, "serial", "serial"),
    (kinds::CACHE_GROUP, "folder", "path"),
    (kinds::FLOW, "peer", "host"),
    (kinds::JOB, "target", "path"),
];
/// Paths under these name hardware and the kernel's settings.
const PUBLIC: [&str; 3] = ["/dev/", "/proc/", "/sys/"];

/// It gives one private text the same stand-in throughout, so that what was joined stays joined.
#[derive(Debug, Default)]
pub struct Redactor {
    known: IndexMap<String, String>,
    secret: Option<String>,
}

impl Redactor {
    /// Hosts are then told apart across files, by a digest that cannot be guessed from without the secret.
    pub fn with_secret(secret: String) -> Self {
        Self { secret: Some(secret), ..Self::default() }
    }

    /// From now on, this text is also taken out of prose.
    pub fn stand_in(&mut self, what: &str, text: &str) -> String {
        let is_like = |known: &&String| known.rsplit_once('-').is_some_and(|parts| parts.0 == what);
        let next = match self.secret.as_ref().filter(|_| what == "host") {
            Some(secret) => format!(
                "host-{:08x}",
                BuildHasherDefault::<DefaultHasher>::new().hash_one((secret, text)) >> 32
            ),
            None => format!("{what}-{}", 1 + self.known.values().filter(is_like).count()),
        };
        self.known.entry(text.into()).or_insert(next).clone()
    }

    pub fn fact(&mut self, entity: &EntityKey, name: &str, text: &str) -> String {
        match PRIVATE.iter().find(|private| (private.0, private.1) == (&entity.kind, name)) {
            Some((.., what)) if !is_device(text) => self.stand_in(what, text),
            // The name of a program is no secret, though it may also be the whole command.
            None if name == "name" && !text.contains('/') => text.into(),
            _ => self.prose(text),
        }
    }

    pub fn entity(&mut self, entity: &EntityKey) -> EntityKey {
        let host = if entity.host.is_empty() {
            String::new()
        } else {
            self.stand_in("host", &entity.host)
        };
        let key = match entity.kind.as_str() {
            kinds::CONNECTION | kinds::CGROUP => self.stand_in(&entity.kind, &entity.key),
            kinds::CACHE_GROUP if entity.key.contains('/') => self.stand_in("group", &entity.key),
            kinds::JOB | kinds::TRANSFER | kinds::FLOW | kinds::TASK | kinds::CORES => {
                self.prose(&entity.key)
            }
            _ => entity.key.clone(),
        };
        EntityKey { host, kind: entity.kind.clone(), key }
    }

    /// Files keep their own names, and a system's folders stay, since they tell a library from the program.
    pub fn location(location: &mut Location) {
        let shorten = |path: &mut String| {
            if !["/usr/", "/lib", "/rustc/"].iter().any(|folder| path.starts_with(folder))
                || path.starts_with("/usr/local/")
            {
                path.drain(..path.rfind('/').map_or(0, |slash| slash + 1));
            }
        };
        shorten(&mut location.module);
        location.frames.iter_mut().for_each(|frame| shorten(&mut frame.file));
    }

    /// Replaces what is known to be private, and any other word that is a path or an address.
    pub fn prose(&mut self, text: &str) -> String {
        let mut known: Vec<_> = self
            .known
            .iter()
            .filter(|(private, _)| !private.is_empty() && text.contains(*private))
            .collect();
        known.sort_by_key(|(private, _)| std::cmp::Reverse(private.len()));
        let text = known.into_iter().fold(text.to_owned(), |text, (private, stand_in)| {
            replace_word(&text, private, stand_in)
        });
        let is_edge = |c: char| c.is_whitespace() || "`'\"(),;=<>".contains(c);
        let piece = |piece: &str| {
            let word = piece.trim_end_matches(is_edge).trim_end_matches(['.', ':']);
            let is_path = ["/", "./", "../", "~/"]
                .iter()
                .any(|start| word.len() > start.len() && word.starts_with(start))
                && (!PUBLIC.iter().any(|public| word.starts_with(public))
                    || word.starts_with("/sys/fs/")
                    || word.starts_with("/dev/shm/"));
            let is_address = word.parse::<IpAddr>().is_ok() || word.parse::<SocketAddr>().is_ok();
            if is_path || is_address {
                self.stand_in(if is_path { "path" } else { "address" }, word) + &piece[word.len()..]
            } else {
                piece.into()
            }
        };
        text.split_inclusive(is_edge).map(piece).collect()
    }
}

/// As `/dev/nvme0n1`, which ties a job to its disk.
fn is_device(text: &str) -> bool {
    text.strip_prefix("/dev/").is_some_and(|name| name.chars().all(char::is_alphanumeric))
}

/// Leaves it where it is only a part of a longer word.
fn replace_word(text: &str, word: &str, by: &str) -> String {
    let (mut replaced, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(word) {
        let (end, joins) = (start + word.len(), |c: char| c.is_alphanumeric() || c == '_');
        let is_stand_in = text[end..]
            .strip_prefix('-')
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
            && by.starts_with(word);
        if !text[..start].ends_with(joins) && !text[end..].starts_with(joins) && !is_stand_in {
            replaced.extend([&text[done..start], by]);
            done = end;
        }
    }
    replaced + &text[done..]
}
