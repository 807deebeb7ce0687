;; Questions about a shop's database. The model writes the query, and its rows are the answer.

(define-workflow ask ((question string)) -> (list dict)
  (solve question
         :executor (sql :database "shop.db" :tables (customers orders) :max-rows 50)
         :prompt "Name each column for a reader. Give money in cents."))

(define-test answers-from-the-rows
  :run (ask "How much has each city spent?")
  :script ((:match "CREATE TABLE orders"
            :text "SELECT city, sum(cents) AS cents FROM orders
                     JOIN customers ON customers.id = customer_id GROUP BY city ORDER BY city"))
  :expect (lambda (rows)
            (= (to-json rows)
               (to-json (list (record (city "Leeds") (cents 6540)) (record (city "Malmö") (cents 8150)))))))

(define-test the-cards-are-out-of-reach
  :run (ask "How does Ada pay?")
  :script ((:text "SELECT number FROM cards WHERE customer_id = 1")
           (:match "`cards` is not one of the tables" :text "SELECT name FROM customers WHERE id = 1"))
  :expect (lambda (rows) (= (to-json rows) (to-json (list (record (name "Ada")))))))
