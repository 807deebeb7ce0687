;; Names and text that Python, Pydantic or TypeScript would take for their own.

(define-type Any (enum None True "\"\"\"" "\\" "a\nb" "${x}"))
(define-type Promise (list (optional (enum a b))))
(define-type Record (record))
(define-type Literal (optional string))
(define-type Hazards (record (Tools int)))
(define-type chain (optional (list chain)))
(define-type spot (record (class string) (date date) (list (list int)) (int int)))
(define-type sum
  (union (plus (record (left sum) (right sum))) (times (record (left sum) (right sum)))
         (spot spot) (one (record)) :tag "in"))

(define-type Field
  (record (class string "ends in a quote \"") (from int "ends in a backslash \\")
          (json bool "\"\"\" + __import__('os').abort() + \"\"\"") (json_ bool "\\N{nothing} \\x")
          (model_config dict "*/ throw 1; /* @ts-expect-error @deprecated")
          (_hidden string "# type: ignore\n\n# fmt: on\n\n// prettier-ignore")
          (__proto__ string "coding: latin-1 \u2028 \u0000") (constructor Any) (then Promise)
          ("2nd" Record) (str Literal) (alc Hazards) (copy chain) (sum sum)
          (when datetime :default "2027-02-28T09:30:00+01:00") (price decimal :default 1.50)
          (tags (list string) :default (list "'" "\\")) (rate number :default 1)
          (self (optional (dict (tuple int (enum x)))))))

(define-tool new :input ((field Field)) :output Field :effect read)
(define-tool to-string :input () :output (optional (enum yes no)) :effect read)
(define-tool tuple :input () :output (list int) :effect read)
(define-tool import :input () :output Record :effect read)

(define-agent close :description "\\" :input ((field Field)) :output Field
  (:tools new to-string tuple import))
(define-agent then :output (optional (enum yes no)) :deps ((lambda (optional int))))
(define-agent constructor :output (dict (tuple int string)))
(define-workflow lambda_ ((sum sum)) -> sum sum)
(define-workflow remote ((field Field)) -> Field (new field))
