use super::*;

const SKILL: &str = "\u{feff}---\r\nname: pruning\r\ndescription: >\r\n  When and how\r\n  to prune.\r\n---\r\nCut above a bud.\r\n";

#[test]
fn the_index_is_in_the_prefix_and_a_body_arrives_on_request() {
    let project = Project::new(r#"(define-agent a (:context :skills ("pruning")))"#);
    project
        .write("skills/pruning/SKILL.md", SKILL)
        .write("skills/pruning/roses.md", "In March.")
        .write("private.txt", "hush");
    let asks = [
        r#"{"name":"pruning"}"#,
        r#"{"name":"pruning","file":"roses.md"}"#,
        r#"{"name":"pruning","file":"../../private.txt"}"#,
    ];
    let model = calling_then_done("load-skill", &asks);
    let trace = run(&project, &model, &["hi"]).exits(0).json();
    let first = &model.requests()[0];
    assert!(messages(first)[0].to_string().contains("- pruning: When and how to prune."));
    assert!(!first.body.contains("Cut above"));
    assert_eq!(trace["turns"][0]["observation"], "Cut above a bud.");
    assert_eq!(trace["turns"][1]["observation"], "In March.");
    assert!(!last_request(&model).contains("hush"));
}

#[test]
fn a_missing_skill_is_named_before_the_run_starts() {
    let (project, model) =
        (Project::new(r#"(define-agent a (:context :skills ("grafting")))"#), saying("ok"));
    run(&project, &model, &["hi"]).exits(1).says("ERR_MISSING_SKILL").says("`grafting`");
    assert!(model.requests().is_empty());
}

#[test]
fn a_folder_of_skills_may_be_missing_and_is_listed_by_name() {
    let (project, model) =
        (Project::new(r#"(define-agent a (:context :skill-dir "learned"))"#), saying("ok"));
    run(&project, &model, &["hi"]).exits(0);
    project
        .write("learned/a/SKILL.md", SKILL)
        .write("learned/mulching/skill.md", "# Keep roots warm\n");
    run(&project, &model, &["hi"]).exits(0);
    assert!(last_request(&model).contains(r"- mulching: Keep roots warm\n- pruning: "));
}

#[test]
fn a_saved_skill_stays_in_its_folder_and_loads_in_the_next_run_whatever_its_text() {
    let project = Project::new(
        r#"(define-agent pupil :internal #t (:context :skill-dir "learned"))
           (define-workflow main ((lesson string))
             (:harness (:constrain :allow (save-skill)))
             (pupil "Work.")
             (save-skill "learned" "../../Tea 泡茶" lesson "Use hot water."))"#,
    );
    let model = saying("done");
    run(&project, &model, &["\"Tea\": first\n---\nname: other"]).exits(0);
    assert!(project.read("learned/tea-泡茶/SKILL.md").ends_with("Use hot water.\n"));
    run(&project, &model, &["second"]).exits(0);
    assert!(last_request(&model).contains(r#"- tea-泡茶: \"Tea\": first --- name: other"#));
}

#[test]
fn loose_front_matter_is_read_a_long_skill_is_whole_and_a_broken_one_is_passed_over() {
    let project = Project::new(
        r#"(define-agent a (:context :skill-dir "skills") (:harness :max-output-bytes 1000))"#,
    );
    let long =
        format!("---\ndescription: Use when: a [bed] is bare\n---\n{}END", "Dig. ".repeat(900));
    project.write("skills/digging/SKILL.md", long).write("skills/odd/SKILL.md/not-a-file", "");
    project.write("skills/bad/SKILL.md", b"\xff\xff\x00");
    let model = calling_then_done("load-skill", &[r#"{"name":"digging"}"#]);
    let trace = run(&project, &model, &["hi"]).exits(0).json();
    assert!(last_request(&model).contains("- digging: Use when: a [bed] is bare"));
    assert_eq!(trace["turns"][0]["observation"], "Dig. ".repeat(900) + "END");
    assert!(events(&trace, "skills_skipped")[0].to_string().contains("bad"), "{trace:#}");
}
