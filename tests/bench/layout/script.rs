//! Orders functions so that a command touches few pages.
//!
//! A symbol ends in a hash, which changes with the compiler and the features, or in the number of a
//! copy, which changes with any edit. The script leaves both out. A name then stands for every
//! instance of a generic function, of which few are called.

use std::collections::{BTreeMap, HashSet};

const HEAD: &str = "\
/* Written by `cargo xtask layout`. It puts the functions of a usual run side by side, so that the
   run maps fewer pages, and starts sooner. A name that is out of date does no harm. */
SECTIONS { .text.usual : {
";
const TAIL: &str = "} } INSERT BEFORE .text;\n";

/// Left to itself, the linker keeps a crate's instances together, within about so many bytes.
const REGION: u64 = 4 << 20;

struct Function<'a> {
    symbol: &'a str,
    /// `.text`, or `.text.unlikely`.
    section: &'a str,
    address: u64,
    size: u64,
}

impl<'a> Function<'a> {
    /// From a line of `nm --format=sysv`.
    fn read(line: &'a str) -> Option<Function<'a>> {
        let cells = Vec::from_iter(line.split('|').map(str::trim));
        let [symbol, address, "t" | "T", _, size, _, section] = cells[..] else {
            return None;
        };
        let number = |hex| u64::from_str_radix(hex, 16).ok();
        Some(Function { symbol, section, address: number(address)?, size: number(size)? })
    }

    /// Matches the section that the compiler gives it.
    fn pattern(&self) -> String {
        let Function { symbol, section, .. } = self;
        let hashed = symbol.rsplit_once("17h").filter(|_| symbol.starts_with("_ZN"));
        let copied = symbol.rsplit_once('.').filter(|_| symbol.starts_with("_R"));
        match (hashed, copied) {
            (Some((name, _)), _) => format!("{section}.{name}17h*"),
            (_, Some((name, _))) => format!("{section}.{name}.*"),
            _ => format!("{section}.{symbol}"),
        }
    }
}

/// The linker keeps the order of the functions within a group.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    MostlyCalled,
    /// Together, such names' called instances stay neighbours.
    CalledInRegion(u64),
    CalledHereAndThere,
}

impl Group {
    fn of(instances: &[Function], called: &HashSet<String>) -> Option<Group> {
        let used = Vec::from_iter(instances.iter().filter(|it| called.contains(it.symbol)));
        let region = used.first()?.address / REGION;
        let (part, whole) = (used.iter().map(|it| it.size), instances.iter().map(|it| it.size));
        Some(if 2 * part.sum::<u64>() > whole.sum() {
            Group::MostlyCalled
        } else if used.iter().all(|it| it.address / REGION == region) {
            Group::CalledInRegion(region)
        } else {
            Group::CalledHereAndThere
        })
    }
}

/// `symbols` is what `nm` prints. A name goes with the first command that calls it.
pub(super) fn of(symbols: &str, commands: &[HashSet<String>]) -> String {
    let mut by_pattern = BTreeMap::<String, Vec<Function>>::new();
    for function in symbols.lines().filter_map(Function::read) {
        by_pattern.entry(function.pattern()).or_default().push(function);
    }
    let mut groups = BTreeMap::<(usize, Group), String>::new();
    for (pattern, instances) in &by_pattern {
        let mut numbered = commands.iter().enumerate();
        let place = numbered.find_map(|(n, called)| Some((n, Group::of(instances, called)?)));
        if let Some(place) = place {
            groups.entry(place).or_default().extend([pattern, "\n"]);
        }
    }
    let groups = groups.values().map(|patterns| format!("*(\n{patterns})\n"));
    [HEAD, &String::from_iter(groups), TAIL].concat()
}
