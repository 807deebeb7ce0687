;; Reads a supplier's letter as an invoice or a credit note, and says what it adds to the books.

(define-type money (decimal :min 0 :scale 2))
(define-type currency (enum EUR GBP USD))

(define-type line
  (record (item string) (count (int :min 1)) (amount money "For all of them, with tax")))

(define-type invoice
  (where (record (reference (string :pattern "^[A-Z]+-[0-9]+$"))
                 (issued date)
                 (due date)
                 (currency currency :default 'EUR)
                 (lines (list line :min-length 1 :max-length 50))
                 (total money))
         (lambda (it) (= (get it total) (sum (map (lambda (one) (get one amount)) (get it lines)))))
         "the amounts of the lines must add up to the total"))

(define-type credit-note
  (record (refers-to string "The invoice that it corrects")
          (issued date)
          (currency currency :default 'EUR)
          (total money)))

(define-type document (union (invoice invoice) (credit-note credit-note)))

(define-type entry
  (record (document document) (owed decimal "Negative for a credit note") (pay-by (optional date))))

(define-agent extract
  :input ((letter string))
  :output document
  :internal #t
  (:model :provider "openai"
          :name "gpt-6-luna"
          :max-tokens 1500
          :system-prompt "Read the supplier's letter. Copy each amount digit for digit."))

(define-workflow main ((letter string)) -> entry
  (let ((doc (extract letter)))
    (route doc
      (invoice (record (document doc) (owed (get doc total)) (pay-by (get doc due))))
      (credit-note (record (document doc) (owed (- 0 (get doc total))) (pay-by null))))))

(define-eval amounts-and-dates
  :dataset "letters.csv"
  :case ((letter string) (owed decimal) (pay-by (optional date)))
  :run (main letter)
  :score (lambda (answer case)
           (and (= (get answer owed) (get case owed)) (= (get answer pay-by) (get case pay-by))))
  :threshold 0.75)

(define-test lines-that-do-not-add-up-are-asked-for-again
  :run (main "INV-7 of 1 March 2027, due 31 March. A washer 0.10, two screws 0.20. Total 0.30.")
  :script ((:answer (record (kind "invoice") (reference "INV-7") (issued "2027-03-01") (due "2027-03-31")
                            (lines (list (record (item "washer") (count 1) (amount 0.1))))
                            (total 0.3)))
           (:answer (record (kind "invoice") (reference "INV-7") (issued "2027-03-01") (due "2027-03-31")
                            (lines (list (record (item "washer") (count 1) (amount 0.1))
                                         (record (item "screw") (count 2) (amount 0.2))))
                            (total 0.3))))
  :expect (lambda (result)
            (let ((doc (get result document)))
              (route doc (invoice (= (length (get doc lines)) 2)) (credit-note #f)))))

(define-test a-credit-note-lowers-what-is-owed
  :run (main "5 March 2027: we credit 19.90 on INV-7.")
  :script ((:answer (record (kind "credit-note") (refers-to "INV-7") (issued "2027-03-05") (total 19.9))))
  :expect (lambda (result) (= (get result owed) -19.9)))
