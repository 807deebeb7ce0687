;; Delegates to [remote agents](tools.md#remote-agents). Each peer becomes a tool. alc cannot see
;; what a peer does, so each call needs approval unless the peer is in `:allow`. Both macros do the
;; same. To be called by others, an agent needs no pattern: `alc serve`
;; [offers it over A2A](interop.md#a2a).
;;
;; ```lisp
;; (defa2a-agent editor
;;   :peers ((translator "https://translator.example" "Translates into French."))
;;   :allow (translator))
;; ```
;;
;; | Key | Value | Default |
;; | --- | --- | --- |
;; | `:peers` | `((name "url" "description") …)`. A URL alone is named `peer-N` | None |
;; | `:protocol` | `jsonrpc` (or `a2a`), the only binding | `jsonrpc` |
;;
;; Event: `a2a-delegation`. Bound: *A*; what a peer spends is outside it.

(define-pattern a2a
  :group teams
  :description "Delegates to remote agents."
  :keys (:protocol (~or 'a2a 'jsonrpc 'json-rpc) = jsonrpc
         :peers ((~or (given:name url:string) (given:name url:string about:string) url:string) ...) = ())
  :with (((peer ...) (map (lambda (one) (or (fst one) (name-append "peer-" (+ 1 (snd one))))) (zip given (range (length url)))))
         ((described ...) (map (lambda (one) (or one "Hand a task to this remote agent, and get its answer.")) about)))
  :do (when (empty? url)
        (syntax-warning agent-name "with no `:peers`, this pattern has no effect: `alc serve` offers any agent over A2A"))
  (splice (unless (empty? url) (template ((:tools (define-tool peer :description described :a2a url) ...)))))
  (:wrap
    (lambda (next input)
      (with-hooks (:after-result
                    (lambda (call)
                      (when (or (= (get call tool) 'peer) ...)
                        (emit "a2a-delegation" (record (to (get call tool)) (sent (get call args)) (reply (get call result)))))
                      (get call result)))
        (next input)))))

(define-macro (defa2a-server name setting ...)
  (defa2a-agent name setting ...))
