;; Answers a question from alc's own manual, and cites only passages that it was shown.

(define-type cited (record (answer string) (sources (list string) "The id of each passage that you used")))

(define-workflow ask ((question string)) -> string
  (:model :provider "openai" :name "gpt-6-luna")
  (let* ((passages (retrieve "../../docs" question :top-k 4))
         (shown (map (lambda (passage) (get passage id)) passages))
         (reply (guard (llm :prompt "Answer the question from the passages alone."
                            :output cited
                            (record (question question) (passages passages)))
                  :check (lambda (reply)
                           (and (not (empty? (get reply sources)))
                                (empty? (filter (lambda (id) (not (contains? shown id)))
                                                (get reply sources)))))
                  :retries 1
                  :else (fail "no answer cited the passages that were retrieved")))
         (used (filter (lambda (passage) (contains? (get reply sources) (get passage id))) passages)))
    (format "{reply.answer}\n\n{}"
            (string-join (map (lambda (p) (format "- {p.file}:{p.start_line}-{p.end_line}")) used) "\n"))))

(define passage
  (record (id "p1") (file "bound.md") (start_line 3) (end_line 9) (text "…") (score 1.0)))

(define-test asks-again-when-a-citation-is-made-up
  :run (ask "What does alc cost print?")
  :stubs ((retrieve (list passage)))
  :script ((:answer (record (answer "A guess.") (sources (list "p7"))))
           (:answer (record (answer "The bound.") (sources (list "p1")))))
  :expect (lambda (result) (= result "The bound.\n\n- bound.md:3-9")))
