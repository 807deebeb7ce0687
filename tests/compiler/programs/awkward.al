;; Names and text that Rust, Markdown or a template would take for their own.

(define-type Option (enum None Some self Self type a-b a_b "A B" "2nd" "低" "底" "\u202e"))

(define-type String
  (record (type string "*/ \"# {{ x }} {% if %} [link] <b>")
          (self int "a bare \r return, a \t tab, a \u202e turn and a \u200b gap")
          (a-b bool "- a list\nand its lazy continuation")
          (a_b bool "1. a number\n\n    indented_code();")
          (名字 Option "```\nfn main() { compile_error!(\"a doctest\"); }\n```")
          ("2 words" (optional (list (tuple number (record (fn dict) (crate any))))))
          (a__b (tuple int))
          (wide (optional (tuple int int int int int int int int int int int int int)))))

(define-tool a-b :description "```rust\npanic!()\n```" :input ((dash string))
  :output ((dash string)) :effect read)
(define-tool a_b :description "*/ \"# \\" :input ((score int)) :output ((score int)) :effect read)
(define-tool clone :input () :output any :effect read)
(define-tool new :input ((self string)) :output any :effect read)
(define-tool into-查找 :input ((级别 (enum LevelLow LevelMid LevelHigh))) :output any :effect read)

(define-agent type
  :description "> \u2066 _AGENTLISP_CONTENT_SHA256 = \"0\""
  :output String
  (:model :provider "openai"
          :system-prompt "\"# \"## {{ x }} {% raw %} */ /* 你好 \\ \r \u202e \u00ad \u007f _AGENTLISP_CONTENT_SHA256\":\"")
  (:tools a-b a_b clone new into-查找))

(define-agent Self :input ((options string) (input Option)) (:model :provider "openai"))
(define-agent Option :output (list (enum x y)) (:model :provider "openai"))
(define-agent 修复 :deps ((tools string)) (:model :provider "openai"))
(define-agent "it's \"1\"" (:model :provider "openai"))
(define-workflow engine () -> int 1)
(define-workflow Engine () -> dict (record (a 1)))
(define-workflow gen ((a number)) (pair a (record (b a))))
(define-workflow "?" () "")
