(define-type money (decimal :min 0))
(define-type line (record (sku (string :pattern "^[A-Z]{2}-[0-9]+$")) (count (int :min 1)) (price money)))
(define-type section (record (title string) (parts (list section)) (next (optional section))))
(define-type folders (dict folders))
(define-type sum (union (amount (record (of decimal))) (negated (record (of sum))) (nothing (record)) :tag op))
(import-schema "typed-note.json" :as note)
(define-type invoice
  (where (record (issued date) (due date) (sent datetime) (lines (list line :min-length 1))
                 (currency (enum EUR USD) :default 'EUR) (taxes (dict money)))
         (lambda (it) (<= (get it issued) (get it due)))
         "it cannot be due before it is issued"))
(define-type document (union (invoice invoice) (credit-note (record (refers-to string) (amount money)))))
(define-type file-entry
  (record (document document) (outline section) (folders folders) (sum sum) (note note) (extra any)))

(define-tool book :description "Book a document." :effect read
  :input ((entry file-entry)) :output (record (entry file-entry)))

(define-agent keeper
  :input ((entry file-entry))
  :deps ((limit money))
  :output file-entry
  (:tools book))
