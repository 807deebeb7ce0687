(import "kit.al")

(define-tool pay :input ((amount int)) :output string)

(defhitl-agent clerk :provider "mock" :tools (pay) :approval-policy ((pay :when (> amount 100))) :timeout 1h)

(define-test a-call-that-the-policy-names-waits-for-a-person
  :run (clerk "pay both")
  :script ((:tool pay :args (record (amount 5))) (:tool pay :args (record (amount 500))) "one was paid")
  :stubs ((pay "paid"))
  :answers ("Too much.")
  :expect (lambda (result trace) (and (= (get trace usage tool_calls) 1) (= (length (events trace "human_required")) 1))))

(defapproval-agent author :provider "mock" :approval-before (start answer))

(define-test nothing-starts-without-approval
  :run (failure-of (author "write"))
  :script ("text")
  :answers (#f)
  :expect (lambda (result trace) (and (contains? result "rejected") (= (model-calls trace) 0))))

(define-test an-approved-answer-is-given
  :run (author "write")
  :script ("text")
  :answers (#t #t)
  :expect (lambda (result trace) (and (= result "text") (= (column (events trace "hitl-decision") "before") '(start answer)))))

(defhitl-agent plain :provider "mock")

(define-test with-no-tools-the-answer-is-what-waits
  :run (failure-of (plain "write"))
  :script ("text")
  :answers (#f)
  :expect (lambda (result trace) (and (contains? result "rejected") (= (model-calls trace) 1))))
