(define-tool look-up
  :input ((order int))
  :effect read
  :command ("sh" "tool.sh" "look-up" "{order}"))

(define-tool pay
  :input ((order int))
  :command ("sh" "tool.sh" "pay" "{order}"))

(define-tool ship
  :input ((order int))
  :command ("sh" "tool.sh" "ship" "{order}"))

(define-workflow fulfil ((order int))
  (:model :provider "mock")
  (:harness (:constrain :require-human-approval ((pay :when (> order 1000)) (ship :when #f))))
  (begin (look-up order) (pay order) (ship order) (llm :prompt "Repeat." "Fulfilled.")))

(define-workflow hurry ((order int))
  (:harness (:constrain :require-human-approval (pay) :approval-timeout 3s))
  (pay order))
