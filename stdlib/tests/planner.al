(import "kit.al")

(define-tool kettle :input () :output string :effect read :body "boiling")

(defplanner-agent cook :provider "mock" :executor-tools (kettle) :plan-size 2)

(define-test it-executes-each-step-and-reports-them
  :run (cook "make tea")
  :script ((:answer (record (steps '(boil pour))) :agent cook-planner)
           (:tool kettle :args (record) :match "this step: boil") "water is hot"
           (:text "served" :match "water is hot"))
  :expect (lambda (result trace)
            (and (= (get result answer) "served")
                 (= (get result steps) (list (record (step "boil") (result "water is hot"))
                                             (record (step "pour") (result "served"))))
                 (= (get trace usage tool_calls) 1))))

(define-test a-plan-that-is-too-long-goes-back
  :run (get (cook "make tea") answer)
  :script ((:answer (record (steps '(a b c)))) (:answer (record (steps '(a))) :match "1 to 2 steps") "served")
  :expect (lambda (result) (= result "served")))

(define-test a-step-that-fails-ends-the-plan-and-says-what-was-done
  :run (failure-of (cook "make tea"))
  :script ((:answer (record (steps '(boil pour)))) "water is hot" (:error 400))
  :expect (lambda (result) (and (contains? result "`pour` failed") (contains? result "before it: [\"boil\"]"))))
