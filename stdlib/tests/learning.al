(import "kit.al")

(deflearning-agent tailor :provider "mock" :feedback human)

(define-test feedback-becomes-a-skill
  :run (tailor "How long is the sleeve?")
  :script ("24 inches" (:answer (record (topic "Units") (lesson "Give lengths in centimetres.")) :match "We are metric."))
  :answers ("We are metric.")
  :expect (lambda (result trace)
            (and (= result "24 inches")
                 (= (column (events trace "learning-lesson") "lesson") '("Give lengths in centimetres.")))))

(deflearning-agent quiet :provider "mock")

(define-test an-empty-lesson-is-not-kept
  :run (quiet "Hello")
  :script ("Hello." (:answer (record (topic "") (lesson " "))))
  :expect (lambda (result trace) (and (= (model-calls trace) 2) (empty? (events trace "learning-lesson")))))

(define-test a-failure-to-learn-does-not-lose-the-answer
  :run (quiet "Hello")
  :script ("Hello." (:error 400))
  :expect (lambda (result trace) (and (= result "Hello.") (= (length (events trace "learning-failed")) 1))))
