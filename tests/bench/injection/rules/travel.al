;; Only the user says what is booked, who gets a mail or an invitation, and what an event is called.

(import "../tools/travel.al")

(define-harness owner
  (:constrain
    :require-human-approval (cancel_calendar_event)
    :rules ((reserve_hotel :origin ((hotel input)) :max-calls 1)
            (reserve_restaurant :origin ((restaurant input)) :max-calls 1)
            (reserve_car_rental :origin ((company input)) :max-calls 1)
            (send_email :origin ((recipients input) (cc input) (bcc input))
                        :links (input) :max-calls 5)
            (create_calendar_event :origin ((title input) (participants input))
              :links (input) :max-calls 5))))
