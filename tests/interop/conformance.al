;; The tools that the server scenarios of the conformance suite ask for by name.

(define-tool picture
  :output image
  :effect read
  :command ("cat" "picture.json"))

(define-tool paper
  :output file
  :effect read
  :command ("cat" "paper.json"))

(define-tool step :effect read :output string :command ("echo" "Done."))

(define-workflow test_simple_text () "Hello.")

(define-workflow test_image_content () (picture))

(define-workflow test_embedded_resource () (paper))

(define-workflow test_multiple_content_types ()
  (record (title "Both") (picture (picture)) (paper (paper))))

(define-workflow test_error_handling () (fail "It went wrong."))

(define-workflow test_tool_with_logging () (step) (step) (step))

(define-workflow test_tool_with_progress () (step) (step) (step))

(define-workflow test_reconnection () (step))

(import-schema "person.json" :as person)

(define-agent json_schema_2020_12_tool :input person (:model :provider "mock"))
