(import "kit.al")

(define-agent cache :internal #t)
(define (shelve letter) (emit "shelved" (parse-json letter)))
(define-tool fetch :input () :output any :effect pure :body (record (error "disk full")))

(defexception-agent reporter
  :provider "mock" :tools (fetch) :retries 2 :backoff 1ms :fallback ("mock/spare" cache) :dead-letter shelve)

(define-test it-retries-with-a-longer-wait-each-time
  :run (reporter "report")
  :script ((:tool fetch :args (record)) (:error 400) (:error 400 :match "disk full") (:text "done" :match "ERR_MODEL_REJECTED"))
  :expect (lambda (result trace)
            (and (= result "done") (= (column (events trace "exception-retry") "wait-ms") '(1 2)))))

(define-test the-fallbacks-follow-in-order
  :run (reporter "report")
  :script ((:error 400 :agent reporter :repeat #t) (:text "yesterday's" :agent cache))
  :expect (lambda (result trace)
            (and (= result "yesterday's") (= (column (events trace "exception-fallback") "to") '("mock/spare" "cache")))))

(define-test what-failed-is-kept
  :run (failure-of (reporter "report"))
  :script ((:error 400 :repeat #t))
  :expect (lambda (result trace)
            (let ((letters (events trace "shelved")))
              (and (contains? result "every attempt failed")
                   (= letters (events trace "exception-dead-letter"))
                   (= (column letters "input") '(report))
                   (= (length (get (first letters) errors)) 5)))))

(defresilient-agent capped :provider "mock" :retry-policy (exponential-backoff base 2ms max 3ms))

(define-test the-wait-stops-growing-at-its-limit
  :run (capped "report")
  :script ((:error 400) (:error 400) (:error 400) "done")
  :expect (lambda (result trace) (= (column (events trace "exception-retry") "wait-ms") '(2 3 3))))

(define-tool publish :input ((text string)) :output string :effect pure :body text)

(defexception-agent asking
  :provider "mock" :backoff 1ms :require-human-approval (publish)
  (:wrap (lambda (next input) (publish (next input)))))

(define-test a-persons-no-is-not-retried
  :run (failure-of (asking "report"))
  :script ((:error 400) (:text "done" :repeat #t))
  :answers ("Never.")
  :expect (lambda (result trace) (and (contains? result "Never.") (= (length (events trace "exception-retry")) 1))))
