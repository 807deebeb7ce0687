//! Decimals, dates, constraints, unions, maps and trees: how each is made, and what is made of it.

use super::{Generator, Place, Type};

pub(super) const TYPES: &str = r#"(define-type money (decimal :min 0 :scale 2))
(define-type digit (int :min 0 :max 9))
(define-type code (string :pattern "^[A-Z]+-\\d+$"))
(define-type few (list string :max-length 3))
(define-type rates (dict decimal))
(define-type part (record (title string) (parts (list part))))
(define-type order
  (where (record (count int) (mood mood :default 'calm)) (lambda (it) (>= (get it count) 0)) "no debts"))
(define-type paper (union (bill (record (total money) (due date))) (order order) (blank) :tag form))
"#;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Kind {
    pub(super) name: &'static str,
    pub(super) literals: &'static [&'static str],
}

macro_rules! kinds {
    ($($constant:ident $name:literal $literals:expr;)*) => {
        $(const $constant: Type = Type::Data(&Kind { name: $name, literals: &$literals });)*
        pub(super) const KINDS: [&Kind; 11] = [$(&Kind { name: $name, literals: &$literals }),*];
    };
}

kinds! {
    DECIMAL "decimal" ["0.10", "-3", "12345678901234567890.123"];
    MONEY "money" ["19.90", "0"];
    DATE "date" ["\"2028-02-29\""];
    TIME "datetime" ["\"2027-01-01T00:30:00+01:00\"", "\"2026-12-31T23:45:00Z\""];
    DIGIT "digit" ["7"];
    CODE "code" ["\"AB-12\""];
    FEW "few" ["(list \"a\" \"b\")"];
    RATES "rates" ["(record (vat 0.190))"];
    PART "part" ["(record (title \"t\") (parts (list (record (title \"u\") (parts (list))))))"];
    ORDER "order" ["(record (count 2))"];
    PAPER "paper" ["(record (form 'blank))", "(record (form 'bill) (total 1.50) (due \"2027-03-01\"))"];
}

/// What a template gives, and the types of its holes.
const TEMPLATES: &[(Type, &str, &[Type])] = &[
    (DECIMAL, "(+ _ _ 0.1)", &[DECIMAL, MONEY]),
    (DECIMAL, "(* _ _ (- 1 0.25))", &[MONEY, DIGIT]),
    (DECIMAL, "(sum (values _))", &[RATES]),
    (DECIMAL, "(or-else (lookup _ _) 0.5)", &[RATES, CODE]),
    (MONEY, "(cast money (round (abs _) 2))", &[DECIMAL]),
    (MONEY, "(cast money (divide _ 3 2))", &[MONEY]),
    (MONEY, "(let ((it _)) (route it (bill (get it total)) (else (cast money 0))))", &[PAPER]),
    (DATE, "(add-days _ _)", &[DATE, DIGIT]),
    (DATE, "(max (date-of _) (today))", &[TIME]),
    (TIME, "(min _ _)", &[TIME, TIME]),
    (TIME, "(first (sort (list _ _)))", &[TIME, TIME]),
    (DIGIT, "(cast digit (modulo _ 10))", &[Type::Int]),
    (CODE, "(cast code (format \"X-{}\" _))", &[DIGIT]),
    (FEW, "(cast few (take _ 3))", &[Type::Texts]),
    (FEW, "(map (lambda (it) (llm :prompt \"Say.\" it)) _)", &[FEW]),
    (RATES, "(put _ _ _)", &[RATES, CODE, MONEY]),
    (PART, "(cast part (record (title _) (parts (list _))))", &[CODE, PART]),
    (PART, "(last (descendants _ parts))", &[PART]),
    (ORDER, "(cast order (record (count _) (mood _)))", &[DIGIT, Type::Mood]),
    (PAPER, "(cast paper (merge _ (record (form 'order))))", &[ORDER]),
    (PAPER, "(cast paper (record (form 'bill) (total _) (due _)))", &[MONEY, DATE]),
    (Type::Text, "(regex-replace _ \"\\\\d\" (to-string _))", &[CODE, DECIMAL]),
    (Type::Text, "(string-append (get _ form))", &[PAPER]),
    (Type::Int, "(days-between _ _)", &[DATE, DATE]),
    (Type::Int, "(let ((it _)) (route it (order (get it count)) ((bill blank) 0)))", &[PAPER]),
    (
        Type::Int,
        "(begin (forget (to-string (now))) (update \"n\" (lambda (n) (cast int (or-else n 1)))))",
        &[],
    ),
    (Type::Bool, "(or (< _ _) (= _ _))", &[DECIMAL, MONEY, TIME, TIME]),
    (Type::Bool, "(every? (lambda (it) (matches? it \"t\")) _)", &[FEW]),
    (Type::Mood, "(get _ mood)", &[ORDER]),
    (Type::Texts, "(map (lambda (it) (get it title)) (descendants _ parts))", &[PART]),
    (Type::Note, "(record (text (to-json _)) (score (floor _)))", &[RATES, DIGIT]),
];

impl Generator {
    pub(super) fn of_data(&mut self, ty: Type, place: &Place) -> String {
        let fitting = Vec::from_iter(TEMPLATES.iter().filter(|template| template.0 == ty));
        let (_, template, parts) = self.pick(&fitting);
        self.fill(template, parts, place)
    }
}
