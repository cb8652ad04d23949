//! The files that `--output` names.

use std::fs;
use std::path::{Path, PathBuf};

use super::Failure;
use super::options::Format;

/// Its format, by its extension. It must be writable, and none of the inputs.
pub fn output_format(path: &Path, inputs: &[PathBuf]) -> Result<Format, Failure> {
    let refuse = |problem: &str, help: &str| {
        Err(Failure::usage(format!("--output {}: {problem}", path.display()), help))
    };
    let existing = fs::canonicalize(path).ok();
    if existing.is_some() && inputs.iter().any(|input| fs::canonicalize(input).ok() == existing) {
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
    match endings.into_iter().find(|(ending, _)| name.ends_with(ending)) {
        Some((_, format)) => Ok(format),
        None => refuse(
            "the extension names no report format",
            "end it in .txt, .json, .xml, .sarif, .md, .html or .prom",
        ),
    }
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
