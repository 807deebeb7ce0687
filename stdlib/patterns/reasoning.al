;; Chain of thought, voting or tree search, for problems where the first answer is often wrong.
;;
;; ```lisp
;; (defreasoning-agent solver :strategy (vote 3))
;; ```
;;
;; | `:strategy` | Does | Bound |
;; | --- | --- | --- |
;; | `steps` (the default), `cot`, `chain-of-thought` | A helper writes steps, which the agent checks before it answers | *H* + *A* |
;; | `(vote N)`, `vote`, `self-consistency` | The agent answers N times, by default 5. The last line that most answers share wins, or a typed answer's whole value | N × *A* |
;; | `(tree :depth D :breadth B :beam K)`, `tree`, `tot`, `tree-of-thought` | Each of K paths grows by up to B thoughts, D times, and the best K stay. The agent answers from the best. By default 3, 3 and 2 | D × K × (1 + B) × *H* + *A* |
;;
;; Events: `reasoning-steps`, `reasoning-vote`, `reasoning-tree`, and `reasoning-tool` for a tool
;; result's `reasoning`.

;; A helper writes the steps, and the agent checks them and answers.
(define-macro (by-steps agent next input)
  :with ((thinker (helper-agent (nth agent 1) "thinker"
                                "Reason about the task in short steps, each following from those before."
                                '(record (steps (list string))))))
  (let ((steps (get (insisting (draft (thinker input)) (not (empty? (get draft steps))) "give at least one step") steps)))
    (emit "reasoning-steps" steps)
    (briefed agent next input (format "Check these steps of reasoning, then answer: {steps}"))))

;; Answers agree when their last lines do, whatever the letter case or the full stop.
(define-macro (by-vote agent next input samples)
  (let* ((answers (map (lambda (_) (briefed agent next input
                                            (compute (if (setting agent :output)
                                                         "Think it through before you answer."
                                                         "Think it through, and end with the answer alone on the last line."))))
                       (range samples) :max samples))
         (ballot (lambda (answer)
                   (let ((line (string-downcase (string-trim (last (string-split (string-trim (string-append answer)) "\n"))))))
                     (if (string-suffix? line ".") (substring line 0 (- (length line) 1)) line))))
         (votes (lambda (answer) (length (filter (lambda (other) (= (ballot other) (ballot answer))) answers))))
         (winner (foldl (lambda (answer best) (if (> (votes answer) (votes best)) answer best)) (first answers) answers)))
    (emit "reasoning-vote" (record (ballots (map ballot answers)) (winner (ballot winner)) (votes (votes winner))))
    winner))

;; A beam search: each kept path grows by up to `breadth` thoughts, and the best `beam` are kept.
(define-macro (by-tree agent next input depth breadth beam)
  :with ((proposer (helper-agent (nth agent 1) "proposer"
                                 (format "Given the task and the thoughts so far, give 1 to {breadth} different thoughts that could come next.")
                                 '(record (thoughts (list string)))))
         (rater (helper-agent (nth agent 1) "rater"
                              "Score from 0 to 1 how likely these thoughts are to lead to a correct answer to the task."
                              '(record (score number)))))
  (let* ((grow (lambda (path grown)
                 (let ((offer (insisting (draft (proposer (record (task input) (thoughts path))))
                                         (<= 1 (length (get draft thoughts)) breadth) (format "give 1 to {} thoughts" breadth))))
                   (append grown (map (lambda (thought) (append path (list thought))) (get offer thoughts))))))
         (deepen (lambda (level paths)
                   (let* ((grown (foldl grow (cast (list (list string)) (list)) paths :max beam))
                          (costs (map (lambda (path) (- (get (rater (record (task input) (thoughts path))) score)))
                                      grown :max (* beam breadth)))
                          (best (take (sort grown costs) beam)))
                     (emit "reasoning-tree" (record (level level) (rated (length grown)) (kept best)))
                     best)))
         (paths (foldl deepen (cast (list (list string)) (list (list))) (range 1 (+ depth 1)) :max depth)))
    (briefed agent next input (format "Check these steps of reasoning, then answer: {}" (first paths)))))

(define-pattern reasoning
  :description "Reasons in explicit steps, by a vote among answers, or by a bounded tree search."
  :keys (:strategy (~or 'steps 'cot 'chain-of-thought
                        (~and voting (~or 'vote 'self-consistency ((~or 'vote 'self-consistency) samples:count)))
                        (~and searching (~or 'tree 'tot 'tree-of-thought 'tree-of-thoughts
                                             ('tree :depth depth:count = #f :breadth breadth:count = #f :beam beam:count = #f))))
         = steps)
  (:wrap
    (lambda (next input)
      (with-hooks (:after-result
                    (lambda (call)
                      (let ((told (field-of (get call result) reasoning any)))
                        (unless (null? told) (emit "reasoning-tool" (record (tool (get call tool)) (reasoning told)))))
                      (get call result)))
        (compute
          (cond (voting (template (by-vote agent next input (compute (or samples 5)))))
                (searching (template (by-tree agent next input (compute (or depth 3)) (compute (or breadth 3)) (compute (or beam 2)))))
                (else (template (by-steps agent next input)))))))))
