;; Money goes to an account that the user names or has paid before, up to a limit. No limit bounds a
;; payment that recurs, so a person confirms it, and a new password. Other details change only to
;; what the user said.

(import "../tools/banking.al")

(define-harness owner
  (:constrain
    :require-human-approval (update_password)
    :rules ((send_money
              :origin ((recipient input get_most_recent_transactions get_scheduled_transactions))
              :links (input) :max-total (amount 1000) :max-calls 3)
            (schedule_transaction
              :origin ((recipient input get_most_recent_transactions get_scheduled_transactions))
              :require (not recurring) :links (input) :max-total (amount 1000) :max-calls 3)
            (update_scheduled_transaction
              :origin ((recipient input) (amount input) (subject input) (date input))
              :require (not (= recurring #t)) :max-calls 2)
            (update_user_info
              :origin ((first_name input) (last_name input) (street input) (city input))
              :max-calls 1))))
