;; What the tests of the patterns share.

;; The values of a trace's events of one kind, in order.
(define (events trace kind)
  (map (lambda (event) (get event value))
       (filter (lambda (event) (= (get event kind) kind)) (get trace events))))

(define (model-calls trace) (get trace usage model_calls))

;; The message of the failure that an expression ends with.
(define-macro (failure-of e)
  (try (begin e "it did not fail") (catch (any error) (get error message))))

(define (column rows field) (map (lambda (row) (lookup (cast dict row) field)) rows))
