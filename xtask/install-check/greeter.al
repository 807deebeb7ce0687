(import "greeting.al")

(define-tool shout :input ((text string)) :output string :effect pure)

(define-workflow greet ((name string)) -> string
  (format "{greeting}, {}" (shout name)))
