(import "kit.al")

(define-tool measure :input ((report any)) :output any :effect pure :body report)

(defevaluator-agent writer
  :provider "mock" :tools (measure) :rubric ((accuracy 3) (style 1)) :thresholds (:accept 0.8 :reject 0.3) :max-revisions 1)

(define (marks accuracy style) (record (scores (record (accuracy accuracy) (style style))) (feedback "check the dates")))

(define (verdicts trace) (column (events trace "evaluator-verdict") "verdict"))

(define-test it-weighs-the-criteria-and-revises-until-accepted
  :run (writer "a history")
  :script ("draft" (:answer (marks 0.6 1)) (:text "final" :match "check the dates") (:answer (marks 0.8 0.8)))
  :expect (lambda (result trace)
            (and (= result "final") (= (column (events trace "evaluator-verdict") "score") '(0.7 0.8)))))

(define-test a-hopeless-answer-is-rejected-at-once
  :run (failure-of (writer "a history"))
  :script ("draft" (:answer (marks 7 7)) (:answer (marks 0.2 0.2) :match "from 0 to 1"))
  :expect (lambda (result trace) (and (contains? result "rejected") (= (verdicts trace) '(reject)))))

(define-test a-tools-low-score-counts-and-a-missing-one-does-not
  :run (writer "a history")
  :script ((:tool measure :args (record (report (record (score 0.1))))) "draft" (:answer (marks 1 1))
           (:tool measure :args (record (report (record (words 9))))) "final" (:answer (marks 1 1)))
  :expect (lambda (result trace) (= (verdicts trace) '(revise accept))))

(defevaluator-agent strict :provider "mock" :rubric (accuracy style) :threshold 0.5 :thresholds ((style 0.9)) :max-revisions 0)

(define-test a-criterion-may-have-a-threshold-of-its-own
  :run (failure-of (strict "a history"))
  :script ("draft" (:answer (marks 1 0.8)))
  :expect (lambda (result trace) (= (verdicts trace) '(reject))))
