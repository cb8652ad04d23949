//! Cargo's build script. It does once what xio would otherwise do at each start.
//!
//! It lists the files in `rules/`, parses and checks them, turns the table of platforms into ASL,
//! and gives Rust a constant for each declared name. It also compiles the library in `shim/`.

mod generated;
#[allow(dead_code, unused_imports, reason = "xio uses the rest")]
#[path = "../src/lang/mod.rs"]
mod lang;
#[allow(dead_code, reason = "xio uses the rest")]
mod model;
mod names;
mod platforms;
mod shim;
mod suppliers;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io};

use lang::{Rule, RuleFile, Token, saved, tokens};
use names::Names;

const PLATFORMS: &str = "rules/platforms.yaml";
const READERS: &str = "rules/readers/";

/// Reports list rules in the order of their files: these first, and then any others by name.
const FIRST_PATHS: [&str; 11] = [
    "rules/vocabulary/run.asl",
    "rules/vocabulary",
    "rules/events",
    "rules/models",
    "rules/storage",
    "rules/pcie",
    "rules/uncore",
    "rules/memory",
    "rules/host",
    "rules/programs",
    "rules/network",
];

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=rules");
    println!("cargo::rerun-if-changed=grammar");
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rustc-check-cfg=cfg(fuzzing)");
    declare_live_alias();
    if let Err(error) = build() {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// `cfg(live)` holds where xio can measure: with the feature `live`, on Linux.
fn declare_live_alias() {
    println!("cargo::rustc-check-cfg=cfg(live)");
    if is_live() {
        println!("cargo::rustc-cfg=live");
    }
}

fn is_live() -> bool {
    let is_linux = env::var("CARGO_CFG_TARGET_OS").is_ok_and(|target_os| target_os == "linux");
    is_linux && cfg!(feature = "live")
}

fn build() -> Result<(), Box<dyn Error>> {
    let folder = env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?;
    let mut output = Output { folder: folder.into(), ..Output::default() };
    shim::compile(&output.folder, is_live())?;
    let mut paths = files_under(Path::new("rules"))?;
    paths.sort_by_key(|path| (rank(path), path.clone()));
    for path in &paths {
        let name = path.to_string_lossy().replace('\\', "/");
        if name == PLATFORMS {
            output.add_platforms()?;
        } else if name.ends_with(".yaml") {
            output.tables.push((name, fs::read_to_string(path)?));
        } else if name.ends_with(".asl") {
            output.add_rule_file(name, fs::read_to_string(path)?)?;
        }
    }
    output.write()
}

fn files_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(files_under(&path)?);
        } else {
            files.push(path);
        }
    }
    Ok(files)
}

fn rank(path: &Path) -> usize {
    FIRST_PATHS.iter().position(|first| path.starts_with(first)).unwrap_or(FIRST_PATHS.len())
}

/// What `src/generated.rs` and `src/model/names.rs` include.
#[derive(Default)]
struct Output {
    folder: PathBuf,
    rule_files: Vec<RuleFile>,
    /// The path and the text of each YAML file.
    tables: Vec<(String, String)>,
    names: Names,
}

impl Output {
    fn add_rule_file(&mut self, name: String, text: String) -> Result<(), Box<dyn Error>> {
        let tokens = tokens(Rule::file, &text).map_err(|error| error.with_path(&name))?;
        self.names.add(&tokens, &text);
        let saved_tokens = Vec::from_iter(tokens.into_iter().flat_map(Token::to_bytes)).leak();
        self.rule_files.push(RuleFile { name: name.leak(), text: text.leak(), saved_tokens });
        Ok(())
    }

    fn add_platforms(&mut self) -> Result<(), Box<dyn Error>> {
        let table = fs::read_to_string(PLATFORMS)?;
        let text = platforms::to_asl(&table).map_err(|error| format!("{PLATFORMS}: {error}"))?;
        self.add_rule_file(format!("{PLATFORMS} (as ASL)"), text)
    }

    fn write(self) -> Result<(), Box<dyn Error>> {
        let write = |name: &str, bytes: &[u8]| fs::write(self.folder.join(name), bytes);
        let mut rule_files = String::new();
        for (index, RuleFile { name, text, saved_tokens }) in self.rule_files.iter().enumerate() {
            let saved = self.folder.join(format!("{index}.tokens"));
            fs::write(&saved, saved_tokens)?;
            rule_files += &format!("({name:?}, {text:?}, include_bytes!({saved:?})),\n");
        }
        write("rule_files.rs", format!("&[{rule_files}]").as_bytes())?;
        write("program", &saved::save_program(self.rule_files.into_iter())?)?;

        write("tables.rs", format!("&{:?}", self.tables).as_bytes())?;
        let readers = self.tables.into_iter().filter(|(name, _)| name.starts_with(READERS));
        write("readers", &saved::save_readers(readers.collect())?)?;

        write("suppliers.rs", suppliers::to_rust()?.as_bytes())?;
        Ok(write("names.rs", self.names.to_rust().as_bytes())?)
    }
}
