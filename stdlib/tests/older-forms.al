;; The step form and the graph form, run.

(define-tool measure :input ((text string)) :output ((size int)) :effect pure :body (record (size (length text))))

(define-workflow longer
  #:steps ((define-step one (atomic first measure text "$.input.word"))
           (define-step two (atomic second measure text (format "{}!" "$.input.word"))
             #:when (> "$.results.one.size" 2))))

(define-test a-step-runs-only-when-its-test-holds
  :run (pair (longer "abc") (longer "a"))
  :expect (lambda (results) (= results (pair (record (size 4)) null))))

(define-agent essay
  (:model :provider "mock" :system-prompt "Write.")
  (:state :fields ((topic :type str) (draft :type str) (rounds :type int :reducer sum)
                   (notes :type list :reducer append) (grade :type str)))
  (:workflow :entry write
             :nodes ((write :type agent :prompt (:static "Be brief." :dynamic "On {topic}: {draft}") :output-fields (draft))
                     (count :type computation :body (record (rounds 1)) :output-fields (rounds))
                     (left :type computation :body "l" :output-fields (notes))
                     (right :type computation :body (list "r" rounds) :output-fields (notes))
                     (pass :type evaluator :body "pass" :output-fields (grade))
                     (flunk :type evaluator :body "fail" :output-fields (grade)))
             :topology ((conditional-loop :nodes (write count) :while (< (length draft) 5) :max-rounds 3)
                        (edge count left) (edge count right)
                        (conditional-edge :from left :to pass :when (>= (length draft) 5))
                        (conditional-edge :from left :to flunk))))

(define-test a-graph-loops-branches-and-reduces
  :run (essay (record (topic "tea")))
  :script ((:text "hot" :match "On tea: ") (:text "hot tea" :match "On tea: hot"))
  :expect (lambda (state)
            (= state (record (topic "tea") (draft "hot tea") (rounds 2) (notes (list "l" "r" 2)) (grade "pass")))))

(define-test a-loop-ends-at-its-bound-and-text-fills-a-free-field
  :run (essay "tea")
  :script ((:text "no" :match "On tea" :repeat #t))
  :expect (lambda (state) (and (= (get state rounds) 3) (= (get state grade) "fail"))))
