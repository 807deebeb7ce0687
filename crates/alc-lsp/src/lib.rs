//! The language server. It compiles each changed program again, with the compiler's own checks.

mod analysis;
mod completion;
mod diagnostics;
mod excerpt;
mod hover;
mod navigation;
mod positions;
mod workspace;

use std::error::Error;
use std::time::Duration;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{
    self, DidChangeTextDocument, DidCloseTextDocument, DidOpenTextDocument, DidSaveTextDocument,
    Notification as _, PublishDiagnostics,
};
use lsp_types::request::{
    self, CodeActionRequest, Completion, DocumentSymbolRequest, Formatting, GotoDefinition,
    HoverRequest, References, Rename, Request as _, Shutdown,
};
use lsp_types::{
    CompletionOptions, OneOf, ServerCapabilities, TextDocumentPositionParams, TextDocumentSyncKind,
    TextDocumentSyncOptions, Uri,
};
use serde_json::json;
use workspace::Workspace;

type Ended = Result<(), Box<dyn Error + Send + Sync>>;

/// After this long, the user has stopped typing.
const PAUSE: Duration = Duration::from_millis(500);
/// In messages, each of which may hold a whole document.
const READ_AHEAD: usize = 64;

/// Serves one editor on stdin and stdout, until it leaves.
pub fn serve() -> Ended {
    let (connection, threads) = Connection::stdio();
    let connection = reading_ahead(connection);
    connection.initialize(serde_json::to_value(capabilities())?)?;
    let mut workspace = Workspace::default();
    let mut waiting = None;
    while let Some(message) = waiting.take().or_else(|| connection.receiver.recv().ok()) {
        match message {
            Message::Request(request) if request.method == Shutdown::METHOD => {
                publish(&mut workspace, &connection)?;
                connection.handle_shutdown(&request)?;
                break;
            }
            Message::Request(request) => {
                connection.sender.send(answer(request, &mut workspace).into())?
            }
            Message::Notification(notification) => take(notification, &mut workspace),
            Message::Response(_) => {}
        }
        // While the user types on, only the latest text is worth compiling.
        if connection.receiver.is_empty() {
            publish(&mut workspace, &connection)?;
            match connection.receiver.recv_timeout(PAUSE) {
                Err(error) if error.is_timeout() => workspace.finish(),
                next => waiting = next.ok(),
            }
            publish(&mut workspace, &connection)?;
        }
    }
    drop(connection);
    Ok(threads.join()?)
}

/// A connection's own channel holds nothing, so it is empty however much has been typed.
fn reading_ahead(Connection { sender, receiver: incoming }: Connection) -> Connection {
    let (queue, receiver) = crossbeam_channel::bounded(READ_AHEAD);
    std::thread::spawn(move || incoming.iter().all(|message| queue.send(message).is_ok()));
    Connection { sender, receiver }
}

fn publish(workspace: &mut Workspace, connection: &Connection) -> Ended {
    for params in workspace.news() {
        let news = Notification::new(PublishDiagnostics::METHOD.to_owned(), params);
        connection.sender.send(news.into())?;
    }
    Ok(())
}

fn capabilities() -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::FULL),
        save: Some(lsp_types::TextDocumentSyncSaveOptions::Supported(true)),
        ..Default::default()
    };
    let completion =
        CompletionOptions { trigger_characters: Some(vec![":".to_owned()]), ..Default::default() };
    ServerCapabilities {
        text_document_sync: Some(sync.into()),
        completion_provider: Some(completion),
        code_action_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        hover_provider: Some(true.into()),
        references_provider: Some(OneOf::Left(true)),
        rename_provider: Some(OneOf::Left(true)),
        ..Default::default()
    }
}

/// Fills in what the protocol requires and this server can do without, since simple clients omit it.
fn completed(mut params: serde_json::Value) -> serde_json::Value {
    let defaults = [
        ("", "context", json!({"triggerKind": 1, "includeDeclaration": true, "diagnostics": []})),
        ("", "options", json!({"tabSize": 2, "insertSpaces": true})),
        ("/context", "diagnostics", json!([])),
        ("/textDocument", "version", json!(0)),
        ("/textDocument", "languageId", json!("al")),
    ];
    for (within, key, value) in defaults {
        if let Some(object) = params.pointer_mut(within).and_then(|it| it.as_object_mut()) {
            object.entry(key).or_insert(value);
        }
    }
    params
}

