//! Decides which texts are private, and gives each its stand-in.

use std::collections::HashMap;
use std::hash::Hasher;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use siphasher::sip::SipHasher;

use crate::model::{EntityKey, Location, MetricName, Origin, PciAddress, kind, metric};
use crate::store::Rewriter;

/// The built-in facts that are private as a whole: the kind, the fact, and its stand-ins' name.
const PRIVATE_FACTS: [(&str, MetricName, &str); 10] = [
    (kind::HOST, metric::NAME, "host"),
    (kind::EXPERIMENT, metric::COMMAND, "command"),
    (kind::DISK, metric::SERIAL, "serial"),
    (kind::CACHE_GROUP, metric::FOLDER, "path"),
    (kind::FLOW, metric::PEER, "host"),
    (kind::JOB, metric::TARGET, "path"),
    (kind::WORKLOAD, metric::MOST_READ_FILE, "path"),
    (kind::DEPENDENCY, metric::ADDRESS, "address"),
    (kind::WAIT, metric::REGION_FILE, "path"),
    (kind::WAIT, metric::ORIGIN_FILE, "path"),
];
/// Paths under these name hardware and the kernel's settings, but for the exceptions.
const PUBLIC_FOLDERS: [&str; 3] = ["/dev/", "/proc/", "/sys/"];
const PRIVATE_FOLDERS: [&str; 4] = ["/sys/fs/", "/dev/shm/", "/dev/disk/", "/dev/mapper/"];
/// A library's path is kept under these, since it tells the system's code from the program's.
const SYSTEM_FOLDERS: [&str; 3] = ["/usr/", "/lib", "/rustc/"];

/// A path or a URL, or else something that may be an IP address.
static PATH_OR_ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let rest = r#"[^\s`'"(),;<>]*[^\s`'"(),;<>.:]"#;
    let path = format!(r"(?<before>^|[^\w/.~%])(?<path>(?:\w+:/|~|\.\.?)?/{rest})");
    let pattern =
        format!(r"{path}|(?<address>\d+(?:\.\d+){{3}}|[0-9a-fA-F]*(?::[0-9a-fA-F]*){{2,7}})");
    Regex::new(&pattern).expect("the pattern is a constant that the tests compile")
});

/// It gives one private text the same stand-in throughout, so that what was joined stays joined.
#[derive(Debug, Default)]
pub struct Redactor {
    stand_ins: HashMap<String, String>,
    /// How many stand-ins there are of each name.
    counts: HashMap<String, usize>,
    /// The names of hosts, which may stand inside any other text.
    hosts: Vec<String>,
    secret: Option<String>,
}

impl Redactor {
    /// Hosts are then told apart across files, by a digest that needs the secret to be guessed.
    pub fn with_secret(secret: String) -> Self {
        Self { secret: Some(secret), ..Self::default() }
    }

    pub fn stand_ins(&self) -> &HashMap<String, String> {
        &self.stand_ins
    }

    /// `name` says what the text is, as in `path-1`.
    pub fn stand_in(&mut self, name: &str, text: &str) -> String {
        if let Some(known) = self.stand_ins.get(text) {
            return known.clone();
        }
        let count = self.counts.entry(name.into()).or_default();
        *count += 1;
        let stand_in = match self.secret.as_ref().filter(|_| name == "host") {
            Some(secret) => {
                let mut hasher = SipHasher::new();
                hasher.write(format!("{secret}\n{text}").as_bytes());
                format!("host-{:08x}", hasher.finish() >> 32)
            }
            None => format!("{name}-{count}"),
        };
        if name == "host" && !text.is_empty() {
            self.hosts.push(text.into());
        }
        self.stand_ins.insert(text.into(), stand_in.clone());
        stand_in
    }

    /// Nothing is known of what a user's own fact holds, so all of it is replaced.
    pub fn fact(&mut self, entity: &EntityKey, name: &str, origin: Origin, text: &str) -> String {
        let private = PRIVATE_FACTS
            .iter()
            .find(|(kind, fact, _)| entity.kind == *kind && fact.as_str() == name);
        match private {
            _ if origin == Origin::User => self.stand_in("text", text),
            Some((.., stand_in_name)) if !is_device(text) => self.stand_in(stand_in_name, text),
            _ => self.name(text),
        }
    }

