"""Stands in for Conan Center's xsimd, with the copy that is installed in XSIMD_PREFIX."""

import os

from conan import ConanFile
from conan.tools.files import copy


class Xsimd(ConanFile):
    name = "xsimd"
    package_type = "header-library"

    def package(self) -> None:
        copy(self, "include/*", os.environ["XSIMD_PREFIX"], self.package_folder)
