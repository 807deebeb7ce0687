//! `(:context …)`.

use alc_ir::StatusBar;
use alc_syntax::Datum;

use crate::checker::Checker;
use crate::tables;

const LAYERS: &[(&str, ())] = &[("L0-Abstract", ()), ("L1-Overview", ()), ("L2-FullText", ())];

impl<'a> Checker<'a> {
    pub(super) fn context(&mut self, items: &'a [Datum]) -> StatusBar {
        let keys = self.keys(&tables::CONTEXT, items);
        self.read(&keys, "skills", Self::words);
        self.read(&keys, "compression", Self::word);
        self.read(&keys, "memory-policy", Self::memory_policy);
        self.read(&keys, "status-bar", Self::status_bar).unwrap_or_default()
    }

    fn memory_policy(&mut self, datum: &'a Datum) -> Option<()> {
        let keys = self.nested(&tables::MEMORY_POLICY, datum)?;
        self.read(&keys, "markdown-fs", Self::text);
        self.read(&keys, "auto-append", Self::flag);
        self.read(&keys, "scope", Self::word);
        for layer in self.items(keys.get("layers")?, "a list of layers") {
            self.choice(layer, LAYERS);
        }
        Some(())
    }

    fn status_bar(&mut self, datum: &'a Datum) -> Option<StatusBar> {
        let keys = self.nested(&tables::STATUS_BAR, datum)?;
        let [step_count, test_status, cost, ..] =
            ["step-count", "test-status", "cost", "current-branch", "time-tracker", "todo-list"]
                .map(|name| self.read(&keys, name, Self::flag) == Some(true));
        let lines = keys.get("custom").map(|datum| self.pairs(datum)).unwrap_or_default();
        let line = |(name, value)| {
            Some((
                self.name(name)?.to_owned(),
                self.constant(value, &Default::default())?.to_text(),
            ))
        };
        Some(StatusBar {
            step_count,
            test_status,
            cost,
            custom: lines.into_iter().filter_map(line).collect(),
            ..StatusBar::default()
        })
    }
}
