(define-skill count-words :description "Counts words." :tags (text numbers)
  (format "{} words" (length (string-split input))))

(define-skill shout :description "Makes text loud." (lambda (text) (string-upcase text)))

(define-skill-pack text-tools count-words shout)

(define-workflow main ((task string)) ((skill-agent text-tools) task))

(define-test a-model-picks-a-skill-by-its-description-and-is-corrected
  :run (main "one two three")
  :script ((:match "- count-words: Counts words. Tags: text, numbers." :answer (record (skill-name "whisper")))
           (:answer (record (skill-name "count-words"))))
  :expect (lambda (result) (= result "3 words")))

(define-test skills-compose
  :run ((compose count-words shout) "one two")
  :expect (lambda (result) (= result "2 WORDS")))
