//! The open documents, which stand in for their files wherever a program imports them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use lsp_types::{PublishDiagnosticsParams, Uri};
use url::Url;

use crate::analysis::Analysis;
use crate::diagnostics;

#[derive(Default)]
pub(crate) struct Workspace {
    pub(crate) texts: Texts,
    /// `None` for an open document that has changed since.
    analyses: BTreeMap<Uri, Option<Analysis>>,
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
    pub(crate) fn set(&mut self, uri: &Uri, text: Option<&str>) {
        let path = path_of(uri);
        for analysis in self.analyses.values_mut() {
            analysis.take_if(|analysis| analysis.reads(&path));
        }
        if let Some(text) = text {
            self.texts.0.insert(path, text.to_owned());
            self.analyses.insert(uri.to_owned(), None);
        } else {
            self.texts.0.remove(&path);
            self.analyses.remove(uri);
            self.unpublished.insert(uri.to_owned());
        }
    }

    /// For when files may have changed on disk.
    pub(crate) fn forget_all(&mut self) {
        self.analyses.values_mut().for_each(|analysis| *analysis = None);
    }

    pub(crate) fn analysed(&mut self) -> &Workspace {
        for (uri, analysis) in self.analyses.iter_mut().filter(|entry| entry.1.is_none()) {
            *analysis = Some(Analysis::of(uri, &path_of(uri), &self.texts));
            self.unpublished.insert(uri.clone());
        }
        self
    }

    /// Does what an edit need not wait for.
    pub(crate) fn finish(&mut self) {
        let has_news = self.analyses.values().flatten().filter(|it| it.document.finish());
        self.unpublished.extend(has_news.map(|it| it.uri.clone()));
    }

    pub(crate) fn get(&self, uri: &Uri) -> Option<&Analysis> {
        self.analyses.get(uri)?.as_ref()
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Analysis> {
        self.analyses.values().flatten()
    }

    /// The diagnostics of each document that has changed.
    pub(crate) fn news(&mut self) -> Vec<PublishDiagnosticsParams> {
        self.analysed();
        let unpublished = std::mem::take(&mut self.unpublished).into_iter();
        let news = |uri: Uri| {
            let diagnostics = self.get(&uri).map_or(vec![], diagnostics::all);
            PublishDiagnosticsParams::new(uri, diagnostics, None)
        };
        unpublished.map(news).collect()
    }
}
