use super::*;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n not much of a picture";
const PNG_BASE64: &str = "iVBORw0KGgogbm90IG11Y2ggb2YgYSBwaWN0dXJl";
const PDF: &[u8] = b"%PDF-1.4\n1 0 obj <</Type /Page>> endobj\n%%EOF\n";

#[test]
fn an_attached_image_is_sent_in_the_vendors_form_and_stored_once() {
    let project = Project::new(
        "(define-agent a :input ((question string) (photo image)) (:tools (import-builtin calculator)))",
    );
    project.write("leaf.png", PNG);
    let model =
        calling_then_done("calculator", &[r#"{"expression":"1"}"#, r#"{"expression":"2"}"#]);
    let output =
        run(&project, &model, &["what is this?", "--attach", "photo=leaf.png", "--run-id", "r"])
            .exits(0);
    for request in model.requests() {
        assert_eq!(request.body.matches(&format!("data:image/png;base64,{PNG_BASE64}")).count(), 1);
        assert!(request.body.contains("what is this?"));
    }
    assert!(!output.stdout.contains(PNG_BASE64));
    assert_eq!(project.alc(&["runs", "export", "r"]).stdout.matches(PNG_BASE64).count(), 1);
    std::fs::remove_file(project.path("leaf.png")).unwrap();
    project.alc(&["replay", "r"]).exits(0);
}

#[test]
fn a_file_of_the_wrong_kind_is_refused_before_any_call() {
    let (project, model) = (Project::new("(define-agent a :input ((photo image)))"), saying("ok"));
    project.write("paper.png", PDF).write("notes.png", "just text").write("leaf.png", PNG);
    run(&project, &model, &["--attach", "photo=paper.png"])
        .exits(2)
        .says("expected image, got application/pdf");
    run(&project, &model, &["--attach", "photo=notes.png"]).exits(2).says("is not a PNG");
    run(&project, &model, &["--attach", "foto=leaf.png"]).exits(2).says("no field `foto`");
    run(&project, &model, &["--attach", "photo=gone.png"]).exits(3);
    assert!(model.requests().is_empty());
}

#[test]
fn an_image_or_a_pdf_that_a_tool_reads_reaches_the_model() {
    let project = Project::new("(define-agent a (:tools (import-builtin read-file)))");
    project.write("leaf.png", PNG).write("paper.pdf", PDF);
    let model =
        calling_then_done("read-file", &[r#"{"path":"leaf.png"}"#, r#"{"path":"paper.pdf"}"#]);
    run(&project, &model, &["look"]).exits(0);
    model.requests().iter().for_each(assert_valid);
    let last = last_request(&model);
    assert!(
        last.contains(PNG_BASE64) && last.contains("data:application/pdf;base64,JVBERi0"),
        "{last}"
    );
}

#[test]
fn a_tool_that_takes_a_file_gets_its_content() {
    let project = Project::new(
        r#"(define-tool keep :input ((scan file)) :effect read :command ("sh" "-c" "cat > got.json"))
           (define-workflow main ((scans (list file))) (map keep scans :max 2))"#,
    );
    project.write("paper.pdf", PDF).write("leaf.png", PNG);
    project
        .alc(&["run", "agent.al", "--attach", "scans=paper.pdf", "--attach", "scans=leaf.png"])
        .exits(0);
    assert!(project.read("got.json").contains(PNG_BASE64));
}
