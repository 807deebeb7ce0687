(import "kit.al")

(define-tool train :input ((report any)) :output any :effect pure :body report)

(defexploration-agent tuner :provider "mock" :tools (train) :budget 9 :convergence (:patience 2 :min-gain 0.1))

(define (rated score) (record (score score)))

(define-test it-stops-at-convergence-and-keeps-the-best
  :run (tuner "find a rate")
  :script ("a" (:answer (rated 0.2)) (:text "b" :match "\"a\"") (:answer (rated 0.7))
           "c" (:answer (rated 0.75)) "d" (:answer (rated 0.1)))
  :expect (lambda (result trace)
            (and (= result "c") (= (events trace "exploration-stop") (list (record (because "converged") (best 0.75)))))))

(define-test a-tools-score-is-used-and-a-missing-one-is-not-zero
  :run (tuner "find a rate")
  :script ((:tool train :args (record (report (rated -3)))) "a"
           (:tool train :args (record (report (record (log "ok"))))) "b" (:answer (rated -5))
           "c" (:answer (rated -4)))
  :expect (lambda (result trace) (and (= result "a") (= (column (events trace "exploration-trial") "score") '(-3 -5 -4)))))

(defexploration-agent wordsmith :provider "mock" :budget (max-trials 3 max-time 2h) :scorer length-of)

(define (length-of candidate) (length candidate))

(define-test it-stops-at-its-budget
  :run (wordsmith "a long word")
  :script ("a" "bb" "ccc" "dddd")
  :expect (lambda (result trace) (and (= result "ccc") (= (column (events trace "exploration-stop") "because") '(trials)))))
