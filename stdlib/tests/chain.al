(import "kit.al")

(defchain-agent article
  :provider "mock"
  :steps ((:prompt "List the facts." :out facts)
          (:prompt "Write a title." :out title)
          (:prompt "Write the article." :in (facts title))))

(define-test each-step-is-fed-what-it-names-and-nothing-else
  :run (article "raw notes")
  :script ((:text "tea is hot" :agent article-facts :match "raw notes")
           (:text "It saw the input." :match "raw notes")
           (:text "On Tea" :agent article-title :match "facts:\ntea is hot")
           (:text "the article" :agent article :match "facts:\ntea is hot\n\ntitle:\nOn Tea"))
  :expect (lambda (result trace)
            (and (= result "the article") (= (column (events trace "chain-step") "step") '(facts title step-3)))))

(defchain-agent counter :provider "mock" :input ((text string)) :output int :steps ("List the words." "Count them."))

(define-test only-the-last-step-has-the-agents-type
  :run (+ 1 (counter "a b"))
  :script ((:text "a, b" :match "a b") (:answer 2 :match "a, b"))
  :expect (lambda (result trace) (and (= result 3) (= (length (events trace "chain-step")) 2))))

(defchain-agent clerk :provider "mock" :tools (calculator) :steps ("Add them up." "Write the bill."))

(define-test an-earlier-step-has-the-agents-tools
  :run (clerk "2 and 3")
  :script ((:tool calculator :args (record (expression "2 + 3")) :agent clerk-step-1) "5" "5 euros")
  :expect (lambda (result trace) (and (= result "5 euros") (= (get trace usage tool_calls) 1))))
