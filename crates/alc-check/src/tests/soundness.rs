//! Random expressions, written with no regard for types. Each that the checker accepts must run
//! without a type error, and give a value of the type that was inferred.

use alc_ir::{Code, Expr, Failure, Prim, Value};
use fastrand::Rng;

use super::{compile, run};
use crate::constants::Stop;

const INPUT: &str = "((i int) (n number) (s string) (b bool) (e (enum p q)) (o (optional int))
    (l (list int)) (r (record (a int) (c (optional string))))
    (d (decimal :min 0)) (t date) (w datetime) (m (dict decimal)) (k tree) (v (list int :max-length 2))
    (u (union (p (record (a int))) (q (record (a decimal) (c string))))))";

const DATA: &str = r#""d":1.50,"t":"2027-02-28","w":"2027-02-28T09:30:00+01:00","m":{"a":0.10},"v":[1],
    "k":{"a":1,"c":[{"a":2,"c":[]}]},"u":{"kind":"q","a":2.50,"c":"z"}"#;

const VALUES: [&str; 2] = [
    r#"{"i":1,"n":0.5,"s":"x y","b":true,"e":"p","o":null,"l":[3,1],"r":{"a":1,"c":null}}"#,
    r#"{"i":2,"n":2,"s":"","b":false,"e":"q","o":4,"l":[2],"r":{"a":0,"c":"z"}}"#,
];

const ATOMS: &[&str] = &[
    "i",
    "n",
    "s",
    "b",
    "e",
    "o",
    "l",
    "r",
    "d",
    "t",
    "w",
    "m",
    "k",
    "u",
    "v",
    "(record (kind 'p) (a 1))",
    "x",
    "x",
    "x",
    "y",
    "1",
    "1.5",
    "\"t\"",
    "'p",
    "'z",
    "null",
    "#t",
    "(list)",
    "(record (a \"t\"))",
    "(record (a 1) (d 2))",
    "(pair 1 2.5)",
];

/// Each `_` is an expression.
const SHAPES: &[&str] = &[
    "(if b _ _)",
    "(if (null? x) _ _)",
    "(when b _)",
    "(and (not (null? x)) _)",
    "(let ((x _)) _)",
    "(let ((y _) (x _)) _)",
    "(let ((x (record (a int)) _)) _)",
    "(let ((x (optional number) _)) _)",
    "(route _ (p _) (q _))",
    "(route _ (null _) (else _))",
    "(list _ _)",
    "(pair _ _)",
    "(snd _)",
    "(record (a _))",
    "(record (a _) (c _))",
    "(get _ a)",
    "(get _ c :default _)",
    "(or-else _ _)",
    "(merge _ _)",
    "(put _ \"a\" _)",
    "(map (lambda (x) _) _)",
    "(filter (lambda (x) _) _)",
    "(foldl (lambda (y x) _) _ l)",
    "(loop ((x _)) :max 2 :else x (if b _ (recur _)))",
    "(same _)",
    "(either _ _)",
    "((lambda (x) _) _)",
    "(+ _ _)",
    "(cons _ _)",
    "(first _)",
    "(route x (p _) (else _))",
    "(descendants _ c)",
    "(any? (lambda (x) _) _)",
    "(let ((x tree _)) _)",
    "(let ((x (dict decimal) _)) _)",
];

const MAKE_ANY: &[&str] =
    &["lookup", "parse-json", "values", "put", "list ", "cons", "append", "(pair"];

/// These take one of several types, so they check an `any` themselves.
const TAKE_ANY: &[&str] = &["length", "empty?", "contains?", "sort", "<", "<=", ">", ">="];

fn expression(rng: &mut Rng, depth: u8) -> String {
    let shape = match rng.u8(..8) {
        _ if depth == 0 => return ATOMS[rng.usize(..ATOMS.len())].to_owned(),
        0..2 => return expression(rng, 0),
        2..4 => {
            let prim = Prim::ALL[rng.usize(..Prim::ALL.len())];
            let count = (prim.arity().start() + rng.usize(..2)).min(*prim.arity().end());
            format!("({}{})", prim.name(), " _".repeat(count))
        }
        _ => SHAPES[rng.usize(..SHAPES.len())].to_owned(),
    };
    shape.chars().map(|c| if c == '_' { expression(rng, depth - 1) } else { c.into() }).collect()
}

#[test]
fn what_is_accepted_meets_no_type_error() {
    let (mut rng, mut ran) = (Rng::with_seed(11), 0);
    for _ in 0..4000 {
        let (x, y, depth) = (expression(&mut rng, 0), expression(&mut rng, 0), rng.u8(1..4));
        let body = expression(&mut rng, depth);
        let source = format!(
            "(define-type tree (record (a int) (c (list tree)))) (define (same x) x) (define (either x y) (if (null? x) y x))
             (define-workflow main {INPUT} (let* ((x o) (y l) (x {x}) (y {y})) {body}))"
        );
        let Some(program) = compile(&source).program else { continue };
        // An `any` is checked when it arrives, and so may fail. Only these forms can make one.
        // So can a field of the `dict` that a map, a tree or a union shares with another record.
        let mut atoms = [&x, &y, &body].into_iter().flat_map(|text| text.split([' ', ')']));
        let may_be_dict =
            body.contains("(get") && atoms.any(|atom| ["m", "k", "u"].contains(&atom));
        let has_any = may_be_dict || MAKE_ANY.iter().any(|form| body.contains(form));
        for input in VALUES {
            match run(&program, Value::from_json(&format!("{{{DATA},{}", &input[1..])).unwrap()) {
                Ok(value) => {
                    let conformed = program.entries[0].output.conform(&value);
                    assert_eq!(conformed, Ok(value), "{source}");
                    ran += 1;
                }
                Err(Stop::Fails(at, Failure { code, message: why, .. }))
                    if code == Code::TypeMismatch
                        || matches!(program[at].expr, Expr::Get { .. }) =>
                {
                    let is_check = match &program[at].expr {
                        Expr::Cast { .. } => has_any || why.contains("missing"),
                        Expr::Prim {
                            op: Prim::Chunk | Prim::Sort | Prim::Round | Prim::DivideTo,
                            ..
                        } if ["size", "keys", "scale"].iter().any(|it| why.contains(it)) => true,
                        Expr::Prim { op, .. } => has_any && TAKE_ANY.contains(&op.name()),
                        Expr::Get { .. } => has_any,
                        _ => false,
                    };
                    assert!(is_check, "{why}\nin {source}");
                }
                Err(Stop::Fails(..)) => {}
                Err(other) => panic!("{other:?}\nin {source}"),
            }
        }
    }
    assert!(ran > 1500, "only {ran} runs gave a value");
}
