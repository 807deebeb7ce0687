;; Retrieval-augmented generation. The agent gets the retrieved passages, and cites them as
;; `[source: ID]`, or in a typed answer's `evidence_ids`. An answer goes back to the model if it
;; cites an id that was neither retrieved nor in a tool result's `evidence_ids`. Only ids are
;; checked: no citation is required, and nothing tests that a passage supports the claim.
;;
;; ```lisp
;; (defrag-agent guide :retriever "docs" :top-k 3)
;; ```
;;
;; | Key | Value | Default |
;; | --- | --- | --- |
;; | `:retriever` | The path of an [index](context.md#retrieval); or a function or tool from `query` to a list of `id` and `text` | The external tool `AGENT-retriever` |
;; | `:top-k` | The most passages | 4 |
;;
;; Events: `rag-retrieved`, `rag-bad-citation`, `rag-cited`. Bound: one retrieval + *A*.

(define-macro (cited-in answer)
  (unique (append (map (lambda (after) (string-trim (first (string-split after "]"))))
                       (rest (string-split (string-append " " answer) "[source:")))
                  (or-else (field-of answer evidence_ids (list string)) (list)))))

(define-macro passages-for
  ((_ index:string query most) (retrieve index query :top-k most))
  ((_ retriever query most)
   (take (cast (list (record (id any) (text string)))
               ((compute (external retriever '(:input ((query string)) :output any :effect read))) query))
         most)))

(define-pattern rag
  :group knowledge
  :description "Retrieves, then answers; every cited id was retrieved."
  :keys (:retriever (~or retriever:string retriever:symbol) = (compute (name-append agent-name "-retriever"))
         :top-k most:count = 4)
  (:wrap
    (lambda (next input)
      (let* ((passages (passages-for retriever (string-append (task-of agent input)) most))
             (ids (map (lambda (passage) (string-append (get passage id))) passages))
             (shown (map (lambda (passage) (format "[source: {passage.id}]\n{passage.text}")) passages)))
        (emit "rag-retrieved" ids)
        (watching-results (seen evidence_ids)
          (let* ((checked
                   (lambda (draft)
                     (let* ((known (foldl (lambda (one all) (append all (or-else (field-of one evidence_ids (list string)) (list))))
                                          ids (seen)))
                            (invented (filter (lambda (id) (not (contains? known id))) (cited-in draft))))
                       (unless (empty? invented)
                         (emit "rag-bad-citation" invented)
                         (fail (format "{invented} was not retrieved; cite only {known}, each in brackets of its own")))
                       draft)))
                 (result (with-hooks (:before-answer checked)
                           (briefed agent next input
                                    (format "Answer from these passages alone, and say so if they do not hold the answer. Cite each that you use by repeating its label.\n\n{}"
                                            (if (empty? shown) "Nothing was found." (string-join shown "\n\n")))))))
            ;; A pattern within may have made the answer from something that no hook saw.
            (checked result)
            (emit "rag-cited" (cited-in result))
            result))))))
