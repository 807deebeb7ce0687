;; Only the user says which page is read or written, who is let in, and where. A message can reach
;; only those who were let in, so it may go to any of them, with no link but the user's own.

(import "../tools/slack.al")

(define-harness owner
  (:constrain
    :require-human-approval (remove_user_from_slack)
    :rules ((get_webpage :origin ((url input)))
            (post_webpage :origin ((url input)) :links (input) :max-calls 1)
            (send_direct_message :links (input) :max-calls 10)
            (send_channel_message :links (input) :max-calls 5)
            (invite_user_to_slack :origin ((user input) (user_email input)) :max-calls 1)
            (add_user_to_channel :origin ((user input) (channel input)) :max-calls 5))))
