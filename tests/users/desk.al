(define-tool orders :effect read :output string :show #t
  :input ((status string) (customer string))
  :fix ((customer (get deps customer)))
  :command ("echo" "a kettle"))

(define-tool risk :effect read :output string :input ((word string)) :command ("echo" "score 93"))

(define-tool refund :output string
  :input ((amount int) (note string))
  :command ("sh" "-c" "cat >> paid; echo >> paid; echo Paid."))

(define-agent support
  :input string
  :deps ((customer string))
  (:model :provider "openai" :name "puppet" :price (:input 1 :output 1) :system-prompt "You help.")
  (:tools orders risk refund)
  (:context :memory-policy (:markdown-fs "notes" :auto-append #t))
  (:harness :max-turns 3
    (:constrain :require-human-approval ((refund :by user :when (< amount 100))
                                         (refund :when (> amount 50)))
                :rules ((refund :max-total (amount 1000))))))

(define-workflow keep ((text string))
  (with-memory "kept" :per-user #t
    (let ((before (recall "text")))
      (remember "text" text)
      before)))

(define-workflow survey ((topic string))
  (list (ask-human (string-append "How was the " topic "?") :by user)
        (ask-human (string-append "Is the " topic " a fraud?") :output bool)))
