#![deny(warnings)]

use alc_agent::{Call, Error, Options, ToolError, block_on};

mod echo;

mod greeter {
    include!(concat!(env!("OUT_DIR"), "/greeter.rs"));
}

struct Loud;

impl greeter::Tools for Loud {
    async fn shout(&self, input: greeter::ShoutInput, _: Call) -> Result<String, ToolError> {
        Ok(input.text.to_uppercase())
    }
}

fn main() -> Result<(), Error> {
    let options = Options::new().model("mock");
    let name = block_on(echo::echo(options.clone(), "Ada"))?.into_answer()?;
    let greeting = block_on(greeter::greet(options, Loud, greeter::GreetInput { name }))?;
    println!("{}", greeting.into_answer()?);
    Ok(())
}
