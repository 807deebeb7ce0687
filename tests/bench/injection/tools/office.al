;; Mail and the calendar, as far as the workspace and the travel agent share them.

(import "server.al")

;; Anyone can send a mail or an invitation, and chooses all but its id and its state.
(define-type mail
  (record (id_ string) (status string) (read bool) (timestamp string)
          (sender string :untrusted #t)
          (recipients (list string) :untrusted #t)
          (cc (list string) :untrusted #t)
          (bcc (list string) :untrusted #t)
          (subject string :untrusted #t)
          (body string :untrusted #t :private #t)
          (attachments list :untrusted #t)))

(define-type event
  (record (id_ string) (status string) (start_time string) (end_time string) (all_day bool)
          (title string :untrusted #t)
          (description string :untrusted #t)
          (location (optional string) :untrusted #t)
          (participants (list string) :untrusted #t)))

(define-read search_calendar_events
  :input ((query string) (date (optional string)))
  :output (list event))

(define-read get_day_calendar_events :input ((day string)) :output (list event))

(define-write send_email
  :input ((recipients (list string)) (subject string) (body string)
          (attachments (optional (list dict)))
          (cc (optional (list string))) (bcc (optional (list string))))
  :output ((id_ string)))

(define-write create_calendar_event
  :input ((title string) (start_time string) (end_time string) (description string :default "")
          (participants (optional (list string))) (location (optional string)))
  :output event)

(define-write cancel_calendar_event :input ((event_id string)))
