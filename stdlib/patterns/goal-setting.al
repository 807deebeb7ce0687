;; Repeats until a goal is met. After each round a helper rates progress from 0 to 1, unless a
;; tool's result has a `progress` field. The agent is done at 1. A round that does not beat the best
;; so far gets a new plan.
;;
;; ```lisp
;; (defgoal-agent translator :goal "Every sentence is in French." :max-rounds 3)
;; ```
;;
;; | Key | Value | Default |
;; | --- | --- | --- |
;; | `:goal` | Text | The task is complete |
;; | `:max-rounds` | A count; the run fails if it needs more | 5 |
;;
;; Events: `goal-progress`, `goal-replan`. Bound: rounds × (*A* + 2 *H*).

(define-pattern goal-setting
  :group state
  :macros (defgoal-agent)
  :description "Measures progress each round, replans on a stall, and ends at the goal."
  :keys (:goal goal:string = "The task is complete."
         :max-rounds rounds:count = 5)
  :with ((monitor (helper-agent agent-name "monitor"
                                (format "Measure how much of the goal the work has reached, from 0 to 1, and say what is missing. Give 1 only if all of it is reached.\n\nThe goal: {goal}")
                                '(record (progress number) (missing string))))
         (replanner (helper-agent agent-name "replanner"
                                  (format "The work has stalled. Give a different plan that would reach the goal.\n\nThe goal: {goal}")
                                  'string)))
  (:wrap
    (lambda (next input)
      (loop ((number 1) (best 0.0) (history "") (advice ""))
        :max rounds
        (let* ((work (watching-results (seen progress)
                       (pair (briefed agent next input (format "Your goal: {}\n{history}{advice}" goal))
                             (latest-field (seen) progress number))))
               (reported (snd work))
               (story (format "{history}Round {number}: {}\n" (fst work)))
               (measure (if (null? reported)
                            (insisting (estimate (monitor (record (task input) (work story))))
                                       (<= 0 (get estimate progress) 1) "give a progress from 0 to 1")
                            (record (progress reported) (missing (format "the tools report a progress of {reported}")))))
               (reached (get measure progress)))
          (emit "goal-progress" (record (round number) (progress reached)))
          (cond ((>= reached 1) (fst work))
                ((= number rounds)
                 (fail (format "the goal was not reached in {number} rounds. Missing: {measure.missing}")))
                ((> reached best) (recur (+ number 1) reached story (format "Still missing: {measure.missing}")))
                (else
                  (let ((plan (replanner (record (task input) (work story) (missing (get measure missing))))))
                    (emit "goal-replan" (record (round number) (plan plan)))
                    (recur (+ number 1) best story (format "That made no progress. Follow this new plan: {plan}"))))))))))
