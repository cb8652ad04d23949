//! Cargo's build script. It parses the built-in rules, which would otherwise be most of a small diagnosis.

mod tokens;

use std::path::PathBuf;
use std::{env, fs, io};

use tokens::{Rule, Token, tokens};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=rules\ncargo::rerun-if-changed=grammar");
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    for folder in fs::read_dir("rules")? {
        let folder = folder?.path();
        fs::create_dir_all(out.join(&folder))?;
        for file in fs::read_dir(folder)? {
            let path = file?.path();
            // A file with an error is left to xio, which explains it better.
            let parsed = tokens(Rule::file, &fs::read_to_string(&path)?).unwrap_or_default();
            fs::write(
                out.join(path),
                parsed.into_iter().flat_map(Token::to_bytes).collect::<Vec<u8>>(),
            )?;
        }
    }
    Ok(())
}
