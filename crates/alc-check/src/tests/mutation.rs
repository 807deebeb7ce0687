//! No tree of data makes the compiler panic, or emit a program that the runtime would refuse.

use alc_syntax::{Datum, Kind, Sources, print, read};
use fastrand::Rng;

use super::{agents, cases, compile, programs};

fn subtrees(datum: &Datum, all: &mut Vec<Datum>) {
    all.push(datum.clone());
    datum.as_list().into_iter().flatten().for_each(|item| subtrees(item, all));
}

fn mutate(items: &[Datum], pool: &[Datum], rng: &mut Rng) -> Vec<Datum> {
    let mut items = items.to_vec();
    let spare = pool[rng.usize(..pool.len())].clone();
    if items.is_empty() {
        return vec![spare];
    }
    let (here, there) = (rng.usize(..items.len()), rng.usize(..items.len()));
    match (items[here].as_list(), rng.u8(..24)) {
        (Some(inner), 4..) => items[here].kind = Kind::List(mutate(inner, pool, rng).into()),
        (_, choice) => match choice % 4 {
            0 => drop(items.remove(here)),
            1 => items.insert(here, spare),
            2 => items.swap(here, there),
            _ => items[here] = spare,
        },
    }
    items
}

#[test]
fn mutated_programs_never_panic() {
    let pages = crate::codes().flat_map(|code| programs(crate::explain(code).unwrap()));
    let texts = pages
        .chain([agents::FULL; 20])
        .map(str::to_owned)
        .chain(cases().into_iter().map(|case| case.1));
    let mut sources = Sources::default();
    let files: Vec<_> = texts.map(|text| sources.add("seed.al", text)).collect();
    let seeds: Vec<Vec<Datum>> = files.into_iter().map(|file| read(&sources, file).data).collect();
    let mut pool = Vec::new();
    seeds.iter().flatten().for_each(|datum| subtrees(datum, &mut pool));

    let (mut rng, mut accepted) = (Rng::with_seed(7), 0);
    for _ in 0..700 {
        let seed = seeds[rng.usize(..seeds.len())].clone();
        let source = print(&(0..rng.u8(1..4)).fold(seed, |tree, _| mutate(&tree, &pool, &mut rng)));
        let compiled = std::panic::catch_unwind(|| {
            let compilation = compile(&source);
            (compilation.program.is_some(), super::report(&compilation))
        });
        let (is_accepted, report) = compiled.unwrap_or_else(|_| panic!("in:\n{source}"));
        assert!(!report.contains("could not load"), "{report}\nin:\n{source}");
        assert_eq!(is_accepted, !report.contains("error["), "{source}");
        accepted += usize::from(is_accepted);
    }
    assert!(accepted > 20, "only {accepted} mutants reached the last pass");
}
