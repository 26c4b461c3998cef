//! Reads and edits the nodes of a parsed page.

use std::cell::RefCell;
use std::rc::Rc;

use html5ever::{Attribute, QualName, ns};
use markup5ever_rcdom::{Handle, Node, NodeData};

use super::verbatim;

/// Elements whose content a reader of the page does not see as text.
pub(super) const HIDDEN_TAGS: [&str; 7] =
    ["script", "style", "template", "svg", "iframe", "noembed", "noframes"];

/// The name of an element without its XML prefix. It is empty for any other node.
pub(super) fn tag(node: &Handle) -> &str {
    match &node.data {
        NodeData::Element { name, .. } => name.local.rsplit(':').next().unwrap_or_default(),
        _ => "",
    }
}

pub(super) fn attribute(node: &Handle, name: &str) -> Option<String> {
    let NodeData::Element { attrs, .. } = &node.data else { return None };
    value_in(&attrs.borrow(), name).map(str::to_owned)
}

pub(super) fn value_in<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a str> {
    attributes.iter().find(|attribute| &*attribute.name.local == name).map(|found| &*found.value)
}

pub(super) fn new_attribute(name: &str, value: &str) -> Attribute {
    Attribute { name: QualName::new(None, ns!(), name.into()), value: value.into() }
}

/// The first thing that `test` finds in `node` or below it.
pub(super) fn find<T>(node: &Handle, test: &impl Fn(&Handle) -> Option<T>) -> Option<T> {
    test(node).or_else(|| node.children.borrow().iter().find_map(|child| find(child, test)))
}

/// All text in `node`, as the page has it.
pub(super) fn text(node: &Handle) -> String {
    match &node.data {
        NodeData::Text { contents } => verbatim::reveal(&contents.borrow()).0,
        _ => node.children.borrow().iter().map(text).collect(),
    }
}

pub(super) fn alt_text(image: &Handle) -> Option<String> {
    attribute(image, "alt").map(|alt| verbatim::reveal(&alt).0)
}

pub(super) fn new_text(text: &str) -> Handle {
    Node::new(NodeData::Text { contents: RefCell::new(verbatim::hide(text).into()) })
}

/// An element that takes over the children of `node`.
pub(super) fn new_element(tag: &str, attributes: Vec<Attribute>, node: &Handle) -> Handle {
    let element = Node::new(NodeData::Element {
        name: QualName::new(None, ns!(html), tag.into()),
        attrs: attributes.into(),
        template_contents: RefCell::default(),
        mathml_annotation_xml_integration_point: false,
    });
    append(&element, node.children.take());
    element
}

pub(super) fn append(parent: &Handle, children: impl IntoIterator<Item = Handle>) {
    for child in children {
        child.parent.set(Some(Rc::downgrade(parent)));
        parent.children.borrow_mut().push(child);
    }
}

/// Replaces the content of `node`.
pub(super) fn set_text(node: &Handle, text: &str) {
    node.children.take();
    append(node, [new_text(text)]);
}

/// Adds text at both ends of the content of `node`.
pub(super) fn surround(node: &Handle, before: &str, after: &str) {
    // The converter would escape a `-` or `+` that has a text node to itself.
    if node.children.borrow().iter().all(|child| tag(child).is_empty()) {
        return set_text(node, &format!("{before}{}{after}", text(node)));
    }
    let content = node.children.take();
    append(node, [new_text(before)].into_iter().chain(content).chain([new_text(after)]));
}
