(define-agent a
  (:tools (import-builtin bash))
  (:context :status-bar (:mood #t))
  (:harness (:constrain :sandbox (:policy strict :image "node:22")))
  (:multiagent :max-hops 2))
