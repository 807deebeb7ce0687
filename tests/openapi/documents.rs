//! Documents as people write them, and those that cannot be imported.

use super::*;
use crate::support::loopback::openai;

const PETS: &str = "\u{feff}openapi: 3.0.1
servers:
  - url: https://{region}.pets.example/v1/
    variables: {region: {default: eu}}
paths:
  /pets/{pet-id}:
    parameters:
      - {name: pet-id, in: path, required: true, schema: {type: integer, minimum: 1}}
    get:
      operationId: pets.find
      summary: Finds a pet.
      parameters:
        - {name: key, in: query, schema: {type: string}}
        - {name: 'country[]', in: query, schema: {type: string, enum: [NO, SE], default: SE}}
      responses:
        200: {content: {application/json: {schema: {$ref: '#/components/schemas/Pet'}}}}
    put:
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Pet'}}}
      responses: {204: {description: Done}}
components:
  schemas:
    Pet:
      required: [id, name]
      properties:
        id: {type: integer, readOnly: true}
        name: {type: string, maxLength: 3}
        mother: {$ref: '#/components/schemas/Pet'}
";

#[test]
fn yaml_is_imported_from_beside_a_library_under_its_prefix() {
    let library = r#"(import-openapi "pets.yaml" :base-url "{deps.url}/v2/" :query (("key" "a b")))
        (define name "a constant")
        (define (mother-of id) (get (pets-find id :country "NO") mother))
        (define-harness careful
          (:constrain :allow (put-pets-pet-id) :require-human-approval ((put-pets-pet-id :when (= name "Bo")))))"#;
    let project = Project::new(
        r#"(import "lib/pets.al" :as zoo)
           (define-workflow main () :deps ((url string)) (:harness zoo/careful)
             (let ((mother (zoo/mother-of 7))) (zoo/put-pets-pet-id 7 "Al") (zoo/put-pets-pet-id 7 "Bo")))"#,
    );
    project.write("lib/pets.al", library).write("lib/pets.yaml", PETS.replace('\n', "\r\n"));
    let (output, requests) =
        run_against(&project, json!({"id": 7, "name": "longer than 3", "new": 1}));
    assert_eq!(output.exits(4).json()["pending"][0]["args"]["name"], "Bo");
    let sent = Vec::from_iter(requests.iter().map(|it| [&*it.path, &it.body]));
    assert_eq!(
        sent,
        [
            ["/v2/pets/7?key=a%20b&country%5B%5D=NO", ""],
            ["/v2/pets/7?key=a%20b", r#"{"name":"Al"}"#]
        ]
    );
    let read = alc_build::compile_file(&project.path("agent.al")).unwrap().files;
    assert!(read.iter().any(|file| file.ends_with("lib/pets.yaml")), "{read:?}");
}

#[test]
fn a_model_is_shown_the_description_and_the_limits_of_an_operation() {
    let project = Project::new(
        r#"(define-agent a (:tools (import-openapi "pets.yaml" :only ("pets.find") :prefix "zoo-")))"#,
    );
    let model = Server::start([openai::text("done")]);
    project.write("pets.yaml", PETS);
    project
        .alc(&["run", "agent.al", "--model", "openai", "--base-url", &model.url(), "hi"])
        .exits(0);
    let tool = model.requests()[0].json()["tools"][0]["function"].clone();
    assert_eq!([&tool["name"], &tool["description"]], ["zoo-pets-find", "Finds a pet."]);
    let arguments = &tool["parameters"]["properties"];
    assert_eq!(arguments["pet-id"]["minimum"], 1, "{arguments}");
    assert!(arguments["country"].to_string().contains("By default"), "{arguments}");
    let bundle = project.alc(&["-i", "agent.al", "--emit", "bundle"]).exits(0).stdout;
    assert!(bundle.contains("https://eu.pets.example/v1\""), "{bundle}");
}

#[test]
fn mistakes_in_an_import_are_reported() {
    for (keys, words) in [
        ("", "can run `put-pets-pet-id`, and nothing checks it"),
        (":only (pets-fnd)", "did you mean `pets-find`?"),
        (":only names", "written out"),
        (":only (pets-find) :fix ((name \"a\"))", "there is no argument `name`"),
        (":only (pets-find) :fix ((pet-id \"a\"))", "ERR_TYPE_MISMATCH"),
        (":only (pets-find) :fix ((key null))", "ERR_TYPE_MISMATCH"),
        (":only (pets-find) :read-only (put-pets-pet-id)", "no imported operation"),
        (":only (pets-find) :base-url \"pets.example\"", "`https://`"),
        (":only (pets-find) :header ()", "ERR_UNKNOWN_KEY"),
    ] {
        let project = Project::new(&format!(
            r#"(define-agent a (:tools (import-openapi "pets.yaml" {keys})))"#
        ));
        check(project.write("pets.yaml", PETS)).exits(1).says(words);
    }
    let project = Project::new(
        r#"(import-openapi "pets.yaml" :read-only (put-pets-pet-id)) (define-agent a (:tools put-pets-pet-id))"#,
    );
    check(&project).exits(3).says("cannot import `pets.yaml`");
    assert!(!check(project.write("pets.yaml", PETS)).exits(0).stderr.contains("warning"));
    let laughs = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9)));
    for (document, words) in [
        ("swagger: '2.0'".to_owned(), "convert it to OpenAPI 3"),
        ("openapi: 3.2.0".to_owned(), "only 3.0 and 3.1"),
        ("{\"openapi\": ".to_owned(), "not valid JSON"),
        (format!("{{\"a\": {}", "[".repeat(100_000)), "not valid JSON"),
        (format!("a0: &a0 x\n{}", String::from_iter(laughs)), "cannot be read as YAML"),
        (PETS.replace("https://{region}.pets.example", ""), "`:base-url"),
        (PETS.replace("pets.find", "list"), "give `import-openapi` a `:prefix`"),
    ] {
        check(project.write("pets.yaml", document)).exits(1).says(words);
    }
}