    /// `origin` is that of the entity's kind.
    pub fn entity_of(&mut self, entity: &EntityKey, origin: Origin) -> EntityKey {
        let EntityKey { host, kind, key } = entity;
        let is_private = match kind.as_str() {
            _ if origin == Origin::User => !is_one_word(key, "_-"),
            kind::CONNECTION | kind::CGROUP => true,
            kind::TCP_FLOW | kind::TCP_SERVICE | kind::ROCE_FLOW | kind::PAUSED_PRIORITY => true,
            // A timer's job goes by the command that it timed.
            kind::JOB => key.contains(' '),
            // Its id may end in an address or a socket's path.
            kind::DEPENDENCY => !is_one_word(key, "_-># "),
            // Such an id may be a whole command, a folder, or the address of a remote drive.
            kind::CORES | kind::CACHE_GROUP => !is_one_word(key, "_-,:"),
            kind::DISK => !is_one_word(key, "_-!") && PciAddress::parse(key).is_none(),
            _ => false,
        };
        let key = match kind.as_str() {
            _ if is_private => self.stand_in(kind, key),
            kind::HOST | kind::EXPERIMENT | kind::PCI_DEVICE | kind::MEMBER => key.clone(),
            _ => self.name(key),
        };
        let host = if host.is_empty() { String::new() } else { self.stand_in("host", host) };
        EntityKey { host, kind: kind.clone(), key }
    }

    /// A name is kept but for its private parts. A changed one is remembered as a whole.
    fn name(&mut self, text: &str) -> String {
        let scrubbed = self.scrub(text);
        if scrubbed != text {
            self.stand_ins.entry(text.into()).or_insert_with(|| scrubbed.clone());
        }
        scrubbed
    }

    /// Replaces the paths, addresses and known hosts' names in a text.
    pub fn scrub(&mut self, text: &str) -> String {
        let replace = |found: &Captures<'_>| match (found.name("path"), found.name("address")) {
            (Some(path), _) if !is_public_path(path.as_str()) => {
                found["before"].to_owned() + &self.stand_in("path", path.as_str())
            }
            (_, Some(address)) if is_address(address.as_str()) => {
                self.stand_in("address", address.as_str())
            }
            _ => found[0].to_owned(),
        };
        let mut text = PATH_OR_ADDRESS.replace_all(text, replace).into_owned();
        for host in &self.hosts {
            text = replace_word(&text, host, &self.stand_ins[host]);
        }
        text
    }
}

impl Rewriter for Redactor {
    fn entity(&mut self, entity: &EntityKey) -> EntityKey {
        self.entity_of(entity, Origin::BuiltIn)
    }

    fn thread_name(&mut self, name: &str) -> String {
        self.name(name)
    }

    fn address(&mut self, address: &str) -> String {
        if address.is_empty() { String::new() } else { self.stand_in("address", address) }
    }

    /// Files keep their own names.
    fn location(&mut self, location: &mut Location) {
        remove_folders(&mut location.module);
        location.frames.iter_mut().for_each(|frame| remove_folders(&mut frame.file));
    }
}

fn remove_folders(path: &mut String) {
    let is_the_systems = SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder));
    if !is_the_systems || path.starts_with("/usr/local/") {
        path.drain(..path.rfind('/').map_or(0, |slash| slash + 1));
    }
}

fn is_one_word(text: &str, marks: &str) -> bool {
    text.chars().all(|character| character.is_alphanumeric() || marks.contains(character))
}

fn is_public_path(path: &str) -> bool {
    let is_under = |folder: &&str| path.starts_with(folder);
    PUBLIC_FOLDERS.iter().any(is_under) && !PRIVATE_FOLDERS.iter().any(is_under)
}

/// C++ has names such as `add::face`, so an IPv6 address must hold a digit.
fn is_address(text: &str) -> bool {
    let has_digit = text.contains(|character: char| character.is_ascii_digit());
    text.parse::<Ipv4Addr>().is_ok() || (text.parse::<Ipv6Addr>().is_ok() && has_digit)
}

/// As `/dev/nvme0n1`, which ties a job to its disk.
fn is_device(text: &str) -> bool {
    text.strip_prefix("/dev/").is_some_and(|name| is_one_word(name, ""))
}

/// Leaves the word where it is only a part of a longer one.
fn replace_word(text: &str, word: &str, replacement: &str) -> String {
    let mut replaced = String::new();
    let mut done = 0;
    for (start, _) in text.match_indices(word) {
        let end = start + word.len();
        let is_whole = !text[..start].ends_with(char::is_alphanumeric)
            && !text[end..].starts_with(char::is_alphanumeric);
        // A host may itself be called `host`.
        if is_whole && !text[start..].starts_with(replacement) {
            replaced.extend([&text[done..start], replacement]);
            done = end;
        }
    }
    replaced + &text[done..]
}
