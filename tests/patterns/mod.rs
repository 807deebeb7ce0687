//! The library's patterns.

mod across_runs;
mod behaviour;
mod diagnostics;
mod pairs;

use alc_stdlib::library::FILES;

fn kinds() -> impl Iterator<Item = &'static str> {
    FILES.iter().filter_map(|file| file.pattern())
}
