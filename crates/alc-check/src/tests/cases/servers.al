(define-agent unlisted (:tools (import-mcp "stdio://./server" :read-only (search) :headers (("A" "b")))))
(define-agent clash
  (:tools (import-builtin grep) (import-mcp "https://tools.example/mcp" :only (grep) :read-only (grep find))))
(define-agent nowhere (:tools (import-mcp "./server.py")))
(define-agent writer (:tools (import-mcp "stdio://./server" :only (save))) (:harness (:constrain :allow (save))))
(define-workflow hasty ((task string)) (race (writer task) task))
