//! `define-eval` and `alc eval`.

mod attempts;
mod datasets;
mod from_rust;
mod scoring;
mod statistics;
mod typed_cells;

use crate::support::{Output, Project};

fn eval(project: &Project, args: &[&str]) -> Output {
    project.alc(&[&["eval", "agent.al", "--json"], args].concat())
}
