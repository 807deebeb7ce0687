//! `guard.validator`: a small Python expression over the answer `x`, as an `.al` test.

use crate::code::string;

const MAX_TOKENS: usize = 200;
const OPERATORS: [&str; 16] =
    ["<=", ">=", "==", "!=", "//", "<", ">", "+", "-", "*", "/", "%", "(", ")", ",", "."];

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Test,
    Number,
    Text,
}

type Term = (Sort, String);
type Parsed = Result<Term, String>;

pub(super) fn translate(source: &str) -> Result<String, String> {
    let mut parser = Parser { tokens: tokens(source)? };
    parser.tokens.reverse();
    let term = parser.either()?;
    match parser.tokens.pop() {
        None => Ok(truth(term)),
        Some(extra) => Err(format!("`{extra}` is not expected here")),
    }
}

fn tokens(source: &str) -> Result<Vec<&str>, String> {
    let (mut tokens, mut rest) = (Vec::new(), source.trim());
    while let Some(first) = rest.chars().next() {
        let until = |is_part: fn(char) -> bool| rest.find(|c| !is_part(c)).unwrap_or(rest.len());
        let length = match first {
            '\'' | '"' => {
                let mut escaped = false;
                let end = rest[1..].find(|c| {
                    let ends = c == first && !escaped;
                    escaped = c == '\\' && !escaped;
                    ends
                });
                end.ok_or("a quote is never closed")? + 2
            }
            '0'..='9' => until(|c| c.is_ascii_digit() || c == '.'),
            _ if first.is_alphabetic() || first == '_' => {
                until(|c| c.is_alphanumeric() || c == '_')
            }
            _ => (OPERATORS.iter().find(|operator| rest.starts_with(**operator)))
                .ok_or(format!("`{first}` is not supported"))?
                .len(),
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
        if tokens.len() > MAX_TOKENS {
            return Err(format!("it has more than {MAX_TOKENS} parts"));
        }
    }
    Ok(tokens)
}

fn unquoted(token: &str) -> Result<String, String> {
    let (mut text, mut chars) = (String::new(), token[1..token.len() - 1].chars());
    while let Some(c) = chars.next() {
        text.push(match if c == '\\' { chars.next() } else { None } {
            None => c,
            Some('n') => '\n',
            Some('t') => '\t',
            Some(quote @ ('\\' | '\'' | '"')) => quote,
            Some(other) => return Err(format!("the escape `\\{other}` is not supported")),
        });
    }
    Ok(text)
}

/// Python takes zero and empty text for false.
fn truth((sort, code): Term) -> String {
    match sort {
        Sort::Test => code,
        Sort::Number => format!("(not (= {code} 0))"),
        Sort::Text => format!("(not (empty? {code}))"),
    }
}

fn call(function: &str, arguments: &[Term]) -> Parsed {
    use Sort::{Number, Test, Text};
    let (sort, name) = match (function, arguments) {
        ("bool", [only]) => return Ok((Test, truth(only.clone()))),
        ("str", [only @ (Text, _)]) | ("float", [only @ (Number, _)]) => return Ok(only.clone()),
        ("len", [_]) => (Number, "length"),
        ("str", [_]) => (Text, "to-string"),
        ("abs", [_]) | ("min" | "max", [_, _, ..]) => (Number, function),
        (".strip", [_]) => (Text, "string-trim"),
        (".lower", [_]) => (Text, "string-downcase"),
        (".upper", [_]) => (Text, "string-upcase"),
        (".startswith", [_, _]) => (Test, "string-prefix?"),
        (".endswith", [_, _]) => (Test, "string-suffix?"),
        _ => return Err(format!("this use of `{function}` is not supported")),
    };
    let arguments: Vec<_> = arguments.iter().map(|argument| &*argument.1).collect();
    Ok((sort, format!("({name} {})", arguments.join(" "))))
}

struct Parser<'a> {
    /// The last is the next.
    tokens: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    fn take(&mut self, any_of: &[&str]) -> Option<&'a str> {
        self.tokens.pop_if(|token| any_of.contains(token))
    }

    fn expect(&mut self, token: &str) -> Result<&'a str, String> {
        self.take(&[token]).ok_or(format!("`{token}` is missing"))
    }

    fn joined(&mut self, word: &str, operand: fn(&mut Self) -> Parsed) -> Parsed {
        let mut left = operand(self)?;
        while self.take(&[word]).is_some() {
            left = (Sort::Test, format!("({word} {} {})", truth(left), truth(operand(self)?)));
        }
        Ok(left)
    }

    fn either(&mut self) -> Parsed {
        self.joined("or", |parser| parser.joined("and", Self::negation))
    }

    fn negation(&mut self) -> Parsed {
        match self.take(&["not"]) {
            Some(_) => Ok((Sort::Test, format!("(not {})", truth(self.negation()?)))),
            None => self.comparison(),
        }
    }

    /// `a < b < c` is `a < b and b < c`.
    fn comparison(&mut self) -> Parsed {
        let (mut left, mut tests) = (self.sum()?, Vec::new());
        while let Some(operator) = self.take(&["<", "<=", ">", ">=", "==", "!=", "in", "not"]) {
            if operator == "not" {
                self.expect("in")?;
            }
            let right = self.sum()?;
            let (a, b) = (&left.1, &right.1);
            tests.push(match operator {
                "==" => format!("(= {a} {b})"),
                "!=" => format!("(not (= {a} {b}))"),
                "in" => format!("(contains? {b} {a})"),
                "not" => format!("(not (contains? {b} {a}))"),
                _ => format!("({operator} {a} {b})"),
            });
            // The middle operand is written twice, which nested chains would double each time.
            if tests.len() > 1 && a.len() > 1_000 {
                return Err("its comparisons nest too deep".into());
            }
            left = right;
        }
        Ok(match &tests[..] {
            [] => left,
            [only] => (Sort::Test, only.clone()),
            _ => (Sort::Test, format!("(and {})", tests.join(" "))),
        })
    }

    fn arithmetic(&mut self, operators: &[&str], operand: fn(&mut Self) -> Parsed) -> Parsed {
        let (mut sort, mut left) = operand(self)?;
        while let Some(operator) = self.take(operators) {
            let right = operand(self)?.1;
            (sort, left) = match (operator, sort) {
                ("+", Sort::Text) => (sort, format!("(string-append {left} {right})")),
                ("%", _) => (Sort::Number, format!("(modulo {left} {right})")),
                ("//", _) => (Sort::Number, format!("(floor (/ {left} {right}))")),
                _ => (Sort::Number, format!("({operator} {left} {right})")),
            };
        }
        Ok((sort, left))
    }

    fn sum(&mut self) -> Parsed {
        self.arithmetic(&["+", "-"], |parser| {
            parser.arithmetic(&["*", "/", "//", "%"], Self::methods)
        })
    }

    fn methods(&mut self) -> Parsed {
        let mut term = self.atom()?;
        while self.take(&["."]).is_some() {
            let method = format!(".{}", self.tokens.pop().unwrap_or_default());
            term = call(&method, &self.arguments(vec![term])?)?;
        }
        Ok(term)
    }

    fn arguments(&mut self, mut arguments: Vec<Term>) -> Result<Vec<Term>, String> {
        self.expect("(")?;
        while self.take(&[")"]).is_none() {
            arguments.push(self.either()?);
            if self.tokens.last() != Some(&")") {
                self.expect(",").map_err(|_| "`)` is missing")?;
            }
        }
        Ok(arguments)
    }

    fn atom(&mut self) -> Parsed {
        Ok(match self.tokens.pop().ok_or("it ends too soon")? {
            "x" => (Sort::Text, "x".into()),
            "True" | "true" => (Sort::Test, "#t".into()),
            "False" | "false" => (Sort::Test, "#f".into()),
            "-" => (Sort::Number, format!("(- 0 {})", self.methods()?.1)),
            "(" => {
                let inner = self.either()?;
                self.expect(")")?;
                inner
            }
            text if text.starts_with(['\'', '"']) => (Sort::Text, string(&unquoted(text)?)),
            number if number.starts_with(|c: char| c.is_ascii_digit()) => {
                (Sort::Number, number.into())
            }
            function if self.tokens.last() == Some(&"(") => {
                call(function, &self.arguments(Vec::new())?)?
            }
            other => return Err(format!("`{other}` is unknown; the answer is `x`")),
        })
    }
}
