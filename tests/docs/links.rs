use super::{Page, assert_none, pages};

impl Page {
    /// The targets of its links, but for those in code spans.
    fn links(&self) -> Vec<String> {
        let text = self.prose.iter().flat_map(|line| line.split('`').step_by(2));
        let targets = text.flat_map(|text| text.split("](").skip(1));
        targets.filter_map(|rest| rest.split([')', ' ']).next()).map(str::to_owned).collect()
    }

    /// As GitHub makes anchors from headings.
    fn has_anchor(&self, anchor: &str) -> bool {
        self.prose.iter().filter(|line| line.starts_with('#')).any(|line| {
            let heading = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            heading.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "") == anchor
        })
    }
}

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let (mut problems, mut seen) = (Vec::new(), 0);
    for page in pages() {
        for link in page.links().iter().filter(|link| !link.contains(':')) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.path.clone() } else { page.folder().join(file) };
            let is_there = file.is_empty() || target.exists();
            if !is_there || !(anchor.is_empty() || Page::read(target).has_anchor(anchor)) {
                problems.push(format!("{}: {link}", page.path.display()));
            }
            seen += 1;
        }
    }
    assert!(seen >= 10, "only {seen} links were found");
    assert_none(&problems);
}
