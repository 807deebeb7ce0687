;; The agent drafts, a critic reviews, and the agent revises, until the critic approves. The critic
;; also sees what the tools last reported, so a draft cannot talk its way past a failing test.

(define-pattern reflect
  :group quality
  :description "Drafts, criticises and revises until the critic approves."
  :keys (:critic (~or critic:string critic:symbol) = "Errors, gaps, and claims with no support."
         :max-retries (~or 0 retries:count) = 3)
  :with ((review (critic-of agent-name "critic" critic))
         (drafts (+ 1 (or retries 0))))
  (:wrap
    (lambda (next input)
      (loop ((number 1) (note "A critic will review your answer."))
        :max drafts
        (let* ((work (watching-results (seen exit_code stdout stderr error reviewer)
                       (pair (briefed agent next input note) (reverse (take (reverse (seen)) 3)))))
               (verdict (review (record (task input) (answer (fst work)) (last-tool-results (snd work))))))
          (emit "reflect-review" (merge verdict (record (draft number))))
          (cond ((get verdict approved) (fst work))
                ((= number drafts) (fail (format "the critic approved none of {number} drafts: {verdict.feedback}")))
                (else (recur (+ number 1)
                             (format "Your last draft: {}\nRevise it. The critic says: {verdict.feedback}" (fst work))))))))))
