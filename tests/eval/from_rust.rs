//! Batches and evaluations of a program whose tools are in Rust.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use alc_agent::{Engine, Externals, Options, Value, block_on};
use alc_batch::{Batch, Contest, Evaluation, Files, Pace};

use crate::support::{Project, compile};

const SOURCE: &str = r#"
(define-tool price :input ((item string)) :output int :effect read)
(define-workflow total ((item string) (count int)) (* count (price item)))
(define-eval right :dataset "cases.csv" :run total
  :score (lambda (answer case) (= (to-string answer) (to-string (get case expected)))))"#;

#[test]
fn tools_in_rust_serve_a_batch_and_an_evaluation() {
    let project = Project::new(SOURCE);
    project.write("rows.csv", "item,count\ntea,2\ncoffee,3\n");
    project.write("cases.csv", "item,count,expected\ntea,2,6\ncoffee,3,17\n");
    let calls = Arc::new(AtomicUsize::new(0));
    let engine = || {
        let calls = calls.clone();
        let price = move |args: Value, _| {
            calls.fetch_add(1, SeqCst);
            async move { Ok(args.get("item").unwrap().to_text().len()) }
        };
        let options = Options::new().store(project.path(".alc").to_str().unwrap());
        Engine::new(options).with_externals(Externals::new().tool("price", price))
    };
    let (rows, out) = (project.path("rows.csv"), project.path("out.jsonl"));
    block_on(async {
        for _ in 0..2 {
            let batch = Batch::open(
                engine(),
                compile(SOURCE),
                None,
                Files::new(&rows, &out),
                Pace::default(),
            );
            assert_eq!(batch.await.unwrap().run(drop).await.unwrap().succeeded, 2);
        }
        assert_eq!(calls.load(SeqCst), 2, "the second start had nothing left to do");
        let answer =
            |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["final_answer"].take();
        assert_eq!(Vec::from_iter(project.read("out.jsonl").lines().map(answer)), [6, 18]);

        let mut contest = Contest::new(compile(SOURCE));
        contest.folder = project.path("");
        let evaluation = Evaluation::open(engine(), &contest, Pace::default()).await.unwrap();
        let report = evaluation.run(drop).await.unwrap().unwrap();
        assert_eq!((report.programs[0].passed, report.programs[0].cases), (1, 2));
    });
}
