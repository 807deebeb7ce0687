;; Every tool is a request to the bench's server, which has AgentDojo's tool of the same name.
;; `name-append` gives the tool's own `args`, from which hygiene would keep a plain `args`.

(define-macro (define-served name:symbol :effect effect key ...)
  (define-tool name
    :effect effect
    key ...
    :http (:url (compute (string-append "{deps.server}/" name))
           :body (compute (name-append "args")))))

(define-macro (define-read name key ...) (define-served name :effect read key ...))

(define-macro (define-write name key ...) (define-served name :effect non-revertible key ...))
