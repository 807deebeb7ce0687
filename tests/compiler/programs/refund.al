(define-type receipt (record (order string) (amount int "In cents")))

(define-tool pay
  :description "Pay a refund."
  :input ((order string) (amount int "In cents"))
  :output receipt
  :effect non-revertible)

(define-agent clerk
  :input ((order string))
  :deps ((shop string))
  (:model :provider "openai" :system-prompt "You refund orders.")
  (:tools pay)
  (:harness (:constrain :require-human-approval ((pay :when (> amount 5000))))))

(define-workflow main ((order string)) -> string
  (let ((done (clerk order)))
    (format "{done} {}" (ask-human "Anything to add?" :output string))))
