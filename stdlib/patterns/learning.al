;; After each run a helper draws one lesson from the feedback, and it is saved as a skill. The lesson
;; is the skill's description, so the next run has it in its prompt without having to ask.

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
