;; Human in the loop. The run [pauses](running.md) for `alc approve` or `alc reject`. A rejected
;; call goes back to the model; a rejected start or answer fails the run. If neither approval key is
;; given, or a value or tool name is invalid, every call needs approval, and so does the answer of
;; an agent with no tools.
;;
;; ```lisp
;; (define-tool pay :input ((amount number)) :command ("./pay"))
;;
;; (defhitl-agent clerk
;;   :tools (pay)
;;   :approval-policy ((pay :when (> amount 100)))
;;   :approval-before (answer) :timeout 30min
;;   (:harness (:constrain :rules ((pay :max-total (amount 500))))))
;; ```
;;
;; | Key | Value | Default |
;; | --- | --- | --- |
;; | `:approval-before` | Tools, `start` and `answer` | None |
;; | `:approval-policy` | `always`, or `((tool :when test) …)` | None |
;; | `:timeout` | For each question. When it expires, `alc resume` goes on with a rejection | None |
;;
;; Events: `human_required` for each question, and `hitl-decision` for the start and the answer.
;; Bound: *A*.

(define-macro (sign-off stage patience question)
  :with ((asking (template (ask-human question :output bool))))
  (let ((approved (compute (if patience (template (try (with-timeout patience asking) (catch timeout null))) asking))))
    (emit "hitl-decision" (record (before stage) (approved (= approved #t)) (timed-out (null? approved))))
    (unless (= approved #t)
      (fail (format "the {} was rejected: {}" stage (if (null? approved) "nobody answered in time" "a person said no"))))))

(define-for-syntax (everything-if-unread value key)
  (syntax-warning value (format "this `{key}` cannot be read, so a person is asked about every call"))
  '(*))

(define-for-syntax (listed-stops before)
  (match before
    (#f '())
    (one:name (list one))
    ((several:name ...) several)
    (else (everything-if-unread before :approval-before))))

(define-for-syntax (policy-stops policy)
  (match policy
    (#f '())
    ((~or 'always 'all) '(*))
    (((_:name :when _) ...) policy)
    (else (everything-if-unread policy :approval-policy))))

;; A misspelt name would let through the very call that it was meant to stop.
(define-for-syntax (known-stop stop agent)
  (let ((name (if (list? stop) (first stop) stop)))
    (if (or (contains? '(* start answer) name) (defined? name)
            (contains? (string-split (string-replace (string-replace (source-text agent) "(" " ") ")" " ")) name))
        stop
        (begin (syntax-warning name (format "no tool is named `{name}`, so a person is asked about every call"))
          '*))))

(define-pattern hitl
  :group safety
  :macros (defhitl-agent defapproval-agent)
  :description "Pauses for a person's approval; a timeout rejects."
  :keys (:approval-before before = #f
         :approval-policy policy = #f
         :timeout patience:duration = #f)
  :with ((given (map (lambda (stop) (known-stop stop agent)) (append (listed-stops before) (policy-stops policy))))
         (stops (if (empty? given) '(*) given))
         (calls (filter (lambda (stop) (not (contains? '(start answer) stop))) stops))
         (has-tools (or (setting agent :tools) (setting agent :multiagent))))
  (:harness (:constrain :require-human-approval calls (splice (when patience (template (:approval-timeout patience))))))
  (:wrap
    (lambda (next input)
      (splice (when (contains? stops 'start)
                (template ((sign-off "start" patience (format "May {} start on this?\n{}" 'agent-name input))))))
      (let ((result (next input)))
        ;; An agent with no tools has nothing else to ask about.
        (splice (when (or (contains? stops 'answer) (and (contains? stops '*) (not has-tools)))
                  (template ((sign-off "answer" patience (format "May {} give this answer?\n{}" 'agent-name result))))))
        result))))
