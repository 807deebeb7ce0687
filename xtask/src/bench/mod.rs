//! `cargo xtask bench`

pub(crate) fn run(_args: &[String]) -> anyhow::Result<()> {
    anyhow::bail!("there are no benchmarks")
}
