//! What can be tried of the image without Docker.

use std::path::Path;
use std::process::Command;

use crate::support::{Output, repository};

#[test]
fn the_self_check_that_ends_the_images_build_passes() {
    let folder = Path::new(env!("CARGO_BIN_EXE_alc")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let mut check = Command::new("sh");
    check.arg(repository().join("examples/hello/self-check.sh")).env_clear().env("PATH", path);
    Output::of(&mut check).exits(0).says("with no difference");
}
