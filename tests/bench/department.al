;; Department @ sorts a customer's message, answers it, and refunds what it may.

(define-type kind-@ (enum question refund complaint))

(define-type outcome-@
  (record (resolved bool)
          (reply string "What the customer is told")
          (orders (list string))))

(define refund-limit-@ (+ 50 @))

(define-tool find-order-@
  :description "Look up an order of department @."
  :input ((order string "The number on the receipt"))
  :output ((total number) (status (enum open shipped returned)))
  :effect read
  :command ("./orders" "--department=@" "--" "{order}"))

(define-tool refund-@
  :description "Refund an order."
  :input ((order string) (amount number "In euros"))
  :output ((receipt string))
  :http (:url "https://shop.example/@/orders/{order}/refunds"
         :headers (("Authorization" "Bearer {secret.SHOP_TOKEN}")
                   ("Idempotency-Key" "{call.key}"))
         :body (record (amount amount))))

(define-agent support-@
  :input ((customer string) (message string))
  :output outcome-@
  :user-prompt "{customer} writes: {message}"
  (:model :provider "anthropic" :name "claude-sonnet-5-6" :max-tokens 1000
          :fallback ("openai/gpt-6.2-sol")
          :system-prompt #<<END
You answer for department @ of a shop. Look an order up before you promise anything.
Refund only what the policy allows, and tell the customer what you did.
END
  )
  (:tools (import-builtin read-file grep) find-order-@ refund-@)
  (:context :status-bar (:step-count #t :cost #t))
  (:harness :max-turns 12 :budget (:usd 0.50)
    (:constrain :workspace-root "policies"
                :require-human-approval ((refund-@ :when (> amount refund-limit-@))) :rules ((refund-@ :max-total (amount 900))))
    (:verify :reviewer-agent critic-@)
    (:correct :max-retries 2 :on-failure ask-human))
  (:multiagent :topology judge-driven
    :workers ((scoped-worker critic-@
                (:model :system-prompt "Approve only a polite reply that is true.")
                (:harness :max-turns 2)))))

(define-agent faq-@
  :input ((question string))
  (:model :provider "openai" :name "gpt-6-luna"
          :system-prompt "Answer from the handbook of department @.")
  (:tools (import-builtin read-file list-files))
  (:harness read-only :max-turns 5))

(define (signed-@ text)
  (format "{text}\n\nDepartment @"))

(define (usable-@ outcome)
  (and (get outcome resolved)
       (not (empty? (get outcome orders)))))

(define-workflow escalate-@ ((note string)) -> string
  (:model :provider "openai" :name "gpt-6.2-sol")
  (let* ((views (parallel (llm :prompt "State the customer's case." note)
                          (llm :prompt "State the shop's case." note))))
    (escalate-% (format "{}\n{}" (fst views) (snd views)))))

(define-workflow handle-@ ((customer string) (message string)) -> string
  (:model :provider "openai" :name "gpt-6-luna")
  (route (llm :prompt "Sort this message." :output kind-@ message)
    (question (signed-@ (faq-@ message)))
    (refund
     (let ((outcome (support-@ customer message)))
       (if (usable-@ outcome)
           (signed-@ (get outcome reply))
           (handle-% customer message))))
    (complaint
     (guard (escalate-@ message)
       :check (lambda (text) (not (empty? text)))
       :retries 1
       :else (fail "nobody could answer")))))

(define-workflow inbox-@ ((messages (list string))) -> (list string)
  (map (lambda (message) (handle-@ "anonymous" message))
       messages :max 20 :concurrency 4))

(define-test questions-go-to-the-faq-@
  :run (handle-@ "Ada" "When do you open?")
  :script ((:text "question") (:text "At nine."))
  :expect (lambda (reply) (contains? reply "nine")))

