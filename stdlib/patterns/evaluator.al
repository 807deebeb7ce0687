;; LLM as judge, for an answer that must meet a rubric. A helper scores each criterion from 0 to 1,
;; and the weighted mean decides whether the answer is accepted, revised or rejected. If tool
;; results have a `score`, the last one must also reach the threshold. A rejection fails the run.
;;
;; ```lisp
;; (defevaluator-agent writer
;;   :rubric ((accuracy 3 "Every date is right") (style 1))
;;   :thresholds (:accept 0.85 :reject 0.3))
;; ```
;;
;; | Key | Value | Default |
;; | --- | --- | --- |
;; | `:rubric` | `((criterion weight "meaning") …)`; the last two are optional | `(correctness completeness)` |
;; | `:threshold` | The least mean that is accepted | 0.8 |
;; | `:thresholds` | `(:accept N :reject N)`, where a mean below `:reject` is not revised; or `((criterion least) …)` | None |
;; | `:max-revisions` | A count, or 0 | 2 |
;;
;; Event: `evaluator-verdict`. Bound: (revisions + 1) × (*A* + *H*).

(define-for-syntax (check-share value)
  (unless (<= 0 value 1) (syntax-error value "a threshold is from 0 to 1" :code ERR_INVALID_VALUE)))

(define-pattern evaluator
  :group judging
  :description "Scores the answer by criterion; accepts, revises or rejects it."
  :keys (:rubric (~and (_ _ ...)
                       ((~or (criterion:name weight:number) (criterion:name weight:number meaning:string)
                             (criterion:name meaning:string) criterion:name) ...))
         = (correctness completeness)
         :threshold threshold:number = 0.8
         :thresholds (~or (:accept accept:number = #f :reject reject:number = #f) ((floored:name least:number) ...)) = ()
         :max-revisions (~or 0 revisions:count) = 2)
  :with (((share ...) (map (lambda (one) (or one 1)) weight))
         (enough (or accept threshold))
         (hopeless (or reject 0))
         (rounds (+ 1 (or revisions 0)))
         (menu (map (lambda (one) (format "- {}{}" (fst one) (if (snd one) (format ": {}" (snd one)) ""))) (zip criterion meaning)))
         (scorer (helper-agent agent-name "scorer"
                               (format "Score the answer to the task on each criterion, from 0 to 1, and say what would raise the scores.\n{}"
                                       (string-join menu "\n"))
                               (template (record (scores (record (criterion number) ...)) (feedback string))))))
  :do (check-unique criterion "criterion")
  :do (map check-share (append (list enough hopeless) least))
  :do (map (lambda (one) (when (<= one 0) (syntax-error one "a weight is above 0" :code ERR_INVALID_VALUE))) share)
  :do (map (lambda (name)
             (unless (contains? criterion name)
               (syntax-error name (format "the rubric has no criterion `{name}`") :code ERR_UNKNOWN_NAME :known criterion)))
           floored)
  (:wrap
    (lambda (next input)
      (loop ((round 1) (note (compute (format "Your answer will be scored on:\n{}" (string-join menu "\n")))))
        :max rounds
        (let* ((work (watching-results (seen score) (pair (briefed agent next input note) (latest-field (seen) score number))))
               (review (insisting (marks (scorer (record (task input) (answer (fst work)))))
                                  (and (<= 0 (get marks scores criterion) 1) ...) "give every score from 0 to 1"))
               ;; Rounded, so that 0.8 on every criterion reaches a threshold of 0.8.
               (total (/ (floor (+ 0.5 (* 1e9 (/ (+ (* share (get review scores criterion)) ...) (+ share ...))))) 1e9))
               (verdict (cond ((and (>= total enough) (>= (or-else (snd work) enough) enough)
                                    (>= (get review scores floored) least) ...)
                               "accept")
                              ((or (< total hopeless) (= round rounds)) "reject")
                              (else "revise"))))
          (emit "evaluator-verdict" (record (verdict verdict) (score total) (scores (get review scores)) (tool-score (snd work))))
          (route verdict
            ("accept" (fst work))
            ("reject" (fail (format "the answer was rejected with a score of {total}: {review.feedback}")))
            (else (recur (+ round 1)
                         (format "Your last answer: {}\nIt scored {review.scores}. Revise it: {review.feedback}" (fst work))))))))))
