//! Runs the `xio` binary as a user would.

// Each suite uses its own part of this.
#![allow(dead_code)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const XIO: &str = env!("CARGO_BIN_EXE_xio");

pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A file of the example with a drive on half of its link.
pub fn link_example(name: &str) -> String {
    fs::read_to_string(project().join("examples/pcie-link").join(name)).unwrap()
}

/// A scratch folder. It is on the build's disk, since /tmp may be in memory.
pub struct Folder(TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn xio(&self, arguments: &str) -> Ran {
        xio(self.path(), arguments)
    }
}

pub fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(XIO);
    command.current_dir(folder).args(shlex::split(arguments).unwrap()).stdin(Stdio::null());
    command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
    command
}

pub fn xio(folder: &Path, arguments: &str) -> Ran {
    command(folder, arguments).output().unwrap().into()
}

/// Runs a script with `xio` on the path. It stops at the first command that fails.
pub fn shell(folder: &Path, script: &str) -> Ran {
    let path = format!(
        "{}:{}",
        Path::new(XIO).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).current_dir(folder).env("PATH", path).env_remove("CLICOLOR_FORCE");
    shell.output().unwrap().into()
}

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), out: text(&output.stdout), err: text(&output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.out, self.err);
        self
    }

    /// Either stream holds these words, wherever its lines break.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let flat = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let all = format!("{}{}", self.out, self.err);
        assert!(flat(&all).contains(&flat(words)), "no `{words}` in:\n{all}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Json {
        Json(serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("not JSON: {self:?}")))
    }
}

/// A report, or a listing of metrics.
pub struct Json(pub Value);

impl Json {
    #[track_caller]
    pub fn list(&self, field: &str) -> &[Value] {
        self.0[field].as_array().unwrap()
    }

    pub fn rules(&self, field: &str) -> Vec<&str> {
        self.list(field).iter().map(|entry| entry["rule"].as_str().unwrap()).collect()
    }

    pub fn first(&self) -> Option<&str> {
        self.rules("findings").first().copied()
    }

    #[track_caller]
    pub fn finding(&self, rule: &str) -> &Value {
        let found = self.list("findings").iter().find(|finding| finding["rule"] == rule);
        found.unwrap_or_else(|| panic!("no {rule} among {:?}", self.rules("findings")))
    }

    /// The findings of level medium or high.
    pub fn alarms(&self) -> Vec<&str> {
        let alarms = self.list("findings").iter().filter(|finding| finding["level"] != "low");
        alarms.map(|finding| finding["rule"].as_str().unwrap()).collect()
    }

    /// The first row for `kind:id`, or for `kind`, with this name.
    pub fn row(&self, entity: &str, name: &str) -> Option<&Value> {
        let (kind, id) =
            entity.split_once(':').map_or((entity, None), |(kind, id)| (kind, Some(id)));
        self.list("metrics").iter().find(|row| {
            row["name"] == name
                && row["entity"]["kind"] == kind
                && id.is_none_or(|id| row["entity"]["id"] == id)
        })
    }

    #[track_caller]
    pub fn metric(&self, entity: &str, name: &str) -> f64 {
        let value = self.row(entity, name).and_then(|row| row["value"].as_f64());
        value.unwrap_or_else(|| panic!("no {name} on {entity}"))
    }
}

pub fn is_near(found: f64, expected: f64, tolerance: f64) -> bool {
    (found - expected).abs() <= expected.abs() * tolerance
}

#[track_caller]
pub fn assert_near(found: impl Into<Option<f64>>, expected: f64, tolerance: f64) {
    let found = found.into();
    assert!(
        found.is_some_and(|found| is_near(found, expected, tolerance)),
        "{found:?} is not {expected}"
    );
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
        .into_iter()
        .flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] })
        .collect()
}

/// SplitMix64, so that random tests repeat.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }
}
