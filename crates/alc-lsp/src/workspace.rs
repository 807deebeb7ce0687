//! The open documents, which stand in for their files wherever a program imports them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use alc_check::editor::Document;
use lsp_types::{Diagnostic, PublishDiagnosticsParams, Uri};
use url::Url;

use crate::analysis::Analysis;
use crate::{diagnostics, excerpt};

#[derive(Default)]
pub(crate) struct Workspace {
    pub(crate) texts: Texts,
    /// The latest of each open document.
    analyses: BTreeMap<Uri, Analysis>,
    /// The open documents that have changed since, or have no analysis yet.
    outdated: BTreeSet<Uri>,
    /// The documents whose diagnostics the editor has not been told.
    unpublished: BTreeSet<Uri>,
}

/// By path.
#[derive(Clone, Default)]
pub(crate) struct Texts(pub(crate) BTreeMap<String, String>);

impl alc_check::Files for Texts {
    fn read(&self, path: &str) -> std::io::Result<Vec<u8>> {
        if let Some(text) = self.0.get(path) {
            return Ok(text.clone().into_bytes());
        }
        let mut bytes = Vec::new();
        std::fs::File::open(path)?
            .take(alc_syntax::MAX_FILE_BYTES as u64 + 1)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// As the compiler names the file. A document that was never saved goes by its URI.
fn path_of(uri: &Uri) -> String {
    let path = Url::parse(uri.as_str()).ok().and_then(|url| url.to_file_path().ok());
    path.map_or(uri.as_str().to_owned(), |path| {
        path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    })
}

impl Workspace {
    /// `None` closes the document.
    pub(crate) fn set(&mut self, uri: &Uri, text: Option<String>) {
        let path = path_of(uri);
        let readers = self.all().filter(|analysis| analysis.reads(&path));
        let changed = Vec::from_iter(readers.map(|it| it.uri.clone()).chain([uri.clone()]));
        self.outdated.extend(changed.clone());
        self.unpublished.extend(changed);
        if let Some(text) = text {
            self.texts.0.insert(path, text);
        } else {
            self.texts.0.remove(&path);
            self.analyses.remove(uri);
            self.outdated.remove(uri);
        }
    }

    /// For when files may have changed on disk.
    pub(crate) fn forget_all(&mut self) {
        self.outdated.extend(self.analyses.keys().cloned());
        self.unpublished.extend(self.analyses.keys().cloned());
    }

    fn analyse(&mut self, uri: Uri) {
        // First, so that the two are never in memory together.
        self.analyses.remove(&uri);
        self.analyses.insert(uri.clone(), Analysis::of(&uri, &path_of(&uri), &self.texts));
    }

    pub(crate) fn analysed(&mut self) -> &Workspace {
        while let Some(uri) = self.outdated.pop_first() {
            self.unpublished.insert(uri.clone());
            self.analyse(uri);
        }
        self
    }

    /// A long document that has changed since its last check: its new text, unchecked.
    pub(crate) fn draft(&self, uri: &Uri) -> Option<Analysis> {
        self.get(uri).filter(|last| self.outdated.contains(uri) && excerpt::is_long(last))?;
        let path = path_of(uri);
        Some(Analysis::of_document(uri, Document::unchecked(&path, self.texts.0.get(&path)?)))
    }

    /// Does what an edit need not wait for.
    pub(crate) fn finish(&mut self) {
        self.analysed();
        for (uri, analysis) in &self.analyses {
            if analysis.document.finish() {
                self.unpublished.insert(uri.clone());
            }
            if excerpt::is_long(analysis) {
                analysis.outline();
            }
        }
    }

    pub(crate) fn get(&self, uri: &Uri) -> Option<&Analysis> {
        self.analyses.get(uri)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Analysis> {
        self.analyses.values()
    }

    fn diagnostics(&mut self, uri: &Uri) -> Vec<Diagnostic> {
        if self.outdated.contains(uri) {
            let early = |last| excerpt::diagnostics(last, &path_of(uri), &self.texts);
            if let Some(diagnostics) = self.get(uri).and_then(early) {
                return diagnostics;
            }
            self.outdated.remove(uri);
            self.analyse(uri.clone());
        }
        self.get(uri).map_or(vec![], diagnostics::all)
    }

    /// The diagnostics of each document that has changed.
    pub(crate) fn news(&mut self) -> Vec<PublishDiagnosticsParams> {
        let unpublished = std::mem::take(&mut self.unpublished).into_iter();
        let news = |uri: Uri| {
            let diagnostics = self.diagnostics(&uri);
            PublishDiagnosticsParams::new(uri, diagnostics, None)
        };
        unpublished.map(news).collect()
    }
}
