//! Sources and headers that have changed, have moved or were not shipped.

use std::fs;

use rtc_compiler::{Bundle, Cuda, Link};

use super::{assert_misses, deployed, record};
use crate::samples::can_link;
use crate::support::*;

fn project(folder: &Folder, root: &str, value: i64) -> Cuda {
    write_project(folder, root, value);
    request_in(folder, root)
}

/// A project under `root` whose kernel stores `value`, which is in its second include folder.
fn write_project(folder: &Folder, root: &str, value: i64) {
    folder.write(
        &format!("{root}/src/k.cu"),
        storing_source("#include \"value.h\"", "VALUE"),
    );
    folder.write(
        &format!("{root}/second/value.h"),
        format!("#define VALUE {value}\n"),
    );
}

fn request_in(folder: &Folder, root: &str) -> Cuda {
    let mut request = Cuda::file(folder.path(&format!("{root}/src/k.cu"))).arch(PTX_ARCH);
    for name in ["first", "second", "third"] {
        request = request.include_dir(folder.path(&format!("{root}/{name}")));
    }
    request
}

fn remove(folder: &Folder, name: &str) {
    fs::remove_dir_all(folder.path(name)).unwrap();
}

#[track_caller]
fn served(bundle: &Bundle, request: &Cuda) -> i64 {
    value_of(&deployed(bundle), request.clone())
}

#[test]
fn an_edited_or_shadowing_file_is_a_miss() {
    for (file, cause) in [
        ("a/src/k.cu", "k.cu has changed"),
        ("a/second/value.h", "value.h has changed"),
        ("a/first/value.h", "value.h is here, and was not when"),
        ("a/src/value.h", "value.h is here, and was not when"),
    ] {
        let folder = Folder::new();
        let request = project(&folder, "a", 1);
        let bundle = record(&folder, &request);
        assert_eq!(served(&bundle, &request), 1);
        folder.write(file, "#define VALUE 2\n");
        assert_misses(&bundle, request, &[cause]);
    }
}

#[test]
fn a_checkout_with_windows_line_ends_and_marks_hits() {
    let as_on_windows = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let folder = Folder::new();
    let request = project(&folder, "a", 1);
    record(&folder, storing("", 2));
    let bundle = record(&folder, &request);
    for name in ["a/src/k.cu", "a/second/value.h"] {
        folder.write(name, as_on_windows(folder.read(name)));
    }
    assert_eq!(served(&bundle, &request), 1);
    let in_memory = Cuda::new("k.cu", as_on_windows(storing_source("", 2)));
    assert_eq!(served(&bundle, &in_memory.arch(PTX_ARCH)), 2);
}

#[test]
fn files_that_were_not_shipped_are_taken_as_recorded() {
    let folder = Folder::new();
    let request = project(&folder, "a", 1);
    let bundle = record(&folder, &request);
    remove(&folder, "a");
    let output = deployed(&bundle).compile(request).unwrap();
    assert_eq!(stored(&output), 1);
    assert!(output.dependencies().is_empty());
}

#[test]
fn an_edited_header_is_a_miss_even_without_its_source() {
    let folder = Folder::new();
    let request = project(&folder, "a", 1);
    let bundle = record(&folder, &request);
    write_project(&folder, "a", 2);
    remove(&folder, "a/src");
    assert_misses(&bundle, request, &["value.h has changed"]);
}

#[test]
fn a_header_that_was_moved_and_edited_is_a_miss() {
    let folder = Folder::new();
    let request = project(&folder, "a", 1);
    let bundle = record(&folder, &request);
    fs::rename(folder.path("a/second"), folder.path("a/third")).unwrap();
    assert_eq!(served(&bundle, &request), 1);
    folder.write("a/third/value.h", "#define VALUE 2\n");
    assert_misses(&bundle, request, &["value.h has changed"]);
}

#[test]
fn a_project_in_another_folder_hits_with_or_without_its_headers() {
    let folder = Folder::new();
    let bundle = record(&folder, project(&folder, "a", 1));
    let moved = project(&folder, "b", 1);
    let output = deployed(&bundle).compile(&moved).unwrap();
    assert_eq!(output.dependencies()[1], folder.path("b/second/value.h"));
    remove(&folder, "b/second");
    assert_eq!(served(&bundle, &moved), 1);
}

#[test]
fn an_absent_source_is_not_taken_for_its_namesake() {
    let folder = Folder::new();
    let bundle = record(&folder, project(&folder, "a", 1));
    let elsewhere = request_in(&folder, "b");
    assert_misses(
        &bundle,
        elsewhere,
        &["k.cu is not here, and was recorded as"],
    );
}

