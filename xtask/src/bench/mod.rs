//! `cargo xtask bench`

use crate::process::{cargo, run as execute};

pub(crate) fn run(names: &[String]) -> anyhow::Result<()> {
    execute(cargo("bench --package alc --bench bench --").args(names))
}
