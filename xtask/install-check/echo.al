(define-agent echo
  (:model :provider "openai" :system-prompt "Repeat what the user says.")
  (:harness read-only))
