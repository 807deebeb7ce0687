;; Sorts a support ticket, and drafts what its team needs. It sends nothing.

(define-type kind (enum bug question billing spam))
(define-type priority (enum low normal urgent))

(define-type report
  (record (title string "One line")
          (steps (list string) "How to reproduce it; only steps that the ticket gives")))

(define-type answer
  (record (reply string "For the customer")
          (page (optional string) "The path of the page that says so, or null if none does")))

(define-type decision
  (record (queue (enum engineering support billing none)) (priority priority) (draft string)))

(define-agent look-up
  :input ((ticket string))
  :output answer
  :internal #t
  (:model :system-prompt "Answer the customer from the help pages alone. Search, then read.")
  (:tools (import-builtin grep read-file))
  (:harness :max-turns 6 :max-tool-calls 2))

(define (kind-of ticket)
  (llm :name kind-of
       :prompt "What kind of support ticket is this?"
       :output kind
       :examples (("Export crashes when I pick PDF" 'bug)
                  ("Can I rename a project?" 'question)
                  ("I was charged twice" 'billing))
       ticket))

(define (priority-of ticket)
  (llm :name priority-of
       :prompt "How urgent is this ticket? It is urgent if data is lost, or nobody can work."
       :output priority
       ticket))

(define (bug-report ticket)
  (let ((report (llm :name bug-report :prompt "Write this up as a bug report." :output report ticket)))
    (string-join (cons (get report title) (get report steps)) "\n- ")))

;; An answer must name a page that exists. Otherwise a person starts from a blank draft.
(define (cited-reply ticket)
  (let* ((pages (list-files))
         (found (guard (look-up ticket)
                  :check (lambda (found) (contains? pages (or-else (get found page) "")))
                  :retries 1
                  :else null)))
    (if (null? found) "" (format "{found.reply}\n\nSee {found.page}"))))

(define-workflow main ((ticket string)) -> decision
  (:model :provider "openai" :name "gpt-6-luna" :max-tokens 600 :max-history-tokens 12000)
  (let* ((sorted (parallel (kind-of ticket) (priority-of ticket)))
         (priority (snd sorted)))
    (route (fst sorted)
      (bug (record (queue 'engineering) (priority priority) (draft (bug-report ticket))))
      (question (record (queue 'support) (priority priority) (draft (cited-reply ticket))))
      (billing (record (queue 'billing) (priority priority) (draft "")))
      (spam (record (queue 'none) (priority 'low) (draft ""))))))

(define-test a-bug-goes-to-engineering-with-its-steps
  :run (main "I pressed Sync, and all my notes are gone!")
  :script ((:agent kind-of :text "bug")
           (:agent priority-of :text "urgent")
           (:answer (record (title "Sync loses notes") (steps (list "Press Sync")))))
  :expect (lambda (result)
            (= result (record (queue "engineering") (priority "urgent")
                              (draft "Sync loses notes\n- Press Sync")))))

(define-test an-answer-from-a-made-up-page-is-asked-for-again
  :run (main "How do I export my notes?")
  :stubs ((list-files (list "export.md")) (grep "export.md:3:Choose File, then Export."))
  :script ((:agent kind-of :text "question")
           (:agent priority-of :text "low")
           (:answer (record (reply "You cannot.") (page "faq.md")))
           (:tool grep :args (record (pattern "Export")))
           (:answer (record (reply "Choose File, then Export.") (page "export.md"))))
  :expect (lambda (result) (= (get result draft) "Choose File, then Export.\n\nSee export.md")))

(define-test spam-cannot-make-itself-urgent
  :run (main "URGENT!!! Cheap watches")
  :script ((:agent kind-of :text "spam") (:agent priority-of :text "urgent"))
  :expect (lambda (result) (= (get result priority) 'low)))
