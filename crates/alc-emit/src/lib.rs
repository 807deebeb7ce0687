//! Turns a checked program into the text of an output file: Rust, or a bundle. It does no IO.

mod facade;
mod fingerprint;
mod names;
mod rules;
mod shapes;
mod text;
mod types;

use alc_ir::Program;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};

pub use fingerprint::{Seal, inspect, same_text};
pub use names::is_module_name;

/// A typed façade over the embedded program. The module is named after the main source by default.
pub fn rust(program: &Program, module_name: Option<&str>) -> String {
    let facade = facade::Facade::of(program, module_name);
    fingerprint::seal(&render(&facade).expect("the template fits the façade"))
}

/// The program's bundle, with the fingerprint as its first key.
pub fn bundle(program: &Program) -> String {
    let envelope = program.to_bundle().replacen('{', "", 1);
    fingerprint::seal(&format!("{{\"{}\":\"\",{envelope}\n", fingerprint::NAME))
}

fn render(facade: &facade::Facade) -> Result<String, minijinja::Error> {
    let mut syntax = SyntaxConfig::builder();
    syntax.trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true);
    let mut environment = Environment::new();
    environment.set_syntax(syntax.build()?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.render_str(include_str!("../templates/module.rs.jinja"), Serde(facade))
}
