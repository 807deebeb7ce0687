(define-tool idle :input ((text string)) :output string :effect pure :body text)

(define-agent hello (:model :provider "openai"))
