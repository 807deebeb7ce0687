(import "kit.al")

(define-tool run-tests :input () :output any :effect pure :body (record (exit_code 1) (stderr "test_sum failed")))

(defreflect-agent coder :provider "mock" :tools (run-tests) :critic "Look for bugs." :max-retries 1)

(define-test it-revises-until-the-critic-approves
  :run (coder "write sum")
  :script ((:tool run-tests :args (record)) "draft"
           (:answer (record (approved #f) (feedback "off by one")) :match "test_sum failed")
           (:text "final" :match "off by one")
           (:answer (record (approved #t) (feedback ""))))
  :expect (lambda (result trace)
            (and (= result "final") (= (column (events trace "reflect-review") "approved") '(#f #t)))))

(define-test a-draft-that-is-never-approved-is-not-given
  :run (failure-of (coder "write sum"))
  :script ((:answer (record (approved #f) (feedback "wrong")) :agent coder-critic :repeat #t) (:text "draft" :repeat #t))
  :expect (lambda (result trace) (and (contains? result "none of 2 drafts: wrong") (= (model-calls trace) 4))))

(define (is-short draft) (< (length (cast string (get (parse-json draft) answer))) 5))

(defreflect-agent poet :provider "mock" :critic is-short)

(define-test a-function-may-be-the-critic
  :run (poet "a word")
  :script ("lengthy" "tea")
  :expect (lambda (result) (= result "tea")))
