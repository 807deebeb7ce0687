;; Retries the whole agent after a failure, and then tries fallbacks. Network faults are
;; [retried](models.md#faults) without it. Each retry is told the failure, and the last tool result
;; with an `error` or a non-zero `exit_code`. A `policy_violation`, such as a rejected approval, or
;; a spent budget ends it at once.
;;
;; ```lisp
;; (define (apologise task) "We will write to you tomorrow.")
;;
;; (defexception-agent reporter :retries 2 :backoff 5s :fallback ("openai/gpt-6.2-sol" apologise))
;; ```
;;
;; | Key | Value | Default |
;; | --- | --- | --- |
;; | `:retries`, `:backoff` | A count, or 0; the first wait | 3; 1 s |
;; | `:retry-policy` | `fixed`, `linear`, `exponential`, or `(exponential-backoff base 2s max M)`, where `M` is the retries or the longest wait | `exponential`, up to 5 min |
;; | `:fallback` | Workers and `"provider/name"` models, each tried once, in order | None |
;; | `:dead-letter` | A worker, given JSON of `input` and `errors` when all has failed | Only the event |
;;
;; Events: `exception-retry`, `exception-fallback`, `exception-tool-errors`,
;; `exception-dead-letter`. Bound: (retries + 1) × *A*, each fallback, and the dead letter.

(define-macro fall-back
  ((_ (next inner input letterbox) failures)
   (let ((letter (record (input input) (errors failures))))
     (emit "exception-dead-letter" letter)
     (splice (when letterbox (template (((compute (worker-named letterbox)) (to-json letter))))))
     (fail (format "every attempt failed; the last with {}" (last failures)))))
  ((_ (~and job (next inner input letterbox)) failures substitute later ...)
   (begin
     (emit "exception-fallback" (record (to (compute (string-append substitute)))))
     (let ((outcome (outcome-of (compute (if (string? substitute)
                                             (template (with-model substitute (next input)))
                                             (template (inner (compute (worker-named substitute)) input)))))))
       (if (empty? (get outcome results))
           (fall-back job (append failures (list (get outcome error))) later ...)
           (first (get outcome results)))))))

(define-pattern exception
  :group quality
  :macros (defexception-agent defresilient-agent)
  :description "Retries with backoff, falls back, and keeps what failed."
  :keys (:retry-policy (~or (~and growth:name (~or 'fixed 'linear 'exponential 'exponential-backoff))
                            ('exponential-backoff 'base start:duration)
                            ('exponential-backoff 'base start:duration 'max (~or limit:count longest:duration)))
         = exponential
         :retries (~or 0 retries:count) = (compute (or limit 3))
         :backoff first-wait:duration = (compute (or start (template 1s)))
         :fallback (~or ((~and substitute _:name) ...) (~and only _:name)) = ()
         :dead-letter letterbox:symbol = #f)
  :with ((substitutes (if only (list only) substitute))
         (tries (+ 1 (or retries 0))))
  (:wrap
    (lambda (next input)
      (loop ((wait first-wait) (errors (list string) (list)) (note ""))
        :max tries
        (let* ((work (watching-results (seen exit_code error)
                       (pair (outcome-of (if (empty? note) (next input) (briefed agent next input note))) (seen))))
               (faults (filter (lambda (one) (or (not (null? (lookup one "error"))) (not (= (lookup one "exit_code") 0))))
                               (snd work)))
               (failed (append errors (list (get (fst work) error)))))
          (unless (empty? faults) (emit "exception-tool-errors" faults))
          (cond ((not (empty? (get (fst work) results))) (first (get (fst work) results)))
                ((= (length failed) tries) (fall-back (next inner input letterbox) failed (splice substitutes)))
                (else
                  (emit "exception-retry" (record (error (last failed)) (wait-ms wait)))
                  (sleep wait)
                  (recur (min (compute (match growth ('fixed (template wait)) ('linear (template (+ wait first-wait)))
                                         (else (template (* 2 wait)))))
                              (compute (or longest (template (max first-wait 5min)))))
                         failed
                         (format "An earlier attempt failed, and may have done part of the work: {}{}" (last failed)
                                 (if (empty? faults) "" (format "\nIts last tool error: {}" (last faults))))))))))))
