//! A folder to run the command in.

use std::{fs, path::PathBuf, process::Command};

const EMULATOR: Option<&str> = option_env!("MINEBATCH_TEST_EMULATOR");

pub(crate) struct Shell(tempfile::TempDir);

impl Shell {
    pub(crate) fn new() -> Shell {
        let shell = Shell(tempfile::tempdir().unwrap());
        shell.write("two.txt", include_bytes!("../../data/square.txt"));
        shell.write("bad.txt", b"1 1\n.\n1 1\n?\n1 1\n*\n");
        shell
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: &[u8]) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn file_count(&self) -> usize {
        fs::read_dir(self.0.path()).unwrap().count()
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        let program = env!("CARGO_BIN_EXE_minebatch");
        // A program that an emulator runs starts others without it.
        let mut command = Command::new(EMULATOR.unwrap_or(program));
        command.args(EMULATOR.map(|_| program)).args(line.split(' '));
        command.current_dir(self.0.path()).env("TMPDIR", self.0.path());
        command
    }

    /// Returns standard output and standard error.
    #[track_caller]
    pub(crate) fn run(&self, line: &str, exit: i32) -> (String, String) {
        let output = self.command(line).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(exit), "{line}: {err}");
        (out, err)
    }

    #[track_caller]
    pub(crate) fn ok(&self, line: &str) -> String {
        let (out, err) = self.run(line, 0);
        assert_eq!(err, "", "{line}");
        out
    }

    /// The most bytes that a command has resident. The system's own figure would include this
    /// process's, from before the fork.
    #[cfg(target_os = "linux")]
    pub(crate) fn peak_memory(&self, line: &str) -> u64 {
        let mut child = self.command(line).stdout(std::process::Stdio::null()).spawn().unwrap();
        let mut peak = 0;
        while child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(2));
            let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
            let kilobytes =
                status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
            peak =
                kilobytes.map_or(peak, |kilobytes| kilobytes.trim().parse::<u64>().unwrap() << 10);
        }
        assert!(child.wait().unwrap().success() && peak > 0, "{line}");
        peak
    }
}
