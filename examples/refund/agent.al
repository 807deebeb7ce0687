;; Refunds an order. Above 50 euros a person must approve, and a refund can be taken back.

(define-tool find-order
  :description "An order's item, its price, and how much of that has been refunded."
  :input ((order int))
  :output ((item string) (cents int) (refunded int))
  :effect read
  :http (:url "{deps.shop}/orders/{order}"))

(define-tool cancel-refund
  :input ((receipt int))
  :idempotent #t
  :http (:method delete :url "{deps.shop}/refunds/{receipt}"))

(define-tool refund
  :description "Pay a customer back."
  :input ((order int) (cents int "The amount, in cents"))
  :output ((receipt int))
  :compensate cancel-refund
  :http (:method post :url "{deps.shop}/orders/{order}/refunds?cents={cents}"))

(define-agent refunds
  :input ((message string))
  :deps ((shop string))
  (:model :name "openai/gpt-6-luna"
          :system-prompt "You handle refunds for a shop. Look the order up, then refund a faulty item in full. Tell the customer what you did.")
  (:tools find-order refund)
  (:harness :max-turns 6
    (:constrain :require-human-approval ((refund :when (> cents 5000))))))

(define-test a-large-refund-needs-approval
  :run (refunds "The espresso machine of order 2 leaks.")
  :deps (record (shop "http://shop.example"))
  :script ((:tool refund :args (record (order 2) (cents 24000)))
           (:text "We need a photo first."))
  :stubs ((refund (record (receipt 1))))
  :answers ("Ask for a photo.")
  :expect (lambda (answer trace) (= (get trace usage tool_calls) 0)))
