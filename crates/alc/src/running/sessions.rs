//! `alc sessions`.

use alc_engine::sessions::{Exchange, Listed, Session};
use alc_engine::{Engine, Options};

use super::flags::StoreFlag;
use crate::console::{Ended, inert, note, print, print_json};

/// How many sessions are read at a time.
const PAGE: usize = 1000;
/// The most of a call's arguments, or of its result, that is printed without `--json`.
const BRIEF_CHARS: usize = 200;

#[derive(clap::Args, Debug)]
pub(crate) struct SessionsArgs {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    store: StoreFlag,
    /// Whose sessions they are; without it, the list has everybody's
    #[arg(long, value_name = "NAME", global = true)]
    user: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand, Debug)]
enum Action {
    /// List the sessions, as with no command
    List,
    /// Print a session's messages, calls and answers
    Show {
        /// The session
        id: String,
    },
    /// Delete a session's conversation; its runs stay
    Delete {
        /// The session
        id: String,
    },
}

pub(crate) async fn sessions(args: SessionsArgs) -> Ended {
    let engine = Engine::new(args.user.iter().fold(args.store.options(), Options::user));
    match args.action {
        None | Some(Action::List) => list(&engine, args.json).await,
        Some(Action::Show { id }) if args.json => print_json(&engine.session(&id).await?),
        Some(Action::Show { id }) => print(inert(&transcript(&engine.session(&id).await?))),
        Some(Action::Delete { id }) => {
            engine.delete_session(&id).await?;
            note(format!("deleted the session `{}`; its runs stay", inert(&id)));
            Ok(())
        }
    }
}

fn brief(text: &str, chars: usize) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    let end = line.char_indices().nth(chars).map(|(end, _)| end);
    end.map_or_else(|| line.clone(), |end| format!("{}…", &line[..end]))
}

async fn list(engine: &Engine, json: bool) -> Ended {
    let mut page = engine.sessions(None, PAGE).await?;
    let mut all = page.sessions;
    while let Some(cursor) = page.next_cursor {
        page = engine.sessions(Some(&cursor), PAGE).await?;
        all.extend(page.sessions);
    }
    if json {
        return print_json(&all);
    }
    if all.is_empty() {
        note("no sessions");
        return Ok(());
    }
    let cells = |it: &Listed| {
        let or_dash = |text: &Option<String>| text.clone().unwrap_or_else(|| "-".to_owned());
        let time = it.updated_at.as_ref().and_then(|time| Some(format!("{}Z", time.get(..19)?)));
        [it.session_id.clone(), or_dash(&it.user), or_dash(&it.agent_name), or_dash(&time)]
    };
    let widths = all.iter().map(cells).fold([0; 4], |widths, row| {
        std::array::from_fn(|column| widths[column].max(row[column].chars().count()))
    });
    let line = |it: &Listed| {
        let padded =
            cells(it).into_iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        (String::from_iter(padded) + &brief(&it.preview, 60)).trim_end().to_owned()
    };
    print(inert(&Vec::from_iter(all.iter().map(line)).join("\n")))
}

/// Later lines are indented, so that no text can pass for another speaker's.
fn spoken(speaker: &str, text: &str) -> String {
    format!("  {speaker:6}  {}", Vec::from_iter(text.lines()).join("\n          "))
}

fn paragraph(exchange: &Exchange) -> String {
    let error = exchange.error.map(|code| format!("  {code}")).unwrap_or_default();
    let run = exchange.run_id.as_deref().unwrap_or("-");
    let mut lines = vec![
        format!("{run}  {}{error}", exchange.status.name()),
        spoken("user", &exchange.message),
    ];
    for call in &exchange.calls {
        let args = brief(&call.args.to_json(), BRIEF_CHARS);
        lines.push(spoken("call", &format!("{} {args}", call.tool)));
        let result = call.result.as_deref().unwrap_or("(not finished)");
        lines.push(spoken("result", &brief(result, BRIEF_CHARS)));
    }
    lines.extend((!exchange.answer.is_empty()).then(|| spoken("answer", &exchange.answer)));
    lines.join("\n")
}

fn transcript(session: &Session) -> String {
    let dropped = (session.dropped > 0).then(|| {
        let summary = session.summary.iter().map(|text| format!("\n{}", spoken("gist", text)));
        format!("{} earlier exchanges are gone{}", session.dropped, String::from_iter(summary))
    });
    Vec::from_iter(dropped.into_iter().chain(session.exchanges.iter().map(paragraph))).join("\n\n")
}
