;; Learns from feedback. After each answer a helper draws at most one lesson, and saves it as the
;; [skill](context.md#skills) `AGENT-TOPIC`. The lesson is the skill's description, so it is in the
;; next run's prompt. A later lesson on the topic replaces it; delete its folder to forget it. Every
;; later run obeys what a model wrote there, so with untrusted input add
;; `:require-human-approval (save-skill)`.
;;
;; ```lisp
;; (deflearning-agent tailor :skill-dir "lessons" :feedback human)
;; ```
;;
;; | Key | Value | Default |
;; | --- | --- | --- |
;; | `:skill-dir` | A folder, relative to the program | `skills` |
;; | `:feedback` | `task`, for corrections in the input and tools' `error` or `stderr`; `human`, which asks; or a worker, given the run as JSON | `task` |
;;
;; Events: `learning-lesson`, and `learning-failed`, which does not fail the run. Bound: *A* + *H*,
;; and the feedback.

(define-macro feedback-from
  ((_ 'task run) "Whatever the task itself corrects or asks to be remembered, and any tool's error.")
  ((_ 'human run) (ask-human (format "What should be done differently next time?\n{}" run)))
  ((_ source run) ((compute (worker-named source)) (to-json run))))

(define-pattern learning
  :group knowledge
  :description "Writes feedback to a skill that the next run loads."
  :keys (:skill-dir folder:string = (compute (or (setting agent :context :skill-dir) "skills"))
         :feedback source:symbol = task)
  :with ((tutor (helper-agent agent-name "tutor"
                              "From the feedback on this run, draw one lesson that would improve later runs on other tasks. Give it a topic of one to three words, and state it in one or two sentences. If there is nothing to learn, give an empty lesson."
                              '(record (topic string) (lesson string))))
         (keep (fresh-name (name-append agent-name "-keep"))))
  ;; A harness of its own, so that the agent's `:allow` stays as it is. An approval still applies.
  (define-workflow keep ((title string) (lesson string))
    :internal #t
    (:harness (:constrain :allow (save-skill)))
    (save-skill folder title lesson lesson))
  (:context :skill-dir folder)
  (:wrap
    (lambda (next input)
      (let* ((run (watching-results (seen error stderr)
                    (record (task input) (answer (next input)) (tool-errors (take (seen) 5)))))
             ;; The answer is already earned, so a failure to learn does not lose it.
             (outcome
               (outcome-of
                 (let ((learnt (tutor (merge run (record (feedback (feedback-from source run)))))))
                   (unless (empty? (string-trim (get learnt lesson)))
                     (let ((skill (keep (format "{}-{learnt.topic}" 'agent-name) (get learnt lesson))))
                       (emit "learning-lesson" (record (skill skill) (lesson (get learnt lesson))))))))))
        (when (empty? (get outcome results)) (emit "learning-failed" (get outcome error)))
        (get run answer)))))
