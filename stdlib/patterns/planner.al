;; A helper writes a plan, and the agent carries out one step at a time. The report of what was done
;; is built from the steps that ran, so no model can claim one that did not.
;; The answer is (record (answer T) (steps (list (record (step string) (result T))))).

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
