;; Teaches a model the Church encodings from examples alone, and composes them into a factorial.

(define prompt "Infer the rule from the examples. Reply with the resulting term, and nothing else.")

(define (numeral n)
  (format "λf.λx.{}x{}" (string-join (map (lambda (_) "f(") (range n)) "")
          (string-join (map (lambda (_) ")") (range n)) "")))

(define (number-of term)
  (let ((n (- (length (string-split term "f(")) 1)))
    (if (= term (numeral n)) n (fail (format "`{term}` is no Church numeral")))))

(define yes "λa.λb.a")
(define no "λa.λb.b")
(define (couple a b) (format "λp.p [{a}] [{b}]"))

(define-macro (define-learned (name argument ...) ((input ... output) ...))
  (define (name argument ...)
    (string-trim
      (llm :name name :prompt prompt
           :examples (((string-join (list input ...) " ; ") output) ...)
           (string-join (list argument ...) " ; ")))))

(define-learned (successor n)
  (((numeral 0) (numeral 1)) ((numeral 2) (numeral 3)) ((numeral 5) (numeral 6))))

(define-learned (times m n)
  (((numeral 2) (numeral 2) (numeral 4)) ((numeral 0) (numeral 3) (numeral 0))
   ((numeral 1) (numeral 5) (numeral 5)) ((numeral 3) (numeral 3) (numeral 9))))

(define-learned (same m n)
  (((numeral 2) (numeral 2) yes) ((numeral 1) (numeral 3) no)
   ((numeral 0) (numeral 0) yes) ((numeral 5) (numeral 4) no)))

(define-learned (join a b)
  (("u" "v" (couple "u" "v")) (yes (numeral 2) (couple yes (numeral 2)))))

(define-learned (left p)
  (((couple "u" "v") "u") ((couple (numeral 2) no) (numeral 2))))

(define-learned (right p)
  (((couple "u" "v") "v") ((couple yes (numeral 3)) (numeral 3))))

;; The pair (i, i!) becomes (i + 1, (i + 1)!) until i is n. The model does every step.
(define-workflow factorial ((n int)) -> int
  (:model :provider "openai" :name "gpt-6.2-sol" :max-tokens 200 :max-history-tokens 2000)
  (when (or (< n 0) (> n 4)) (fail "n must be from 0 to 4"))
  (loop ((state (couple (numeral 0) (numeral 1)))) :max 5
    (let* ((parts (parallel (left state) (right state)))
           (is-done (same (fst parts) (numeral n))))
      (cond ((= is-done yes) (number-of (snd parts)))
            ((= is-done no)
             (let ((next (successor (fst parts))))
               (recur (join next (times next (snd parts))))))
            (else (fail (format "`{is-done}` is no Church boolean")))))))

(define-test each-step-is-given-the-result-of-the-one-before
  :run (factorial 2)
  :script ((:agent left :text (numeral 0)) (:agent right :text (numeral 1)) (:agent same :text no)
           (:agent successor :match (numeral 0) :text (numeral 1))
           (:agent times :text (numeral 1))
           (:agent join :text (couple (numeral 1) (numeral 1)))
           (:agent left :text (numeral 1)) (:agent right :text (numeral 1)) (:agent same :text no)
           (:agent successor :match (numeral 1) :text (numeral 2))
           (:agent times :match "λf.λx.f(f(x)) ; λf.λx.f(x)" :text (numeral 2))
           (:agent join :match "λf.λx.f(f(x)) ; λf.λx.f(f(x))" :text (couple (numeral 2) (numeral 2)))
           (:agent left :match (couple (numeral 2) (numeral 2)) :text (numeral 2))
           (:agent right :text (numeral 2))
           (:agent same :text yes))
  :expect (lambda (result) (= result 2)))

(define-test a-model-that-never-says-yes-still-ends
  :run (factorial 1)
  :script ((:text no :repeat #t))
  :expect-error ERR_LOOP_EXHAUSTED
  :expect (lambda (result trace) (= (get trace usage model_calls) (get trace bound model_calls))))
