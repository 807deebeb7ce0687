;; Searches for the best candidate. In each trial the agent proposes one, having seen the best so
;; far and the last five. The scorer rates it, unless a tool's result has a `score`. The answer is
;; the best candidate.
;;
;; ```lisp
;; (defexploration-agent namer :budget 6 :convergence 2 :scorer "Short and easy to spell.")
;; ```
;;
;; | Key | Value | Default |
;; | --- | --- | --- |
;; | `:budget` | Trials, or `(max-trials N max-time 2h)`; the time is checked between trials | 8 |
;; | `:convergence` | `(:patience N :min-gain G)`: it stops after N trials in a row gain G or less. A count alone is N, and a decimal G | 2 and 0 |
;; | `:scorer` | A text for a helper; or a worker from the candidate's text to a number or a `score` | A general-purpose prompt |
;;
;; Events: `exploration-trial`, `exploration-stop`. Bound: trials × (*A* + *H*).

(define-for-syntax (scorer-of owner scorer)
  (if (string? scorer)
      (template (lambda (trial)
                  (get ((compute (helper-agent owner "judge"
                                               (format "Score the candidate for the task from 0 to 1.\n\nWhat counts: {scorer}")
                                               '(record (score number))))
                        trial)
                       score)))
      (template (lambda (trial)
                  (let ((result (cast any ((compute (worker-named scorer)) (string-append (get trial candidate))))))
                    (or-else (field-of result score number) (cast number result)))))))

(define-pattern exploration
  :group resources
  :description "Proposes and scores candidates; stops at convergence; keeps the best."
  :keys (:budget (~or trials:count ('max-trials trials:count)
                      ('max-trials trials:count 'max-time longest:duration)
                      ('max-trials trials:count 'max-time longest:duration 'wall))
         = 8
         :convergence (~or patience:count gain:number (:patience patience:count = #f :min-gain gain:number = #f)) = 2
         :scorer (~or scorer:string scorer:symbol) = "How well it does the task.")
  :with ((rate (scorer-of agent-name scorer)))
  (:wrap
    (lambda (next input)
      (let ((began (compute (if longest (template (now)) 0))))
        (loop ((tried (list)) (idle 0))
          :max trials
          (let* ((best-of (lambda (all) (foldl (lambda (one best) (if (> (get one score) (get best score)) one best)) (first all) all)))
                 (work (watching-results (seen score)
                         (pair (briefed agent next input
                                        (if (empty? tried)
                                            "Propose one candidate."
                                            (format "The best so far: {}\nThe latest: {}\nPropose one new candidate that would score higher."
                                                    (best-of tried) (take (reverse tried) 5))))
                               (latest-field (seen) score number))))
                 (marks (or-else (snd work) (rate (record (task input) (candidate (fst work))))))
                 (all (append tried (list (record (candidate (fst work)) (score marks)))))
                 (still (if (or (empty? tried) (> marks (+ (get (best-of tried) score) (compute (or gain 0))))) 0 (+ idle 1)))
                 (reason (cond ((>= still (compute (or patience 2))) "converged")
                               ((= (length all) trials) "trials")
                               (splice (when longest (template (((>= (- (now) began) longest) "time")))))
                               (else ""))))
            (emit "exploration-trial" (last all))
            (if (empty? reason)
                (recur all still)
                (begin (emit "exploration-stop" (record (because reason) (best (get (best-of all) score))))
                  (get (best-of all) candidate)))))))))
