//! A user's server, around generated code whose tool is written in Rust.

#![deny(warnings)]

use alc_agent::{Call, Error, Options, ToolError, block_on};
use alc_host::{Gateway, Host};
use generated::refund;

struct Till;

impl refund::Tools for Till {
    async fn pay(&self, input: refund::PayInput, call: Call) -> Result<refund::Receipt, ToolError> {
        let shop = call.deps::<refund::ClerkDeps>()?.shop;
        Ok(refund::Receipt { order: format!("{} of {shop}", input.order), amount: input.amount })
    }
}

fn main() -> Result<(), Error> {
    block_on(async {
        let engine = || refund::engine(Options::new().script("refund.json"), Till);
        let host = Host::new().program(engine(), refund::BUNDLE)?;
        let service = host.entries(engine(), refund::BUNDLE, &["clerk"])?.open().await?;
        let listening = Gateway::new(service).bind(([127, 0, 0, 1], 0).into()).await?;
        eprintln!("serving at http://{}", listening.address());
        eprintln!("/#token={}", listening.made_token().unwrap_or_default());
        listening.serve(std::future::pending()).await;
        Ok(())
    })
}
