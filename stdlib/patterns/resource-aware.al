;; A model cascade, for tasks that a cheap model can usually do. It moves to the next tier when the
;; agent fails, for example by failing `:verify` repeatedly, or when the check, which runs on the
;; same tier, disapproves. A call that does not fit the budget is not sent: the run pauses for a
;; larger budget, and fails if that is refused.
;;
;; ```lisp
;; (defresource-aware-agent solver :tiers ("openai/gpt-6-luna" "openai/gpt-6.2-sol") :budget 0.50)
;; ```
;;
;; | Key | Value | Default |
;; | --- | --- | --- |
;; | `:tiers` | Models, the cheapest first | None |
;; | `:budget` | Dollars, or a harness's `(:usd … :tokens … :calls …)`, for all tiers together | None |
;; | `:check` | As `:critic` of [reflect](#reflect) | A general-purpose prompt; none if the agent has `:verify` |
;;
;; Event: `resource-tier`. Bound: *A* + *H* on each tier, within the budget.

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
