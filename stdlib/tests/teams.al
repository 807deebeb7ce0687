(define-agent alice :description "Proposes.")
(define-agent bob :description "Objects.")
(define-agent chair)

(define (speakers said) (map (lambda (one) (get one speaker)) said))

(define-test members-speak-in-turn-and-hear-one-another
  :run (group-chat (alice bob) :max-rounds 3 "Plan a picnic.")
  :script ((:agent alice :text "Sunday.") (:agent bob :match "alice: Sunday." :text "It rains.")
           (:agent alice :match "bob: It rains." :text "Monday."))
  :expect (lambda (said) (and (= (speakers said) (list "alice" "bob" "alice"))
                              (= (get (last said) text) "Monday."))))

(define until-agreed
  (group-chat (alice bob) :max-rounds 10 :until (lambda (said) (contains? (get (last said) text) "Agreed"))))

(define-test a-chat-ends-when-its-test-holds
  :run (until-agreed "Plan a picnic.")
  :script ((:text "Sunday.") (:text "Agreed."))
  :expect (lambda (said) (= (length said) 2)))

(define-test a-model-that-names-no-member-is-corrected
  :run (group-chat (alice bob) :scheduler model :max-rounds 1 "Plan a picnic.")
  :script ((:match "- bob: Objects." :answer (record (next "carol")))
           (:answer (record (next "bob"))) (:agent bob :text "No."))
  :expect (lambda (said) (= (speakers said) (list "bob"))))

(define-test an-agent-that-names-no-member-is-corrected
  :run (group-chat (alice bob) :scheduler chair :max-rounds 1 "Plan a picnic.")
  :script ((:agent chair :text "carol") (:agent chair :match "one of: alice, bob" :text "bob\n")
           (:agent bob :text "No."))
  :expect (lambda (said) (= (speakers said) (list "bob"))))

(define-test a-function-picks-the-speaker
  :run (group-chat (alice bob) :scheduler (lambda (said) (if (< (length said) 2) 'bob 'alice))
                               :max-rounds 3 "Plan a picnic.")
  :script ((:text "…" :repeat #t))
  :expect (lambda (said) (= (speakers said) (list "bob" "bob" "alice"))))

(define (addressee text) (if (contains? text "ask bob") 'bob 'alice))

(define-test a-task-is-handed-on-until-it-stays
  :run (handoff addressee (alice bob) :max-hops 4 "Please ask bob.")
  :script ((:agent bob :text "Not mine.") (:agent alice :match "bob said: Not mine." :text "Done."))
  :expect (lambda (answer) (= answer "Done.")))

(define-test a-task-that-goes-back-and-forth-stops-at-the-limit
  :run (try (handoff addressee (alice bob) :max-hops 5 "Help.") (catch (any error) (get error message)))
  :script ((:agent alice :text "ask bob" :repeat #t) (:agent bob :text "Not mine." :repeat #t))
  :expect (lambda (result trace) (and (contains? result "after 5 hops") (= (get trace usage model_calls) 5))))

(define-agent panel
  :output ((verdict bool))
  (:multiagent :topology peer :max-rounds 2
               :workers ((scoped-worker optimist) (scoped-worker pessimist))))

(define-test peers-talk-and-a-failure-is-one-of-their-messages
  :run (panel "Will it work?")
  :script ((:agent optimist :error 400)
           (:agent pessimist :match "optimist: (failed with ERR_MODEL_REJECTED)" :text "No.")
           (:agent panel :match "pessimist: No." :answer (record (verdict #f))))
  :expect (lambda (result) (not (get result verdict))))

(define-agent desk
  :input ((question string))
  (:multiagent :topology decentralised :workers (alice bob)))

(define-test decentralised-workers-hand-the-task-on
  :run (desk "Why was I charged?")
  :script ((:answer (record (next "alice"))) (:agent alice :text "That is for bob.")
           (:answer (record (next "bob"))) (:agent bob :text "A late fee.")
           (:answer (record (next "done"))) (:agent desk :match "A late fee." :text "It was a late fee."))
  :expect (lambda (answer) (= answer "It was a late fee.")))
