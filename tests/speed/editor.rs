//! How long the language server takes to answer an edit.

use std::fs;
use std::io::BufReader;
use std::process::Stdio;
use std::time::Instant;

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::support::{command, files_under, project};

const EDITS: usize = 51;

/// From sending the changed text of the largest built-in file to receiving its diagnostics.
pub fn edit() {
    let mut files = files_under(&project().join("rules"));
    files.retain(|path| path.extension().is_some_and(|extension| extension == "asl"));
    let largest = files.iter().max_by_key(|path| path.metadata().unwrap().len()).unwrap();
    let text = fs::read_to_string(largest).unwrap();
    let uri = format!("file://{}", largest.display());

    let mut server = command(project(), "lsp");
    let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut output = BufReader::new(server.stdout.take().unwrap());
    let mut send = |message: Message| message.write(&mut input).unwrap();
    let notification =
        |method: &str, parameters: Value| Notification::new(method.into(), parameters).into();
    send(Request::new(1.into(), "initialize".into(), json!({ "capabilities": {} })).into());
    Message::read(&mut output).unwrap();
    send(notification("initialized", json!({})));

    let mut times = Vec::new();
    for version in 0..EDITS {
        // Each edit has one mistake, which the answer must name.
        let edited = format!("{text}\nconst EDITED = 1 s + {version} B;");
        let change = json!({
            "textDocument": { "uri": uri, "version": version },
            "contentChanges": [{ "text": edited }],
        });
        let start = Instant::now();
        send(notification("textDocument/didChange", change));
        let answer = json!(Message::read(&mut output).unwrap());
        times.push(start.elapsed());
        assert_eq!(answer["params"]["diagnostics"].as_array().unwrap().len(), 1, "{answer}");
    }
    drop(input);
    server.wait().unwrap();
    times.sort();
    let name = largest.file_name().unwrap().display();
    println!(
        "an edit of {name}: median {:.1?}, slowest {:.1?}",
        times[EDITS / 2],
        times[EDITS - 1]
    );
}
