;; The mock model echoes its input, so this needs no key.

(define-agent hello
  :description "Says back what it is told."
  (:model :provider "mock" :system-prompt "Repeat what the user says.")
  (:harness read-only))
