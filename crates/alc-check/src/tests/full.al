(define-type grade (enum pass fail))
(define-type finding (record (grade grade "The outcome") (notes (list string))))
(define limit (* 2 3))

(define-tool file-report
  :description "File a report."
  :input ((title string) (grade grade))
  :output ((id int))
  :compensate withdraw
  :http (:url "https://reports.example/{deps.site}/new?title={title}"
         :headers (("Authorization" "Bearer {secret.REPORTS}") ("Idempotency-Key" "{call.key}"))
         :body (record (grade grade))))
(define-tool withdraw :input ((id int)) :command ("./withdraw" "{id}") :env ((TOKEN "{secret.REPORTS}")))

(define-harness careful :max-turns limit
  (:constrain :workspace-root "." :forbidden-commands ("rm -rf")))

(define-agent inspector
  :input ((room string)) :output finding :deps ((site string))
  :user-prompt "Inspect {room}."
  (:model :provider "anthropic" :name "claude-haiku-4-5" :temperature 0.2 :fallback ("openai/gpt-6-luna")
          :price (:input 1 :output 2) :system-prompt "You inspect rooms."
          :examples (("hall" (record (grade 'pass) (notes (list))))))
  (:tools (import-builtin read-file edit-file bash) file-report)
  (:context :status-bar (:step-count #t :custom ((shift "night"))))
  (:harness careful :budget (:usd 0.5 :calls 20)
    (:constrain :forbidden-commands ("sudo")
                :require-human-approval ((file-report :when (= grade 'fail))))
    (:verify :test-runner "make check" :reviewer-agent judge)
    (:correct :on-failure fallback-model))
  (:multiagent :topology judge-driven
    :workers ((scoped-worker judge (:harness (:verify :reviewer-agent judge)))
              (scoped-worker scout (:tools grep)))))

(define-agent polite
  :input ((text string))
  (:tools calculator)
  (:harness :budget (:calls 4))
  (:wrap (lambda (next input)
           (with-hooks (:before-tool (lambda (call) (= (get call tool) "calculator")))
             (record (sum (calculator "1+1")) (answer (next input)))))))

(define (failed? finding) (= (get finding grade) 'fail))

(define-workflow main ((rooms (list string))) -> string
  (let* ((findings (map inspector rooms :max limit :concurrency 2))
         (bad (filter failed? findings))
         (both (parallel (polite "hello") (with-model "openai/gpt-6-luna" (llm :prompt "Count." :output int bad)))))
    (emit counted (snd both))
    (try (with-timeout 30s
           (guard (ask-human "Proceed?") :check (lambda (a) (not (empty? a))) :retries 1 :else "no"))
         (catch (timeout error) (get error message)))))

(define-test inspects
  :run (inspector "hall")
  :deps (record (site "north"))
  :script ((:tool file-report :args (record (title "t") (grade 'pass)) :agent inspector)
           (:error 429)
           (:answer (record (grade 'pass) (notes (list))) :repeat #t))
  :stubs ((file-report (lambda (args) (record (id (length (get args title)))))))
  :answers (#t)
  :expect (lambda (result trace) (and (not (failed? result)) (> (length (get trace turns)) 0))))
