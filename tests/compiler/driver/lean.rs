//! A user's program with none of `alc-agent`'s features. It prints the answer or the error of
//! `lean BUNDLE [OPTION VALUE]`, or with `-` for a bundle, of its own generated agent.

#![deny(warnings)]

use alc_agent::serde_json::{Value, json};
use alc_agent::{Call, Engine, Error, Options, ToolError, block_on};

mod shop;

struct Till;

impl shop::Tools for Till {
    async fn pay(&self, input: shop::PayInput, _: Call) -> Result<String, ToolError> {
        Ok(format!("paid {}", input.amount))
    }
}

async fn run(bundle: &str, options: Options) -> Result<Value, Error> {
    if bundle == "-" {
        return Ok(json!(shop::clerk(options, Till, "go").await?.trace));
    }
    let bundle = std::fs::read_to_string(bundle).expect("a bundle");
    Engine::new(options).run(&bundle, "a", &"go").await?.into_answer()
}

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let options = Options::new();
    let options = match args.get(1).map(String::as_str) {
        Some("script") => options.script(&args[2]),
        Some("policy") => options.policy(&args[2]),
        Some("store") => options.store(&args[2]),
        Some("bind") => options.bind("pay", &args[2]),
        _ => options,
    };
    match block_on(run(&args[0], options)) {
        Ok(answer) => println!("{answer}"),
        Err(error) => println!("{}: {}", error.code, error.message),
    }
}
