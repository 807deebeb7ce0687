;; A shop's support agent. `service.py` supplies its tools, and fills `customer` from the token of
;; whoever writes, so neither the model nor the page can ask for another's orders.

(define-type purchase (record (order string) (item string) (price decimal) (refunded bool)))

(define-tool list-orders
  :description "The customer's orders."
  :output (list purchase)
  :effect read
  :show #t)

(define-tool refund
  :description "Pay an order back."
  :input ((order string) (amount decimal "In euros"))
  :output string
  :idempotent #t)

(define (covers? orders id amount)
  (any? (lambda (it) (and (= (get it order) id) (not (get it refunded)) (<= amount (get it price))))
        orders))

(define-agent support
  :description "Answers a customer about their orders, and refunds faulty items."
  :input string
  :deps ((customer string))
  (:model :name "openai/gpt-6-luna"
          :system-prompt "You help the customers of a kitchen shop. Look their orders up, and refund a faulty item in full. Be brief.")
  (:tools list-orders refund)
  (:harness :max-turns 6
    (:constrain :require-human-approval ((refund :by user) (refund :when (> amount 50)))
                :rules ((refund :require (any? (lambda (seen) (covers? (get seen result) order amount))
                                               (earlier list-orders))
                                :otherwise refuse)
                        (refund :max-total (amount 100) :per (get deps customer) :window 1d)))))
