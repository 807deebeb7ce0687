;; What the suites of both hosts run.

(define-type receipt (record (order string) (amount decimal)))

(define-tool look :input ((what string)) :output string :effect read)
(define-tool count :input ((n int)) :output int :effect read)
(define-tool weigh :input ((picture image)) :output image :effect read)
(define-tool take-back :input ((order string)) :output any :idempotent #t)
(define-tool pay :input ((order string) (amount decimal)) :output receipt :compensate take-back)
(define-tool dawdle :input () :output string :timeout 1s)

(define-agent clerk
  :input ((order string))
  :deps ((limit decimal))
  (:tools look pay)
  (:harness (:constrain :require-human-approval ((pay :when (> amount 50)))
                        :rules ((pay :max-total (amount 1000))))))

(define-agent talker)

(define-workflow peek ((what string)) -> string (look what))
(define-workflow double ((n int)) -> int (count (* 2 n)))
(define-workflow huge () -> int 9007199254740993)
(define-workflow same ((value any)) -> any value)
(define-workflow show ((picture image)) -> image (weigh picture))
(define-workflow ask () -> int (ask-human "How many?" :output int))

(define-workflow charge ((order string) (amount decimal)) -> receipt
  (:harness (:constrain :allow (pay)))
  (look order)
  (let ((receipt (pay order amount)))
    (look "after")
    receipt))

(define-workflow stall () -> string
  (:harness (:constrain :allow (dawdle)))
  (dawdle))

(define-eval looking
  :dataset "rows.jsonl"
  :case ((what string))
  :run (peek what)
  :score (lambda (answer case) (= answer "saw a")))
