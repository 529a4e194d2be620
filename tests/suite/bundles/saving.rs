//! The bundle's file: adding to it, merging, and refusing one that is not sound.

use std::fs::{self, File};
use std::thread;

use rtc_compiler::{Bundle, ErrorKind, limits};

use super::{deployed, record, recording, saved};
use crate::support::*;

/// Where the format's version starts.
const VERSION_OFFSET: usize = b"rtc bundle\0".len();

fn bytes_of_a_bundle() -> Vec<u8> {
    let folder = Folder::new();
    record(&folder, storing("", 1));
    fs::read(folder.path("k.rtcb")).unwrap()
}

#[test]
fn saves_at_the_same_time_lose_no_entry() {
    let folder = Folder::new();
    let mut compilers = Vec::new();
    for value in 1..=8 {
        let compiler = recording();
        compiler.compile(storing("", value)).unwrap();
        compilers.push(compiler);
    }
    thread::scope(|scope| {
        for compiler in &compilers {
            scope.spawn(|| saved(&folder, compiler));
        }
    });
    let node = deployed(&Bundle::open(folder.path("k.rtcb")).unwrap());
    for value in 1..=8 {
        assert_eq!(value_of(&node, storing("", value)), value);
    }
    #[cfg(unix)]
    assert_eq!(files_under(folder.root(), ""), [folder.path("k.rtcb")]);
}

#[test]
fn saving_spares_a_file_that_is_named_like_a_lock() {
    let folder = Folder::new();
    let users_own = folder.write("k.rtcb.lock", "mine");
    record(&folder, storing("", 1));
    assert_eq!(fs::read_to_string(users_own).unwrap(), "mine");
}

#[cfg(unix)]
#[test]
fn a_file_that_is_replaced_keeps_its_mode() {
    use std::os::unix::fs::PermissionsExt;

    let folder = Folder::with_samples(&["saxpy.cu"]);
    let compile = "compile saxpy.cu --arch 80 -o out --save-bundle k.rtcb";
    folder.rtc(compile, 0);
    for mode in [0o600, 0o664] {
        for name in ["k.rtcb", "out"] {
            fs::set_permissions(folder.path(name), fs::Permissions::from_mode(mode)).unwrap();
            folder.rtc(&format!("{compile} -D MODE={mode}"), 0);
            let metadata = fs::metadata(folder.path(name)).unwrap();
            assert_eq!(metadata.permissions().mode() & 0o777, mode, "{name}");
        }
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_order_of_recording() {
    let bytes = [[1, 2, 1], [2, 1, 2]].map(|values| {
        let folder = Folder::new();
        for value in values {
            record(&folder, storing("", value));
        }
        fs::read(folder.path("k.rtcb")).unwrap()
    });
    assert_eq!(Bundle::from_bytes(&bytes[0]).unwrap().entries().count(), 2);
    assert!(bytes[0] == bytes[1]);
}

#[test]
fn every_changed_byte_and_every_cut_is_refused() {
    let sound = bytes_of_a_bundle();
    Bundle::from_bytes(&sound).unwrap();
    for position in 0..sound.len() {
        let mut changed = sound.clone();
        changed[position] ^= 1;
        for bytes in [&changed[..], &sound[..position]] {
            let error = fails_with(Bundle::from_bytes(bytes), &["bundle"]);
            assert_eq!(error.kind(), ErrorKind::Input);
        }
    }
    fails_with(
        Bundle::from_bytes([&sound[..], b"\n"].concat()),
        &["damaged"],
    );
}

#[test]
fn a_later_format_is_named() {
    let mut bytes = bytes_of_a_bundle();
    bytes[VERSION_OFFSET] = 3;
    fails_with(
        Bundle::from_bytes(bytes),
        &["bundle format 3", "later release"],
    );
}

#[test]
fn an_oversized_bundle_is_refused() {
    let folder = Folder::new();
    let path = folder.path("large.rtcb");
    File::create(&path)
        .unwrap()
        .set_len(limits::BUNDLE_BYTES + 1)
        .unwrap();
    let error = fails_with(Bundle::open(path), &["large.rtcb", "1024 MiB"]);
    assert_eq!(error.kind(), ErrorKind::Limit);
}

#[test]
fn saving_spares_a_file_that_is_not_a_sound_bundle() {
    let sound = bytes_of_a_bundle();
    let compiler = recording();
    compiler.compile(storing("", 2)).unwrap();
    let folder = Folder::new();
    for (contents, cause) in [
        (&b"notes"[..], "is not a bundle"),
        (&sound[..100], "is damaged"),
    ] {
        let path = folder.write("k.rtcb", contents);
        fails_with(compiler.save_bundle(&path), &["k.rtcb", cause]);
        assert_eq!(fs::read(path).unwrap(), contents);
    }
    folder.write("k.rtcb", "");
    assert_eq!(saved(&folder, &compiler).entries().count(), 1);
}

#[test]
fn an_output_that_cannot_be_recorded_is_named_and_the_others_are_saved() {
    let folder = Folder::new();
    let compiler = recording();
    compiler.compile(storing("", "__TIME__[0]")).unwrap();
    compiler.compile(sample("saxpy.cu")).unwrap();
    let path = folder.path("k.rtcb");
    fails_with(
        compiler.save_bundle(&path),
        &["k.cu uses __DATE__, __TIME__"],
    );
    let bundle = Bundle::open(path).unwrap();
    let names: Vec<_> = bundle
        .entries()
        .map(|entry| entry.name().to_owned())
        .collect();
    assert_eq!(names, ["saxpy.cu"]);
}

#[test]
fn saving_without_recording_is_an_error() {
    let folder = Folder::new();
    fails_with(
        uncached().save_bundle(folder.path("k.rtcb")),
        &["record_bundle"],
    );
}
