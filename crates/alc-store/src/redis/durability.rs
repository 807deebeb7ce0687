//! Whether the server's settings keep a record that it has acknowledged.

use std::collections::HashMap;

use alc_ports::Failure;

use super::server::Server;

const NEEDED: &str = "`appendonly yes`, `appendfsync always` and `maxmemory-policy noeviction`";

fn faults(settings: &HashMap<String, String>) -> Vec<String> {
    let value = |name: &str| settings.get(name).map_or("unknown", String::as_str);
    let evicts = value("maxmemory") != "0" && value("maxmemory-policy").starts_with("allkeys");
    let wrong = [
        ("appendonly", value("appendonly") != "yes"),
        ("appendfsync", value("appendfsync") != "always"),
        ("no-appendfsync-on-rewrite", value("no-appendfsync-on-rewrite") == "yes"),
        ("maxmemory-policy", evicts),
    ];
    let wrong = wrong.into_iter().filter(|setting| setting.1);
    wrong.map(|(name, _)| format!("`{name} {}`", value(name))).collect()
}

impl Server {
    /// It is asked before each side effect, since an operator can change its settings at any time.
    pub(super) async fn check_durability(&self) -> Result<(), Failure> {
        if self.settings.options.accepts_loss {
            return Ok(());
        }
        let problem = match self.configuration(&["*append*", "maxmemory*"]).await? {
            Some(settings) if faults(&settings).is_empty() => return Ok(()),
            Some(settings) => format!("has {}", faults(&settings).join(" and ")),
            None => "does not show its settings".to_owned(),
        };
        Err(crate::remote::may_forget(&self.settings.name, &problem, NEEDED))
    }
}
