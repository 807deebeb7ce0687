//! Indexing and full-text search, on generated documents whose words follow Zipf's law.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::support::Project;
use crate::{Bench, Report};

pub(crate) const BENCHES: &[Bench] = &[("retrieval", retrieval)];

const VOCABULARY: f64 = 50_000.0;

/// One of the 500 commonest words for a `reach` near 0.57, and one of all for 1.
fn word(random: &mut fastrand::Rng, reach: f64, is_chinese: bool) -> String {
    let rank = VOCABULARY.powf(random.f64() * reach) as u32;
    let han = |n: u32| char::from_u32(0x4E00 + n % 3000).unwrap();
    if is_chinese {
        String::from_iter([han(rank), han(rank * 7 + rank / 3000)])
    } else {
        format!("w{rank} ")
    }
}

/// With the time and the instructions that it took.
fn indexed(documents: usize) -> (Project, Duration, f64) {
    let (project, mut random) = (Project::new(""), fastrand::Rng::with_seed(1));
    for n in 0..documents {
        let text: String = (0..120).map(|_| word(&mut random, 1.0, n % 5 == 0)).collect();
        project.write(&format!("docs/{}/{n}.md", n / 1000), format!("# Note {n}\n\n{text}\n"));
    }
    let instructions = crate::instructions::count(&project.command(&["index", "docs"]));
    std::fs::remove_dir_all(project.path("docs/.alc")).unwrap();
    let began = Instant::now();
    project.alc(&["index", "docs"]).exits(0);
    (project, began.elapsed(), instructions)
}

fn retrieval(report: &mut Report) {
    let ((_, small, fewer), (project, large, more)) = (indexed(10_000), indexed(100_000));
    report.figure("indexing 10,000 documents", format_args!("{small:.1?}"));
    report.figure("indexing 100,000", format_args!("{large:.1?}"));
    let growth = more / fewer;
    report.target(
        "growth in instructions",
        format_args!("{growth:.1}×"),
        "at most 12×",
        growth <= 12.0,
    );
    let began = Instant::now();
    project.alc(&["index", "docs"]).exits(0);
    report.figure("again, with nothing changed", format_args!("{:.1?}", began.elapsed()));

    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let (folder, mut random) = (project.path("docs"), fastrand::Rng::with_seed(2));
    let query = |n: usize| {
        // A third of the queries hold only the commonest words, which are the dearest to search.
        let reach = if n.is_multiple_of(3) { 0.3 } else { 1.0 };
        let text: String =
            (0..=n % 8).map(|_| word(&mut random, reach, n.is_multiple_of(5))).collect();
        let began = Instant::now();
        let hits = runtime.block_on(alc_retrieval::search(&folder, &text, 5, Arc::new(|_| None)));
        assert!(!hits.unwrap().is_empty(), "{text}");
        began.elapsed()
    };
    let mut times: Vec<Duration> = (0..300).map(query).collect();
    times.sort();
    report.figure("median of 300 queries", format_args!("{:.1?}", times[150]));
    let slowest = times[299];
    report.target(
        "slowest",
        format_args!("{slowest:.1?}"),
        "under 50 ms",
        slowest.as_millis() < 50,
    );
}
