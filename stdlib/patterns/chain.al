;; Prompt chaining, for work that always takes the same steps. The agent runs the last step. Each
;; earlier step runs in a worker that has the agent's prompt, tools and gates, and answers in text.
;;
;; ```lisp
;; (defchain-agent article
;;   :steps ((:prompt "List the facts." :out facts)
;;           (:prompt "Write a title." :out title)
;;           (:prompt "Write the article." :in (facts title))))
;; ```
;;
;; | Key | Value | Default |
;; | --- | --- | --- |
;; | `:steps` | `((:prompt "…" :in names :out name) …)`; a text alone is a prompt | None |
;; | `:in` of a step | One or more earlier `:out`s, or `input` | The step before |
;;
;; Event: `chain-step`. Bound: (steps − 1) × *W* + *A*.

;; `known` pairs each name so far with the variable that holds it, the latest first.
(define-for-syntax (fed-with wanted known)
  (let ((names (map fst known)))
    (map (lambda (name)
           (let ((found (filter (lambda (one) (= (fst one) name)) known)))
             (when (empty? found)
               (syntax-error name (format "no earlier step has `:out {name}`") :code ERR_UNKNOWN_NAME :known names))
             (if (empty? found) (first known) (first found))))
         (match wanted (#f (take names 1)) ((_ ...) wanted) (else (list wanted))))))

(define-macro (run-steps (~and job (agent next inner input)) known (prompt wanted out) later ...)
  :with ((((name variable) ...) (fed-with wanted known))
         (fed (template (string-join (list (format "{}:\n{}" 'name variable) ...) "\n\n"))))
  (let ((value (compute
                 (if (empty? later)
                     (template (briefed-only agent next input (format "{}\n\n{}" prompt fed)))
                     (template (inner (compute (worker-agent agent out prompt)) fed))))))
    (emit "chain-step" (record (step 'out) (inputs '(name ...)) (result value)))
    (compute (if (empty? later)
                 (template value)
                 (template (run-steps job ((out value) (splice known)) later ...))))))

(define-pattern chain
  :group flow
  :description "Runs the steps in order, each fed by name."
  :keys (:steps ((~or prompt:string
                      (:prompt prompt:string :in (~and wanted (~or _:name (_:name ...))) = #f :out out:name = #f))
                 ...)
         = ())
  :with (((label ...) (map (lambda (step) (or (fst step) (name-append "step-" (+ 1 (snd step)))))
                           (zip out (range (length out))))))
  :do (warn-if-empty prompt agent-name :steps)
  :do (check-unique (cons 'input label) "name")
  (:wrap
    (lambda (next input)
      (compute (if (empty? prompt)
                   (template (next input))
                   (template (run-steps (agent next inner input) ((input input)) (prompt wanted label) ...)))))))
