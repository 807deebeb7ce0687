(define-type money (decimal :min 0.10 :max 99999999999999999999.99 :scale 2))
(define-type section (record (title string) (parts (list section)) (next (optional section))))
(define-type way (union (card (record (last (string :pattern "^[0-9]{4}$")))) (cash (record (till int)))))

(define-tool pay
  :input ((amount money) (way way) (taxes (dict money)) (plan section))
  :command ("sh" "-c" "cat > paid"))

(define-workflow main
  ((amount money) (way way) (taxes (dict money)) (plan section) (due date) (at datetime)
   (fee money :default 1.50))
  (:harness (:constrain :require-human-approval (pay)))
  (begin (pay amount way taxes plan) (record (amount amount) (due due) (at at) (fee fee) (plan plan))))
