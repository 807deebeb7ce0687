//! Turns a checked program into the text of an output file: Rust, Python, TypeScript or a bundle.
//! It does no IO.

mod externals;
mod facade;
mod fingerprint;
mod hosts;
mod names;
mod rules;
mod shapes;
mod text;
mod types;

use alc_ir::Program;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};

pub use externals::{External, externals};
pub use fingerprint::{Seal, inspect, same_text};
pub use hosts::typescript::tool_methods as typescript_tools;
pub use names::is_module_name;

/// A typed façade over the embedded program. The module is named after the main source by default.
pub fn rust(program: &Program, module_name: Option<&str>) -> String {
    let facade = facade::Facade::of(program, module_name);
    sealed(include_str!("../templates/module.rs.jinja"), &facade)
}

/// The same for the Python package. `name` is that of its class.
pub fn python(program: &Program, name: Option<&str>) -> String {
    sealed(include_str!("../templates/module.py.jinja"), &hosts::python::facade(program, name))
}

/// The same for the npm package.
pub fn typescript(program: &Program, name: Option<&str>) -> String {
    sealed(include_str!("../templates/module.ts.jinja"), &hosts::typescript::facade(program, name))
}

fn sealed(template: &str, facade: &impl serde::Serialize) -> String {
    fingerprint::seal(&render(template, facade).expect("the template fits the façade"))
}

/// The program's bundle, with the fingerprint as its first key.
pub fn bundle(program: &Program) -> String {
    let envelope = program.to_bundle().replacen('{', "", 1);
    fingerprint::seal(&format!("{{\"{}\":\"\",{envelope}\n", fingerprint::NAME))
}

fn render(template: &str, facade: &impl serde::Serialize) -> Result<String, minijinja::Error> {
    let mut syntax = SyntaxConfig::builder();
    syntax.trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true);
    let mut environment = Environment::new();
    environment.set_syntax(syntax.build()?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.render_str(template, Serde(facade))
}
