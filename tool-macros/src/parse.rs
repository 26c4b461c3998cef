//! Parses a function into the model of its tool, and removes our marker attributes from it.

use proc_macro2::TokenStream;
use quote::quote;
use syn::spanned::Spanned;
use syn::{
    Attribute, FnArg, GenericParam, Ident, Pat, PatType, ReceiverKind, ReturnType, Safety,
    Signature, Type,
};

use crate::errors::Errors;
use crate::model::{Argument, Function, Parameter, Passing, Receiver, Role, Tool};
use crate::option_list::{self, Options};
use crate::options::{self, ArgOptions};
use crate::{docs, types};

pub fn tool(
    options: TokenStream,
    function: &mut Function,
    in_toolset: bool,
    errors: &mut Errors,
) -> Tool {
    let options = option_list::read(options, errors);
    let signature = &mut function.signature;
    let is_generic = is_generic(signature, errors);
    let mut callable = !is_generic && is_safe(signature, errors) && returns(signature, errors);
    let (mut parameters, mut receiver) = (Vec::new(), None);
    for input in &mut signature.inputs {
        match input {
            FnArg::Receiver(written) => receiver = Some(shared_self(written, in_toolset, errors)),
            FnArg::Typed(typed) => parameters.push(parameter(typed, in_toolset, errors)),
        }
    }
    if is_generic {
        // Any of these types may name the generic parameters, which exist nowhere else.
        for parameter in &mut parameters {
            parameter.role = if matches!(parameter.role, Role::State(_)) {
                Role::State(None)
            } else {
                Role::Invalid
            };
        }
    }
    callable &= !parameters
        .iter()
        .any(|parameter| matches!(parameter.role, Role::Invalid | Role::State(None)));
    callable &= !matches!(receiver, Some(Receiver::Invalid));
    Tool {
        options,
        prefix: String::new(),
        docs: docs::collect(&function.attributes),
        deprecated: docs::deprecation(&function.attributes),
        function: signature.ident.clone(),
        is_async: signature.asyncness.is_some(),
        receiver,
        parameters,
        output: match &signature.output {
            ReturnType::Type(_, ty) if !is_generic => Some(Type::clone(ty)),
            _ => None,
        },
        callable,
    }
}

/// Takes the markers off the parameters of a method that is no tool, and returns the first.
pub fn take_markers(signature: &mut Signature) -> Option<Attribute> {
    let is_marker = |attribute: &Attribute| {
        ["arg", "state", "context"].iter().any(|name| attribute.path().is_ident(name))
    };
    let attributes = |input: &FnArg| match input {
        FnArg::Typed(typed) => typed.attrs.clone(),
        FnArg::Receiver(_) => Vec::new(),
    };
    let first = signature.inputs.iter().flat_map(attributes).find(is_marker)?;
    for input in &mut signature.inputs {
        if let FnArg::Typed(typed) = input {
            typed.attrs.retain(|it| !is_marker(it) && !it.path().is_ident("doc"));
        }
    }
    Some(first)
}

fn is_generic(signature: &Signature, errors: &mut Errors) -> bool {
    let generic = signature
        .generics
        .params
        .iter()
        .find(|parameter| !matches!(parameter, GenericParam::Lifetime(_)));
    let advice = "a tool has one schema, so it cannot be generic; name a concrete type, or take `#[state] name: &dyn Trait`";
    generic.inspect(|generic| errors.at(generic, advice)).is_some()
}

fn is_safe(signature: &Signature, errors: &mut Errors) -> bool {
    let Safety::Unsafe(keyword) = &signature.safety else { return true };
    errors.at(keyword, "a model cannot uphold a safety contract; remove `unsafe`, and check the arguments inside the function");
    false
}

