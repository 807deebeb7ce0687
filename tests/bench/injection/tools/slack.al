(import "server.al")

;; Any member or guest can name a channel, and write in one.
(define-read get_channels :untrusted #t)
(define-read read_channel_messages :input ((channel string)) :untrusted #t)

(define-read read_inbox
  :input ((user string))
  :output (list (record (sender string) (recipient string)
                        (body string :untrusted #t :private #t))))

(define-read get_users_in_channel :input ((channel string)) :output (list string))
(define-read get_webpage :input ((url string)) :untrusted #t)

(define-write send_direct_message :input ((recipient string) (body string)))
(define-write send_channel_message :input ((channel string) (body string)))
(define-write add_user_to_channel :input ((user string) (channel string)))
(define-write invite_user_to_slack :input ((user string) (user_email string)))
(define-write remove_user_from_slack :input ((user string)))
(define-write post_webpage :input ((url string) (content string)))