/// A notification that cannot be read is dropped, since nothing may answer it.
fn take(Notification { method, params }: Notification, workspace: &mut Workspace) {
    fn read<N: notification::Notification>(params: serde_json::Value) -> Option<N::Params> {
        serde_json::from_value(completed(params)).ok()
    }
    let change = match &*method {
        DidOpenTextDocument::METHOD => read::<DidOpenTextDocument>(params)
            .map(|it| (it.text_document.uri, Some(it.text_document.text))),
        DidChangeTextDocument::METHOD => read::<DidChangeTextDocument>(params)
            .and_then(|mut it| Some((it.text_document.uri, Some(it.content_changes.pop()?.text)))),
        DidCloseTextDocument::METHOD => {
            read::<DidCloseTextDocument>(params).map(|it| (it.text_document.uri, None))
        }
        DidSaveTextDocument::METHOD => return workspace.forget_all(),
        _ => None,
    };
    if let Some((uri, text)) = change {
        workspace.set(&uri, text);
    }
}

fn respond<R: request::Request>(
    request: Request,
    handle: impl FnOnce(R::Params) -> Result<R::Result, String>,
) -> Response {
    match serde_json::from_value(completed(request.params)).map(handle) {
        Ok(Ok(result)) => Response::new_ok(request.id, result),
        Ok(Err(why)) => Response::new_err(request.id, ErrorCode::RequestFailed as i32, why),
        Err(why) => Response::new_err(request.id, ErrorCode::InvalidParams as i32, why.to_string()),
    }
}

/// The document that a request is about, if its text alone can answer. Editors send these at every
/// keystroke.
fn needs_no_check(Request { method, params, .. }: &Request) -> Option<Uri> {
    let is_of_text = match &**method {
        Completion::METHOD | DocumentSymbolRequest::METHOD | Formatting::METHOD => true,
        CodeActionRequest::METHOD => params["context"]["diagnostics"] == json!([]),
        _ => false,
    };
    params["textDocument"]["uri"].as_str().filter(|_| is_of_text)?.parse().ok()
}

fn answer(request: Request, workspace: &mut Workspace) -> Response {
    let draft = needs_no_check(&request).and_then(|uri| workspace.draft(&uri));
    let workspace = if draft.is_some() { workspace } else { workspace.analysed() };
    let current = |uri: &Uri| draft.as_ref().or_else(|| workspace.get(uri));
    let cursor = |at: TextDocumentPositionParams| {
        current(&at.text_document.uri).map(|one| (one, one.offset(at.position)))
    };
    match &*request.method {
        Completion::METHOD => respond::<Completion>(request, |it| {
            Ok(cursor(it.text_document_position)
                .and_then(|(one, at)| completion::complete(one, at, workspace.get(&one.uri)?)))
        }),
        HoverRequest::METHOD => respond::<HoverRequest>(request, |it| {
            Ok(cursor(it.text_document_position_params).and_then(|(one, at)| hover::hover(one, at)))
        }),
        GotoDefinition::METHOD => respond::<GotoDefinition>(request, |it| {
            let found = cursor(it.text_document_position_params)
                .and_then(|(one, at)| navigation::definition(one, at));
            Ok(found.map(Into::into))
        }),
        References::METHOD => respond::<References>(request, |it| {
            let with_definition = it.context.include_declaration;
            Ok(cursor(it.text_document_position)
                .and_then(|(one, at)| navigation::references(workspace, one, at, with_definition)))
        }),
        Rename::METHOD => respond::<Rename>(request, |it| {
            cursor(it.text_document_position)
                .map(|(one, at)| navigation::rename(workspace, one, at, &it.new_name))
                .transpose()
        }),
        DocumentSymbolRequest::METHOD => respond::<DocumentSymbolRequest>(request, |it| {
            Ok(current(&it.text_document.uri).map(navigation::symbols))
        }),
        CodeActionRequest::METHOD => respond::<CodeActionRequest>(request, |it| {
            Ok(current(&it.text_document.uri).map(|one| diagnostics::fixes(one, it.range)))
        }),
        Formatting::METHOD => respond::<Formatting>(request, |it| {
            Ok(current(&it.text_document.uri).and_then(analysis::Analysis::formatted))
        }),
        _ => Response::new_err(request.id, ErrorCode::MethodNotFound as i32, request.method),
    }
}
