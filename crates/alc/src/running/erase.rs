//! `alc erase`.

use alc_engine::{Engine, Erased};

use super::flags::StoreFlag;
use crate::console::{Ended, count, inert, print, print_json};

#[derive(clap::Args, Debug)]
#[command(group = clap::ArgGroup::new("whose").required(true).multiple(true))]
pub(crate) struct EraseArgs {
    /// The user, with all of their sessions
    #[arg(long, value_name = "NAME", group = "whose")]
    user: Option<String>,
    /// Only this session: that user's, or else the one with no user
    #[arg(long, value_name = "NAME", group = "whose")]
    session: Option<String>,
    #[command(flatten)]
    store: StoreFlag,
    /// Print what was erased, and what stays, as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) async fn erase(args: EraseArgs) -> Ended {
    let engine = Engine::new(args.store.options());
    let erased = engine.erase(args.user.as_deref(), args.session.as_deref()).await?;
    if args.json {
        return print_json(&erased);
    }
    let Erased { runs, sessions, memory_entries, stays, .. } = erased;
    let mut lines = vec![if runs + sessions + memory_entries == 0 {
        "found nothing to erase: is that the name, and the store?".to_owned()
    } else {
        let (runs, sessions) = (count(runs, "run"), count(sessions, "session"));
        format!("erased {runs}, {sessions} and {} of memory", count(memory_entries, "item"))
    }];
    lines.push("what stays:".to_owned());
    lines.extend(stays.iter().map(|what| format!("  {what}")));
    print(inert(&lines.join("\n")))
}
