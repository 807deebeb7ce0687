(define (ask prompt text) (llm :prompt prompt text))
(define-workflow w ((topic string))
  (let ((role (format "You know {topic}.")))
    (ask "A constant is fine." topic)
    (ask role topic)
    (llm :prompt (format "It is {}." (now)) topic)))
(define-tool find :description "Finds {task}." :effect read)
(define-agent a
  :input ((task string)) :deps ((team string))
  :user-prompt "{deps.team}: {task}"
  (:model :examples (("in" "out")))
  (:tools find))
