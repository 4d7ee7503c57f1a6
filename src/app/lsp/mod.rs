//! `inkloop lsp`: a language server for scripts. Completion and hover come from the console's tables, and
//! diagnostics from loading the script as a live run would.

mod positions;
mod script;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Context;
use crossbeam_channel::RecvTimeoutError;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use crate::app::live::socket;
use crate::app::protocol::commands;
use crate::base::panics::catch_panic;
use script::EditedScript;

const RUN_BLOCK: &str = "inkloop.runBlock";
const INTERNAL_ERROR: &str = "inkloop had an internal error while it read this script";
/// Scripts are loaded once the typing has paused for this long.
const TYPING_PAUSE: Duration = Duration::from_millis(200);
/// The protocol's numbers for sending whole texts, and for the kinds of message.
const FULL_SYNC: u8 = 1;
const ERROR_MESSAGE: u8 = 1;
const INFO_MESSAGE: u8 = 3;

struct LanguageServer {
    connection: Connection,
    /// By their URIs.
    scripts: BTreeMap<String, EditedScript>,
}

/// Serves one editor, until it asks the server to exit.
pub fn run() -> anyhow::Result<()> {
    let (connection, threads) = Connection::stdio();
    connection.initialize(json!({
        "textDocumentSync": {"openClose": true, "change": FULL_SYNC, "save": true},
        "completionProvider": {"triggerCharacters": [".", "\""]},
        "hoverProvider": true,
        "codeActionProvider": true,
        "executeCommandProvider": {"commands": [RUN_BLOCK]},
    }))?;
    let scripts = BTreeMap::new();
    LanguageServer {
        connection,
        scripts,
    }
    .serve()?;
    Ok(threads.join()?)
}

fn uri_in(params: &Value) -> &str {
    params["textDocument"]["uri"].as_str().unwrap_or_default()
}

impl LanguageServer {
    fn serve(mut self) -> anyhow::Result<()> {
        loop {
            let inbox = &self.connection.receiver;
            let received = if self.scripts.values().any(|script| script.needs_check) {
                inbox.recv_timeout(TYPING_PAUSE)
            } else {
                inbox.recv().map_err(RecvTimeoutError::from)
            };
            match received {
                Ok(Message::Request(request)) if self.connection.handle_shutdown(&request)? => {
                    return Ok(());
                }
                Ok(Message::Request(request)) => {
                    let id = request.id.clone();
                    let failure = || {
                        Response::new_err(
                            id,
                            ErrorCode::InternalError as i32,
                            INTERNAL_ERROR.into(),
                        )
                    };
                    let response = catch_panic(|| self.respond(request)).unwrap_or_else(failure);
                    self.connection.sender.send(response.into())?;
                }
                // The protocol asks for a status of 1 if no `shutdown` came first.
                Ok(Message::Notification(notification)) if notification.method == "exit" => {
                    anyhow::bail!("the editor sent `exit` without `shutdown`");
                }
                Ok(Message::Notification(notification)) => self.take_note(&notification),
                Ok(Message::Response(_)) => {}
                Err(RecvTimeoutError::Timeout) => self.publish_diagnostics(),
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    }

    fn notify(&self, method: &str, params: Value) {
        _ = self
            .connection
            .sender
            .send(Notification::new(method.into(), params).into());
    }

    fn take_note(&mut self, Notification { method, params }: &Notification) {
        let uri = uri_in(params);
        match method.as_str() {
            "textDocument/didOpen" => {
                let text = params["textDocument"]["text"].as_str().unwrap_or_default();
                self.scripts
                    .insert(uri.into(), EditedScript::new(positions::path_of(uri), text));
            }
            "textDocument/didChange" => {
                let last_change = params["contentChanges"]
                    .as_array()
                    .and_then(|changes| changes.last());
                if let Some(script) = self.scripts.get_mut(uri)
                    && let Some(text) = last_change.and_then(|change| change["text"].as_str())
                {
                    script.set_text(text);
                }
            }
            // Any script may import the one that was saved.
            "textDocument/didSave" => {
                for script in self.scripts.values_mut() {
                    script.needs_check = true;
                }
            }
            "textDocument/didClose" => {
                self.scripts.remove(uri);
                self.notify(
                    "textDocument/publishDiagnostics",
                    json!({"uri": uri, "diagnostics": []}),
                );
            }
            _ => {}
        }
    }

    fn publish_diagnostics(&mut self) {
        let mut reports = Vec::new();
        for (uri, script) in self
            .scripts
            .iter_mut()
            .filter(|(_, script)| script.needs_check)
        {
            script.needs_check = false;
            let failure =
                || vec![json!({"range": positions::range_of("", 0..0), "message": INTERNAL_ERROR})];
            let diagnostics = catch_panic(|| script.check()).unwrap_or_else(failure);
            reports.push(json!({"uri": uri, "diagnostics": diagnostics}));
        }
        for report in reports {
            self.notify("textDocument/publishDiagnostics", report);
        }
    }

    fn respond(&self, Request { id, method, params }: Request) -> Response {
        let uri = uri_in(&params);
        let script = self.scripts.get(uri);
        let result = match method.as_str() {
            "textDocument/completion" => {
                script.map(|script| script.completions(&params["position"]))
            }
            "textDocument/hover" => script.and_then(|script| script.hover(&params["position"])),
            // An editor that asks for certain kinds, as it does on a save, applies them unasked.
            "textDocument/codeAction" if params["context"]["only"].is_array() => Some(json!([])),
            "textDocument/codeAction" => {
                let arguments = json!([uri, params["range"]["start"]["line"]]);
                Some(
                    json!([{"title": "Run this block in inkloop", "command": RUN_BLOCK, "arguments": arguments}]),
                )
            }
            "workspace/executeCommand" if params["command"] == RUN_BLOCK => {
                let (kind, message) = match self.run_block(&params["arguments"]) {
                    Ok(message) => (INFO_MESSAGE, message),
                    Err(error) => (ERROR_MESSAGE, format!("{error:#}")),
                };
                if !message.is_empty() {
                    self.notify(
                        "window/showMessage",
                        json!({"type": kind, "message": message}),
                    );
                }
                None
            }
            _ => {
                return Response::new_err(
                    id,
                    ErrorCode::MethodNotFound as i32,
                    format!("{method} is not served"),
                );
            }
        };
        Response::new_ok(id, result)
    }

    /// Sends a block to the running instance, and returns what that says. The arguments are a URI, a line, and
    /// perhaps the name of the instance.
    fn run_block(&self, arguments: &Value) -> anyhow::Result<String> {
        let script = arguments[0]
            .as_str()
            .and_then(|uri| self.scripts.get(uri))
            .context("that file is not open")?;
        let line = arguments[1].as_u64().context("the line is missing")? as usize;
        let reply = socket::send(
            arguments[2].as_str(),
            &commands::run_block(&script.path, line, &script.text),
        )?;
        anyhow::ensure!(reply.errors.is_empty(), "{}", reply.errors.join("\n"));
        Ok([reply.lines, reply.warnings].concat().join("\n"))
    }
}
