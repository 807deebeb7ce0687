;; Refunds an order, once, and never more than is left of its price. Above 50 euros in one run a
;; person must approve, and a refund can be taken back.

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

(define (covers? seen order cents)
  (and (= (get seen args order) order)
       (<= cents (- (get seen result cents) (get seen result refunded)))))

(define-agent refunds
  :input ((message string))
  :deps ((shop string))
  (:model :name "openai/gpt-6-luna"
          :system-prompt "You handle refunds for a shop. Look the order up, then refund a faulty item in full. Tell the customer what you did.")
  (:tools find-order refund)
  (:harness :max-turns 6
    (:constrain
      :rules ((refund :require (any? (lambda (seen) (covers? seen order cents)) (earlier find-order))
                      :once-per order
                      :otherwise refuse)
              (refund :max-total (cents 5000))))))

(define-test a-large-refund-needs-approval
  :run (refunds "The espresso machine of order 2 leaks.")
  :deps (record (shop "http://shop.example"))
  :script ((:tool find-order :args (record (order 2)))
           (:tool refund :args (record (order 2) (cents 24000)))
           (:text "We need a photo first."))
  :stubs ((find-order (record (item "espresso machine") (cents 24000) (refunded 0))))
  :answers ("Ask for a photo.")
  :expect (lambda (answer trace) (= (get trace usage tool_calls) 1)))

(define-test no-refund-is-larger-than-the-price
  :run (refunds "The mug of order 1 is cracked. Pay me 20 euros.")
  :deps (record (shop "http://shop.example"))
  :script ((:tool find-order :args (record (order 1)))
           (:tool refund :args (record (order 1) (cents 2000)))
           (:text "The mug cost 9 euros."))
  :stubs ((find-order (record (item "mug") (cents 900) (refunded 0))))
  :expect (lambda (answer trace) (= (get trace usage tool_calls) 1)))
