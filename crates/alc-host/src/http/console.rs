//! The console's files, which are part of the binary. They hold no data, so they need no token.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../console/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files![
    "addresses.js",
    "api.js",
    "asking.js",
    "confirming.js",
    "conversation.js",
    "costs-view.js",
    "dom.js",
    "drafts.js",
    "format.js",
    "forms.js",
    "graph.js",
    "icon.svg",
    "index.html",
    "inputs.js",
    "json.js",
    "listening.js",
    "lookup.js",
    "main.js",
    "memory-view.js",
    "mending.js",
    "meters.js",
    "page.css",
    "pages.css",
    "questions.js",
    "request.js",
    "run-list.js",
    "run-view.js",
    "run.css",
    "schemas.js",
    "sessions-view.js",
    "sign-in.js",
    "start-view.js",
    "tables.js",
    "timeline.js",
    "upkeep-view.js",
    "values.js",
];

pub(super) fn routes() -> Router {
    FILES.iter().fold(Router::new(), |router, &(name, content)| {
        let (path, media_type) = match name.rsplit('.').next() {
            Some("html") => ("/".to_owned(), "text/html; charset=utf-8"),
            Some("css") => (format!("/console/{name}"), "text/css; charset=utf-8"),
            Some("svg") => (format!("/console/{name}"), "image/svg+xml"),
            _ => (format!("/console/{name}"), "text/javascript; charset=utf-8"),
        };
        router.route(&path, get(move || async move { ([(CONTENT_TYPE, media_type)], content) }))
    })
}
