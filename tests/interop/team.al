(define-tool publish
  :description "Publish the piece."
  :input ((title string))
  :command ("echo" "Published."))

(define-agent editor
  (:model :provider "openai" :name "gpt-4o" :system-prompt "You edit.")
  (:tools publish)
  (:harness (:constrain :require-human-approval (publish)))
  (:multiagent
    :workers ((scoped-worker researcher :description "Finds facts." (:tools calculator)))))

(define-workflow both ((topic string))
  (parallel (brief topic) (brief topic)))

(define-agent brief (:model :provider "openai" :name "gpt-4o" :system-prompt "Be brief."))
