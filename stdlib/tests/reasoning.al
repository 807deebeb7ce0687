(import "kit.al")

(define-tool prover :input () :output any :effect pure :body (record (reasoning "by induction")))

(defreasoning-agent careful :provider "mock" :tools (prover))

(define-test the-steps-come-before-the-answer-and-are-on-record
  :run (careful "17 * 3")
  :script ((:answer (record (steps '("10 * 3 = 30" "7 * 3 = 21")))) (:tool prover :args (record) :match "7 * 3 = 21") "51")
  :expect (lambda (result trace)
            (and (= result "51")
                 (= (events trace "reasoning-steps") '(("10 * 3 = 30" "7 * 3 = 21")))
                 (= (column (events trace "reasoning-tool") "reasoning") '("by induction")))))

(defreasoning-agent jury :provider "mock" :strategy (vote 3))

(define-test the-answer-that-most-samples-give-wins
  :run (jury "Which city?")
  :script ("A guess.\nBergen" "It is the capital.\nOslo." "It is the largest.\r\noslo\r\n")
  :expect (lambda (result trace)
            (and (= result "It is the capital.\nOslo.") (= (column (events trace "reasoning-vote") "votes") '(2)))))

(defreasoning-agent searcher :provider "mock" :strategy (tree :depth 2 :breadth 2 :beam 1))

(define (ideas all) (record (thoughts all)))

(define-test the-search-follows-the-best-path-to-its-depth
  :run (searcher "a maze")
  :script ((:answer (ideas '(left right))) (:answer (record (score 0.2))) (:answer (record (score 0.9)))
           (:answer (ideas '(up down)) :match "right") (:answer (record (score 0.8))) (:answer (record (score 0.1)))
           (:text "out" :match "[\"right\",\"up\"]"))
  :expect (lambda (result trace) (and (= result "out") (= (model-calls trace) 7))))
