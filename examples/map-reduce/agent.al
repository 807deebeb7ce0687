;; Answers a question about more text than fits in one request.

(define most-pieces 64)
(define piece-length 10000)
(define group-size 8)

(define (pieces-of path)
  (let* ((text (read-file path))
         (count (ceiling (/ (length text) piece-length))))
    (map (lambda (n)
           (record (file path) (text (substring text (* n piece-length) (* (+ n 1) piece-length)))))
         (range count))))

(define (notes-on question piece)
  (let ((facts (llm :name extract
                    :prompt "List the facts in the text that help to answer the question, if any."
                    :output (record (facts (list string)))
                    (record (question question) (text (get piece text))))))
    (string-join (map (lambda (fact) (format "{fact} [{piece.file}]")) (get facts facts)) "\n")))

(define (combine question notes)
  (llm :name combine
       :prompt "Answer the question from these notes alone. Keep each [file] that you rely on."
       (record (question question) (notes notes))))

(define-workflow main ((question string)) -> string
  (:model :provider "openai" :name "gpt-6-luna" :max-tokens 600 :max-history-tokens 40000)
  (let* ((files (map pieces-of (list-files :glob "*.md") :max most-pieces))
         (pieces (foldl (lambda (pieces all) (append all pieces)) (list) files))
         (notes (map (lambda (piece) (notes-on question piece)) pieces
                     :max most-pieces :concurrency 8))
         (groups (chunk (filter (lambda (note) (not (empty? note))) notes) group-size))
         (answers (map (lambda (group) (combine question group)) groups
                       :max (quotient most-pieces group-size) :concurrency 8)))
    (cond ((empty? answers) "The documents do not say.")
          ((= (length answers) 1) (first answers))
          (else (combine question answers)))))

(define-test only-facts-reach-the-answer-and-each-names-its-file
  :run (main "When do we open?")
  :stubs ((list-files (list "hours.md" "menu.md"))
          (read-file (lambda (args) (if (= (get args path) "hours.md") "Doors open at nine." "Soup."))))
  :script ((:match "Doors" :answer (record (facts (list "It opens at nine."))))
           (:match "Soup" :answer (record (facts (list))))
           (:match "[\"It opens at nine. [hours.md]\"]" :text "At nine [hours.md]."))
  :expect (lambda (result) (= result "At nine [hours.md].")))

(define-test a-long-document-is-read-in-pieces-and-combined-in-two-rounds
  :run (main "Which numbers are there?")
  :stubs ((list-files (list "numbers.md")) (read-file (string-join (range 10000 24000))))
  :script ((:agent extract :answer (record (facts (list "Some."))) :repeat #t)
           (:agent combine :text "Many." :repeat #t))
  :expect (lambda (result trace) (= (get trace usage model_calls) (+ 9 2 1))))

(define-test too-much-text-is-refused-rather-than-cut-short
  :run (main "Anything?")
  :stubs ((list-files (list "huge.md")) (read-file (string-join (range 100000 200000))))
  :expect-error ERR_LIST_TOO_LONG
  :expect (lambda (result trace) (= (get trace usage model_calls) 0)))
