use crate::support::Project;

#[test]
fn fmt_rewrites_a_file_with_its_own_line_ends_and_check_only_reports() {
    let project = Project::new("(define   a ; one\r\n1\r\n)");
    project.alc(&["fmt", "--check"]).exits(1).says("ERR_UNFORMATTED").says("agent.al");
    assert_eq!(project.read("agent.al"), "(define   a ; one\r\n1\r\n)");
    project.alc(&["fmt"]).exits(0);
    assert_eq!(project.read("agent.al"), "(define a ; one\r\n  1)\r\n");
    project.alc(&["fmt", "--check", "agent.al"]).exits(0);
}

#[test]
fn a_file_with_a_syntax_error_is_left_alone_and_the_others_are_formatted() {
    let project = Project::new("(define   a");
    project.write("other.al", "( define b 1 )").alc(&["fmt"]).exits(2).says("ERR_SYNTAX");
    assert_eq!(
        [project.read("agent.al"), project.read("other.al")],
        ["(define   a", "(define b 1)\n"]
    );
}
