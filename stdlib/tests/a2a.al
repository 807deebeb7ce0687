(import "kit.al")

(defa2a-agent editor
  :provider "mock"
  :peers ((translator "https://translator.example" "Translates into French.") "https://printer.example")
  :allow (translator))

(define-test it-delegates-to-a-peer
  :run (editor "Translate: tea")
  :script ((:tool translator :args (record (message "tea"))) "thé")
  :stubs ((translator "thé"))
  :expect (lambda (result trace) (= (column (events trace "a2a-delegation") "reply") '("thé"))))

(define-test a-peer-that-is-not-allowed-waits-for-a-person
  :run (editor "Print it")
  :script ((:tool peer-2 :args (record (message "print"))) "I may not.")
  :stubs ((peer-2 "printed"))
  :answers (#f)
  :expect (lambda (result trace) (and (= (length (events trace "human_required")) 1) (= (get trace usage tool_calls) 0))))
