(import "kit.al")

(define-tool build :input ((report any)) :output any :effect pure :body report)

(defgoal-agent fixer :provider "mock" :goal "All tests pass." :max-rounds 3 :tools (build))

(define-test it-replans-on-a-stall-and-ends-at-the-goal
  :run (fixer "fix it")
  :script ("half" (:answer (record (progress 0.5) (missing "the parser")))
           (:text "the same" :match "missing: the parser") (:answer (record (progress 0.5) (missing "the parser")))
           (:text "rewrite it" :agent fixer-replanner)
           (:text "all done" :match "new plan: rewrite it") (:answer (record (progress 1) (missing ""))))
  :expect (lambda (result trace)
            (and (= result "all done")
                 (= (column (events trace "goal-progress") "progress") '(0.5 0.5 1))
                 (= (length (events trace "goal-replan")) 1))))

(define-test a-tools-progress-is-believed-and-a-missing-one-is-not-zero
  :run (fixer "fix it")
  :script ((:tool build :args (record (report (record (progress 0.25))))) "done, I think"
           (:tool build :args (record (report (record (log "ok"))))) "done"
           (:answer (record (progress 1) (missing "")) :agent fixer-monitor))
  :expect (lambda (result trace)
            (and (= result "done") (= (column (events trace "goal-progress") "progress") '(0.25 1)))))

(define-test a-goal-that-is-not-reached-is-a-failure
  :run (failure-of (fixer "fix it"))
  :script ((:answer (record (progress 0.1) (missing "most")) :agent fixer-monitor :repeat #t) (:text "tried" :repeat #t))
  :expect (lambda (result) (contains? result "not reached in 3 rounds. Missing: most")))
