"""Tests a launcher as people use it: against `java` where that defines the result, and for clear errors elsewhere."""

from __future__ import annotations

import json
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
import unittest
import zipfile
from collections.abc import Sequence
from pathlib import Path

from .processes import ENVIRONMENT, TESTS, Outcome, exit_after, jdk_tool, output, run, vm_parser

SOURCES = TESTS / "launcher"
MAX_ERROR_LINES = 6


def build_fixtures(folder: Path) -> None:
    def compile_into(name: str, *sources: str) -> None:
        files = [file for source in sources for file in (SOURCES / source).rglob("*.java")]
        output([jdk_tool("javac"), "-d", folder / name, *files])

    def jar(name: str, manifest: str, entries: dict[str, str]) -> None:
        (folder / name).parent.mkdir(exist_ok=True)
        with zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("META-INF/MANIFEST.MF", f"Manifest-Version: 1.0\n{manifest}".replace("\n", "\r\n"))
            for entry, file in entries.items():
                archive.write(folder / file, entry)

    compile_into("classes", "app", "versions/8")
    compile_into("newer", "versions/17")
    compile_into("modules/greeter", "module")
    echo, edition = ({name: f"classes/{name}"} for name in ("demo/Echo.class", "demo/Edition.class"))
    newer = {"META-INF/versions/17/demo/Edition.class": "newer/demo/Edition.class"}
    jar("lib/app.jar", "Main-Class: demo.Echo\nClass-Path: the%20edition.jar\n", echo)
    jar("lib/the edition.jar", "Multi-Release: true\n", edition | newer)
    jar("plain.jar", "", echo | edition)
    (folder / "script.jar").write_bytes(b"#!/bin/sh\nexit 1\n" + (folder / "lib/app.jar").read_bytes())
    shutil.copy(folder / "lib/the edition.jar", folder)
    (folder / "damaged.jar").write_bytes((folder / "lib/app.jar").read_bytes()[:100])
    (folder / "options").write_bytes(b'# A comment\r\n-cp classes\r\n"-Dgreeting=good day"\r\ndemo.Echo one\r\n')

    whole = (folder / "classes/InstanceMain.class").read_bytes()
    variants = {
        "truncated": whole[: len(whole) // 2],
        "future": whole[:6] + (99).to_bytes(2, "big") + whole[8:],
        "preview": whole[:4] + b"\xff\xff" + whole[6:],
        "unverifiable": whole.replace(b"\x2a\xb7", b"\x03\xb7"),  # The constructor's `aload_0` becomes `iconst_0`.
    }
    for name, contents in variants.items():
        (folder / name).mkdir()
        (folder / name / "InstanceMain.class").write_bytes(contents)
    (folder / "wrong-jdk/lib").mkdir(parents=True)
    (folder / "wrong-jdk/lib/modules").write_bytes(b"These bytes are not a JDK's image." * 10)


class LauncherTest(unittest.TestCase):
    vm: Sequence[str]
    timeout: float
    folder: Path

    def launch(self, line: str, **env: str) -> Outcome:
        return run([*self.vm, *shlex.split(line)], self.timeout, self.folder, env)

    def same_as_java(self, line: str, **env: str) -> None:
        expected = run([jdk_tool("java"), *shlex.split(line)], self.timeout, self.folder, env)
        self.assertTrue(expected.stdout, f"java printed nothing for {line}")
        actual = self.launch(line, **env)
        self.assertEqual((actual.stdout, actual.exit_code), (expected.stdout, expected.exit_code), actual.stderr)

    def refused(self, line: str, *causes: str) -> None:
        outcome = self.launch(line)
        message = outcome.stderr.decode()
        self.assertEqual(outcome.exit_code, 1, message)
        self.assertLessEqual(len(message.splitlines()), MAX_ERROR_LINES, message)
        for cause in causes:
            self.assertIn(cause, message)

    def test_arguments_properties_and_exit_status(self) -> None:
        self.same_as_java("--class-path=classes -ea:demo... -Dgreeting=é=ü -Dstatus=42 demo.Echo '' 'a b' -cp 日本 @x")

    def test_jar_with_class_path_and_multi_release_library(self) -> None:
        self.same_as_java("-cp ignored -jar lib/app.jar one")

    def test_jar_after_a_shell_script(self) -> None:
        self.same_as_java("-jar script.jar")

    def test_class_path_wildcard(self) -> None:
        self.same_as_java("-cp missing:lib/* demo/Echo")

    def test_environment_variables(self) -> None:
        options = {"JAVA_TOOL_OPTIONS": "-Dgreeting=tool -Dstatus=3", "JDK_JAVA_OPTIONS": "'-Dgreeting=the jdk'"}
        self.same_as_java("demo.Echo", CLASSPATH="classes", **options)

    def test_argument_file(self) -> None:
        self.same_as_java("@options two")

    def test_module(self) -> None:
        self.same_as_java("-p modules --add-opens java.base/java.lang=greeter -m greeter/greeter.Main")

    def test_classes_of_the_boot_loader_from_outside_the_image(self) -> None:
        self.same_as_java("-Xbootclasspath/a:absent:plain.jar demo.Echo")
        self.same_as_java("--patch-module=java.logging=plain.jar -m java.logging/demo.Echo")
        self.refused("--patch-module java.base=classes -cp classes demo.Echo", "java.base", "not supported")

    def test_instance_main_with_tuning_flags(self) -> None:
        self.same_as_java("-server -XX:+UseG1GC -XX:MaxGCPauseMillis=50 -Xms8m -Xss512k -cp classes InstanceMain")

    def test_source_file(self) -> None:
        self.same_as_java(shlex.quote(str(SOURCES / "app/InstanceMain.java")))

    def test_preview_features(self) -> None:
        self.same_as_java("--enable-preview -cp preview InstanceMain")
        self.refused("-cp preview InstanceMain", "InstanceMain", "--enable-preview")

    def test_version_and_help(self) -> None:
        for option, text in (("--version", b" 25"), ("--help", b"-jar")):
            outcome = self.launch(option)
            self.assertEqual(outcome.exit_code, 0)
            self.assertIn(text, outcome.stdout)

    def test_verbose_class(self) -> None:
        self.assertIn(b"demo.Edition", self.launch("-verbose:class -cp classes demo.Echo").stdout)

    def test_statistics_file(self) -> None:
        self.launch("-XX:StatsFile=statistics.json -cp classes demo.Echo")
        statistics = json.loads((self.folder / "statistics.json").read_text())
        counts = ("packets", "compiler_packets", "gc_packets", "max_pause_packets", "methods_compiled", "bailouts")
        self.assertLessEqual({*counts, "bytecodes_compiled", "deoptimizations", "code_bytes"}, set(statistics))
        self.assertGreater(statistics["allocated_bytes"], 0)

    def test_missing_class(self) -> None:
        self.refused("-cp classes demo.Absent", "demo.Absent", "ClassNotFoundException")

    def test_class_without_main(self) -> None:
        self.refused("-cp classes demo.Edition", "demo.Edition", "Main method not found")

    def test_missing_or_wrong_jdk(self) -> None:
        for home in ("no-jdk", "wrong-jdk"):
            self.refused(f"--java-home={home} -cp classes demo.Echo", home, "JDK")

    def test_bad_class_files(self) -> None:
        self.refused("-cp truncated InstanceMain", "InstanceMain", "Truncated class file")
        self.refused("-cp future InstanceMain", "InstanceMain", "version 99.0")
        self.refused("-cp unverifiable InstanceMain", "VerifyError", "InstanceMain.<init>()V at offset 1")

    def test_bad_jars(self) -> None:
        self.refused("-jar absent.jar", "absent.jar")
        self.refused("-jar damaged.jar", "damaged.jar")
        self.refused("-jar 'the edition.jar'", "no main manifest attribute")

    def test_bad_options(self) -> None:
        for option in ("--frobnicate", "-XX:+PacketClok", "-Xmx12q", "-javaagent:agent.jar"):
            self.refused(option, option)
        self.refused("@absent", "absent")

    def test_thread_dump_and_then_interrupt(self) -> None:
        command = [*self.vm, "-cp", "classes", "Sleeper"]
        with subprocess.Popen(command, cwd=self.folder, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout
            watchdog = threading.Timer(self.timeout, process.kill)
            watchdog.start()
            try:
                self.assertEqual(process.stdout.readline(), "ready\n")
                process.send_signal(signal.SIGQUIT)
                self.assertTrue(any("Sleeper.main" in line for line in process.stdout))
                process.send_signal(signal.SIGINT)
                self.assertIn("hook ran", process.stdout.read())
                self.assertEqual(process.wait(), 128 + signal.SIGINT)
            finally:
                watchdog.cancel()
                process.kill()


def main() -> int:
    parser = vm_parser("launcher tests", __doc__)
    parser.add_argument("--without", action="append", default=[], metavar="NAME", help="test to leave out; repeats")
    arguments = parser.parse_args()
    # A shell's background jobs ignore SIGQUIT, and children would inherit that.
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    with tempfile.TemporaryDirectory(prefix="basalt launcher é ") as folder:
        LauncherTest.vm, LauncherTest.timeout, LauncherTest.folder = arguments.vm, arguments.timeout, Path(folder)
        build_fixtures(Path(folder))
        names = unittest.defaultTestLoader.getTestCaseNames(LauncherTest)
        suite = unittest.TestSuite(LauncherTest(name) for name in names if name not in arguments.without)
        return 0 if unittest.TextTestRunner().run(suite).wasSuccessful() else 1


if __name__ == "__main__":
    exit_after(main)
