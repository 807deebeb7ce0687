(define-tool find-order
  :description "Look up an order."
  :input ((order string))
  :effect read
  :command ("cat" "--" "{order}.txt"))

(define-tool pay
  :description "Pay a refund."
  :input ((order string) (amount int "In cents"))
  :command ("sh" "pay.sh"))

(define-agent clerk
  :description "Looks into a complaint, and refunds the order if that is due."
  :input ((order string "Such as A-1042") (complaint string))
  (:model :provider "openai" :name "gpt-4o" :system-prompt "You refund orders." :max-tokens 500)
  (:tools find-order pay)
  (:harness :max-turns 5 (:constrain :require-human-approval (pay))))

(define-agent chat
  :description "Answers a customer's questions."
  (:model :provider "openai" :name "gpt-4o" :system-prompt "You are helpful."))

(define-agent thrifty
  (:model :provider "openai" :name "gpt-4o" :system-prompt "You look up orders.")
  (:tools find-order)
  (:harness :budget (:calls 1)))

(define-type line (record (sku string) (count int)))

(define-workflow quote
    ((lines (list line)) (speed (enum slow fast)) (gift bool) (note (optional string)))
  (record (lines lines) (speed speed) (gift gift) (note note)
          (price (ask-human "What is the price?" :output int))))
