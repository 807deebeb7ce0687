;; Repairs a Rust library. Its answer counts only once the library's tests pass.

(define-agent repair
  :input ((task string))
  (:model :provider "anthropic" :name "claude-sonnet-5-6"
          :system-prompt #<<END
You repair a small Rust library whose tests fail. Read the tests and the code, then fix the cause
in src/lib.rs. Never change a test. When you are done, answer in one sentence with what was wrong.
The tests run when you answer, and you are told if they still fail.
END
    )
  (:tools (import-builtin list-files read-file edit-file))
  (:context :status-bar (:step-count #t :test-status #t))
  (:harness :max-turns 15
    (:constrain :workspace-root "."
                ;; Changing a test would also make it pass, so a person sees any other edit first.
                :require-human-approval ((edit-file :when (not (= path "src/lib.rs")))))
    (:verify :test-runner "RUST_BACKTRACE=0 cargo test --quiet --offline --target-dir target")
    (:correct :max-retries 3)))
