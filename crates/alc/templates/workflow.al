;; Sorts a message, and replies in a way that fits.

(define-type mood (enum happy unhappy))

(define-workflow main ((message string)) -> string
  (:model :provider "anthropic" :name "claude-sonnet-5-6" :max-tokens 500)
  (route (llm :prompt "How does this customer feel?" :output mood message)
    (happy "Thank you!")
    (unhappy (guard (llm :prompt "Write a short, sincere apology." message)
               :check (lambda (reply) (< (length reply) 400))
               :retries 2))))

(define-test thanks-a-happy-customer-with-one-call
  :run (main "I love it.")
  :script ((:answer 'happy))
  :expect (lambda (reply trace) (and (= reply "Thank you!") (= (get trace usage model_calls) 1))))
