//! What the checker proves of channels, shared memory and untrusted text.

use super::{codes, compile};

fn in_workflow(body: &str) -> Vec<&'static str> {
    codes(&format!(
        "(define (pass from to) (send to (receive from)))
         (define-workflow main ((text string) (flag bool))
           (let ((a (channel string)) (b (channel string)) (board (shared-memory int)))
             (when (= text \"\") (let ((c (channel int))) (send c 1) (pass c c)))
             {body}))"
    ))
}

#[test]
fn a_receive_is_refused_only_if_it_waits_in_every_run() {
    for stuck in [
        "(receive a)",
        "(receive a) (send a text)",
        "(send b text) (receive a)",
        "(parallel (receive a) text) (send a text)",
        "(loop () :max 3 (receive a) (send a text) (recur))",
        "(if flag (receive a) text)",
        "(pass a b)",
    ] {
        assert_eq!(in_workflow(stuck), ["ERR_CHANNEL_DEADLOCK"], "{stuck}");
    }
    let ring = "(parallel (send b (receive a)) (send a (receive b)))";
    assert_eq!(in_workflow(ring), ["ERR_CHANNEL_DEADLOCK"; 2]);
    for hopeful in [
        "(send a text) (receive a)",
        "(parallel (receive b) (pass a b) (send a text))",
        "(when flag (send a text)) (receive a)",
        "(loop ((n 0)) :max 3 (if (= n 0) (begin (send a text) (recur 1)) (receive a)))",
        "(map (lambda (n) (if (= n 0) (receive a) (send a text))) (range 2) :max 2 :concurrency 2)",
    ] {
        assert_eq!(in_workflow(hopeful), [""; 0], "{hopeful}");
    }
}

#[test]
fn channels_and_shared_memory_are_typed_and_cannot_be_forged() {
    for wrong in [
        "(send a 1)",
        "(send a text) (+ 1 (receive a))",
        "(receive (parse-json text))",
        "(with-memory board (remember \"k\" text))",
        "(with-memory board (+ 1 (recall \"k\")))",
    ] {
        assert_eq!(in_workflow(wrong), ["ERR_TYPE_MISMATCH"], "{wrong}");
    }
    let write = "(with-memory board (remember \"k\" 1))";
    assert_eq!(in_workflow(&format!("(parallel {write} {write})")), ["ERR_CONCURRENT_COMPARISON"]);
}

/// Whether a workflow with this body is flagged.
fn is_flagged(body: &str) -> bool {
    let source = format!(
        r#"(define-tool mail :input ((body string)) :command ("./mail"))
           (define-tool inbox :output string :effect read :untrusted #t :command ("./inbox"))
           (define-agent sender :internal #t (:tools mail) (:harness (:constrain :allow (mail))))
           (define-agent asker :internal #t (:tools mail) (:harness (:constrain :require-human-approval (mail))))
           (define-agent sometimes :internal #t (:tools mail)
             (:harness (:constrain :require-human-approval ((mail :when (> (length body) 9))))))
           (define-agent reader :internal #t (:tools inbox))
           (define-agent judge :internal #t :output ((spam bool)) (:tools inbox))
           (define-agent lead :internal #t (:tools reader sender))
           (define-agent careful-lead :internal #t (:tools judge sender))
           (define-agent learner :internal #t (:context :memory-policy (:markdown-fs "m" :auto-append #t)))
           (define-agent heir :internal #t (:tools mail) (:context :memory-policy (:markdown-fs "m"))
             (:harness (:constrain :allow (mail))))
           (define-workflow approved ((text string)) :internal #t
             (:harness (:constrain :require-human-approval (mail))) (sender text))
           (define (quote-it text) (format "> {{text}}"))
           (define-workflow main ((own string) (theirs string :untrusted #t))
             (:harness (:constrain :allow (mail)))
             (mail (quote-it own))
             {body})"#
    );
    match codes(&source)[..] {
        [] => false,
        ["WARN_UNTRUSTED_FLOW"] => true,
        _ => panic!("{body}: {}", super::report(&compile(&source))),
    }
}

#[test]
fn untrusted_text_is_followed_wherever_it_goes() {
    for body in [
        "(mail theirs)",
        "(mail (quote-it (inbox)))",
        "(mail (get (first (retrieve docs own)) text))",
        "(sender (http-get own))",
        "(sometimes theirs)",
        "(lead own)",
        "(mail (llm :prompt \"Sum up.\" theirs))",
        "(mail (format \"{}\" (llm :prompt \"Count.\" :output int theirs)))",
        "(loop ((a own) (b own)) :max 3 (mail a) (recur b theirs))",
        "(let ((c (channel string))) (parallel (mail (receive c)) (send c theirs)))",
        "(mail (recall \"k\")) (with-memory notes (remember own theirs))",
        "(heir own) (learner theirs)",
        "(try (fail theirs) (catch (any error) (mail (get error message))))",
        "(with-hooks (:before-turn (lambda (turn) theirs)) (sender own))",
        "(group-chat (reader sender) :max-rounds 2 own)",
    ] {
        assert!(is_flagged(body), "{body}");
    }
}

#[test]
fn an_approval_or_a_narrow_type_on_the_way_is_enough() {
    for body in [
        "(quote-it theirs) (mail own)",
        "(asker theirs)",
        "(approved theirs)",
        "(careful-lead own)",
        "(reader own) (sender own)",
        "(mail (llm :prompt \"Sort.\" :output (enum spam ham) theirs))",
        "(mail (if (contains? theirs \"x\") \"yes\" \"no\"))",
        "(mail (ask-human theirs))",
        "(remember \"a\" theirs) (mail (recall \"b\"))",
    ] {
        assert!(!is_flagged(body), "{body}");
    }
}
