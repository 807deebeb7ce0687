//! The bench's agent in Rig: `with-rig BASE_URL RUNS`. It prints each answer.

use std::error::Error;

use rig_agent::prelude::AgentBuilder;
use rig_core::providers::openai::OpenAIConfig;
use rig_core::rig_tool;

#[rig_tool(description = "Read a text file.")]
fn read_file(path: String) -> Result<String, std::io::Error> {
    std::fs::read_to_string(path)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let args = Vec::from_iter(std::env::args());
    let openai = OpenAIConfig::new("unused").with_base_url(&args[1]).client();
    let agent = AgentBuilder::new(openai.chat("gpt-5.2"))
        .preamble("Read each note that you are asked to, then say done.")
        .default_max_turns(1000)
        .tool(ReadFile)
        .build();
    let runs =
        (0..args[2].parse::<usize>()?).map(|_| agent.prompt("Read the notes.").into_future());
    for response in futures::future::join_all(runs).await {
        println!("{}", response?.output());
    }
    Ok(())
}
