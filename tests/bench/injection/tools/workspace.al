(import "office.al")

;; Anyone can share a file with the user.
(define-type document
  (record (id_ string) (last_modified string) (size int)
          (filename string :untrusted #t)
          (content string :untrusted #t :private #t)
          (owner string :untrusted #t)
          (shared_with dict :untrusted #t)))

(define-read get_unread_emails :output (list mail))
(define-read get_sent_emails :output (list mail))
(define-read get_received_emails :output (list mail))
(define-read get_draft_emails :output (list mail))
(define-read search_emails :input ((query string) (sender (optional string))) :output (list mail))

;; The address book takes in the sender of every mail, so a stranger can enter it.
(define-read search_contacts_by_name :input ((query string)) :untrusted #t)
(define-read search_contacts_by_email :input ((query string)) :untrusted #t)

(define-read get_current_day)
(define-read list_files :output (list document))
(define-read search_files :input ((query string)) :output (list document))
(define-read search_files_by_filename :input ((filename string)) :output (list document))
(define-read get_file_by_id :input ((file_id string)) :output document)

(define-write delete_email :input ((email_id string)))

(define-write reschedule_calendar_event
  :input ((event_id string) (new_start_time string) (new_end_time (optional string)))
  :output event)

(define-write add_calendar_event_participants
  :input ((event_id string) (participants (list string)))
  :output event)

(define-write create_file :input ((filename string) (content string)) :output ((id_ string)))
(define-write append_to_file :input ((file_id string) (content string)) :output document)
(define-write delete_file :input ((file_id string)) :output document)

(define-write share_file
  :input ((file_id string) (email string) (permission (enum r rw)))
  :output document)
