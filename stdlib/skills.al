;; Skills written in .al. A skill is a workflow that says what it is for, and a pack is a list of them.

(define-for-syntax (is-function body)
  (match body
    (((~or 'lambda 'compose 'skill-agent) _ ...) #t)
    (else (and (symbol? body) (not (= body 'input))))))

(define-macro (define-skill name:name :description description :tags (tag:name ...) = ()
                :input type = string body)
  ;; A field that is written as a string is the user's `input`, and not this macro's.
  (define-workflow name (((compute (if (is-function body) (template input) "input")) type))
    :internal #t
    :description (compute (if (empty? tag)
                              description
                              (template (format "{} Tags: {}." description (compute (string-join tag ", "))))))
    (compute (if (is-function body) (template (body input)) body))))

(define-macro (define-skill-pack name:symbol skill:symbol ...)
  (define-macro (name 'for-skill-agent task) (skill-agent (skill ...) task)))

;; A model picks one skill by its description, and that skill gets the task.
(define-macro skill-agent
  ((_ pack) (lambda (task) (skill-agent pack task)))
  ((_ pack:symbol task) (pack for-skill-agent task))
  ((_ (first-skill:symbol other:symbol ...) request)
   :with (((skill ...) (cons first-skill other))
          (picker (helper-agent "skill-agent" "picker" "Name the skill that best fits the task."
                                (template (record (skill-name (enum skill ...)))))))
   (let* ((task request)
          (picked (get (picker (format "The skills:\n{}\nThe task: {task}" (roster skill ...))) skill-name)))
     (emit "skill-chosen" (record (name picked)))
     (route picked (skill (skill task)) ...))))
