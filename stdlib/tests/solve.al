(define-tool pack
  :description "Packs a fraction of a total into boxes."
  :input ((total int) (numerator int) (denominator int) (per-box int))
  :output number
  :body (/ (* total numerator) (* denominator per-box)))

(define problem (record (total 240) (numerator 3) (denominator 5) (per-box 12)))

(define-workflow boxes () -> number
  (solve problem :executor pack :attempts 2 :else -1
                 :check (lambda (request artifact result) (= artifact request))))

(define-test a-tool-is-an-executor
  :run (boxes)
  :script ((:answer (record (total 240) (numerator 2) (denominator 5) (per-box 12)))
           (:match "its result, 8" :answer problem))
  :expect (lambda (result) (= result 12)))

(define-test abstains
  :run (boxes)
  :script ((:answer (record (total 240) (numerator 3) (denominator 0) (per-box 12)))
           (:match "runtime_error" :answer (record (total 1) (numerator 1) (denominator 1) (per-box 1))))
  :expect (lambda (result) (= result -1)))
