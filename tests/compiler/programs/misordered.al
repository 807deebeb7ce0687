(define-agent hello
  (:context :status-bar (:step-count #t))
  (:model :provider "openai"))
