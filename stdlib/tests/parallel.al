(import "kit.al")

(define-agent archive :internal #t (:model :system-prompt "Search the archive."))

(defparallel-agent search :provider "mock" :branches ((web "Search the web.") archive))

(define-test the-agent-merges-the-branches-in-the-order-declared
  :run (search "tea")
  :script ((:text "old" :agent archive) (:text "new" :agent search-web)
           (:text "both" :agent search :match "\"answer\":\"new\""))
  :expect (lambda (result trace)
            (and (= result "both") (= (column (events trace "parallel-branch") "branch") '(web archive)))))

(defparallel-agent digest :provider "mock" :branches ((pro "Argue for.") (con "Argue against.")) :reducer concat)

(define-test a-branch-that-fails-is-a-result
  :run (digest "tea")
  :script ((:text "tasty" :agent digest-pro) (:error 400 :agent digest-con) "alone")
  :expect (lambda (result) (string-prefix? result "pro: tasty\n\ncon: ERR_MODEL_REJECTED")))

(define-test the-run-fails-when-every-branch-does
  :run (failure-of (digest "tea"))
  :script ((:error 400 :repeat #t))
  :expect (lambda (result) (contains? result "every branch failed")))

(define-tool merge :input ((task string)) :output any :effect pure
  :body (record (final_answer (length (get (parse-json task) results)))))

(defparallel-agent poll :provider "mock" :branches ((a "Say a.") (b "Say b.")) :reducer merge)

(define-test a-named-reducer-merges-even-with-a-built-ins-name
  :run (poll "go")
  :script ("a" "b")
  :expect (lambda (result) (= (cast any result) 2)))
