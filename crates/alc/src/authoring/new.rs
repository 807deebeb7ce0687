//! `alc new`.

use std::path::PathBuf;

use crate::console::{Ended, io_error, print, quoted, usage};

#[derive(clap::Args, Debug)]
pub(crate) struct NewArgs {
    /// The folder to make
    name: PathBuf,
    #[arg(long, value_enum, default_value = "agent")]
    template: Template,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum Template {
    /// An agent with tools and a typed answer
    Agent,
    /// Model calls joined by ordinary code
    Workflow,
    /// A side effect that waits for a person
    Approval,
}

pub(crate) fn new(args: &NewArgs) -> Ended {
    macro_rules! files {
        ($name:literal) => {
            [
                ("agent.al", include_str!(concat!("../../templates/", $name, ".al"))),
                ("script.json", include_str!(concat!("../../templates/", $name, ".json"))),
            ]
        };
    }
    let (files, input) = match args.template {
        Template::Agent => (files!("agent"), "What is in this folder?"),
        Template::Workflow => (files!("workflow"), "It arrived broken."),
        Template::Approval => (files!("approval"), "Refund order 7, for 80."),
    };
    let files = files.map(|(name, text)| (args.name.join(name), text));
    if let Some((path, _)) = files.iter().find(|file| file.0.symlink_metadata().is_ok()) {
        return Err(
            usage(format!("{} is already there: choose another name", path.display())).into()
        );
    }
    std::fs::create_dir_all(&args.name).map_err(io_error("create", &args.name))?;
    for (path, text) in files {
        std::fs::write(&path, text).map_err(io_error("write", &path))?;
    }
    let (folder, input) = (quoted(&args.name.to_string_lossy()), quoted(input));
    print(format!(
        "cd {folder}\n\
         alc test\n\
         alc cost agent.al\n\
         alc run agent.al {input} --script script.json\n\
         # The script plays the model. For a real one, set ANTHROPIC_API_KEY and leave out --script."
    ))
}
