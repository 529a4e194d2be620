//! The text of one library's module in a `-sys` crate. rustfmt lays it out afterwards.

use rtc_build_support::headers::{Header, source_text};
use rtc_build_support::libraries::NativeLibrary;
use syn::{ImplItem, Item, parse_quote};

use super::function::Function;

pub(super) struct SysModule<'a> {
    pub(super) library: &'a NativeLibrary,
    pub(super) header: &'a Header,
    pub(super) functions: &'a [Function],
}

impl SysModule<'_> {
    /// Each file's name and text.
    pub(super) fn files(&self) -> [(&'static str, String); 6] {
        [
            ("mod.rs", self.root()),
            ("types.rs", source_text(self.header.types.clone())),
            ("declarations.rs", self.declarations()),
            ("status.rs", self.status()),
            ("table.rs", self.table()),
            ("functions.rs", self.c_named_functions()),
        ]
    }

    fn root(&self) -> String {
        include_str!("../../templates/mod.rs.in").replace("$MODULE", self.library.module)
    }

    /// The body of the module `bindings`, for a build in which bindgen does not run.
    fn declarations(&self) -> String {
        let functions = &self.header.functions;
        source_text(vec![parse_quote!(unsafe extern "C" { #(#functions)* })])
    }

    fn status(&self) -> String {
        let mut arms = String::new();
        for name in self.status_names() {
            arms += &format!("Self::{name} => \"{name}\",\n");
        }
        include_str!("../../templates/status.rs.in")
            .replace("$STATUS", self.library.status)
            .replace("$ARMS", arms.trim_end())
    }

    fn status_names(&self) -> Vec<String> {
        let status: syn::Ident = quote::format_ident!("{}", self.library.status);
        let mut names = Vec::new();
        for item in &self.header.types {
            if let Item::Impl(values) = item
                && *values.self_ty == parse_quote!(#status)
            {
                for value in &values.items {
                    if let ImplItem::Const(constant) = value {
                        names.push(constant.ident.to_string());
                    }
                }
            }
        }
        names
    }

    fn table(&self) -> String {
        let mut fields = String::new();
        let mut lookups = String::new();
        let mut release_arms = String::new();
        for function in self.functions {
            let name = &function.name;
            fields += &summary(function);
            fields += &format!(
                "pub {name}: Option<unsafe extern \"C\" fn{}>,\n",
                signature(function)
            );
            lookups += &format!("{name}: symbols.first_of(&{:?}),\n", function.symbols);
            release_arms += &format!("{name:?} => {:?},\n", function.releases);
        }
        let probe = self.functions.iter().find(|function| function.is_probe);
        let probe_symbols = probe.map(|function| function.symbols.clone());

        include_str!("../../templates/table.rs.in")
            .replace("$COMPONENT", &format!("{:?}", self.library.component))
            .replace(
                "$PROBE",
                &format!("{:?}", probe_symbols.unwrap_or_default()),
            )
            .replace("$FIELDS", fields.trim_end())
            .replace("$LOOKUPS", lookups.trim_end())
            .replace("$RELEASE_ARMS", release_arms.trim_end())
    }

    fn c_named_functions(&self) -> String {
        let mut text = include_str!("../../templates/functions.rs.in").to_owned();
        for function in self.functions {
            let template = if function.returns_text {
                include_str!("../../templates/error_string_function.rs.in")
            } else if function.name.starts_with("cuGetError") {
                include_str!("../../templates/driver_error_function.rs.in")
            } else {
                include_str!("../../templates/function.rs.in")
            };
            let parameters = function.parameters.iter();
            let arguments: Vec<_> = parameters.map(|parameter| &*parameter.name).collect();
            text += "\n";
            text += &summary(function);
            text += &template
                .replace("$NAME", &function.name)
                .replace("$SIGNATURE", &signature(function))
                .replace("$ARGUMENTS", &arguments.join(", "))
                .replace("$RESULT", &function.result)
                .replace("$STATUS", self.library.status);
        }
        text
    }
}

/// The first line of the function's doc.
fn summary(function: &Function) -> String {
    format!("/// {} It is in {}.\n", function.does, function.releases)
}

/// `(major: *mut c_int, minor: *mut c_int) -> nvrtcResult`
fn signature(function: &Function) -> String {
    let mut parameters = Vec::new();
    for parameter in &function.parameters {
        parameters.push(format!("{}: {}", parameter.name, parameter.rust_type));
    }
    format!("({}) -> {}", parameters.join(", "), function.result)
}
