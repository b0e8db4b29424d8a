//! Reading a short function again for each call of it, so that a helper which two callers share does not hand the
//! strings of one to the other.

use std::rc::Rc;

use super::super::graph::Graph;
use super::super::terms::{Function, Site, Template};
use super::{Local, Parser};

/// In tokens: the longest function that is copied, and all copies together.
const FUNCTION_LIMIT: usize = 150;
const TOTAL_LIMIT: usize = 400_000;
/// How many copies may lie within each other. A class library needs three: `__call`, `new` and a parent's `new`.
const DEPTH_LIMIT: u8 = 4;

impl Parser<'_> {
    /// For the function that has just been read, whose parameter list starts at this token.
    pub(super) fn template(&self, first: usize, is_method: bool) -> Option<Rc<Template>> {
        let tokens =
            self.tokens.get(first..self.at).filter(|tokens| tokens.len() <= FUNCTION_LIMIT)?;
        let (first, last) =
            tokens.first().zip(tokens.last()).filter(|_| self.graph.copies_functions)?;
        let is_used =
            |name: &[u8]| name == b"_ENV" || tokens.iter().any(|token| token.text == name);
        let upvalues = self.locals.iter().filter(|local| is_used(local.name));
        Some(Rc::new(Template {
            source: self.code[first.span.start..last.span.end].into(),
            tokens: tokens.len(),
            is_method,
            upvalues: upvalues.map(|local| (local.name.into(), local.node)).collect(),
            site: Site { line: self.lines_before + first.line, ..self.site },
        }))
    }
}

impl Graph {
    /// The nodes that a call at `caller` enters: a new copy of the function's, or else its own.
    pub fn instance(&mut self, function: usize, caller: Site) -> Function {
        let function = self.functions[function].clone();
        let is_affordable = caller.copy_depth < DEPTH_LIMIT && self.copied_tokens < TOTAL_LIMIT;
        let Some(template) = function.template.clone().filter(|_| is_affordable) else {
            return function;
        };
        self.copied_tokens += template.tokens;
        let site = Site { copy_depth: caller.copy_depth + 1, ..template.site };
        let mut parser = Parser::new(self, &template.source, function, site);
        parser.lines_before = template.site.line - 1;
        parser.locals =
            template.upvalues.iter().map(|(name, node)| Local { name, node: *node }).collect();
        parser.parameters_and_body(template.is_method)
    }
}
