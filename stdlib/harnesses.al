;; Harnesses that any program may name, as `(:harness coding …overrides)`.
;; A program's own `define-harness` of the same name wins.

;; Reads the workspace unattended. Every change and every command waits for a person.
(define-harness read-only
  (:constrain :workspace-root "."
              :require-human-approval (write-file edit-file apply-patch bash git-push
                                                  curl wget scp dd chmod sudo)))

;; Every tool call waits for a person, and so does an answer that keeps failing its checks.
(define-harness supervised
  (:constrain :workspace-root "." :require-human-approval (*))
  (:correct :on-failure ask-human))

;; Edits the workspace and runs commands unattended, but for the common destructive ones.
;; The changed files must parse before an answer is accepted.
(define-harness coding
  :max-turns 50
  (:constrain :workspace-root "."
              :forbidden-commands ("rm -rf" "sudo" "git push" "git reset --hard" "git clean"
                                   "curl | bash" "curl | sh" "wget | bash" "wget | sh")
              :require-human-approval (git-push))
  (:verify :linter-check #t))
