//! The reader of model-written values, on the texts that would slow a careless one.

use std::time::{Duration, Instant};

use alc_ir::{Field, Type};
use alc_reader::Caution;

use crate::Report;

pub(crate) const BENCHES: &[crate::Bench] = &[("reader", reader), ("partials", partials)];

const PIECES: [&str; 10] = [
    "{",
    "[",
    "{\"a\": ",
    "\"",
    "{'a': 'b ",
    "```json\n",
    "{\"n\": 1} or ",
    "/* ",
    "- item\n",
    "Plain words, and more. ",
];

fn time(text: &str, types: &[Type]) -> Duration {
    let once = |_| {
        let start = Instant::now();
        for ty in types {
            std::hint::black_box(alc_reader::answer(text, ty, Caution::Usual)).ok();
        }
        start.elapsed()
    };
    (0..5).map(once).min().unwrap()
}

fn reader(report: &mut Report) {
    let record = Type::record([Field::new("n", Type::Int, "")]);
    let types = [Type::list(record.clone()), record, Type::list(Type::String), Type::Int];
    let times = PIECES.map(|piece| {
        [400_000, 4_000_000].map(|bytes| time(&piece.repeat(bytes / piece.len()), &types))
    });
    let [small, large] = times.into_iter().max_by_key(|times| times[1]).unwrap();
    report
        .figure("the slowest of ten hostile texts of 4 MB, for four types", format!("{large:.1?}"));
    let ratio = large.as_secs_f64() / small.as_secs_f64();
    report.target("against a tenth of it", format!("{ratio:.1}×"), "at most 15×", ratio <= 15.0);
}

fn partials(report: &mut Report) {
    let row = [Field::new("name", Type::String, ""), Field::new("price", Type::Decimal, "")];
    let ty = Type::list(Type::record(row));
    let follow = |bytes: usize| {
        let row = r#"{"name": "a kettle", "price": 19.90},"#;
        let text = format!("[{}", row.repeat(bytes / row.len()));
        let (start, mut partials) = (Instant::now(), alc_reader::Partials::default());
        for at in (0..text.len()).step_by(4) {
            std::hint::black_box(partials.push(&text[at..text.len().min(at + 4)], &ty));
        }
        start.elapsed()
    };
    let [small, large] = [100_000, 1_000_000].map(|it| (0..5).map(|_| follow(it)).min().unwrap());
    report.figure("following an answer of 1 MB, four bytes at a time", format!("{large:.1?}"));
    let ratio = large.as_secs_f64() / small.as_secs_f64();
    report.target("against a tenth of it", format!("{ratio:.1}×"), "at most 15×", ratio <= 15.0);
}
