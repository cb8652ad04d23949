//! `xio lsp`: a language server for ASL, and for the expressions in YAML rules.
//!
//! `document` checks a file as it is typed. `cursor` reads the words around a position without
//! parsing, so that `completion` and `meaning` also work in a file that has errors.

mod completion;
mod cursor;
mod document;
mod functions;
mod hover;
mod meaning;
mod paths;

use std::collections::HashMap;

use gen_lsp_types as lsp;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::pipeline::Error;
use document::Document;

/// Answers on standard input and output, until the editor says to stop or goes away.
pub fn serve() -> Result<(), Error> {
    let failure = |cause: &dyn std::error::Error| {
        let help = "an editor starts `xio lsp` and speaks to it; see the manual's page on editors";
        Error::usage(format!("the language server stopped: {cause}"), help)
    };
    let (connection, threads) = Connection::stdio();
    connection.initialize(json!(capabilities())).map_err(|cause| failure(&cause))?;
    let mut server = Server::default();
    for message in &connection.receiver {
        let replies = match message {
            Message::Request(request) => {
                if connection.handle_shutdown(&request).map_err(|cause| failure(&cause))? {
                    break;
                }
                vec![server.answer(request).into()]
            }
            // A notification that cannot be read has no one to tell.
            Message::Notification(notification) => server.take(notification).unwrap_or_default(),
            Message::Response(_) => Vec::new(),
        };
        for reply in replies {
            connection.sender.send(reply).map_err(|cause| failure(&cause))?;
        }
    }
    drop(connection);
    threads.join().map_err(|cause| failure(&cause))
}

fn capabilities() -> lsp::ServerCapabilities {
    let completion =
        lsp::CompletionOptions { trigger_characters: Some(vec![".".into()]), ..Default::default() };
    let changes = lsp::TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(lsp::TextDocumentSyncKind::Full),
        save: Some(true.into()),
        ..Default::default()
    };
    lsp::ServerCapabilities {
        text_document_sync: Some(changes.into()),
        completion_provider: Some(completion),
        hover_provider: Some(true.into()),
        definition_provider: Some(true.into()),
        document_formatting_provider: Some(true.into()),
        ..Default::default()
    }
}

#[derive(Default)]
struct Server {
    documents: HashMap<lsp::Uri, Document>,
}

impl Server {
    /// Gives the diagnostics that are to be published.
    fn take(&mut self, Notification { method, params }: Notification) -> Option<Vec<Message>> {
        match method.as_str() {
            "textDocument/didOpen" => {
                let opened = read::<lsp::DidOpenTextDocumentParams>(params)?.text_document;
                Some(vec![self.update(opened.uri, opened.text)])
            }
            "textDocument/didChange" => {
                let mut changed = read::<lsp::DidChangeTextDocumentParams>(params)?;
                let lsp::TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(
                    whole,
                ) = changed.content_changes.pop()?
                else {
                    return None;
                };
                Some(vec![
                    self.update(changed.text_document.text_document_identifier.uri, whole.text),
                ])
            }
            // The other open files may use what the saved one declares.
            "textDocument/didSave" => {
                let documents = std::mem::take(&mut self.documents).into_iter();
                Some(
                    documents
                        .map(|(uri, document)| self.update(uri, document.into_text()))
                        .collect(),
                )
            }
            "textDocument/didClose" => {
                let uri = read::<lsp::DidCloseTextDocumentParams>(params)?.text_document.uri;
                self.documents.remove(&uri);
                Some(vec![publication(uri, Vec::new())])
            }
            _ => None,
        }
    }

    fn update(&mut self, uri: lsp::Uri, text: String) -> Message {
        let document = Document::new(&uri, text);
        let diagnostics = document.diagnostics();
        self.documents.insert(uri.clone(), document);
        publication(uri, diagnostics)
    }

    fn answer(&self, Request { id, method, params }: Request) -> Response {
        let result = match method.as_str() {
            "textDocument/completion" => self.at_position(params, completion::completions),
            "textDocument/hover" => self.at_position(params, hover::hover),
            "textDocument/definition" => self.at_position(params, hover::definition),
            "textDocument/formatting" => {
                read::<lsp::DocumentFormattingParams>(params).map(|asked| {
                    json!(
                        self.documents.get(&asked.text_document.uri).and_then(Document::formatting)
                    )
                })
            }
            _ => {
                let message = format!("xio does not answer {method}");
                return Response::new_err(id, ErrorCode::MethodNotFound as i32, message);
            }
        };
        match result {
            Some(result) => Response::new_ok(id, result),
            None => {
                let message = format!("the parameters of {method} cannot be read");
                Response::new_err(id, ErrorCode::InvalidParams as i32, message)
            }
        }
    }

    /// The answer is `null` in a file that holds no rules.
    fn at_position<T: Serialize>(
        &self,
        parameters: Value,
        answer: fn(&cursor::Cursor<'_>) -> T,
    ) -> Option<Value> {
        let asked = read::<lsp::TextDocumentPositionParams>(parameters)?;
        let document = self.documents.get(&asked.text_document.uri);
        let cursor = document.and_then(|document| document.cursor_at(asked.position));
        Some(json!(cursor.as_ref().map(answer)))
    }
}

fn read<T: DeserializeOwned>(parameters: Value) -> Option<T> {
    serde_json::from_value(parameters).ok()
}

fn publication(uri: lsp::Uri, diagnostics: Vec<lsp::Diagnostic>) -> Message {
    let parameters = lsp::PublishDiagnosticsParams { uri, version: None, diagnostics };
    Notification::new("textDocument/publishDiagnostics".into(), parameters).into()
}
