(define-agent boss
  (:harness (:constrain :require-human-approval (peek)))
  (:multiagent :topology judge-driven :workers
    ((scoped-worker one (:tools grep (define-tool peek :effect read)))
     (scoped-worker two (:tools grep (define-tool peek :effect read)))
     (scoped-worker three (:tools write-file)))))
