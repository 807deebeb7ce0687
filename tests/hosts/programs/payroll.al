;; What is killed, and what is timed.

(define-tool pay :input ((to string)) :output any)
(define-tool next :input ((n int)) :output int :effect read)

(define-agent clerk
  (:tools pay)
  (:harness (:constrain :require-human-approval ((pay :when (= to "e"))))))

(define-workflow wages ()
  (:harness (:constrain :allow (pay)))
  (map (lambda (to) (pay to)) (list "a" "b" "c") :max 3 :concurrency 2)
  (clerk "Pay the rest."))

(define-workflow count ((steps (list int))) -> int
  (foldl (lambda (step n) (next n)) 0 steps :max 5000))
