(import "kit.al")

(defpriority-agent desk :provider "mock" :criteria "urgency" :levels 3)

(define (at level) (record (level level)))

(define-test it-handles-the-most-urgent-first-and-equals-in-order
  :run (desk "tidy up\nthe fire\nsweep")
  :script ((:answer (at 3) :match "tidy") (:answer (at 3) :match "sweep") (:answer (at 0) :match "fire")
           (:answer (at 1) :match "from 1 to 3")
           "first" "second" "third")
  :expect (lambda (result)
            (= result (list (record (item "the fire") (level 1) (answer "first"))
                            (record (item "tidy up") (level 3) (answer "second"))
                            (record (item "sweep") (level 3) (answer "third"))))))

(defprioritized-agent on-call :provider "mock" :levels (now today later) :priority-level 1)

(define-test work-below-the-priority-level-is-left
  :run (on-call (list "a typo" "an outage"))
  :script ((:answer (at 2) :match "typo") (:answer (at 1) :match "outage") (:text "restarted" :match "item: an outage"))
  :expect (lambda (result trace)
            (and (= (column (events trace "priority-deferred") "item") '("a typo"))
                 (= (column result "answer") (list "restarted" null)))))

(defreflect-agent reviewed :provider "mock" (:pattern :kind priority))

(define-test an-outer-patterns-note-reaches-the-agent-and-is-no-item
  :run (reviewed "sweep")
  :script ((:text "swept" :match "A critic will review") (:answer (record (approved #t) (feedback ""))))
  :expect (lambda (result) (= result (list (record (item "sweep") (level 1) (answer "swept"))))))
