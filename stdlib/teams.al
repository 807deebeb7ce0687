;; Group chat, handoffs, and the topologies that are made of them.
;; A member is an agent, a workflow or a function that takes text.

(define-for-syntax (member-name member)
  (match member
    (('scoped-worker name _ ...) name)
    (else member)))

(define-for-syntax (check-members form members)
  (when (empty? members)
    (syntax-error form "a team needs at least one member" :code ERR_INVALID_VALUE))
  (foldl (lambda (member seen)
           (when (contains? seen member)
             (syntax-error member (format "`{member}` is in the team twice") :code ERR_DUPLICATE_NAME))
           (cons member seen))
         '() members))

;; The members, each with its description, as a model is shown them.
(define-macro (roster member ...)
  (string-append (format "- {}: {}\n" (compute (string-append member)) (description-of member)) ...))

(define-macro (transcript said)
  (string-join (map (lambda (one) (format "\n\n{one.speaker}: {one.text}")) said) ""))

;; One of the names, as `chooser` gives it. An agent that names another is corrected.
(define-macro (chosen (name ...) chooser)
  (let ((names (list (compute (string-append name)) ...)))
    (route (string-trim
             (with-hooks (:before-answer
                           (lambda (answer)
                             (if (contains? names (string-trim (string-append answer)))
                                 answer
                                 (fail (format "answer with just one of: {}" (string-join names ", "))))))
               chooser))
      (name 'name) ...
      (else (fail (format "the choice was none of: {}" (string-join names ", ")))))))

(define-macro next-speaker
  ((_ owner 'round-robin (name ...) task said)
   (nth (list 'name ...) (modulo (length said) (compute (length name)))))
  ((_ owner 'model (name ...) task said)
   :with ((chair (helper-agent owner "scheduler"
                               "You chair a discussion. Name the member who should speak next."
                               (template (record (next (enum name ...)))))))
   (get (chair (format "The members:\n{}\nThe task: {}{}" (roster name ...) task (transcript said))) next))
  ((_ owner scheduler (name ...) task said)
   (chosen (name ...) (scheduler said))))

;; Each `speak` is a function from the discussion so far to that member's next message.
(define-macro (chat owner ((name speak) ...) scheduler rounds until topic)
  (let ((task (string-append topic)))
    (loop ((said (list (record (speaker string) (text string))) (list))) :max rounds :else said
      (let* ((speaker (next-speaker owner scheduler (name ...) task said))
             (heard (format "{task}{}\n\nYou are {speaker}. Add your next message." (transcript said)))
             (message (record (speaker (string-append speaker))
                              (text (route speaker (name (string-append (speak heard))) ...))))
             (so-far (append said (list message))))
        (emit "chat-message" message)
        (if (compute (if until (template (until so-far)) #f)) so-far (recur so-far))))))

(define-macro group-chat
  ((_ (~and members (name:symbol ...)) :scheduler scheduler = round-robin :max-rounds rounds :until until = #f)
   :do (check-members members name)
   (lambda (topic) (chat "group-chat" ((name name) ...) scheduler rounds until topic)))
  ((_ (~and members (name:symbol ...)) :scheduler scheduler = round-robin :max-rounds rounds :until until = #f topic)
   :do (check-members members name)
   (chat "group-chat" ((name name) ...) scheduler rounds until topic)))

;; Who takes the task next, or `done`. `latest` is the task at first, and then the last answer.
(define-macro next-holder
  ((_ owner 'model (name ...) (end ...) task history latest)
   :with ((dispatcher (helper-agent owner (if (empty? end) "selector" "next-selector")
                                    "You pass a task between agents. Name the one that should take it next. Once an answer settles the task, say `done`."
                                    (template (record (next (enum name ... end ...)))))))
   (get (dispatcher (format "The agents:\n{}\nThe task: {}{}" (roster name ...) task history)) next))
  ((_ owner selector (name ...) (end ...) task history latest)
   (chosen (name ... end ...) (selector latest))))

(define-macro (hand-on owner selector ((name work) ...) hops request)
  :do (when (contains? name 'done)
        (syntax-error (first name) "`done` ends a handoff, so no member may have that name" :code ERR_INVALID_VALUE))
  (let ((task (string-append request)))
    (loop ((holder string (next-holder owner selector (name ...) () task "" task)) (history ""))
      :max hops
      :else (fail (format "the task was still being handed on after {} hops" hops))
      (emit "handoff" (record (to holder)))
      (let* ((brief (string-append task history))
             (answer (route holder (name (work brief)) ... (else (fail "no member has that name"))))
             (so-far (format "{history}\n\n{holder} said: {answer}"))
             (following (next-holder owner selector (name ...) (done) task so-far (string-append answer))))
        (if (or (= following 'done) (= following holder)) answer (recur following so-far))))))

(define-macro handoff
  ((_ selector (~and members (name:symbol ...)) :max-hops hops)
   :do (check-members members name)
   (lambda (request) (hand-on "handoff" selector ((name name) ...) hops request)))
  ((_ selector (~and members (name:symbol ...)) :max-hops hops request)
   :do (check-members members name)
   (hand-on "handoff" selector ((name name) ...) hops request)))

;; A worker's failure is something that it said, and the team goes on.
(define-macro (tolerant worker)
  (lambda (text)
    (try (string-append (worker text))
      (catch (any error) (format "(failed with {error.code})")))))

(define-for-syntax (worker-names workers)
  (map (lambda (worker) (name-append (member-name worker))) workers))

(define-macro (peer-topology agent :workers (~and all (worker ...))
                                   :scheduler scheduler = round-robin
                                   :max-rounds rounds = (compute (* 2 (length worker)))
                                   :until until = #f)
  :with (((name ...) (worker-names worker)))
  :do (check-members all name)
  (:multiagent :topology wrap :workers all)
  (:wrap
    (lambda (next input)
      (let ((said (chat (compute (nth agent 1)) ((name (tolerant name)) ...) scheduler rounds until input)))
        (briefed agent next input (format "Your team discussed this. Answer from what they said.{}" (transcript said)))))))

(define-macro (decentralised-topology agent :workers (~and all (worker ...))
                :selector selector = model
                :max-hops hops = (compute (* 2 (length worker))))
  :with (((name ...) (worker-names worker)))
  :do (check-members all name)
  (:multiagent :topology wrap :workers all)
  (:wrap
    (lambda (next input)
      (let ((result (hand-on (compute (nth agent 1)) selector ((name (tolerant name)) ...) hops input)))
        (briefed agent next input (format "Your team worked on this. Answer from its result: {}" result))))))
