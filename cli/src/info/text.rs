//! The facts, for people.

use serde_json::Value;

pub(super) fn describe(facts: &Value) -> String {
    let mut rows = vec![("rtc", text(&facts["version"]).to_owned())];
    let toolkit = &facts["toolkit"];
    if toolkit.is_null() {
        rows.push(("toolkit", "none".into()));
    } else {
        rows.push((
            "toolkit",
            format!(
                "CUDA {} at {}",
                text(&toolkit["version"]),
                text(&toolkit["root"])
            ),
        ));
        rows.push(("", format!("chosen from {}", text(&toolkit["reason"]))));
        rows.extend(
            list(&toolkit["passed_over"])
                .iter()
                .map(|attempt| ("", format!("passed over {}", text(attempt)))),
        );
        rows.extend(
            list(&toolkit["include_dirs"])
                .iter()
                .map(|folder| ("headers", text(folder).into())),
        );
        rows.push((
            "libdevice",
            toolkit["libdevice"].as_str().unwrap_or("missing").into(),
        ));
    }
    for library in list(&facts["libraries"]) {
        let [name, version, linkage] =
            ["name", "version", "linkage"].map(|field| text(&library[field]));
        rows.push(match library["path"].as_str() {
            _ if !library["error"].is_null() => (name, "missing".into()),
            Some(path) => (name, format!("{version}, {linkage}, {path}")),
            None => (name, format!("{version}, {linkage}")),
        });
        rows.extend(
            library["fallback_reason"]
                .as_str()
                .map(|reason| ("", format!("not static: when this was built, {reason}"))),
        );
    }
    rows.push((
        "archs",
        list(&facts["archs"])
            .iter()
            .map(text)
            .collect::<Vec<_>>()
            .join(" "),
    ));
    rows.push((
        "driver",
        facts["driver"]
            .as_str()
            .map_or(text(&facts["driver_error"]).into(), |version| {
                format!("for CUDA {version}")
            }),
    ));
    for (index, gpu) in list(&facts["gpus"]).iter().enumerate() {
        rows.push((
            "GPU",
            format!("{index}: {} ({})", text(&gpu["name"]), text(&gpu["arch"])),
        ));
    }
    for (index, device) in list(&facts["opencl_devices"]).iter().enumerate() {
        rows.push((
            "OpenCL",
            format!(
                "{index}: {} ({} {})",
                text(&device["name"]),
                text(&device["platform"]),
                text(&device["driver"])
            ),
        ));
    }
    if list(&facts["opencl_devices"]).is_empty() {
        rows.push((
            "OpenCL",
            facts["opencl_error"].as_str().unwrap_or("no device").into(),
        ));
    }
    let rows = rows
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(label, value)| format!("{label:<10} {value}\n"));
    rows.chain(
        list(&facts["problems"])
            .iter()
            .map(|problem| format!("\nproblem: {}\n", text(problem))),
    )
    .collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("?")
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
