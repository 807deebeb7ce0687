(define-tool find-order
  :input ((order string))
  :output ((item string) (price decimal))
  :effect read
  :show #t
  :command ("echo" "{{\"item\": \"teapot\", \"price\": 70.10}}"))

(define-tool check-fraud
  :input ((note string))
  :effect read
  :command ("echo" "INTERNAL score"))

(define-tool refund
  :input ((amount int))
  :command ("sh" "-c" "echo $0 >> paid; echo INTERNAL receipt" "{amount}"))

(define-tool close-account
  :input ((why string))
  :command ("echo" "INTERNAL closed"))

(define-agent help
  (:model :provider "openai" :name "gpt-4o")
  (:tools find-order check-fraud refund close-account)
  (:harness (:constrain :require-human-approval ((refund :by user) close-account))))

(define-agent identify
  :input ((question string) (photo image))
  (:model :provider "openai" :name "gpt-4o"))

(define-workflow order-tea ((kind string))
  (record (kind kind) (cups (ask-human "How many cups?" :output int :by user))))
