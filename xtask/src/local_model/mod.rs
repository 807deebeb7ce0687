//! Real models for the tests and the bench, served by llama.cpp and by Ollama on loopback.

mod cache;
mod convert;
mod gguf;
mod safetensors;
mod server;

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::process::{run, succeeds};
use cache::Cache;
use server::{Server, free_address};

struct Model {
    variable: &'static str,
    repository: &'static str,
    convert: fn(&Path, &Path) -> Result<()>,
    flags: &'static str,
    /// In place of the model's own.
    chat_template: Option<&'static str>,
}

/// One slot and no spare copies of its cache, so that a hit depends on the request alone.
const ONE_CONVERSATION: &str = "--ctx-size 8192 --parallel 1 --cache-ram 0";

/// It was trained to call tools, though its own template has no place for them.
const CALLING_MODEL: Model = Model {
    variable: "ALC_TEST_CALLING_MODEL_URL",
    repository: "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    convert: convert::llama,
    flags: ONE_CONVERSATION,
    chat_template: Some(include_str!("calling.jinja")),
};

const MODELS: [Model; 3] = [
    Model {
        variable: "ALC_TEST_MODEL_URL",
        repository: "HuggingFaceTB/SmolLM2-135M-Instruct",
        convert: convert::llama,
        flags: ONE_CONVERSATION,
        chat_template: None,
    },
    CALLING_MODEL,
    Model {
        variable: "ALC_TEST_EMBEDDINGS_URL",
        repository: "sentence-transformers/all-MiniLM-L6-v2",
        convert: convert::bert,
        flags: "--embeddings --ctx-size 512 --parallel 1 --cache-ram 0",
        chat_template: None,
    },
];

/// The servers end when this is dropped.
#[derive(Default)]
pub(crate) struct Servers {
    running: Vec<Server>,
    /// The variables that tell a test each server's base URL.
    pub(crate) env: Vec<(&'static str, String)>,
}

/// Installs, downloads and converts whatever the user's cache lacks, and waits for the servers.
pub(crate) fn start() -> Result<Servers> {
    let cache = Cache::lock()?;
    let programs = cache.programs("llama.cpp", "9222", "llama-server")?;
    let mut servers = Servers::default();
    for model in &MODELS {
        servers.llama_cpp(&programs, model, &cache.weights(model, &programs)?)?;
    }
    servers.ollama(&cache, &cache.weights(&CALLING_MODEL, &programs)?)?;
    Ok(servers)
}

impl Servers {
    fn llama_cpp(&mut self, programs: &Path, model: &Model, weights: &Path) -> Result<()> {
        let address = free_address()?;
        let mut command = Command::new(programs.join("llama-server"));
        command.arg("--model").arg(weights).args(model.flags.split(' '));
        command.args(["--host", "127.0.0.1", "--port", &address.port().to_string()]);
        command.args(["--device", "none"]);
        command.args(model.chat_template.into_iter().flat_map(|it| ["--chat-template", it]));
        self.running.push(Server::start(&mut command, &format!("http://{address}/health"))?);
        self.env.push((model.variable, format!("http://{address}/v1")));
        Ok(())
    }

    /// It serves the weights as the model `local`.
    fn ollama(&mut self, cache: &Cache, weights: &Path) -> Result<()> {
        let (programs, address) = (cache.programs("ollama", "0.24.0", "ollama")?, free_address()?);
        let (home, url) = (cache.folder("ollama-home")?, format!("http://{address}"));
        let ollama = |args: &[&str]| {
            let mut command = Command::new(programs.join("ollama"));
            command.args(args).env("HOME", &home).env("OLLAMA_MODELS", home.join("models"));
            command.env("OLLAMA_HOST", &url).env("OLLAMA_NO_CLOUD", "1");
            command
        };
        self.running.push(Server::start(&mut ollama(&["serve"]), &url)?);
        let (file, template) = (home.join("Modelfile"), include_str!("calling.gotmpl"));
        let model = format!("FROM \"{}\"\nTEMPLATE \"\"\"{template}\"\"\"\n", weights.display());
        let is_current = std::fs::read_to_string(&file).is_ok_and(|made| made == model);
        if !is_current || !succeeds(&mut ollama(&["show", "local"])) {
            std::fs::write(&file, model)?;
            run(ollama(&["create", "local", "--file"]).arg(file))?;
        }
        self.env.push(("ALC_TEST_OLLAMA_URL", url));
        Ok(())
    }
}
