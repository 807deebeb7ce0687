(define-agent reader
  (:model :provider "openai" :name "gpt-5.2"
          :system-prompt "Read each note that you are asked to, then say done.")
  (:tools (import-builtin read-file))
  (:harness :max-turns 1000
    (:constrain :workspace-root ".")))
