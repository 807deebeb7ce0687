;; Refunds an order. A person approves any amount above 50, and any that takes a run's total past 100.

(define-tool refund
  :description "Refund an order."
  :input ((order string) (amount number))
  :command ("echo" "refunded" "{amount}" "for" "{order}"))

(define-agent main
  :input ((message string))
  (:model :provider "anthropic" :name "claude-sonnet-5-6"
          :system-prompt "You handle refunds for a small shop.")
  (:tools refund)
  (:harness :max-turns 6 :budget (:usd 0.50)
    (:constrain :require-human-approval ((refund :when (> amount 50)))
                :rules ((refund :max-total (amount 100) :once-per order)))))

(define-test a-large-refund-that-is-rejected-is-not-paid
  :run (main "Refund order 7, for 80.")
  :script ((:tool refund :args (record (order "7") (amount 80)))
           (:text "I cannot refund that."))
  :answers ("Too much.")
  :expect (lambda (reply trace) (= (get trace usage tool_calls) 0)))
