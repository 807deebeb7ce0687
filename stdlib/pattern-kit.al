;; What patterns share. A user's own pattern may use all of it.

;; The type that an agent declares for its answer.
(define-for-syntax (agent-output agent)
  (or-else (setting agent :output) 'string))

;; Defines an agent that serves another, and gives its name. It runs on its caller's model, and
;; an answer of the wrong type goes back to the model, as any agent's does.
(define-for-syntax (helper-agent owner role prompt output)
  (let* ((wanted (name-append owner "-" role))
         (name (if (defined? wanted) (fresh-name wanted) wanted)))
    (lift (template (define-agent name :internal #t :output output (:model :system-prompt prompt))))
    name))

;; Calls the agent within a wrapper, and tells it one thing more. An agent with a typed input has
;; no room for that in its message, so it gets the note in its status bar.
(define-macro briefed
  ((_ agent next input note)
   :when (setting agent :input)
   (let ((text note))
     (with-hooks (:before-turn (lambda (turn) text)) (next input))))
  ((_ agent next input note)
   (next (string-append input "\n\n" note))))
