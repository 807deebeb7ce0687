(import "kit.al")

(defresource-aware-agent solver :provider "mock" :tiers ("mock/small" ("mock" "large")))

(define (verdict approved) (record (approved approved) (feedback "too vague")))

(define (models trace) (unique (map (lambda (turn) (get turn model)) (get trace turns))))

(define-test an-answer-that-passes-stays-on-the-cheap-model
  :run (solver "2 + 2")
  :script ("4" (:answer (verdict #t)))
  :expect (lambda (result trace) (and (= result "4") (= (models trace) '("mock/small")))))

(define-test a-failed-check-moves-up
  :run (solver "prove it")
  :script ("obvious" (:answer (verdict #f)) "a proof" (:answer (verdict #t)))
  :expect (lambda (result trace)
            (and (= result "a proof")
                 (= (models trace) '("mock/small" "mock/large"))
                 (contains? (get (last (events trace "resource-tier")) because) "too vague"))))

(define-test the-top-tier-must-pass-too
  :run (failure-of (solver "prove it"))
  :script ((:error 400) "obvious" (:answer (verdict #f)))
  :expect (lambda (result) (contains? result "no tier gave an answer that passed")))

(defresource-aware-agent thrifty :provider "mock" :tiers ("mock/small" "mock/large" "mock/huge") :budget (:calls 2))

(define-test it-does-not-move-up-past-the-budget
  :run (failure-of (thrifty "prove it"))
  :script ("obvious" (:answer (verdict #f)) "a proof" (:answer (verdict #t)))
  :answers (#f)
  :expect (lambda (result trace) (and (contains? result "budget") (= (model-calls trace) 2))))
