//! What each source of a rule holds. A source is read only once some rule asks about it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use alc_ir::{Expr, Piece, Source, Tool, ToolBody, Type, Value};

use crate::corpus::Corpus;
use crate::parts::{self, Marks};
use crate::witness::{Finished, Run};

/// Each with the number of finished calls that it has been given.
#[derive(Default)]
pub(crate) struct Sources(HashMap<Source, (Corpus, usize)>);

fn add(corpus: &mut Corpus, value: &Value, ty: &Type, given: &Arc<str>) {
    parts::visit(value, ty, Marks::default(), &mut |part, marks| {
        if !marks.untrusted {
            corpus.add(part, given);
        }
    });
}

impl Sources {
    pub(crate) fn of(&mut self, source: &Source, run: Run<'_>, calls: &[Finished]) -> &Corpus {
        let (corpus, taken) = self.0.entry(source.clone()).or_insert_with(|| {
            let (mut corpus, none) = (Corpus::default(), Arc::default());
            match source {
                Source::Input => add(&mut corpus, &run.start.input, run.input_type(), &none),
                Source::Deps => add(&mut corpus, &run.start.deps, run.deps_type(), &none),
                Source::Program => {
                    constants(run)
                        .iter()
                        .for_each(|value| add(&mut corpus, value, &Type::Any, &none));
                }
                Source::Tool(_) => {}
            }
            (corpus, 0)
        });
        let Source::Tool(name) = source else { return corpus };
        for call in &calls[std::mem::replace(taken, calls.len())..] {
            if let Some(tool) = trusted(run, call).filter(|tool| tool.answers_to(name)) {
                let given =
                    parts::all(&call.args, &tool.input).into_iter().map(|part| part.to_text());
                let given = Vec::from_iter(given).join("\n").to_lowercase();
                add(corpus, &call.result, &tool.output, &given.into());
            }
        }
        corpus
    }
}

/// A record names its tool only by name, so every tool of that name must deserve the same trust.
fn trusted<'r>(run: Run<'r>, call: &Finished) -> Option<&'r Tool> {
    let program = run.loaded.program();
    let first = &program[*call.namesakes.tools.first()?];
    let is_alike = |tool: &Tool| {
        tool.output == first.output
            || !(tool.gives_untrusted_text() || first.gives_untrusted_text())
    };
    let all_are = || {
        let mut tools = call.namesakes.tools.iter().map(|id| &program[*id]);
        tools.all(|tool| is_alike(tool) && program.why_untrusted(tool).is_none())
    };
    call.namesakes.are_trusted.get_or_init(all_are).then_some(first)
}

/// What the author wrote, in all that the run can reach: constants, prompts and tools' addresses.
pub(crate) fn constants(run: Run<'_>) -> Vec<Value> {
    let program = run.loaded.program();
    let (mut values, mut seen, mut tools) = (Vec::new(), HashSet::new(), HashSet::new());
    // A test's own constants are its input.
    let body = run.entry().map(|entry| program[entry.function].body);
    let is_test = program.tests.iter().any(|test| Some(program[test.run].body) == body);
    let mut stack = Vec::from_iter(body.map(|body| (body, !is_test)));
    while let Some((id, counts)) = stack.pop() {
        let expr = &program[id].expr;
        match expr {
            Expr::Const(value) if counts => values.push(value.clone()),
            Expr::Tool { tool, .. } => tools.extend([*tool]),
            Expr::Agent { agent, .. } => {
                let agent = &program[*agent];
                values.push(agent.system_prompt.as_str().into());
                values.extend(
                    agent.examples.iter().flat_map(|it| [&it.message, &it.answer]).cloned(),
                );
                tools.extend(&agent.tools);
            }
            _ => {}
        }
        expr.for_each_child(|child| stack.push((child, counts)));
        // A gate may well name what it keeps out.
        seen.extend(program.harness_of(expr).iter().flat_map(|id| program[*id].tests()));
        let callees = program.callees(expr).into_iter().filter(|callee| seen.insert(*callee));
        stack.extend(callees.map(|callee| (program[callee].body, true)));
    }
    for tool in tools.into_iter().map(|id| &program[id]) {
        match &tool.body {
            // Its server wrote its description.
            ToolBody::Mcp(_) => continue,
            ToolBody::Http(http) if let Some(Piece::Text(start)) = http.url.0.first() => {
                values.push(start.as_str().into());
            }
            ToolBody::A2a { url, .. } => values.push(url.as_str().into()),
            _ => {}
        }
        values.push(tool.description.as_str().into());
        values.extend(tool.input.fields().iter().filter_map(|field| field.default.clone()));
    }
    values
}
