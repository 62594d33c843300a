"""The Conan recipe. In a checkout: conan create cmake/conan -s compiler.cppstd=20"""

import re
from pathlib import Path

from conan import ConanFile
from conan.tools.build import check_min_cppstd
from conan.tools.cmake import CMake, CMakeDeps, CMakeToolchain, cmake_layout
from conan.tools.files import copy, load, rmdir


class Lanewise(ConanFile):
    name = "lanewise"
    description = "SIMD kernels that compare, mask, select, reverse and score arrays"
    package_type = "library"
    settings = "os", "arch", "compiler", "build_type"
    options = {"shared": [True, False], "openmp": [True, False]}  # noqa: RUF012
    default_options = {"shared": False, "openmp": True}  # noqa: RUF012

    @property
    def _checkout(self) -> Path:
        return Path(self.recipe_folder).parents[1]

    def set_version(self) -> None:
        header = load(self, self._checkout / "include/lanewise/version.h")
        (self.version,) = re.findall(r'LANEWISE_VERSION "(.+)"', header)

    def export_sources(self) -> None:
        copy(self, "CMakeLists.txt", self._checkout, self.export_sources_folder)
        for folder in "arch", "cmake", "include", "src":
            target = Path(self.export_sources_folder, folder)
            copy(self, "*", self._checkout / folder, target, excludes=("conan", "python", "vcpkg"))

    def requirements(self) -> None:
        # No header of lanewise includes xsimd, so a consumer may use another version.
        self.requires("xsimd/[>=14.2 <15]", visible=False)

    def validate_build(self) -> None:
        check_min_cppstd(self, 20)

    def layout(self) -> None:
        cmake_layout(self)

    def generate(self) -> None:
        dependencies = CMakeDeps(self)
        dependencies.set_property("xsimd", "cmake_target_name", "xsimd")
        dependencies.generate()
        toolchain = CMakeToolchain(self)
        toolchain.cache_variables.update(
            BUILD_TESTING=False,
            LANEWISE_BENCH=False,
            LANEWISE_FETCH=False,
            LANEWISE_POOL=True,
            LANEWISE_OPENMP=bool(self.options.openmp),
        )
        toolchain.generate()

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self) -> None:
        CMake(self).install()
        rmdir(self, Path(self.package_folder, "lib/cmake"))

    def package_info(self) -> None:
        self.cpp_info.libs = ["lanewise"]
        if not self.options.shared:
            self.cpp_info.defines = ["LANEWISE_STATIC"]
            # Only the build knows which runtimes the compiler turned out to have.
            pc_file = load(self, Path(self.package_folder, "lib/pkgconfig/lanewise.pc"))
            (runtimes,) = re.findall(r"-llanewise(.*)", pc_file)
            self.cpp_info.system_libs = re.findall(r" -l(\S+)", runtimes)
            self.cpp_info.libdirs += re.findall(r' -L"(.+?)"', runtimes)
