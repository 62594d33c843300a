"""Builds and runs tests/consumers against the package."""

from conan import ConanFile
from conan.tools.build import can_run
from conan.tools.cmake import CMake, cmake_layout


class Consumers(ConanFile):
    settings = "os", "arch", "compiler", "build_type"
    generators = "CMakeDeps", "CMakeToolchain"

    def requirements(self) -> None:
        self.requires(self.tested_reference_str)

    def layout(self) -> None:
        cmake_layout(
            self, src_folder="../../../tests/consumers", build_folder="../../../build/conan"
        )

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure({"ROUTE": "package"})
        cmake.build()

    def test(self) -> None:
        if can_run(self):
            CMake(self).ctest(["--output-on-failure", "--no-tests=error"])
