(define-agent a
  :input ((photo image) (text string) (text int))
  (:model :provider "deepseek" :temperature 3 :max-tokens 0 :extra-body (record (max_tokens 9)))
  (:model :name "gpt-6-luna")
  (:tools read-fiel (import-builtin grep grep))
  (:harness :allow (bash) :budget (:usd -1) (:verify :reviewer-agent nobody)))
