//! `alc index`.

use std::path::PathBuf;
use std::sync::Arc;

use alc_retrieval::Embedder;
use alc_stdlib::catalog::{self, Protocol};
use indicatif::{ProgressBar, ProgressStyle};

use crate::console::{Ended, count, inert, print, usage};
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

impl IndexArgs {
    fn embedder(&self, label: &str) -> Result<Embedder, alc_engine::Error> {
        let known = label
            .split_once('/')
            .and_then(|(provider, model)| Some((catalog::provider(provider)?, model)));
        let known = known.filter(|(provider, model)| provider.takes_api() && !model.is_empty());
        let (provider, model) = known.ok_or_else(|| {
            usage(format!("`{label}` is not PROVIDER/NAME of an OpenAI-compatible provider"))
        })?;
        // A server of the user's own needs no key.
        let key = provider
            .key_variable
            .filter(|key| self.base_url.is_none() || self.env.get(key).is_some());
        let base_url = match (&self.base_url, provider.base_url.unwrap_or_default()) {
            (Some(given), _) => given.clone(),
            (None, home) if provider.protocol == Protocol::Ollama => format!("{home}/v1"),
            (None, home) if !home.contains('{') => home.to_owned(),
            (None, _) => return Err(usage(format!("`{label}` needs a `--base-url`"))),
        };
        Ok(Embedder { base_url, model: model.to_owned(), key_variable: key.map(str::to_owned) })
    }
}

pub(crate) async fn index(args: &IndexArgs) -> Ended {
    let embedder = args.embed_model.as_deref().map(|label| args.embedder(label)).transpose()?;
    let path = args.index.clone().unwrap_or_else(|| alc_retrieval::default_index(&args.dir));
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style);
    let progress = |done, all| {
        bar.set_length(all);
        bar.set_position(done);
    };
    let env = args.env.clone();
    let indexed = alc_retrieval::index(
        &args.dir,
        &path,
        embedder,
        Arc::new(move |name| env.get(name)),
        &progress,
    )
    .await;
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
