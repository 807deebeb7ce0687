;; Three meetings share one room. The model translates people's wishes, and z3 finds the hours.

(define-type hours (record (design int) (budget int) (hiring int)))

;; The rules of the room are the program's, so no translation can drop them.
(define room #<<SMT
; The hour at which each meeting starts. Design takes two hours, and the others one.
(declare-const design Int)
(declare-const budget Int)
(declare-const hiring Int)
(define-fun in-hours ((start Int) (length Int)) Bool (and (>= start 9) (<= (+ start length) 17)))
(define-fun apart ((a Int) (a-length Int) (b Int) (b-length Int)) Bool
  (or (<= (+ a a-length) b) (<= (+ b b-length) a)))
(assert (and (in-hours design 2) (in-hours budget 1) (in-hours hiring 1)))
(assert (and (apart design 2 budget 1) (apart design 2 hiring 1) (apart budget 1 hiring 1)))
SMT
  )

;; Null means that the wishes, as the model translated them, cannot all be met.
(define-workflow schedule ((wishes string)) -> (optional hours)
  (solve wishes :executor (smt :prelude room) :output (optional hours)))

(define-test finds-the-one-schedule
  :run (schedule "Budget comes before design, hiring comes last, and we are done by 13.")
  :script ((:text "(assert (< budget design hire))")
           (:match "unknown constant"
            :text "(assert (< budget design hiring)) (assert (<= (+ hiring 1) 13))"))
  :expect (lambda (found) (= found (record (budget 9) (design 10) (hiring 12)))))

(define-test says-when-there-is-none
  :run (schedule "All three must end by noon.")
  :script ((:text "(assert (and (<= design 10) (<= budget 11) (<= hiring 11)))"))
  :expect (lambda (found) (null? found)))
