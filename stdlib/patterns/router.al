;; A helper classifies the input, as a value of an enum that holds only the declared routes, and
;; that route's worker alone runs. Where a route leads to a text, the agent itself runs with it.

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