#[test]
fn an_absent_include_folder_is_not_taken_for_another() {
    let folder = Folder::new();
    write_project(&folder, "a", 1);
    let source = Cuda::file(folder.path("a/src/k.cu")).arch(PTX_ARCH);
    let bundle = record(&folder, source.clone().include_dir(folder.path("a/second")));
    let other = source.include_dir(folder.path("a/other"));
    assert_misses(
        &bundle,
        other,
        &["value.h is not here, and was recorded as"],
    );
}

#[test]
fn copies_of_a_source_with_other_headers_are_told_apart_or_refused() {
    let folder = Folder::new();
    let requests = [project(&folder, "a", 1), project(&folder, "b", 2)];
    record(&folder, &requests[0]);
    let bundle = record(&folder, &requests[1]);
    let third = project(&folder, "c", 1);
    for name in ["a/second", "b/second", "c/second"] {
        remove(&folder, name);
    }
    assert_eq!(requests.map(|request| served(&bundle, &request)), [1, 2]);
    assert_misses(&bundle, third, &["from several folders"]);
}

#[test]
fn each_recorded_version_is_served_and_the_latest_stands_in_for_absent_files() {
    let folder = Folder::new();
    for values in [[1, 2], [2, 1]] {
        record(&folder, project(&folder, "a", values[0]));
        let bundle = record(&folder, project(&folder, "a", values[1]));
        let request = project(&folder, "a", values[0]);
        assert_eq!(served(&bundle, &request), values[0]);
        remove(&folder, "a");
        assert_eq!(served(&bundle, &request), values[1]);
    }
}

#[test]
fn an_entry_from_before_an_edit_does_not_stand_in_for_absent_files() {
    let folder = Folder::new();
    let old = project(&folder, "a", 1).define("OLD", 1);
    record(&folder, &old);
    let bundle = record(&folder, project(&folder, "a", 2));
    remove(&folder, "a");
    assert_misses(&bundle, old, &["has since recorded another version"]);
}

#[test]
fn a_header_that_came_or_went_between_recordings_is_taken_as_last_recorded() {
    let optional =
        "#if __has_include(\"first.h\")\n#define VALUE 2\n#else\n#define VALUE 1\n#endif";
    for (before, header) in [("#include \"value.h\"", "value.h"), (optional, "first.h")] {
        for values in [[1, 2], [2, 1]] {
            let folder = Folder::new();
            let request = project(&folder, "a", 1);
            folder.write("a/src/k.cu", storing_source(before, "VALUE"));
            let bundles = values.map(|value| {
                let added = folder.write(&format!("a/first/{header}"), "#define VALUE 2\n");
                if value == 1 {
                    fs::remove_file(added).unwrap();
                }
                record(&folder, &request)
            });
            remove(&folder, "a/second");
            for unshipped in ["a/first", "a"] {
                remove(&folder, unshipped);
                assert_eq!(
                    served(&bundles[1], &request),
                    values[1],
                    "{header} without {unshipped}"
                );
            }
        }
    }
}

#[test]
fn a_deleted_header_that_had_hidden_another_is_a_miss() {
    let folder = Folder::new();
    folder.write(
        "a/src/k.cu",
        storing_source("#include \"lib/outer.h\"", "VALUE"),
    );
    folder.write("a/src/lib/outer.h", "#include \"detail/value.h\"\n");
    folder.write("a/src/lib/detail/value.h", "#define VALUE 1\n");
    folder.write("a/first/detail/value.h", "#define VALUE 2\n");
    let bundle = record(&folder, request_in(&folder, "a"));
    remove(&folder, "a/src/lib/detail");
    assert_misses(&bundle, request_in(&folder, "a"), &["value.h is gone"]);
}

#[test]
fn of_two_bundles_the_later_is_asked_first() {
    let folder = Folder::new();
    let [old, new] = [1, 2].map(|value| record(&Folder::new(), project(&folder, "a", value)));
    remove(&folder, "a");
    let compiler = with_workers()
        .no_cache()
        .bundle(old)
        .bundle(new)
        .build()
        .unwrap();
    assert_eq!(value_of(&compiler, request_in(&folder, "a")), 2);
}

#[test]
fn a_link_notices_its_sources_headers_and_its_images() {
    let folder = Folder::new();
    let helper = |body: &str| {
        let source = format!("__device__ int helper() {{ return {body}; }}");
        let request = Cuda::new("helper.cu", source)
            .arch(PTX_ARCH)
            .relocatable(true);
        folder.write(
            "helper.ptx",
            uncached().compile(request).unwrap().file_contents(),
        )
    };
    let link = Link::new()
        .source(project(&folder, "a", 1))
        .file(helper("1"))
        .arch(ARCH);
    if !can_link(&uncached()) {
        return;
    }
    let bundle = record(&folder, &link);
    deployed(&bundle).compile(&link).unwrap();
    helper("2");
    assert_misses(&bundle, &link, &["helper.ptx has changed"]);
    helper("1");
    write_project(&folder, "a", 2);
    assert_misses(&bundle, &link, &["value.h has changed"]);
}

