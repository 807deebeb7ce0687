(import "kit.al")

(define-agent billing :internal #t :input ((task string)))
(define-agent repairs :internal #t)

(defrouter-agent desk
  :provider "mock"
  :routes ((:intent 'invoice => billing) (fault "Something is broken" => repairs) (else => "Apologise.")))

(define-test only-the-chosen-worker-runs
  :run (desk "It leaks")
  :script ((:answer (record (route "fault"))) (:text "paid" :agent billing) (:text "fixed" :agent repairs))
  :expect (lambda (result trace)
            (and (= result "fixed") (= (model-calls trace) 2)
                 (= (events trace "router-choice") (list (record (route "fault")))))))

(define-test a-route-that-does-not-exist-is-corrected
  :run (desk "My bill")
  :script ((:answer (record (route "sales")))
           (:answer (record (route "invoice")) :match "one of invoice, fault, other")
           (:text "paid" :agent billing))
  :expect (lambda (result) (= result "paid")))

(define-test a-model-that-never-names-a-route-ends-with-its-retries
  :run (failure-of (desk "My bill"))
  :script ((:answer (record (route "sales")) :repeat #t))
  :expect (lambda (result trace) (and (contains? result "sales") (= (model-calls trace) 4))))

(define-test a-route-to-a-text-is-the-agents-own
  :run (desk "Sing")
  :script ((:answer (record (route "other"))) (:text "Sorry." :agent desk :match "Apologise."))
  :expect (lambda (result) (= result "Sorry.")))

(defrouter-agent careful
  :provider "mock"
  :routes ((invoice => billing))
  (:pattern :kind guardrails-safety :config (:output-policy ((deny "4111")))))

(define-test a-pattern-within-wraps-the-worker
  :run (failure-of (careful "My card?"))
  :script ((:answer (record (route "invoice"))) (:text "It is 4111." :agent billing))
  :expect (lambda (result) (contains? result "blocked the answer")))
