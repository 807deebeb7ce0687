;; Sends each request to one of a few handlers. A helper with the agent's system prompt picks from
;; an enum of the routes, and only that route runs.
;;
;; ```lisp
;; (define-agent billing :internal #t (:model :system-prompt "You explain invoices."))
;;
;; (defrouter-agent front-desk
;;   :routes ((:intent 'invoice => billing)
;;            (fault "Something is broken" => "Ask for the serial number.")
;;            (else => "Say that we cannot help.")))
;; ```
;;
;; | Key | Value | Default |
;; | --- | --- | --- |
;; | `:routes` | `(:intent name => target)`, `(name "meaning" => target)`, `(name => target)` or `(else => target)`. A target is a worker, or a text with which the agent runs | None |
;;
;; Event: `router-choice`. Bound: *H*, and the most expensive route.

(define-macro follow-route
  ((_ agent next inner input instruction:string) (briefed agent next input instruction))
  ((_ agent next inner input worker)
   :with ((call (template ((compute (worker-named worker)) task)))
          (output (setting agent :output)))
   (inner (lambda (task) (compute (if output (template (cast output call)) call))) input)))

(define-pattern router
  :group flow
  :description "Classifies the input into an enum, and runs that one worker."
  :keys (:routes ((~or (else => (~and target _:name))
                       (:intent intent:name :description about:string = #f => (~and target _:name))
                       (intent:name => (~and target _:name))
                       (intent:name about:string => (~and target _:name)))
                  ...)
         = ())
  :with (((kind ...) (map (lambda (one) (or one 'other)) intent))
         (menu (map (lambda (one) (format "- {}{}" (fst one) (if (snd one) (format ": {}" (snd one)) ""))) (zip kind about)))
         (own-prompt (or (setting agent :model :system-prompt) "You route requests."))
         (classifier (unless (empty? kind)
                       (helper-agent agent-name "router"
                                     (template (string-append own-prompt "\n\nDo not answer the request. Name the route that fits it best:\n"
                                                              (compute (string-join menu "\n"))))
                                     (template (record (route (enum (splice (unique kind))))))))))
  :do (warn-if-empty kind agent-name :routes)
  :do (check-unique kind "route")
  :do (when (and (empty? (filter string? target)) (not (empty? kind)))
        (warn-of-idle-settings agent "every route leads to a worker" '(:tools)))
  (:wrap
    (lambda (next input)
      (compute
        (if (empty? kind)
            (template (next input))
            (template (let ((chosen (get (classifier input) route)))
                        (emit "router-choice" (record (route chosen)))
                        (route chosen (kind (follow-route agent next inner input target)) ...))))))))
