(import "kit.al")

(define (handbook query)
  (list (record (id "hours") (text (format "On {query}: we open at nine.")))
        (record (id 7) (text "We close at five."))
        (record (id "staff") (text "Ann is the owner."))))

(define-tool calendar :input () :output any :effect pure :body (record (evidence_ids '(holidays))))

(defrag-agent guide :provider "mock" :retriever handbook :top-k 2 :tools (calendar))

(define-test it-answers-from-the-top-passages
  :run (guide "Mondays")
  :script ((:text "Nine [source: hours] to five [source:7]." :match "[source: hours]\nOn Mondays: we open at nine."))
  :expect (lambda (result trace)
            (and (= (events trace "rag-retrieved") '(("hours" "7"))) (= (events trace "rag-cited") '(("hours" "7"))))))

(define-test a-citation-that-was-not-retrieved-goes-back
  :run (guide "Who owns it?")
  :script ("Ann [source: staff]." (:text "I do not know." :match "was not retrieved"))
  :expect (lambda (result trace) (and (= result "I do not know.") (= (events trace "rag-bad-citation") '((staff))))))

(define-test a-tools-evidence-may-be-cited
  :run (guide "Easter")
  :script ((:tool calendar :args (record)) "Closed [source: holidays].")
  :expect (lambda (result trace) (= (events trace "rag-cited") '((holidays)))))

(defrag-agent typed :provider "mock" :retriever handbook :input ((question string)) :output ((evidence_ids (list string))))

(define-test a-typed-answers-evidence-is-checked-too
  :run (get (typed "Mondays") evidence_ids)
  :script ((:answer (record (evidence_ids '(rumour))) :match "On Mondays") (:answer (record (evidence_ids '(hours)))))
  :expect (lambda (result trace) (and (= result '(hours)) (= (model-calls trace) 2))))
