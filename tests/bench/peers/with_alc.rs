//! The bench's agent as generated Rust: `with-alc BASE_URL RUNS [STORE]`. It prints each answer.

#![deny(warnings)]

use alc_agent::{Call, Error, Options, ToolError, block_on};

mod hosted;

struct Notes;

impl hosted::Tools for Notes {
    async fn read_file(&self, input: hosted::ReadFileInput, _: Call) -> Result<String, ToolError> {
        Ok(std::fs::read_to_string(input.path)?)
    }
}

fn main() -> Result<(), Error> {
    let args = Vec::from_iter(std::env::args());
    let store = args.get(3).map_or("memory", String::as_str);
    let client = hosted::client(Options::new().base_url(&args[1]).store(store), Notes);
    let runs = (0..args[2].parse().expect("a count")).map(|_| client.reader("Read the notes."));
    for run in block_on(futures_util::future::join_all(runs)) {
        println!("{}", run?.into_answer()?);
    }
    Ok(())
}
