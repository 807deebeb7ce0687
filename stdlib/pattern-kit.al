;; What patterns share. A user's own pattern may use all of it.

;; The type that an agent declares for its answer.
(define-for-syntax (agent-output agent)
  (or-else (setting agent :output) 'string))

;; A worker that declares no input takes a record of `task`.
(define-for-syntax (input-fields agent)
  (or (setting agent :input) (and (= (first agent) 'scoped-worker) '((task string)))))

;; Defines an agent that serves another, and gives its name. It runs on its caller's model.
(define-for-syntax (serving-agent owner role settings)
  (let* ((wanted (name-append owner "-" role))
         (is-there (= (definition wanted) (template (define-agent wanted :internal #t (splice settings)))))
         (name (if (and (defined? wanted) (not is-there)) (fresh-name wanted) wanted)))
    (unless is-there (lift (template (define-agent name :internal #t (splice settings)))))
    name))

;; One with no tools. An answer of the wrong type goes back to the model, as any agent's does.
(define-for-syntax (helper-agent owner role prompt output)
  (serving-agent owner role (template (:output output (:model :system-prompt prompt)))))

;; One with the agent's tools, gates and limits, whose prompt continues the agent's. It answers in
;; text, and the agent's checks are not for it.
(define-for-syntax (worker-agent agent role prompt)
  (let ((own (setting agent :model :system-prompt))
        (tools (setting agent :tools))
        (limits (filter (lambda (part) (match part ((head _ ...) (not (= head :verify))) (else #t)))
                        (or (setting agent :harness) '()))))
    (serving-agent (nth agent 1) role
                   (template ((:model :system-prompt (compute (if own (template (string-append own "\n\n" prompt)) prompt)))
                              (splice (when tools (template ((:tools (splice tools))))))
                              (:harness (splice limits)))))))

;; Sets a note apart, so that a pattern within does not take it for an item of the input.
(define-for-syntax note-mark "\n\n[harness note] ")

;; Calls the agent within a wrapper, and tells it one thing more. An agent with a typed input has
;; no room for that in its message, so it gets the note in its status bar.
(define-macro briefed
  ((_ agent next input note)
   :when (input-fields agent)
   (let ((text note))
     (with-hooks (:before-turn (lambda (turn) text)) (next input))))
  ((_ agent next input note)
   (next (string-append input (compute note-mark) note))))

;; The same, but the text replaces the input where the types allow.
(define-macro briefed-only
  ((_ agent next input text) :when (input-fields agent) (briefed agent next input text))
  ((_ agent next input text)
   (next (string-join (cons text (rest (string-split (string-append input) (compute note-mark))))
                      (compute note-mark)))))

;; The input without its notes, or its one field.
(define-macro (task-of agent input)
  (compute (match (input-fields agent)
             (((field:name _ ...)) (template (or-else (field-of input field any) (cast any input))))
             (else (template (let ((parts (string-split (string-append input) (compute note-mark))))
                               (if (= (length parts) 1) (cast any input) (first parts))))))))

;; The items of a list or of a JSON array, or else the lines of a text.
(define-macro (items-of value)
  (let ((whole (cast any value)))
    (try (cast (list any) (if (= whole (string-append whole)) (parse-json whole) whole))
      (catch any (cast (list any)
                       (filter (lambda (line) (not (empty? line)))
                               (map string-trim (string-split (string-append whole) "\n"))))))))

;; A field of any value, as that type; null if it has no such field.
(define-macro (field-of value field type)
  (try (cast (optional type) (lookup (cast dict (cast any value)) 'field)) (catch any null)))

;; A function that calls a worker. A name that nothing defines is an external. An untyped tool may
;; wrap its result in `answer` or `final_answer`.
(define-for-syntax (worker-named name)
  (let* ((known (external name '(:input ((task any)) :output any)))
         (form (definition name)))
    (if (and form (= (first form) 'define-tool) (= (setting form :output) 'any))
        (template (lambda (task)
                    (let ((result (known task)))
                      (or-else (field-of result answer any) (or-else (field-of result final_answer any) result)))))
        known)))

;; A failure as a value: `results` holds the value or is empty, and `error` says why. A person's no
;; and a gate's refusal are not caught, since nothing should work around them.
(define-macro (outcome-of e)
  :with (((class ...) '(parse_error compilation_error type_error timeout rate_limited resource_exhausted runtime_error)))
  (try (record (results (list e)) (error ""))
    (catch (class failure)
      (if (= (get failure code) "ERR_BUDGET_SPENT")
          (fail (get failure message))
          (record (results (list)) (error (format "{failure.code}: {failure.message}"))))) ...))

;; Within the body, `(seen)` lists the tool results so far that have one of these fields.
(define-macro (watching-results (seen field ...) body ...)
  (let* ((notes (shared-memory))
         (key (to-json '(field ...)))
         (seen (lambda () (cast (list dict) (or-else (with-memory notes (recall key)) (list))))))
    (with-hooks (:after-result
                  (lambda (call)
                    (unless (and (null? (field-of (get call result) field any)) ...)
                      (with-memory notes (remember key (append (seen) (list (cast dict (get call result)))))))
                    (get call result)))
      body ...)))

;; That field of the last result that has it, or null.
(define-macro (latest-field results field type)
  (foldl (lambda (result (found (optional type)))
           (let ((value (field-of result field type))) (if (null? value) found value)))
         (cast (optional type) null) results))

;; Calls a helper. An answer that fails the test goes back to the model with the complaint.
(define-macro (insisting (answer call) test complaint)
  (with-hooks (:before-answer (lambda (answer) (if test answer (fail complaint)))) call))

;; A function from a draft to (record (approved bool) (feedback string)). The critic is a text,
;; which a helper applies, or a name, which gets the draft as JSON and gives a bool or such a record.
(define-for-syntax (critic-of owner role critic)
  (if (string? critic)
      (helper-agent owner role
                    (format "Review the answer to the task. Approve it only if nothing needs to change; otherwise say exactly what does.\n\nWhat to look for: {critic}")
                    '(record (approved bool) (feedback string)))
      (template (lambda (draft)
                  (let ((verdict (cast any ((compute (worker-named critic)) (to-json draft)))))
                    (record (approved (or (= verdict #t) (= (field-of verdict approved bool) #t)))
                            (feedback (or-else (field-of verdict feedback string) (string-append verdict)))))))))

(define-for-syntax (check-unique names what)
  (foldl (lambda (name seen)
           (when (contains? seen name)
             (syntax-error name (format "the {what} `{name}` is given twice") :code ERR_DUPLICATE_NAME))
           (cons name seen))
         '() names))

(define-for-syntax (warn-if-empty items owner key)
  (when (empty? items)
    (syntax-warning owner (format "with no `{key}`, this pattern has no effect"))))

;; For when workers do all the work, and the agent itself never runs.
(define-for-syntax (warn-of-idle-settings agent why more)
  (map (lambda (key) (syntax-warning (nth agent 1) (format "`{key}` has no effect: {why}") :hint "give it to the worker"))
       (append (filter (lambda (key) (setting agent key)) (append '(:user-prompt :context :multiagent) more))
               (if (setting agent :harness :verify) '(:verify) '()))))
