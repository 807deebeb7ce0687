(import "kit.al")

(define-tool registry :input () :output any :effect pure :body (record (payload (record (city "Oslo") (total 1)))))

(defdecomposer-agent invoice
  :provider "mock" :tools (registry) :schema-fields (city (total number) (parts (list string))))

(define-test it-extracts-from-each-piece-and-merges
  :run (invoice "Bolts\r\nand nuts.\r\n \r\nNuts, 9 in all.")
  :script ((:answer (record (parts '(bolts nuts))) :match "Bolts\nand nuts." :agent invoice-extractor)
           (:answer (record (total "nine")) :match "9 in all" :agent invoice-extractor)
           (:answer (record (total 9) (parts '(nuts))) :match "not accepted" :agent invoice-extractor)
           (:text "9 euros" :match "\"total\":9"))
  :expect (lambda (result)
            (= result (record (fields (record (city null) (total 9) (parts '(bolts nuts)))) (answer "9 euros")))))

(define-test a-tools-payload-fills-only-the-gaps
  :run (get (invoice "9 in all.") fields)
  :script ((:answer (record (total 9))) (:tool registry :args (record)) "done")
  :expect (lambda (fields) (= fields (record (city "Oslo") (total 9) (parts (list))))))

(defdecomposer-agent notes :provider "mock" :granularity per-sentence :max-pieces 2)

(define-test too-many-pieces-share-calls-and-none-is-lost
  :run (get (notes "一。二。Three. Four") fields facts)
  :script ((:answer (record (facts '(a))) :match "一。\n二。") (:answer (record (facts '(b))) :match "Three. \nFour") "done")
  :expect (lambda (facts) (= facts '(a b))))

(defdecomposer-agent slices :provider "mock" :input ((text string)) :granularity 3 :schema-fields (word))

(define-test the-value-that-most-pieces-give-wins
  :run (get (slices "abcdefg") fields word)
  :script ((:answer (record (word "x")) :match "abc") (:answer (record (word "y")) :match "def")
           (:answer (record (word "y")) :agent slices-extractor) "done")
  :expect (lambda (word) (= word "y")))
