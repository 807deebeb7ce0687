(define-agent hello
  (:model :provider "openai"
