//! The files that `--output` names.

use std::fs;
use std::path::{Path, PathBuf};

use super::Failure;
use super::options::Format;

/// Its format, by its extension. It must be writable, and none of the inputs.
pub fn check_output(path: &Path, inputs: &[PathBuf]) -> Result<Option<Format>, Failure> {
    let refuse = |problem: &str, help: &str| {
        Err(Failure::usage(format!("--output {}: {problem}", path.display()), help))
    };
    let is_input = |existing: PathBuf| {
        // In an input folder, an earlier report may be replaced, but nothing that xio reads.
        let holds = |input: PathBuf| {
            input == existing
                || (existing.starts_with(input) && crate::Inputs::new().add_path(path).is_ok())
        };
        inputs.iter().filter_map(|input| fs::canonicalize(input).ok()).any(holds)
    };
    if fs::canonicalize(path).is_ok_and(is_input) {
        return refuse("that is one of the inputs", "choose another name");
    }
    if path.parent().is_some_and(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
        return refuse("its folder does not exist", "make the folder first");
    }
    let endings = [
        (".sarif", Format::Sarif),
        (".sarif.json", Format::Sarif),
        (".json", Format::Json),
        (".txt", Format::Text),
        (".xml", Format::Junit),
        (".md", Format::Markdown),
        (".html", Format::Html),
        (".htm", Format::Html),
        (".prom", Format::Prometheus),
    ];
    let name = path.to_string_lossy().to_lowercase();
    Ok(endings.into_iter().find(|(ending, _)| name.ends_with(ending)).map(|(_, format)| format))
}

pub fn output_format(path: &Path, inputs: &[PathBuf]) -> Result<Format, Failure> {
    check_output(path, inputs)?.ok_or_else(|| {
        Failure::usage(
            format!("--output {}: the extension names no report format", path.display()),
            "end it in .txt, .json, .xml, .sarif, .md, .html or .prom",
        )
    })
}

/// A `.prom` file is replaced at once, since a collector may read it at any time.
pub fn write_file(path: &Path, text: &str) -> Result<(), Failure> {
    let written =
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("prom")) {
            let draft = path.with_extension(format!("{}.tmp", std::process::id()));
            fs::write(&draft, text)
                .and_then(|()| fs::rename(&draft, path))
                .inspect_err(|_| drop(fs::remove_file(&draft)))
        } else {
            fs::write(path, text)
        };
    written.map_err(|error| {
        Failure::usage(
            format!("cannot write {}: {error}", path.display()),
            "choose another --output",
        )
    })
}
