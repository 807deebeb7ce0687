;; Short ways to write an agent.

(define-macro (defmemory-agent name path:string window:count block ...)
  (define-agent name block ...
    (:context :memory-policy (:markdown-fs path)
              :compression (compute (name-append "rolling-summary-window-" window)))))

(define-macro (defmultiagent name topology:name worker ...)
  (define-agent name (:multiagent :topology topology :workers (worker ...))))
