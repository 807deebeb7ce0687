(define-agent hello
  (:model :provider "openai" :temprature 0.2))
