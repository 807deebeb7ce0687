//! `alc index`.

use std::path::PathBuf;
use std::sync::Arc;

use alc_retrieval::{Embedder, Env};
use indicatif::{ProgressBar, ProgressStyle};

use crate::console::{Ended, count, inert, print};
use crate::running::EnvFlag;

#[derive(clap::Args, Debug)]
pub(crate) struct IndexArgs {
    /// The folder of Markdown, text and code
    dir: PathBuf,
    /// Where the index is kept [default: in the folder's .alc]
    #[arg(long, value_name = "FILE")]
    index: Option<PathBuf>,
    /// Add embeddings from this model, on an OpenAI-compatible API
    #[arg(long, value_name = "PROVIDER/NAME")]
    embed_model: Option<String>,
    /// The server of that model
    #[arg(long, value_name = "URL", requires = "embed_model")]
    base_url: Option<String>,
    #[command(flatten)]
    env: EnvFlag,
}

pub(crate) async fn index(args: &IndexArgs) -> Ended {
    let env = args.env.clone();
    let env: Env = Arc::new(move |name| env.get(name));
    let embedder = |label| Embedder::named(label, args.base_url.as_deref(), &env);
    let embedder = args.embed_model.as_deref().map(embedder).transpose()?;
    let path = args.index.clone().unwrap_or_else(|| alc_retrieval::default_index(&args.dir));
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style);
    let progress = |done, all| {
        bar.set_length(all);
        bar.set_position(done);
    };
    let indexed = alc_retrieval::index(&args.dir, &path, embedder, env, &progress).await;
    bar.finish_and_clear();
    let done = indexed?;
    for (file, why) in done.skipped.iter().take(20) {
        eprintln!("skipped {}: {why}", inert(file));
    }
    print(format!(
        "{} added, {} changed, {} removed, {} unchanged, {} skipped; {} in {}",
        done.added,
        done.changed,
        done.removed,
        done.unchanged,
        done.skipped.len(),
        count(done.passages as u64, "passage"),
        path.display()
    ))
}
