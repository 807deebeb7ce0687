;; The model translates a word problem, and exact arithmetic answers it.

(define (words-of text marks)
  (string-split (foldl (lambda (mark text) (string-replace text mark " ")) text marks)))

(define (numbers-in text)
  (filter (lambda (word) (not (null? (string->number word))))
          (words-of (string-append text " ") (list ". " "," "?" "$" "%" "(" ")" "+" "-" "*" "/" "^"))))

;; It cannot prove a translation right, but it catches a number that was dropped or misread.
(define (uses-every-number problem expression result)
  (let ((unused (filter (lambda (number) (not (contains? (numbers-in expression) number)))
                        (numbers-in problem))))
    (if (empty? unused) #t (fail (format "it leaves out {}" (string-join unused " and "))))))

(define-workflow answer ((problem string)) -> string
  (solve problem
         :executor calculator
         :examples (("A crate holds 6 rows of 8 eggs, and 5 are broken. How many are whole?" "6 * 8 - 5"))
         :check uses-every-number
         :attempts 3
         :else "I could not work that out."))

(define bolts "3/5 of 240 bolts are packed, 12 to a box. How many boxes is that?")

(define-test a-misread-fraction-is-repaired
  :run (answer bolts)
  :script ((:text "2/5 * 240 / 12")
           (:match "it leaves out 3" :text "3/5 * 240 / 12"))
  :expect (lambda (result) (= result "12")))

(define-test abstains-when-no-attempt-is-good
  :run (answer bolts)
  :script ((:text "twelve") (:answer "9^9^9") (:answer "12"))
  :expect (lambda (result) (= result "I could not work that out.")))