#[test]
fn a_header_in_a_new_folder_is_a_miss_if_it_hides_a_recorded_one() {
    let folder = Folder::new();
    let source = storing_source("#include <lib/value.h>", "VALUE");
    folder.write("a/src/k.cu", source);
    folder.write("a/second/lib/value.h", "#define VALUE 1\n");
    let request = request_in(&folder, "a");
    let bundle = record(&folder, &request);
    folder.write("a/first/lib/value.h", "#define VALUE 2\n");
    assert_misses(&bundle, &request, &["lib is here, and was not when"]);

    let bundle = record(&folder, &request);
    remove(&folder, "a");
    assert_eq!(served(&bundle, &request), 2);
}

#[test]
fn a_folder_is_shipped_whole_or_not_at_all() {
    let folder = Folder::new();
    let request = project(&folder, "a", 1);
    let beside = folder.write("a/src/value.h", "#define VALUE 1\n");
    remove(&folder, "a/second");
    let bundle = record(&folder, &request);
    fs::remove_file(beside).unwrap();
    assert_misses(&bundle, &request, &["value.h is gone"]);
    remove(&folder, "a");
    assert_eq!(served(&bundle, &request), 1);
}

#[cfg(unix)]
#[test]
fn a_link_that_became_a_copy_is_a_miss_and_so_is_the_reverse() {
    let folder = Folder::new();
    let includes = "#include \"a.h\"\n#include \"b.h\"";
    folder.write("a/src/k.cu", storing_source(includes, 1));
    let original = folder.write("a/src/a.h", "#pragma once\n");
    let other = folder.path("a/src/b.h");
    let request = request_in(&folder, "a");
    std::os::unix::fs::symlink(&original, &other).unwrap();
    let with_link = record(&Folder::new(), &request);
    assert_eq!(served(&with_link, &request), 1);

    fs::remove_file(&other).unwrap();
    fs::copy(&original, &other).unwrap();
    assert_misses(&with_link, &request, &["b.h", "a link", "a copy"]);
    let with_copy = record(&Folder::new(), &request);
    fs::remove_file(&other).unwrap();
    fs::hard_link(&original, &other).unwrap();
    assert_misses(&with_copy, &request, &["b.h", "a link", "a copy"]);
}

#[test]
fn a_name_that_two_projects_recorded_is_answered_only_where_its_file_is() {
    let node = Folder::new();
    let compile = "compile kernel.cu --arch compute_80 -o -";
    for value in [1, 2] {
        let project = Folder::new();
        project.write("kernel.cu", storing_source("", value));
        let mut command = project.command(&format!("{compile} --save-bundle"));
        run(command.arg(node.path("k.rtcb")), 0);
    }
    let from_bundle = format!("{compile} --bundle k.rtcb --no-compile --no-cache");
    let ran = node.rtc(&from_bundle, 1);
    assert_has(ran.stderr, &["kernel.cu is not here", "several projects"]);
    node.write("kernel.cu", storing_source("", 1));
    assert_eq!(stored_in(&node.rtc(&from_bundle, 0).stdout), 1);
}

#[test]
fn a_bundle_holds_no_source_line_and_a_hit_quotes_the_files_that_are_here() {
    let folder = Folder::new();
    let request = project(&folder, "a", 1);
    let header = "#define VALUE 1\n__device__ void f() {\n\tint unused = 3 /* secret */;\n\
                  int spliced /* secret */ \\\n  = 4 /* secret */;\n}\n";
    folder.write("a/second/value.h", header);
    let compiled = uncached().compile(&request).unwrap();
    assert_has(&compiled.diagnostics()[0], &["secret"]);
    let bundle = record(&folder, &request);
    let stored = fs::read(folder.path("k.rtcb")).unwrap();
    assert_lacks(String::from_utf8_lossy(&stored), "secret");

    let hit = deployed(&bundle).compile(&request).unwrap();
    assert_eq!(hit.diagnostics()[0], compiled.diagnostics()[0]);
    assert_eq!(hit.log().lines().nth(1), compiled.log().lines().nth(1));
    remove(&folder, "a");
    let hit = deployed(&bundle).compile(&request).unwrap();
    let warning = &hit.diagnostics()[0];
    assert_eq!(warning.line, Some(3));
    assert_eq!(warning.source_line, None);
}
