(import "shared/prompt.al")

(define-agent hello
  (:model :provider "openai" :system-prompt prompt))
