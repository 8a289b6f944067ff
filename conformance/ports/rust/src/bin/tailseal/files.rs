//! The standard streams and other files, with errors that name them.

use std::ffi::c_int;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, IntoRawFd};
use std::path::Path;
use tailseal::Blocking;

/// An unbuffered file that is waited for, and that puts its name in every error.
pub struct Named {
    file: Blocking<File>,
    name: String,
}

impl Named {
    fn new(file: io::Result<File>, verb: &str, name: impl Display) -> io::Result<Self> {
        Ok(Self {
            file: Blocking(file.map_err(cannot(verb, &name))?),
            name: name.to_string(),
        })
    }

    /// Some file systems report a full disk only on close, and dropping a `File` ignores that.
    pub fn close(self) -> io::Result<()> {
        extern "C" {
            fn close(descriptor: c_int) -> c_int;
        }
        // SAFETY: `into_raw_fd` gives up the descriptor, so nothing else uses or closes it.
        match unsafe { close(self.file.0.into_raw_fd()) } {
            0 => Ok(()),
            _ => Err(cannot("write", &self.name)(io::Error::last_os_error())),
        }
    }
}

impl Read for Named {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer).map_err(cannot("read", &self.name))
    }
}

impl Write for Named {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(cannot("write", &self.name))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush().map_err(cannot("write", &self.name))
    }
}

pub fn stdin() -> io::Result<Named> {
    Named::new(duplicate(io::stdin()), "read", "standard input")
}

pub fn stdout() -> io::Result<Named> {
    Named::new(duplicate(io::stdout()), "write", "standard output")
}

// `Stdin` and `Stdout` pass off EBADF as the end of the input and as a successful write.
fn duplicate(stream: impl AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

pub fn open(path: &Path) -> io::Result<Named> {
    Named::new(File::open(path), "read", path.display())
}

/// Fails if the file exists.
pub fn create(path: &Path) -> io::Result<Named> {
    Named::new(File::create_new(path), "create", path.display())
}

/// Adds to an error what was being done. The kind is kept, so `Interrupted` is still retried.
pub fn cannot<'a>(
    verb: &'a str,
    name: impl Display + 'a,
) -> impl FnOnce(io::Error) -> io::Error + 'a {
    move |error| io::Error::new(error.kind(), format!("cannot {verb} {name}: {error}"))
}

/// Prints one line on standard error, after the command's name.
pub fn note(text: impl Display) {
    print_error(&format!("tailseal-rust: {text}"));
}

pub fn print_error(text: &str) {
    // `eprintln!` would panic on a broken stderr and lose the exit code.
    let _ = writeln!(io::stderr(), "{text}");
}
