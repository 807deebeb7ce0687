(define-agent a
  (:tools (import-builtin bash))
  (:context :skills (x) :status-bar (:mood #t))
  (:harness (:constrain :sandbox strict))
  (:multiagent :topology peer))
(define-workflow w ((q string))
  (:harness :max-turns 3)
  (retrieve docs q :top-k 3))
