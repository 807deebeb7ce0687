(import "kit.al")

(deffsm-agent ticket
  :provider "mock"
  :max-steps 4
  :transitions ((open triaged => fixing) (fixing fixed => closed) (fixing broke => open)))

(define-test it-walks-to-a-final-state
  :run (ticket "the login fails")
  :script ((:text "a real bug" :match "state `open`")
           (:text "patched" :match "a real bug")
           (:answer (record (happened "fixed"))))
  :expect (lambda (result trace)
            (and (= result (record (state "closed") (answer "patched") (path '(open fixing closed))))
                 (= (events trace "fsm-transition")
                    (list (record (from "open") (on "triaged") (to "fixing"))
                          (record (from "fixing") (on "fixed") (to "closed")))))))

(define-test an-event-of-another-state-is-sent-back
  :run (ticket "the login fails")
  :script ("a real bug" "patched" (:answer (record (happened "triaged"))) (:answer (record (happened "fixed"))))
  :expect (lambda (result trace)
            (and (= (get result path) '(open fixing closed)) (= (model-calls trace) 4))))

(define-test a-machine-that-cycles-stops-at-its-bound
  :run (try (get (ticket "the login fails") state) (catch (any error) (get error message)))
  :script ((:text "worked" :agent ticket :repeat #t) (:answer (record (happened "broke")) :repeat #t))
  :expect (lambda (result trace)
            (and (contains? result "no final state after 4 steps")
                 (= (length (events trace "fsm-transition")) 4))))

(deffsm-agent order :provider "mock" :input ((item string) (count int)) :output int :states (new paid))

(define-test a-typed-agent-keeps-its-types
  :run (+ 1 (get (order "tea" 2) answer))
  :script ((:answer 41))
  :expect (lambda (result) (= result 42)))
