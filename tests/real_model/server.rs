//! Where llama.cpp is.

pub(crate) fn url() -> String {
    std::env::var("ALC_TEST_MODEL_URL").expect(
        "ALC_TEST_MODEL_URL is not set: use `cargo xtask test` or `cargo xtask bench`, \
         which start the model",
    )
}
