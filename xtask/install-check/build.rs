fn main() -> Result<(), alc_build::Error> {
    alc_build::Build::new("greeter.al").run()?;
    Ok(())
}
