;; Groups many items by topic, and handles each group. The input is a list, a JSON array, or text
;; with one item on each line. A helper gives each item a topic and a confidence.
;;
;; ```lisp
;; (deftopic-model-agent digest :topics (billing bugs praise) :system-prompt "Summarise the items.")
;; ```
;;
;; | Key | Value | Default |
;; | --- | --- | --- |
;; | `:topics` | Names; `other` is added | The helper names them |
;; | `:threshold` | Below this confidence, the topic is `other` | 0.5 |
;; | `:processor` | A worker, given JSON of `topic` and `items` | The agent |
;; | `:max-items` | A count; more items fail the run before any call | 20 |
;;
;; The answer is a list of `topic`, `items` and `answer`. Event: `topic-assigned`. Bound:
;; items × *H* + groups × *A*.

(define-pattern topic-model
  :group knowledge
  :description "Assigns a topic to each item, and hands each group to the processor."
  :keys (:topics (name:name ...) = ()
         :threshold least:number = 0.5
         :processor processor:symbol = #f
         :max-items most:count = 20)
  :with ((cases (unique (append name '(other))))
         (most-groups (if (empty? name) most (min most (length cases))))
         (classifier (helper-agent agent-name "classifier"
                                   "Give the item's topic, and your confidence from 0 to 1. Use a topic that is already in use if one fits."
                                   (template (record (topic (compute (if (empty? name) 'string (template (enum (splice cases))))))
                                                     (confidence number))))))
  :do (unless (<= 0 least 1) (syntax-error least "a threshold is from 0 to 1" :code ERR_INVALID_VALUE))
  :do (when processor (warn-of-idle-settings agent "the processor answers in the agent's place" '(:tools :output)))
  (:wrap
    (lambda (next input)
      (let* ((topics-of (lambda (sorted) (unique (map (lambda (one) (get one topic)) sorted))))
             (sorted
               (foldl (lambda (item earlier)
                        (let* ((guess (insisting (draft (classifier (record (item item) (topics-in-use (topics-of earlier)))))
                                                 (<= 0 (get draft confidence) 1) "give a confidence from 0 to 1"))
                               (assigned (record (item item)
                                                 (topic (if (< (get guess confidence) least) "other" (string-append (get guess topic)))))))
                          (emit "topic-assigned" (merge guess assigned))
                          (append earlier (list assigned))))
                      (cast (list (record (item any) (topic string))) (list))
                      (items-of (task-of agent input)) :max most)))
        (map (lambda (topic)
               (let* ((members (map (lambda (one) (get one item)) (filter (lambda (one) (= (get one topic) topic)) sorted)))
                      (group (record (topic topic) (items members))))
                 (record (topic topic) (items members)
                         (answer (compute (if processor
                                              (template (inner (compute (worker-named processor)) (to-json group)))
                                              (template (briefed-only agent next input (format "Handle only these items: {group}")))))))))
             (topics-of sorted) :max most-groups)))))