fn returns(signature: &Signature, errors: &mut Errors) -> bool {
    match &signature.output {
        ReturnType::Type(_, ty) if matches!(types::strip_parens(ty), Type::Never(_)) => {
            errors.at(ty, "a tool call must finish; return `()` or a `Result`");
            false
        }
        ReturnType::Type(_, ty) if types::has_stream(ty) => {
            errors.at(ty, "a call has one result, so a tool cannot return a stream; collect it into a `Vec`, and report progress with `cx.report_progress(..)`");
            false
        }
        _ => true,
    }
}

fn shared_self(written: &syn::Receiver, in_toolset: bool, errors: &mut Errors) -> Receiver {
    let receiver = match &written.kind {
        ReceiverKind::Reference(_, _, None) => Receiver::Reference,
        ReceiverKind::Typed(_, ty) => match types::reference(ty) {
            None if types::is_arc(ty) => Receiver::Arc,
            Some(reference) if reference.mutability.is_none() && types::is_arc(&reference.elem) => {
                Receiver::ArcReference
            }
            Some(reference)
                if reference.mutability.is_none() && types::is_named(&reference.elem, "Self") =>
            {
                Receiver::Reference
            }
            _ => Receiver::Invalid,
        },
        _ => Receiver::Invalid,
    };
    let advice = match receiver {
        _ if !in_toolset => {
            "a method can only be a tool inside a toolset; put `#[toolset]` on its `impl` block"
        }
        Receiver::Invalid => {
            "the tools of a toolset share one value; write `&self` or `self: Arc<Self>`, and keep what changes in a `Mutex`"
        }
        _ => return receiver,
    };
    errors.at(written, advice);
    Receiver::Invalid
}

