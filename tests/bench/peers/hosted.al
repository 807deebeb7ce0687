(define-tool read-file :description "Read a text file." :input ((path string)) :output string
  :effect read)

(define-agent reader
  (:model :provider "openai" :name "gpt-5.2"
          :system-prompt "Read each note that you are asked to, then say done.")
  (:tools read-file)
  (:harness :max-turns 1000))
