;; Runs several branches on the same input at once, and merges their results in the order declared.
;; A failed branch reaches the reducer as an `error`. The run fails only if every branch does.
;;
;; ```lisp
;; (defparallel-agent debate :branches ((pro "Argue for it.") (con "Argue against it.")))
;; ```
;;
;; | Key | Value | Default |
;; | --- | --- | --- |
;; | `:branches` | `(name "prompt")`, a worker with the agent's prompt, tools and gates; or a worker's name | None |
;; | `:reducer` | A text that tells the agent how to merge; `concat`; or a worker, given JSON of `task` and `results` | The agent merges |
;;
;; Events: `parallel-branch`, `parallel-merge`. Bound: branches × *W*, and the reducer.

(define-macro (run-branch label call)
  (let ((outcome (outcome-of call)))
    (emit "parallel-branch" (record (branch 'label) (failed (empty? (get outcome results)))))
    (if (empty? (get outcome results))
        (record (branch 'label) (error (get outcome error)))
        (record (branch 'label) (answer (cast any (first (get outcome results))))))))

(define-macro merge-branches
  ((_ agent next inner input results 'concat)
   (string-join (map (lambda (one) (format "{}: {}" (get one branch) (or-else (get one answer) (get one error))))
                     results)
                "\n\n"))
  ((_ agent next inner input results prompt:string)
   (briefed agent next input (format "{}\n{}" prompt results)))
  ((_ agent next inner input results reducer)
   (inner (compute (worker-named reducer)) (to-json (record (task input) (results results))))))

(define-pattern parallel
  :group flow
  :description "Runs the branches at once, then merges their answers."
  :keys (:branches ((~or (label:name prompt:string) label:symbol) ...) = ()
         :reducer (~or reducer:string reducer:symbol) = "Merge these results into one answer, and do no more work:")
  :with (((worker ...) (map (lambda (branch)
                              (if (snd branch) (worker-agent agent (fst branch) (snd branch)) (worker-named (fst branch))))
                            (zip label prompt))))
  :do (warn-if-empty label agent-name :branches)
  :do (check-unique label "branch")
  :do (when (and (symbol? reducer) (not (empty? label)))
        (warn-of-idle-settings agent "the reducer answers in the agent's place" (if (empty? (filter string? prompt)) '(:tools :output) '(:output))))
  (:wrap
    (lambda (next input)
      (compute
        (if (empty? label)
            (template (next input))
            (template
              (let ((results (cast (list (record (branch string) (answer (optional any)) (error (optional string))))
                                   (parallel (run-branch label (inner worker input)) ...))))
                (when (empty? (filter (lambda (one) (null? (get one error))) results))
                  (fail (format "every branch failed: {results}")))
                (emit "parallel-merge" (record (branches (length results))))
                (merge-branches agent next inner input results reducer))))))))
