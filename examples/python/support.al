;; Refunds an order with tools that the host supplies. Above 50 euros a person must approve.

(define-type receipt (record (number int) (amount decimal)))

(define-tool find-order
  :description "An order's item and its price."
  :input ((order string))
  :output ((item string) (price decimal))
  :effect read)

(define-tool pay
  :description "Pay a customer back."
  :input ((order string) (amount decimal "In euros"))
  :output receipt)

(define-agent clerk
  :input ((message string))
  :deps ((customer string))
  (:model :name "openai/gpt-6-luna"
          :system-prompt "You handle refunds for a shop. Look the order up, then refund a faulty item in full.")
  (:tools find-order pay)
  (:harness :max-turns 6
    (:constrain :require-human-approval ((pay :when (> amount 50)))
                :rules ((pay :max-total (amount 200))))))
