;; Plan and execute, for a task whose steps depend on the input. A helper writes a plan, and the
;; agent carries out one step at a time. A failed step ends the run, with a message that lists the
;; finished ones. That list comes from the steps that ran, so a model cannot claim others.
;;
;; ```lisp
;; (defplanner-agent auditor
;;   :planner-prompt "Plan an audit of the repository."
;;   :executor-tools (grep read-file) :plan-size 4)
;; ```
;;
;; | Key | Value | Default |
;; | --- | --- | --- |
;; | `:planner-prompt` | Text | A general-purpose prompt |
;; | `:executor-tools` | Tools to add to the agent | None |
;; | `:plan-size` | The most steps | 5 |
;;
;; The answer is a record of `answer`, the last step's, and `steps`, each with its `step` and
;; `result`. Events: `planner-plan`, `planner-step`. Bound: *H* + size × *A*.

(define-pattern planner
  :group flow
  :description "Makes a typed plan, executes each step, and reports what was done."
  :keys (:planner-prompt guidance:string = "Plan how to do the task."
         :executor-tools (tool ...) = ()
         :plan-size most:count = 5)
  :with ((tool-names (map (lambda (one) (match one (('define-tool name _ ...) name) (('import-builtin names ...) names) (else one)))
                          (append (or (setting agent :tools) '()) tool)))
         (planner (helper-agent agent-name "planner"
                                (format "{guidance}\n\nGive 1 to {most} steps, in order. The last must produce the final answer. Whoever carries them out has these tools: {tool-names}")
                                '(record (steps (list string))))))
  (splice (unless (empty? tool) (template ((:tools tool ...)))))
  (:wrap
    (lambda (next input)
      (let ((plan (get (insisting (draft (planner input)) (<= 1 (length (get draft steps)) most)
                                  (format "give 1 to {} steps" most))
                       steps)))
        (emit "planner-plan" plan)
        (let ((done
                (foldl (lambda (step earlier)
                         (let ((outcome (outcome-of (briefed agent next input
                                                             (format "The plan: {plan}\nDone so far: {earlier}\nDo only this step: {step}")))))
                           (emit "planner-step" (record (step step) (done (not (empty? (get outcome results))))))
                           (when (empty? (get outcome results))
                             (fail (format "the step `{step}` failed with {outcome.error}. Done before it: {}"
                                           (take plan (length earlier)))))
                           (append earlier (list (record (step step) (result (first (get outcome results))))))))
                       (list) plan :max most)))
          (record (answer (get (last done) result)) (steps done)))))))
