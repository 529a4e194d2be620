//! The items for a kernel's arguments, and for its launch through cudarc.

use std::collections::HashMap;

use super::Generator;
use super::code::{block, quoted};
use super::names::{Wish, grant};
use crate::model::signature::{Parameter, Signature, Type};

/// rustfmt puts an array on one line if its elements are no wider than this.
const WIDEST_ARRAY: usize = 60;

/// The head of both methods that launch.
const LAUNCH: &str =
    "/// Launches the kernel on `stream`. `module` must have been loaded from its image.
///
/// # Safety
///
/// The kernel must stay within the memory that it is given, and must not race with itself.
/// Memory that it gets through a `ConstPtr` or a `MutPtr` must stay alive until it has ended.
pub unsafe fn launch(
    self,
    module: &::std::sync::Arc<::cudarc::driver::CudaModule>,
    stream: &::cudarc::driver::CudaStream,
    config: ::cudarc::driver::LaunchConfig,
) -> ::core::result::Result<(), ::cudarc::driver::DriverError>";

/// A parameter with its name in Rust.
struct Named<'a> {
    name: String,
    ty: &'a Type,
}

impl Generator<'_> {
    pub(super) fn add_kernel(&mut self, kernel: &Signature) {
        let name = self.names.arguments[&kernel.symbol].clone();
        let parameters = named(&kernel.parameters);
        let mut fields = Vec::new();
        for parameter in &parameters {
            fields.push(field(parameter, &self.rust_type(parameter.ty)));
        }
        self.code.item(
            &format!("The arguments of the kernel {}.", quoted(&kernel.name)),
            &block(
                &format!("#[derive(Clone, Copy, Debug)]\npub struct {name}"),
                &fields,
            ),
        );

        let mut items = vec![
            "/// The kernel's name for `cuModuleGetFunction`.".to_owned(),
            format!("pub const SYMBOL: &str = {:?};\n", kernel.symbol),
            pointers_method(&parameters),
        ];
        if self.options.cudarc {
            items.push(String::new());
            items.push(launch_method(&parameters));
        }
        self.code.item("", &block(&format!("impl {name}"), &items));
        if self.options.cudarc {
            self.add_launch_with_slices(kernel, &parameters);
        }
    }

    fn add_launch_with_slices(&mut self, kernel: &Signature, parameters: &[Named<'_>]) {
        let arguments = &self.names.arguments[&kernel.symbol];
        let launch = &self.names.launches[&kernel.symbol];
        let mut fields = Vec::new();
        let mut statements = Vec::new();
        let mut values = Vec::new();
        for (index, parameter) in parameters.iter().enumerate() {
            let name = &parameter.name;
            let Type::Pointer { to, is_const } = parameter.ty else {
                fields.push(field(parameter, &self.rust_type(parameter.ty)));
                values.push(format!("{name}: self.{name},"));
                continue;
            };
            let element = match self.signatures.size_of(to) {
                Some(_) => self.rust_type(to),
                None => "u8".to_owned(),
            };
            let (slice, method, pointer) = if *is_const {
                (
                    "&'a dyn ::cudarc::driver::DevicePtr",
                    "device_ptr",
                    "ConstPtr",
                )
            } else {
                (
                    "&'a mut dyn ::cudarc::driver::DevicePtrMut",
                    "device_ptr_mut",
                    "MutPtr",
                )
            };
            fields.push(field(parameter, &format!("{slice}<{element}>")));
            // Dropping the guard after the launch is what makes other streams wait for it.
            statements.push(format!(
                "let (address_{index}, _guard_{index}) = self.{name}.{method}(stream);"
            ));
            values.push(format!("{name}: {pointer}::new(address_{index}),"));
        }

        let doc = format!(
            "A launch of the kernel {} through cudarc.",
            quoted(&kernel.name)
        );
        if statements.is_empty() {
            self.code
                .item(&doc, &format!("pub type {launch} = {arguments};"));
            return;
        }
        statements.push(block(&format!("let arguments = {arguments}"), &values) + ";");
        statements.push("// SAFETY: the caller has promised the same.".to_owned());
        statements.push("unsafe { arguments.launch(module, stream, config) }".to_owned());
        let head = format!("#[allow(missing_debug_implementations)]\npub struct {launch}<'a>");
        self.code.item(&doc, &block(&head, &fields));
        self.code.item(
            "",
            &block(&format!("impl {launch}<'_>"), &[block(LAUNCH, &statements)]),
        );
    }
}

/// Those that have no name, or share a pack's, are told apart by their positions.
fn named(parameters: &[Parameter]) -> Vec<Named<'_>> {
    let mut uses = HashMap::<&str, usize>::new();
    for parameter in parameters {
        *uses.entry(&parameter.name).or_default() += 1;
    }
    let mut wishes = Vec::new();
    for (position, Parameter { name, .. }) in (1..).zip(parameters) {
        wishes.push(match name.as_str() {
            "" => Wish::made_up(&format!("parameter_{position}")),
            _ if uses[&**name] > 1 => Wish::made_up(&format!("{name}_{position}")),
            _ => Wish::new(name),
        });
    }
    let pairs = grant(wishes).into_iter().zip(parameters);
    pairs
        .map(|(name, parameter)| Named {
            name,
            ty: &parameter.ty,
        })
        .collect()
}

fn field(parameter: &Named<'_>, rust_type: &str) -> String {
    format!(
        "/// {}.\npub {}: {rust_type},",
        quoted(&parameter.ty.to_string()),
        parameter.name
    )
}

fn pointers_method(parameters: &[Named<'_>]) -> String {
    let elements = Vec::from_iter(
        parameters
            .iter()
            .map(|each| format!("(&raw mut self.{}).cast()", each.name)),
    );
    let mut array = format!("[{}]", elements.join(", "));
    if elements.len() > 1 && array.len() > WIDEST_ARRAY + 2 {
        array = format!("[\n    {},\n]", elements.join(",\n    "));
    }
    let head = format!(
        "/// The `kernelParams` for `cuLaunchKernel`. They point into `self`, which must not move before that call.\n\
         pub fn pointers(&mut self) -> [*mut ::core::ffi::c_void; {}]",
        elements.len()
    );
    block(&head, &[array])
}

fn launch_method(parameters: &[Named<'_>]) -> String {
    let mut statements = vec![
        "let function = module.load_function(Self::SYMBOL)?;".to_owned(),
        "let mut builder = stream.launch_builder(&function);".to_owned(),
    ];
    if !parameters.is_empty() {
        statements.insert(0, "use ::cudarc::driver::PushKernelArg as _;\n".to_owned());
    }
    for Named { name, .. } in parameters {
        statements.push(format!("builder.arg(&self.{name});"));
    }
    statements.push(
        "// SAFETY: the arguments have the kernel's types, and the caller has promised the rest."
            .to_owned(),
    );
    statements.push("unsafe { builder.launch(config) }?;".to_owned());
    statements.push("Ok(())".to_owned());
    block(LAUNCH, &statements)
}
