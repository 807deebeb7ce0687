//! Sound programs with one piece removed or replaced, which reach the odd corners of every form.

use alc_syntax::{Datum, Sources};

use super::Loaded;
use crate::expand::code::{Code, items};

const PROGRAMS: &[&str] = &[
    r#"(define-macro (m (a b:int) ... :k c = 1) :when (> c 0) :with ((d (map list b)))
         (let* ((x (compute (format "{c}")))) (list (a b) ... (splice d) (lambda (y) (get y z)))))
       (define (f n) (m (p 1) :k 2))"#,
    r#"(define-pattern p :group g :macros (defp) :keys (:n n:count = 1) (:tools t) (:wrap n))
       (defp a :model ("x" "y") :tools (bash) :n 2 (:pattern :kind p :config (:n 3)))"#,
    r#"(define-tool t #:input #hash((s . string?)) #:output ((n int)))
       (define-harness h #:base coding #:react #hash((max_turns . 2)))
       (defagent a #:purpose "p" #:tools (t) #:workflows ((define-workflow w #:steps
         ((define-step x (atomic l t s "$.input.i") #:next y)
          (define-step y (atomic l t s "$.results.x.n") #:when #f)))))"#,
    r#"(define-agent g (:state :fields ((x :type int :reducer sum :default 1)))
         (:workflow :entry a
           :nodes ((a :type agent :prompt (:static "s" :dynamic "{x}") :output-fields (x))
                   (b :type evaluator :handler "h") (c :type computation :body x))
           :topology ((conditional-loop :nodes (a b) :while "w" :max-rounds 2)
                      (conditional-edge :from b :to c :when x))))"#,
];

/// Every way to drop one item, cut a list short, or put something else in an item's place.
fn damaged(list: &Datum) -> Vec<Datum> {
    let (all, code) = (items(list), Code::at(list));
    let mut variants = Vec::new();
    for (at, item) in all.iter().enumerate() {
        let with = |middle: &[Datum]| code.list([&all[..at], middle, &all[at + 1..]].concat());
        variants.extend([with(&[]), code.list(all[..at].to_vec())]);
        let others =
            [code.list([]), code.int(0), code.symbol("...")].into_iter().chain(damaged(item));
        variants.extend(others.map(|other| with(&[other])));
    }
    variants
}

#[test]
fn a_damaged_program_is_reported_or_expands_to_source_that_reads() {
    for program in PROGRAMS {
        let mut sources = Sources::default();
        let file = sources.add("main.al", format!("({program})"));
        for variant in damaged(&alc_syntax::read(&sources, file).data[0]) {
            let text = alc_syntax::print(items(&variant));
            let loaded = Loaded::file(&text);
            if !loaded.diagnostics.iter().any(|one| one.is_error()) {
                let file = sources.add("dump.al", loaded.text());
                assert!(alc_syntax::read(&sources, file).diagnostics.is_empty(), "{text}");
            }
        }
    }
}
