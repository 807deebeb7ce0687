//! `alc memory`.

use alc_engine::memory::{Entry, Selection};
use alc_engine::{Engine, Error};

use super::flags::StoreFlag;
use crate::console::{Ended, brief, count, inert, note, print, print_json, usage};

#[derive(clap::Args, Debug)]
pub(crate) struct MemoryArgs {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    store: StoreFlag,
    /// This user's, with that of their sessions
    #[arg(long, value_name = "NAME", global = true)]
    user: Option<String>,
    /// This session's; with neither, the memory that all runs share
    #[arg(long, value_name = "ID", global = true)]
    session: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand, Debug)]
enum Action {
    /// List the entries, as with no command
    List {
        /// Only this memory's
        name: Option<String>,
    },
    /// Print the whole of a memory's entries, or of one
    Show {
        /// The memory
        name: String,
        /// The entry [default: all]
        key: Option<String>,
    },
    /// Delete an entry, a memory, or all that a user or a session has
    Delete {
        /// The memory [default: all of the user's or the session's]
        name: Option<String>,
        /// The entry [default: all]
        key: Option<String>,
    },
}

async fn all(engine: &Engine, mut selection: Selection) -> Result<Vec<Entry>, Error> {
    let mut entries = Vec::new();
    loop {
        let page = engine.memory(&selection).await?;
        entries.extend(page.entries);
        selection.cursor = page.next_cursor;
        if selection.cursor.is_none() {
            return Ok(entries);
        }
    }
}

fn title(entry: &Entry) -> String {
    let session = entry.session_id.iter().map(|id| format!("  (session {})", brief(id, 60)));
    format!("{}  {}{}", brief(&entry.name, 60), brief(&entry.key, 120), String::from_iter(session))
}

pub(crate) async fn memory(args: MemoryArgs) -> Ended {
    let (engine, mut selection) = (Engine::new(args.store.options()), Selection::default());
    (selection.user, selection.session) = (args.user, args.session);
    let action = args.action.unwrap_or(Action::List { name: None });
    (selection.name, selection.key) = match &action {
        Action::List { name } => (name.clone(), None),
        Action::Show { name, key } => (Some(name.clone()), key.clone()),
        Action::Delete { name, key } => (name.clone(), key.clone()),
    };
    if let Action::Delete { .. } = action {
        let deleted = engine.delete_memory(&selection).await?;
        if args.json {
            return print_json(&serde_json::json!({"deleted": deleted}));
        }
        note(format!("deleted {}", count(deleted, "value")));
        return Ok(());
    }
    let lines = |entries: &[Entry], line: fn(&Entry) -> String| {
        print(inert(&Vec::from_iter(entries.iter().map(line)).join("\n")))
    };
    match (&action, &all(&engine, selection).await?[..]) {
        (Action::Show { name, .. }, []) => {
            let message = format!("`{name}` has no such entry: `--user` and `--session` say whose");
            Err(usage(message).into())
        }
        (_, entries) if args.json => print_json(&entries),
        (_, []) => {
            note("no memory");
            Ok(())
        }
        (Action::Show { key: Some(_), .. }, [only]) => print(inert(&only.value.to_text())),
        (Action::Show { .. }, entries) => lines(entries, |it| {
            format!("{}\n  {}", title(it), it.value.to_text().trim().replace('\n', "\n  "))
        }),
        (_, entries) => {
            lines(entries, |it| format!("{}  {}", title(it), brief(&it.value.to_text(), 60)))
        }
    }
}
