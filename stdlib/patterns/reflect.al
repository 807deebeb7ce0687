;; The agent drafts, a critic reviews, and the agent revises. The critic sees the task, the draft,
;; and the last three tool results that have `exit_code`, `stdout`, `stderr`, `error` or `reviewer`,
;; so a draft cannot hide a failing test. The run fails if no draft is approved.
;;
;; ```lisp
;; (defreflect-agent coder :critic "Look for off-by-one errors." :max-retries 2)
;; ```
;;
;; | Key | Value | Default |
;; | --- | --- | --- |
;; | `:critic` | A text for a helper; or a worker, given JSON of `task`, `answer` and `last-tool-results`, that gives a bool or `approved` and `feedback` | A general-purpose prompt |
;; | `:max-retries` | Revisions: a count, or 0 | 3 |
;;
;; Event: `reflect-review`. Bound: (retries + 1) × (*A* + *H*).

(define-pattern reflect
  :group quality
  :description "Drafts, criticises and revises until the critic approves."
  :keys (:critic (~or critic:string critic:symbol) = "Errors, gaps, and claims with no support."
         :max-retries (~or 0 retries:count) = 3)
  :with ((review (critic-of agent-name "critic" critic))
         (drafts (+ 1 (or retries 0))))
  (:wrap
    (lambda (next input)
      (loop ((number 1) (note "A critic will review your answer."))
        :max drafts
        (let* ((work (watching-results (seen exit_code stdout stderr error reviewer)
                       (pair (briefed agent next input note) (reverse (take (reverse (seen)) 3)))))
               (verdict (review (record (task input) (answer (fst work)) (last-tool-results (snd work))))))
          (emit "reflect-review" (merge verdict (record (draft number))))
          (cond ((get verdict approved) (fst work))
                ((= number drafts) (fail (format "the critic approved none of {number} drafts: {verdict.feedback}")))
                (else (recur (+ number 1)
                             (format "Your last draft: {}\nRevise it. The critic says: {verdict.feedback}" (fst work))))))))))
