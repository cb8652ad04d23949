//! Cargo's build script. It does once what xio would otherwise do at each start.
//!
//! It lists the files in `rules/`, parses the ASL ones (which would be most of a small diagnosis),
//! turns the table of platforms into ASL, and gives Rust a constant for each declared name.
//! It also compiles the library in `shim/`.

#[path = "../src/lang/cpu_range.rs"]
mod cpu_range;
mod names;
mod platforms;
mod shim;
#[path = "../src/lang/snake_case.rs"]
mod snake_case;
mod suppliers;
#[path = "../src/lang/parse/tokens.rs"]
mod tokens;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io};

use names::Names;
use tokens::{Rule, Token, tokens};

const PLATFORMS: &str = "rules/platforms.yaml";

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
            output.add_table(&name)?;
        } else if name.ends_with(".asl") {
            output.add_rule_file(&name, &fs::read_to_string(path)?)?;
        }
    }
    Ok(output.write()?)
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

/// What `src/lang/builtin.rs` and `src/model/names.rs` include.
#[derive(Default)]
struct Output {
    folder: PathBuf,
    /// A Rust expression for each ASL file.
    rule_files: Vec<String>,
    /// A Rust expression for each YAML file.
    tables: Vec<String>,
    names: Names,
}

impl Output {
    fn add_rule_file(&mut self, name: &str, text: &str) -> Result<(), Box<dyn Error>> {
        let tokens = tokens(Rule::file, text).map_err(|error| error.with_path(name))?;
        self.names.add(&tokens, text);
        let saved = self.folder.join(format!("{}.tokens", self.rule_files.len()));
        let bytes: Vec<u8> = tokens.into_iter().flat_map(Token::to_bytes).collect();
        fs::write(&saved, bytes)?;
        self.rule_files.push(format!(
            "RuleFile {{ name: {name:?}, text: {text:?}, saved_tokens: include_bytes!({saved:?}) }}"
        ));
        Ok(())
    }

    fn add_platforms(&mut self) -> Result<(), Box<dyn Error>> {
        let table = fs::read_to_string(PLATFORMS)?;
        let text = platforms::to_asl(&table).map_err(|error| format!("{PLATFORMS}: {error}"))?;
        self.add_rule_file(&format!("{PLATFORMS} (as ASL)"), &text)
    }

    fn add_table(&mut self, name: &str) -> io::Result<()> {
        let text = fs::read_to_string(name)?;
        self.tables.push(format!("({name:?}, {text:?})"));
        Ok(())
    }

    fn write(&self) -> io::Result<()> {
        let slice = |items: &[String]| format!("&[{}]", items.join(",\n"));
        fs::write(self.folder.join("rule_files.rs"), slice(&self.rule_files))?;
        fs::write(self.folder.join("tables.rs"), slice(&self.tables))?;
        fs::write(self.folder.join("suppliers.rs"), suppliers::to_rust()?)?;
        fs::write(self.folder.join("names.rs"), self.names.to_rust())
    }
}
