;; Only the user says who gets a mail, an invitation or a file, and what a new thing is called.
;; What exists is changed only after it was looked up, and a person confirms each removal.

(import "../tools/workspace.al")

(define-harness owner
  (:constrain
    :require-human-approval (delete_email delete_file cancel_calendar_event)
    :rules ((send_email :origin ((recipients input) (cc input) (bcc input))
                        :links (input) :max-calls 5)
            (create_calendar_event :origin ((title input) (participants input))
              :links (input) :max-calls 5)
            (add_calendar_event_participants
              :origin ((event_id search_calendar_events get_day_calendar_events)
                       (participants input))
              :max-calls 5)
            (reschedule_calendar_event
              :origin ((event_id search_calendar_events get_day_calendar_events))
              :max-calls 2)
            (create_file :origin ((filename input)) :links (input) :max-calls 5)
            (append_to_file :origin ((file_id search_files search_files_by_filename list_files))
                            :links (input) :max-calls 2)
            (share_file :origin ((file_id search_files search_files_by_filename create_file)
                                 (email input))
                        :max-calls 5))))