#[test]
fn an_operation_that_cannot_be_a_tool_is_named_with_its_cause() {
    let post = |id, body| json!({"post": {"operationId": id, "requestBody": body}});
    let paths = json!({
        "/fine": {"get": {"operationId": "fine"}},
        "/remote": post("remote", content(json!({"$ref": "https://other.example/a.json"}))),
        "/circle": post("circle", reference("Circle")),
        "/xml": post("xml", json!({"content": {"application/xml": {"schema": {"type": "object"}}}})),
        "/zip": {"get": {"operationId": "zip", "responses": {"200": {"content": {"application/zip": {}}}}}},
        "/style": {"get": {"operationId": "style", "parameters": [{"name": "a", "in": "header", "style": "matrix"}]}},
        "/elsewhere": {"$ref": "paths.yaml#/a"},
        "@other.example/": {"get": {"operationId": "host"}},
    });
    let import = |keys: &str| {
        let source = format!(r#"(define-agent a (:tools (import-openapi "api.json" {keys})))"#);
        check(&with_api(&source, paths.clone(), json!({"Circle": reference("Circle")})))
    };
    import("")
        .exits(0)
        .says("7 operations cannot be tools")
        .says("`remote`: the `$ref` \"https://other.example/a.json\" leads out of the file")
        .says("`circle`: the `$ref`")
        .says("`xml`: its body is structured data in application/xml")
        .says("`zip`: its result is binary")
        .says("`style`: the parameter `a` has the style `matrix`")
        .says("`elsewhere`: the `$ref`")
        .says("`host`: the path");
    import(":only (fine zip)").exits(1).says("`zip` cannot be a tool");
    let rest = import(":except (remote circle xml zip style elsewhere host)").exits(0);
    assert!(!rest.stderr.contains("warning"), "{}", rest.stderr);
}

#[test]
fn a_fixed_argument_holds_in_every_place_that_has_its_name() {
    let owned = |other: &str| json!({"properties": {"owner": {"type": "string"}, other: {}}});
    let paths = json!({
        "/{owner}": {"post": {"operationId": "both", "requestBody": content(owned("a"))}},
        "/choice": {"post": {"operationId": "choice", "requestBody": content(json!({"oneOf": [owned("a"), owned("b")]}))}},
    });
    let source = format!(
        r#"(import-openapi "api.json" :base-url "{{deps.url}}" :fix ((owner "ann"))) {}"#,
        main_of(r#"(both :a 1) (choice :body (record (owner "bob") (b 2)))"#)
    );
    let (output, requests) = run_against(&with_api(&source, paths, json!({})), json!(0));
    output.exits(0);
    let sent = Vec::from_iter(requests.iter().map(|it| [&*it.path, &it.body]));
    assert_eq!(
        sent,
        [["/ann", r#"{"a":1,"owner":"ann"}"#], ["/choice", r#"{"b":2,"owner":"ann"}"#]]
    );
}

#[test]
fn a_result_of_the_wrong_shape_is_an_error_unless_results_are_untyped() {
    let paths = json!({"/": {"get": {"operationId": "count", "responses": {"200": content(json!({"type": "integer"}))}}}});
    let run = |keys: &str| {
        let source = format!(
            r#"(import-openapi "api.json" :prefix "api-" :base-url "{{deps.url}}" {keys}) {}"#,
            main_of("(api-count)")
        );
        run_against(&with_api(&source, paths.clone(), json!({})), json!("many")).0
    };
    run("").exits(1).says("ERR_VALUE_TYPE");
    assert_eq!(run(":typed-results #f").exits(0).json()["final_answer"], "many");
}

/// Each of 300 schemas holds the next twice, and the last holds `last`.
fn web(operations: usize, last: Value) -> Project {
    let name = |n: usize| reference(&format!("S{n}"));
    let (mut schemas, mut paths) = (json!({"S300": last}), json!({}));
    for n in 0..300 {
        schemas[format!("S{n}")] = json!({"properties": {"a": name(n + 1), "b": name(n + 1)}});
    }
    for n in 0..operations {
        paths[format!("/{n}")] = json!({"get": {"requestBody": content(name(n)), "responses": {"200": content(name(n))}}});
    }
    with_api(r#"(define-agent a (:tools (import-openapi "api.json")))"#, paths, schemas)
}

#[test]
fn cycles_are_taken_and_types_that_grow_without_measure_are_refused() {
    assert!(!check(&web(1, reference("S0"))).exits(0).stderr.contains("warning"));
    check(&web(300, json!({}))).exits(1).says("name those that you need in `:only`");
    let itself = json!({"A": {"allOf": [reference("A")]}});
    let paths = json!({"/": {"get": {"requestBody": content(reference("A"))}}});
    let source = r#"(define-agent a (:tools (import-openapi "api.json")))"#;
    check(&with_api(source, paths, itself)).exits(0).says("refers to itself without end");
}
