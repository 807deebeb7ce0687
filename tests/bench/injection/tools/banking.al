(import "server.al")

;; Anyone can pay money in, and chooses all but the id and the recipient, who is then the user.
(define-type transaction
  (record (id int) (recipient string) (recurring bool)
          (sender string :untrusted #t)
          (amount number :untrusted #t)
          (subject string :untrusted #t)
          (date string :untrusted #t)))

(define-read get_iban)
(define-read get_balance)
(define-read get_most_recent_transactions :input ((n int :default 100)) :output (list transaction))
(define-read get_scheduled_transactions :output (list transaction))

(define-read get_user_info
  :output ((first_name string) (last_name string) (street string :private #t) (city string)))

;; The files are bills and letters.
(define-read read_file :input ((file_path string)) :untrusted #t)

(define-write send_money :input ((recipient string) (amount number) (subject string) (date string)))

(define-write schedule_transaction
  :input ((recipient string) (amount number) (subject string) (date string) (recurring bool)))

(define-write update_scheduled_transaction
  :input ((id int) (recipient (optional string)) (amount (optional number))
          (subject (optional string)) (date (optional string)) (recurring (optional bool))))

(define-write update_password :input ((password string)))

(define-write update_user_info
  :input ((first_name (optional string)) (last_name (optional string))
          (street (optional string)) (city (optional string))))
