;; Answers questions from the files of this folder.

(define-agent main
  :input ((question string))
  :output ((answer string) (files (list string) "The files that you read"))
  (:model :provider "anthropic" :name "claude-sonnet-5-6"
          :system-prompt "Answer from the files in this folder. Say so if they do not tell.")
  (:tools (import-builtin list-files grep read-file))
  (:harness :max-turns 10 :budget (:usd 0.50)))

(define-test looks-before-it-answers
  :run (main "When do you open?")
  :stubs ((read-file "Open from 9 to 5."))
  :script ((:tool read-file :args (record (path "hours.md")))
           (:answer (record (answer "At 9.") (files (list "hours.md")))))
  :expect (lambda (result) (= (get result answer) "At 9.")))
