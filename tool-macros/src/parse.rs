//! From a function to the model of its tool. It takes our markers off the function on the way.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Attribute, FnArg, GenericParam, Pat, PatType, Receiver, ReceiverKind, ReturnType, Safety,
    Signature, Type,
};

use crate::model::{Argument, Errors, Function, Parameter, Passing, Role, Tool};
use crate::{docs, options, types};

pub fn tool(
    options: TokenStream,
    function: &mut Function,
    in_toolset: bool,
    errors: &mut Errors,
) -> Tool {
    let options = options::read(options, options::TOOL, errors);
    let signature = &mut function.signature;
    let is_generic = is_generic(signature, errors);
    let mut callable = !is_generic && is_safe(signature, errors) && returns(signature, errors);
    let (mut parameters, mut takes_self) = (Vec::new(), false);
    for input in &mut signature.inputs {
        match input {
            FnArg::Receiver(receiver) => {
                takes_self = true;
                callable &= is_shared_self(receiver, in_toolset, errors);
            }
            FnArg::Typed(typed) => parameters.push(parameter(typed, in_toolset, errors)),
        }
    }
    if is_generic {
        // Any of these types may name the generic parameters, which exist nowhere else.
        for parameter in &mut parameters {
            parameter.role = if matches!(parameter.role, Role::State(_)) {
                Role::State(None)
            } else {
                Role::Mistake
            };
        }
    }
    callable &= !parameters.iter().any(|it| matches!(it.role, Role::Mistake | Role::State(None)));
    Tool {
        options,
        docs: docs::collect(&function.attributes),
        function: signature.ident.clone(),
        is_async: signature.asyncness.is_some(),
        takes_self,
        parameters,
        output: match &signature.output {
            ReturnType::Type(_, ty) if !is_generic => Some(Type::clone(ty)),
            _ => None,
        },
        callable,
    }
}

fn is_generic(signature: &Signature, errors: &mut Errors) -> bool {
    let generic =
        signature.generics.params.iter().find(|it| !matches!(it, GenericParam::Lifetime(_)));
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
        ReturnType::Type(_, ty) if matches!(types::bare(ty), Type::Never(_)) => {
            errors.at(ty, "a call needs an answer; return `()` or a `Result`");
            false
        }
        _ => true,
    }
}

fn is_shared_self(receiver: &Receiver, in_toolset: bool, errors: &mut Errors) -> bool {
    let shared = match &receiver.kind {
        ReceiverKind::Reference(_, _, mutability) => mutability.is_none(),
        ReceiverKind::Typed(_, ty) => **ty == syn::parse_quote!(&Self),
        _ => false,
    };
    if !in_toolset {
        errors.at(
            receiver,
            "a method can only be a tool inside a toolset; put `#[toolset]` on its `impl` block",
        );
    } else if !shared {
        errors.at(receiver, "the tools of a toolset share one value; write `&self`, and keep what changes in a `Mutex`");
    }
    in_toolset && shared
}

fn parameter(typed: &mut PatType, in_toolset: bool, errors: &mut Errors) -> Parameter {
    let docs = docs::collect(&typed.attrs);
    let [_, arg, state, context] = ["doc", "arg", "state", "context"].map(|name| {
        typed.attrs.extract_if(.., |it| it.path().is_ident(name)).collect::<Vec<Attribute>>()
    });
    for foreign in typed
        .attrs
        .extract_if(.., |it| ["serde", "schemars"].iter().any(|name| it.path().is_ident(name)))
    {
        errors.at(
            foreign.path(),
            format!(
                "this is for the fields of a type; on a parameter, write `#[arg(..)]` with {}",
                options::ARG
            ),
        );
    }
    let name = match &*typed.pat {
        Pat::Ident(plain) if plain.by_ref.is_none() && plain.subpat.is_none() => {
            Some(plain.ident.clone())
        }
        _ => None,
    };
    let markers: Vec<&Attribute> = state.iter().chain(&context).collect();
    let role = if let Some(condition) = typed.attrs.iter().find(|it| it.path().is_ident("cfg")) {
        errors.at(condition, "a parameter of a tool cannot be conditional; put the `cfg` on the function, and write it twice");
        Role::Mistake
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
        let options = options::read(options::contents(&arg, errors), options::ARG, errors);
        if name.is_none() {
            errors.at(&typed.pat, "the name of a parameter is its key; write `name: Type`, and take the value apart in the body");
        }
        match (name.clone(), passing(&typed.ty, errors)) {
            (Some(name), Some((passing, ty))) => {
                Role::Argument(Box::new(Argument { name, docs, options, passing, ty }))
            }
            _ => Role::Mistake,
        }
    };
    Parameter { name, role }
}

fn context_role(ty: &Type, errors: &mut Errors) -> Role {
    if types::reference(ty).is_some_and(|it| it.mutability.is_none()) {
        return Role::Context(Box::new(ty.clone()));
    }
    errors.at(ty, "the context is lent to the tool; write `&Context`");
    Role::Mistake
}

fn state_role(marker: &Attribute, ty: &Type, in_toolset: bool, errors: &mut Errors) -> Role {
    match types::reference(ty) {
        _ if in_toolset => {
            errors.at(marker, "the state of a toolset is `self`; keep this in a field");
        }
        None => {
            errors.at(ty, "state is shared between calls, so it is lent; put `&` before the type");
        }
        Some(it) if it.mutability.is_some() => {
            errors.at(
                ty,
                "state is shared between calls; write `&`, and keep what changes in a `Mutex`",
            );
        }
        Some(_) if types::has_impl_trait(ty) => {
            errors.at(ty, "state needs a type that can be named; write `&dyn Trait`");
        }
        Some(it) => return Role::State(Some(Box::new(types::bare(&it.elem).clone()))),
    }
    Role::State(None)
}

fn passing(ty: &Type, errors: &mut Errors) -> Option<(Passing, Type)> {
    let (passing, reference) = match (types::reference(ty), types::optional_reference(ty)) {
        (Some(reference), _) => (Passing::Borrowed, Some(reference)),
        (_, Some(reference)) => (Passing::OptionalBorrowed, Some(reference)),
        _ => (Passing::Owned, None),
    };
    let inner = reference.map_or(ty, |it| types::bare(&it.elem));
    if reference.is_some_and(|it| it.mutability.is_some()) {
        errors.at(
            ty,
            "nobody would see a change to an argument; take it by value, as `mut name: Type`",
        );
    } else if let Some(lifetime) =
        reference.and_then(|it| it.lifetime.as_ref()).filter(|it| it.ident == "static")
    {
        errors.at(
            lifetime,
            "an argument lives only as long as its call; remove `'static`, or take it by value",
        );
    } else if types::has_impl_trait(ty) {
        errors.at(ty, "a tool has one schema, so it cannot take `impl Trait`; name a concrete type, such as `String`");
    } else if types::find(inner, &|_, token| types::is_mark(token, '&')).is_some() {
        errors.at(ty, "only the parameter itself can be borrowed; own what is inside, as in `Vec<String>` or `&[String]`");
    } else {
        return Some((passing, inner.clone()));
    }
    None
}
