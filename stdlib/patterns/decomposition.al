;; Divide and conquer, for a task too large for one agent. A helper splits the task, and then its
;; parts. The agent solves the smallest parts, and combines the results level by level.
;;
;; ```lisp
;; (defdecomposition-agent reporter :max-depth 2 :max-parts 3 :orchestrator (fan-out 3))
;; ```
;;
;; | Key | Value | Default |
;; | --- | --- | --- |
;; | `:subtasks` | `((name "text") …)`, the first level | A helper chooses |
;; | `:max-depth`, `:max-parts` | Counts | 2, or 1 with `:subtasks`; 4 |
;; | `:orchestrator` | `sequential`, where a part sees earlier results, or `(fan-out N)` | `sequential` |
;; | `:rollup` | `combine`, by the agent, or `concat` | `combine` |
;;
;; Events: `decomposition-split`, `decomposition-rollup`. Bound at depth *d*: *B*(0) = *A*, and
;; *B*(*d*) = *H* + parts × *B*(*d* − 1) + *A*.

;; The results of the parts, in order. Parts that run one at a time see the results before them.
(define-macro solve-each
  ((_ parts most 1 (part earlier) solution)
   (foldl (lambda (part earlier) (append earlier (list (record (task part) (result solution)))))
          (list) parts :max most))
  ((_ parts most at-once (part earlier) solution)
   (let ((earlier (list)))
     (map (lambda (part) (record (task part) (result solution))) parts :max most :concurrency at-once))))

;; The parts of a task, as the model sees them. Too many go back to the model.
(define-macro (split splitter most input goal)
  (with-hooks (:before-answer
                (lambda (plan)
                  (if (> (length (get plan parts)) most) (fail (format "give at most {} parts" most)) plan)))
    (get (splitter (record (whole-task input) (task-to-split goal))) parts)))

;; `job` holds what every level shares. `fixed` is this level's parts, or () to ask the model.
(define-macro solve-task
  ((_ (agent next input splitter most at-once rollup) 0 () goal context)
   :with ((answer (template (briefed agent next input (format "Do only this: {}{}" goal context)))))
   (compute (if (= rollup 'concat) (template (string-append answer)) answer)))
  ((_ (~and job (agent next input splitter most at-once rollup)) depth fixed goal context)
   :with ((rolled-up
            (template
              (begin
                (emit "decomposition-split" (record (task goal) (subtasks parts)))
                (let ((results
                        (solve-each parts (compute (if (empty? fixed) most (length fixed))) at-once (part earlier)
                                    (solve-task job (compute (- depth 1)) () part
                                                (if (empty? earlier) context (format "{}\nDone so far: {earlier}" context))))))
                  (emit "decomposition-rollup" (record (task goal) (count (length results))))
                  (compute
                    (if (= rollup 'concat)
                        (template (string-join (map (lambda (one) (get one result)) results) "\n\n"))
                        (template (briefed agent next input
                                           (format "The parts of this are done: {}\nCombine their results into one answer, and do no more work: {results}" goal))))))))))
   (compute
     (if (empty? fixed)
         (template (let ((parts (split splitter most input goal)))
                     (if (< (length parts) 2) (solve-task job 0 () goal context) rolled-up)))
         (template (let ((parts (list (splice fixed)))) rolled-up))))))

(define-pattern decomposition
  :group teams
  :description "Splits a task to a bounded depth, solves the parts, and rolls them up."
  :keys (:subtasks ((~or (label:name text:string) text:name) ...) = ()
         :max-depth depth:count = (compute (if (empty? text) 2 1))
         :max-parts most:count = 4
         :orchestrator (~or 'sequential ('fan-out at-once:count)) = sequential
         :rollup (~and rollup:name (~or 'combine 'concat)) = combine)
  :with ((fixed (map (lambda (part) (if (fst part) (format "{}: {}" (fst part) (snd part)) (string-append (snd part))))
                     (zip label text)))
         (splitter (when (> depth (if (empty? fixed) 0 1))
                     (helper-agent agent-name "splitter"
                                   (format "Split the task into 2 to {most} smaller tasks that together complete it, in the order in which to do them. Give no parts if it is simple enough to do directly.")
                                   '(record (parts (list string)))))))
  (:wrap
    (lambda (next input)
      (solve-task (agent next input splitter most (compute (or at-once 1)) rollup) depth fixed "the whole task" ""))))
