(define-tool pay
  :description "Pay a refund."
  :input ((amount int))
  :command ("sh" "-c" "cat >> paid; echo Paid."))

(define-agent clerk
  :description "Refunds an order."
  :input ((order string "Such as A-1") (complaint string))
  :output (record (refunded bool))
  (:model :provider "openai" :name "gpt-4o" :system-prompt "You refund orders.")
  (:tools pay)
  (:harness (:constrain :require-human-approval (pay))))

(define-agent main
  :description "Does sums."
  (:model :provider "openai" :name "gpt-4o" :system-prompt "You do sums.")
  (:tools calculator))

(define-workflow price? ((count int))
  (record (total (* count (ask-human "What does one cost?" :output int)))))

(define-workflow double ((count int)) (record (total (* count 2))))

(define-workflow dawdle ((note string)) (sleep 600) note)

(define-workflow refuse ((why string)) (fail why))
