(import "kit.al")

(deftopic-model-agent news :provider "mock" :topics (tech sport) :threshold 0.6)

(define (guess topic confidence) (record (topic topic) (confidence confidence)))

(define-test it-groups-the-items-and-handles-each-group-once
  :run (news "chips\r\n\r\ntennis\r\nrobots\r\nrain")
  :script ((:answer (guess "tech" 0.9)) (:answer (guess "golf" 1)) (:answer (guess "sport" 0.6))
           (:answer (guess "tech" 1)) (:answer (guess "sport" 0.5))
           (:text "T" :match "[\"chips\",\"robots\"]") (:text "S" :match "tennis") (:text "O" :match "rain"))
  :expect (lambda (result)
            (= result (list (record (topic "tech") (items '(chips robots)) (answer "T"))
                            (record (topic "sport") (items '(tennis)) (answer "S"))
                            (record (topic "other") (items '(rain)) (answer "O"))))))

(define (count-items group) (length (cast (list any) (get (parse-json group) items))))

(deftopic-model-agent sorter :provider "mock" :input ((notes (list string))) :processor count-items)

(define-test it-finds-its-own-topics-and-a-processor-takes-each-group
  :run (sorter (list "milk" "eggs"))
  :script ((:answer (guess "food" 1)) (:answer (guess "food" 1) :match "[\"food\"]"))
  :expect (lambda (result) (= result (list (record (topic "food") (items '(milk eggs)) (answer 2))))))
