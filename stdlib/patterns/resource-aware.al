;; Tries the models from the cheapest up. It moves up when the agent fails, as it does when its own
;; checks do, or when the critic disapproves. The budget covers all tiers; a call that does not fit
;; it is never sent.

(define-macro climb
  ((_ job why) (fail (format "no tier gave an answer that passed; the last: {}" why)))
  ((_ (~and job (next input review)) why tier later ...)
   (begin
     (emit "resource-tier" (record (model tier) (because why)))
     (let ((outcome (outcome-of (with-model tier
                                  (let ((result (next input)))
                                    (splice (when review
                                              (template ((let ((verdict (review (record (task input) (answer result)))))
                                                           (unless (get verdict approved) (fail (get verdict feedback))))))))
                                    result)))))
       (if (empty? (get outcome results))
           (climb job (get outcome error) later ...)
           (first (get outcome results)))))))

(define-pattern resource-aware
  :group resources
  :description "Starts on the cheap model; moves up when a check fails and the budget allows."
  :keys (:tiers ((~or (provider:string model:string) whole:string) ...) = ()
         :budget (~or dollars:number (~and limits (_:keyword _ ...))) = #f
         :check (~or critic:string critic:symbol)
         = (compute (if (setting agent :harness :verify) #f "Whether it answers the task fully and correctly.")))
  :with ((tiers (map (lambda (tier) (or (fst tier) (string-join (snd tier) "/"))) (zip whole (zip provider model))))
         (review (when (and critic (not (empty? tiers))) (critic-of agent-name "checker" critic)))
         (budget (if dollars (template (:usd dollars)) limits)))
  :do (warn-if-empty (append tiers (or budget '())) agent-name :tiers)
  (splice (when budget (template ((:harness :budget budget)))))
  (:wrap
    (lambda (next input)
      (compute (if (empty? tiers)
                   (template (next input))
                   (template (climb (next input review) "it is the cheapest" (splice tiers))))))))
