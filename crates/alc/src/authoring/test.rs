//! `alc test`.

use std::path::{Path, PathBuf};

use alc_engine::{Options, Suite, TestReport};
use alc_ir::Test;

use super::hostile::HostileFlags;
use crate::compiler::load;
use crate::console::{Ended, Exit, inert, io_error, print, usage};
use crate::running::tree;

#[derive(clap::Args, Debug)]
pub(crate) struct TestArgs {
    /// Files, and folders to search for .al files
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// Only the tests whose names contain this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// A folder that each test gets a copy of to work in [default: an empty one]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    #[command(flatten)]
    hostile: HostileFlags,
}

fn walk(folder: &Path) -> impl Iterator<Item = Result<PathBuf, alc_engine::Error>> {
    let entries = ignore::WalkBuilder::new(folder).sort_by_file_path(Ord::cmp).build();
    let entries = entries.map(move |entry| {
        entry
            .map(ignore::DirEntry::into_path)
            .map_err(|error| io_error("read", folder)(std::io::Error::other(error)))
    });
    entries.filter(|entry| entry.as_ref().map_or(true, |path| path.is_file()))
}

impl TestArgs {
    /// Each file that is named, and the sources in each folder.
    fn files(&self) -> impl Iterator<Item = Result<PathBuf, alc_engine::Error>> {
        self.paths.iter().flat_map(|path| {
            let is_wanted =
                move |file: &PathBuf| file == path || alc_build::has_extension(file, "al");
            walk(path).filter(move |file| file.as_ref().map_or(true, is_wanted))
        })
    }

    async fn run(
        &self,
        file: &Path,
        suite: &Suite,
        index: usize,
    ) -> Result<TestReport, alc_engine::Error> {
        let scratch =
            tempfile::tempdir().map_err(io_error("make a folder in", std::env::temp_dir()))?;
        for (root, path) in
            self.workspace.iter().flat_map(|root| walk(root).map(move |path| (root, path)))
        {
            let path = path?;
            let copy = scratch.path().join(path.strip_prefix(root).unwrap_or(&path));
            let copied = copy
                .parent()
                .map_or(Ok(()), std::fs::create_dir_all)
                .and_then(|()| std::fs::copy(&path, &copy));
            copied.map_err(io_error("copy", &path))?;
        }
        let options = Options::new().store("memory").session("test").workspace(scratch.path());
        Ok(suite.run(index, &file.parent().into_iter().fold(options, Options::program_dir)).await)
    }

    /// An imported file's tests run when that file is named.
    fn wants(&self, test: &Test) -> bool {
        test.at.0 == 0 && self.filter.as_ref().is_none_or(|text| test.name.contains(text))
    }
}

pub(crate) async fn test(args: &TestArgs) -> Ended {
    if let Some(runs) = args.hostile.hostile {
        return args.hostile.run(runs, args.files()).await;
    }
    let (mut passed, mut failed, mut unloaded) = (0, 0, None);
    for file in args.files() {
        let file = file?;
        let Ok(loaded) = load(&file, false).map_err(|exit| unloaded = Some(exit)) else { continue };
        let mut program = loaded.program;
        program.tests.retain(|test| args.wants(test));
        if program.tests.is_empty() {
            continue;
        }
        let suite = Suite::new(program)?;
        for (index, test) in suite.tests().iter().enumerate() {
            let report = args.run(&file, &suite, index).await?;
            let title = format!("{}:{}: {}", file.display(), test.at.1, test.name);
            let Some(problem) = report.problem else {
                passed += 1;
                print(inert(&format!("ok    {title}")))?;
                continue;
            };
            failed += 1;
            let detail =
                report.trace.iter().fold(problem, |text, trace| format!("{text}\n{}", tree(trace)));
            print(inert(&format!("FAIL  {title}\n      {}", detail.replace('\n', "\n      "))))?;
        }
    }
    print(format!("{passed} passed, {failed} failed"))?;
    match (unloaded, passed, failed) {
        (Some(exit), ..) => Err(exit.into()),
        (None, 0, 0) => Err(usage("no `define-test` was found").into()),
        (None, _, 0) => Ok(()),
        _ => Err(Exit::failed()),
    }
}
