//! The attribute macros of flopsheet. Use them through that crate.

use proc_macro::TokenStream;
use quote::quote;
use syn::{Error, Expr, ItemFn, Stmt, parse_quote};

/// It expands to `log_event!` at the top of the function's body.
#[proc_macro_attribute]
pub fn event(name: TokenStream, function: TokenStream) -> TokenStream {
    expand(&quote!(log_event), name, function)
}

/// It expands to `log_stage!` at the top of the function's body.
#[proc_macro_attribute]
pub fn stage(name: TokenStream, function: TokenStream) -> TokenStream {
    expand(&quote!(log_stage), name, function)
}

fn expand(log: &proc_macro2::TokenStream, name: TokenStream, function: TokenStream) -> TokenStream {
    instrument(log, name, function.clone()).unwrap_or_else(|error| {
        // The function is kept, so that its callers add no errors of their own.
        TokenStream::from_iter([error.into_compile_error().into(), function])
    })
}

fn instrument(
    log: &proc_macro2::TokenStream,
    name: TokenStream,
    function: TokenStream,
) -> syn::Result<TokenStream> {
    let mut function: ItemFn = syn::parse(function)?;
    if let Some(keyword) = function.sig.asyncness {
        let reason = "an `async fn` would be timed while other tasks run; log the code between its awaits instead";
        return Err(Error::new(keyword.span, reason));
    }
    if let Some(keyword) = function.sig.constness {
        return Err(Error::new(keyword.span, "a `const fn` can't read a clock"));
    }
    // Only the compiler knows the type and the module that the function belongs to.
    let own_name = parse_quote!(::flopsheet::__private::EnclosingFunction({
        struct Here;
        ::core::any::type_name::<Here>()
    }));
    let name: Expr = if name.is_empty() { own_name } else { syn::parse(name)? };
    // Attributes expand from the top down, and the upper one should enclose the lower.
    let is_ours = |statement: &&Stmt| matches!(statement, Stmt::Macro(call) if call.mac.path.segments.len() == 3 && call.mac.path.segments[1].ident == "__private");
    let after_ours = function.block.stmts.iter().take_while(is_ours).count();
    function.block.stmts.insert(after_ours, parse_quote!(::flopsheet::__private::#log!(#name);));
    Ok(quote!(#function).into())
}
