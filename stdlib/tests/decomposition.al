(import "kit.al")

(defdecomposition-agent planner :provider "mock" :max-depth 2 :max-parts 2)

(define-test it-splits-to-its-depth-solves-and-rolls-up
  :run (planner "move house")
  :script ((:answer (record (parts '(pack drive))) :agent planner-splitter)
           (:answer (record (parts '(books plates))) :agent planner-splitter)
           (:answer (record (parts '())) :agent planner-splitter)
           (:text "books boxed" :match "only this: books")
           (:text "plates boxed" :match "books boxed")
           (:text "packed" :match "plates boxed")
           (:text "driven" :match "only this: drive")
           (:text "moved" :match "driven"))
  :expect (lambda (result trace)
            (and (= result "moved")
                 (= (model-calls trace) 8)
                 (= (length (events trace "decomposition-split")) 2))))

(defdecomposition-agent flat :provider "mock" :max-depth 1 :max-parts 2 :rollup concat)

(define-test too-many-parts-go-back-to-the-model
  :run (flat "count")
  :script ((:answer (record (parts '(a b c)))) (:answer (record (parts '(a b))) :match "at most 2") "one" "two")
  :expect (lambda (result) (= result "one\n\ntwo")))

(defdecomposition-agent report
  :provider "mock"
  :subtasks ((sales "Sum the sales") (costs "Sum the costs"))
  :orchestrator (fan-out 2)
  :rollup concat)

(define-test given-subtasks-need-no-split-and-keep-their-order
  :run (report "March")
  :script ((:text "costs 3" :match "Sum the costs") (:text "sales 5" :match "Sum the sales"))
  :expect (lambda (result trace) (and (= result "sales 5\n\ncosts 3") (= (model-calls trace) 2))))
