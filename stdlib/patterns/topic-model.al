;; A helper gives each item a topic; one that it is unsure of goes to `other`. With no `:topics` it
;; names them itself. Each group then goes to the processor, which by default is the agent.
;; The answer is (list (record (topic string) (items (list any)) (answer T))).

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
