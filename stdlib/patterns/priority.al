;; Works through a queue, most urgent first. The input is a list, a JSON array, or text with one
;; item on each line. A helper gives each item a level, where 1 is the most urgent; equal items keep
;; their order. A single item that cannot be deferred gets level 1 without a model call.
;;
;; ```lisp
;; (defpriority-agent on-call :criteria "harm to customers" :levels (now today later) :priority-level 2)
;; ```
;;
;; | Key | Value | Default |
;; | --- | --- | --- |
;; | `:criteria` | A text, or several | Urgency and importance |
;; | `:levels` | A count, or their names | 3 |
;; | `:priority-level` | The last level to handle; later ones are deferred | All |
;; | `:max-items` | A count; more items fail the run before any call | 20 |
;;
;; The answer is a list of `item`, `level` and `answer`, which is null for a deferred item. Events:
;; `priority-order`, `priority-deferred`. Bound: items × (*H* + *A*).

(define-pattern priority
  :macros (defpriority-agent defprioritized-agent)
  :description "Ranks the items of work, and handles them in that order."
  :keys (:criteria (~or (~and one _:name) ((~and several _:name) ...)) = "urgency and importance"
         :priority-level lowest:count = #f
         :levels (~or count:count (~and (_ _ ...) (named:name ...))) = (compute (max 3 (or lowest 1)))
         :max-items most:count = 20)
  :with ((levels (or count (length named)))
         (cut-off (or lowest levels))
         (ranker (helper-agent agent-name "ranker"
                               (format "Give the item a level, from 1 for what must be done first to {levels} for what can wait longest.{} Rank by: {}"
                                       (if count "" (format " In order, the levels mean {}." (string-join named ", ")))
                                       (or one (string-join several ", ")))
                               '(record (level int)))))
  :do (when (> cut-off levels)
        (syntax-error lowest (format "there are only {levels} levels") :code ERR_INVALID_VALUE))
  (:wrap
    (lambda (next input)
      (let* ((items (items-of (task-of agent input)))
             (level-of (lambda (item)
                         (if (and (= (length items) 1) (= cut-off levels))
                             1
                             (get (insisting (rank (ranker item)) (<= 1 (get rank level) levels)
                                             (format "give a level from 1 to {}" levels))
                                  level))))
             (given (map (lambda (item) (record (item item) (level (level-of item)))) items :max most :concurrency 4))
             (ranked (sort given (map (lambda (work) (get work level)) given))))
        (emit "priority-order" ranked)
        (map (lambda (work)
               (record (item (get work item)) (level (get work level))
                       (answer (if (<= (get work level) cut-off)
                                   (briefed-only agent next input (format "Handle only this item: {work.item}"))
                                   (emit "priority-deferred" work)))))
             ranked :max most)))))
