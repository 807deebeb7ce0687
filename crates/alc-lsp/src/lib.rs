//! The language server. Each change compiles its whole program again, with the compiler's own checks.

mod analysis;
mod completion;
mod diagnostics;
mod hover;
mod navigation;
mod positions;
mod workspace;

use std::error::Error;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};
use workspace::Workspace;

type Ended = Result<(), Box<dyn Error + Send + Sync>>;

/// Serves one editor on stdin and stdout, until it leaves.
pub fn serve() -> Ended {
    let (connection, threads) = Connection::stdio();
    connection.initialize(json!({
        "textDocumentSync": {"openClose": true, "change": 1, "save": true},
        "completionProvider": {"triggerCharacters": [":"]},
        "codeActionProvider": true,
        "definitionProvider": true,
        "documentFormattingProvider": true,
        "documentSymbolProvider": true,
        "hoverProvider": true,
        "referencesProvider": true,
        "renameProvider": true,
    }))?;
    let mut workspace = Workspace::default();
    for message in &connection.receiver {
        match message {
            Message::Request(request) if connection.handle_shutdown(&request)? => break,
            Message::Request(request) => {
                connection.sender.send(answer(request, &mut workspace).into())?
            }
            Message::Notification(notification) => take(&notification, &mut workspace),
            Message::Response(_) => {}
        }
        // While the user types on, only the latest text is worth compiling.
        if connection.receiver.is_empty() {
            for params in workspace.news() {
                let news = Notification::new("textDocument/publishDiagnostics".to_owned(), params);
                connection.sender.send(news.into())?;
            }
        }
    }
    drop(connection);
    Ok(threads.join()?)
}

fn take(Notification { method, params }: &Notification, workspace: &mut Workspace) {
    let document = &params["textDocument"];
    let Some(uri) = document["uri"].as_str() else { return };
    let changed = params["contentChanges"].as_array().and_then(|all| all.last());
    match (&**method, changed.unwrap_or(document)["text"].as_str()) {
        ("textDocument/didOpen" | "textDocument/didChange", Some(text)) => {
            workspace.set(uri, Some(text))
        }
        ("textDocument/didClose", _) => workspace.set(uri, None),
        ("textDocument/didSave", _) => workspace.forget_all(),
        _ => {}
    }
}

fn answer(Request { id, method, params }: Request, workspace: &mut Workspace) -> Response {
    let uri = params["textDocument"]["uri"].as_str().unwrap_or_default();
    let (workspace, position) = (workspace.analysed(), &params["position"]);
    let analysis = workspace.get(uri);
    let cursor = analysis.map(|analysis| (analysis, analysis.offset(position)));
    let result = match &*method {
        "textDocument/completion" => cursor.and_then(|(one, at)| completion::complete(one, at)),
        "textDocument/hover" => cursor.and_then(|(one, at)| hover::hover(one, at)),
        "textDocument/definition" => cursor.and_then(|(one, at)| navigation::definition(one, at)),
        "textDocument/references" => cursor.and_then(|(one, at)| {
            navigation::references(
                workspace,
                one,
                at,
                params["context"]["includeDeclaration"] != false,
            )
        }),
        "textDocument/rename" => {
            let name = params["newName"].as_str().unwrap_or_default();
            match cursor.map(|(one, at)| navigation::rename(workspace, one, at, name)).transpose() {
                Ok(edit) => edit,
                Err(why) => return Response::new_err(id, ErrorCode::RequestFailed as i32, why),
            }
        }
        "textDocument/documentSymbol" => analysis.map(navigation::symbols),
        "textDocument/codeAction" => analysis.map(|one| diagnostics::fixes(one, &params["range"])),
        "textDocument/formatting" => analysis.and_then(analysis::Analysis::formatted),
        _ => return Response::new_err(id, ErrorCode::MethodNotFound as i32, method),
    };
    Response::new_ok(id, result.unwrap_or(Value::Null))
}
