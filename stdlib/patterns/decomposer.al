;; Extracts typed fields from a long text. It splits the text, and a helper extracts from each
;; piece. Lists are joined without duplicates; for other fields the most common value wins. The
;; agent then answers using those fields. A tool result's `fields` or `payload` fills any that are
;; missing.
;;
;; ```lisp
;; (defdecomposer-agent contract
;;   :schema-fields (buyer (price number "In euros") (deadlines (list string))))
;; ```
;;
;; | Key | Value | Default |
;; | --- | --- | --- |
;; | `:schema-fields` | `((name type "doc") …)`; a name alone is a string | `((facts (list string)))` |
;; | `:granularity` | `per-paragraph`, `per-line`, `per-sentence`, `whole`, or a count of characters | `per-paragraph` |
;; | `:max-pieces` | A count; above it, neighbouring pieces are joined | 16 |
;;
;; The answer is a record of `fields`, where any but a list may be null, and `answer`. Events:
;; `decomposer-split`, `decomposer-merge`. Bound: pieces × *H* + *A*.

(define-macro cut
  ((_ text 'whole) (list text))
  ((_ text 'per-paragraph) (string-split (string-join (map string-trim (string-split text "\n")) "\n") "\n\n"))
  ((_ text 'per-line) (string-split text "\n"))
  ((_ text 'per-sentence)
   (string-split (foldl (lambda (end marked) (string-replace marked end (string-append end "\n")))
                        text '(". " "? " "! " "。" "？" "！"))
                 "\n"))
  ((_ text size:count)
   (map (lambda (at) (substring text (* at size) (min (length text) (* (+ at 1) size))))
        (range (ceiling (/ (length text) size))))))

;; Lists are joined. Otherwise the value that most pieces give wins, and the earliest of equals.
(define-macro merged
  ((_ found field ('list item))
   (unique (foldl (lambda (one all) (append all (or-else (field-of one field (list item)) (list))))
                  (cast (list item) (list)) found)))
  ((_ found field type)
   (let* ((given (filter (lambda (value) (not (null? value))) (map (lambda (one) (field-of one field type)) found)))
          (votes (lambda (value) (length (filter (lambda (other) (= other value)) given)))))
     (foldl (lambda (value best) (if (> (votes value) (votes best)) value best)) (cast (optional type) null) given))))

(define-pattern decomposer
  :group judging
  :description "Splits the input, extracts typed fields from each piece, and merges them."
  :keys (:schema-fields (~and (_ _ ...) ((~or (field:name declared about:string) (field:name declared) field:name) ...))
         = ((facts (list string)))
         :granularity (~and grain (~or 'per-paragraph 'per-line 'per-sentence 'whole _:count)) = per-paragraph
         :max-pieces most:count = 16)
  :with (((type ...) (map (lambda (one) (match one (#f 'string) (('optional bare) bare) (else one))) declared))
         ((doc ...) (map (lambda (one) (or one "")) about))
         (extractor (helper-agent agent-name "extractor"
                                  "Extract the fields from this piece of a longer text. Leave out any field that the piece does not state."
                                  (template (record (field (optional type) doc) ...)))))
  (:wrap
    (lambda (next input)
      (let* ((text (string-append (task-of agent input)))
             (small (filter (lambda (piece) (not (empty? (string-trim piece)))) (cut text grain)))
             ;; Neighbours share a call when there are too many, so no text is left out.
             (pieces (map (lambda (some) (string-join some "\n"))
                          (chunk small (max 1 (ceiling (/ (length small) most)))))))
        (emit "decomposer-split" (record (pieces (length pieces))))
        (let* ((found (map (lambda (piece) (cast any (extractor piece))) pieces :max most :concurrency 4))
               (extracted (record (field (merged found field type)) ...)))
          (emit "decomposer-merge" extracted)
          (watching-results (seen fields payload)
            (let* ((result (briefed agent next input (format "These fields were extracted from it: {extracted}")))
                   (all (cons (cast any extracted)
                              (map (lambda (one) (cast any (or-else (lookup one "fields") (lookup one "payload")))) (seen)))))
              (record (fields (record (field (or-else (compute (match type (('list _) 'null) (else (template (get extracted field)))))
                                                      (merged all field type)))
                                      ...))
                      (answer result)))))))))
