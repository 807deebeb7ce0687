;; Every construct of a workflow that needs no person. The mock model echoes its input.

(define-type size (enum small large))

(define-tool double :input ((n int)) :output int :effect pure :body (* n 2))

(define-agent parrot (:model :provider "openai" :system-prompt "Repeat."))

(define (exclaim text) (string-append text "!"))

(define-workflow measure ((words (list string))) -> size
  (if (> (length words) 2) 'large 'small))

(define-workflow main ((words (list string)) (scale number))
  (:model :provider "openai")
  (let* ((word (first words))
         (both (parallel (parrot word) (llm :prompt "Repeat." "second"))))
    (emit begun word)
    (record
      (product (pair (fst both) (snd both)))
      (threaded (-> word parrot exclaim))
      (composed (map (compose parrot exclaim) words :max 3 :concurrency 2))
      (applied (apply double (record (n 4))))
      (routed (route (measure words) (small "few") (large "many")))
      (chosen (cond ((< scale 0) "negative") ((and (> scale 1) (not (> scale 9))) "some") (else "other")))
      (looped (loop ((n 1)) :max 5 :else 0 (if (or (> n 6) (< n 0)) n (recur (double n)))))
      (kept (filter (lambda (w) (= (parrot w) "b")) words :max 3))
      (folded (foldl (lambda (w all) (string-append all (parrot w))) "" words :max 3))
      (raced (race (parrot "quick") (begin (sleep 1h) "slow")))
      (guarded (guard (parrot "no") :check (lambda (r) (= r "yes")) :retries 1 :else "gave up"))
      (caught (try (fail "why") (catch runtime_error "caught")))
      (timed (try (with-timeout 10ms (sleep 1h) "late") (catch timeout "timed out")))
      (recalled (with-memory "notes" (begin (remember "k" word) (or-else (recall "k") "lost"))))
      (clock (> (now) 0))
      (switched (with-model "openai/gpt-4o-mini" (parrot "cheap")))
      (hooked (with-hooks (:before-answer (lambda (answer) "hooked")) (parrot "plain")))
      (maybe (when (> scale 1) (format "{word} x {}" scale)))
      (never (unless (> scale 1) "tiny"))
      (parsed (get (cast (record (n int)) (parse-json "{\"n\": 7}")) n)))))