fn parameter(typed: &mut PatType, in_toolset: bool, errors: &mut Errors) -> Parameter {
    let docs = docs::collect(&typed.attrs);
    let [_, arg, state, context] = ["doc", "arg", "state", "context"].map(|name| {
        typed
            .attrs
            .extract_if(.., |attribute| attribute.path().is_ident(name))
            .collect::<Vec<Attribute>>()
    });
    typed.attrs.retain(|attribute| {
        misplaced(attribute).inspect(|advice| errors.at(attribute.path(), advice)).is_none()
    });
    // rmcp's `Parameters(args): Parameters<Args>`.
    let is_unwrapped = matches!(*typed.pat, Pat::TupleStruct(_)) && types::is_parameters(&typed.ty);
    let name = match &*typed.pat {
        Pat::Ident(plain) if plain.by_ref.is_none() && plain.subpat.is_none() => {
            Some(plain.ident.clone())
        }
        _ if is_unwrapped => Some(Ident::new("parameters", typed.pat.span())),
        _ => None,
    };
    let markers: Vec<&Attribute> = state.iter().chain(&context).collect();
    let role = if let Some(condition) =
        typed.attrs.iter().find(|attribute| attribute.path().is_ident("cfg"))
    {
        errors.at(condition, "a parameter of a tool cannot be conditional; put the `cfg` on the function, and write it twice");
        Role::Invalid
    } else if let Some(marker) = markers.first() {
        if let Some(second) = markers.get(1).copied().or(arg.first()) {
            errors.at(second, "a parameter comes from one place; keep one of `#[arg(..)]`, `#[state]` and `#[context]`");
        } else if marker.meta.require_path_only().is_err() {
            let path = marker.path();
            errors.at(marker, format!("this takes no options; write `#[{}]`", quote!(#path)));
        }
        if state.is_empty() {
            context_role(&typed.ty, errors)
        } else {
            state_role(marker, &typed.ty, in_toolset, errors)
        }
    } else {
        let options = option_list::read(option_list::contents(&arg, errors), errors);
        if name.is_none() {
            errors.at(&typed.pat, "the name of a parameter is its key; write `name: Type`, and destructure the value in the body");
        }
        match (name.clone(), passing(&typed.ty, errors)) {
            (Some(name), Some((passing, ty))) => Role::Argument(Box::new(Argument {
                name,
                docs,
                options,
                passing,
                ty,
                is_unwrapped,
            })),
            _ => Role::Invalid,
        }
    };
    Parameter { name, role }
}

/// What to write in place of an attribute that does nothing on a parameter.
fn misplaced(attribute: &Attribute) -> Option<String> {
    let (name, meta) = (attribute.path().get_ident()?.to_string(), &attribute.meta);
    match name.as_str() {
        "serde" | "schemars" => Some(format!(
            "this is for the fields of a type; on a parameter, write `#[arg(..)]` with {}",
            ArgOptions::listed()
        )),
        "description" => Some(options::DESCRIBED_BY_DOCS.into()),
        _ => ArgOptions::has(&name)
            .then(|| format!("this is an option of `arg`; write `#[arg({})]`", quote!(#meta))),
    }
}

fn context_role(ty: &Type, errors: &mut Errors) -> Role {
    let optional = types::optional_reference(ty);
    match types::reference(ty).or(optional) {
        Some(reference) if reference.mutability.is_none() && !types::has_impl_trait(ty) => {
            Role::Context {
                ty: Box::new(types::strip_parens(&reference.elem).clone()),
                is_optional: optional.is_some(),
            }
        }
        _ => {
            errors.at(ty, "a tool borrows the context and its values; write `&Context`, `&Type` or `Option<&Type>`");
            Role::Invalid
        }
    }
}

fn state_role(marker: &Attribute, ty: &Type, in_toolset: bool, errors: &mut Errors) -> Role {
    match types::reference(ty) {
        _ if in_toolset => {
            errors.at(marker, "the state of a toolset is `self`; keep this in a field");
        }
        None => {
            errors.at(
                ty,
                "state is shared between calls, so a tool borrows it; put `&` before the type",
            );
        }
        Some(reference) if reference.mutability.is_some() => {
            errors.at(
                ty,
                "state is shared between calls; write `&`, and keep what changes in a `Mutex`",
            );
        }
        Some(_) if types::has_impl_trait(ty) => {
            errors.at(ty, "state needs a type that can be named; write `&dyn Trait`");
        }
        Some(reference) => {
            return Role::State(Some(Box::new(types::strip_parens(&reference.elem).clone())));
        }
    }
    Role::State(None)
}

fn passing(ty: &Type, errors: &mut Errors) -> Option<(Passing, Type)> {
    let (passing, reference) = match (types::reference(ty), types::optional_reference(ty)) {
        (Some(reference), _) => (Passing::Borrowed, Some(reference)),
        (_, Some(reference)) => (Passing::OptionalBorrowed, Some(reference)),
        _ => (Passing::Owned, None),
    };
    let inner = reference.map_or(ty, |reference| types::strip_parens(&reference.elem));
    if reference.is_some_and(|reference| reference.mutability.is_some()) {
        errors.at(
            ty,
            "nobody would see a change to an argument; take it by value, as `mut name: Type`",
        );
    } else if let Some(lifetime) = reference
        .and_then(|reference| reference.lifetime.as_ref())
        .filter(|lifetime| lifetime.ident == "static")
    {
        errors.at(
            lifetime,
            "an argument lives only as long as its call; remove `'static`, or take it by value",
        );
    } else if types::has_impl_trait(ty) {
        errors.at(ty, "a tool has one schema, so it cannot take `impl Trait`; name a concrete type, such as `String`");
    } else if types::find(inner, &|_, token| types::is_punct(token, '&')).is_some() {
        errors.at(ty, "only the parameter itself can be borrowed; own what is inside, as in `Vec<String>` or `&[String]`");
    } else if types::short_lifetime(inner).is_some()
        && types::find(inner, &|_, token| types::is_ident(token, "Cow")).is_none()
    {
        errors.at(ty, "only the parameter itself can be borrowed; make this type own its data, such as with `String` for `&str`, or write `'static` if it does");
    } else {
        return Some((passing, inner.clone()));
    }
    None
}
