# The stages of .ci/run for the routes to the dependencies, and for the packages of lanewise.

package_stages=(git conan vcpkg wheel cibuildwheel)

version=$(grep -oP 'LANEWISE_VERSION "\K[^"]+' include/lanewise/version.h)

# Hides what is installed, conda included, so that the build must fetch.
nothing_installed=(-DLANEWISE_CONDA=OFF
  -DCMAKE_DISABLE_FIND_PACKAGE_{xsimd,Catch2,benchmark,nlohmann_json}=ON)

# refused TEXT COMMAND...: the command must fail, and say that.
refused() {
  if "${@:2}" >"$work/log" 2>&1; then fail "succeeded: ${*:2}"; fi
  [[ $(tr -s ' \n' ' ' <"$work/log") == *"$1"* ]] || { cat "$work/log"; fail "no word of: $1"; }
}

# Each cause is named, and each remedy that the error lists works.
stage_offline() {
  unset CMAKE_PREFIX_PATH
  install_xsimd
  mirror xsimd
  redirect_git "$work/nowhere"
  local hidden=-DCMAKE_DISABLE_FIND_PACKAGE_xsimd=ON
  refused "needs xsimd 14.2, but none is installed, and git cannot reach" parent --fresh $hidden
  refused "pass -DFETCHCONTENT_SOURCE_DIR_XSIMD=" parent --fresh $hidden
  refused "there is no git" parent --fresh $hidden -DCMAKE_DISABLE_FIND_PACKAGE_Git=ON
  refused "LANEWISE_FETCH is off" parent --fresh $hidden -DLANEWISE_FETCH=OFF
  refused "DISCONNECTED forbids" parent --fresh $hidden -DFETCHCONTENT_FULLY_DISCONNECTED=ON
  refused "there is no $work/include/xsimd" parent --fresh -DFETCHCONTENT_SOURCE_DIR_XSIMD="$work"
  cp -rL "$XSIMD_PREFIX" "$work/old"
  sed -i 's/set(PACKAGE_VERSION "[0-9.]*")/set(PACKAGE_VERSION "9.0.1")/' \
    "$work"/old/share/cmake/xsimd/xsimdConfigVersion.cmake
  refused "but found only 9.0.1" parent --fresh -DCMAKE_PREFIX_PATH="$work/old"
  refused "Do without it: -DBUILD_TESTING=OFF" cmake -S . -B "$work/top" -DLANEWISE_FETCH=OFF \
    -DCMAKE_PREFIX_PATH="$XSIMD_PREFIX" -DCMAKE_DISABLE_FIND_PACKAGE_Catch2=ON

  quietly parent --fresh -DCMAKE_PREFIX_PATH="$XSIMD_PREFIX"
  quietly parent --fresh $hidden -DLANEWISE_FETCH=OFF \
    -DFETCHCONTENT_SOURCE_DIR_XSIMD="$tools/mirrors/xtensor-stack/xsimd.git"
  echo "add_library(xsimd INTERFACE)" >"$work/own.cmake"
  quietly parent --fresh $hidden -DCMAKE_PROJECT_consumer_INCLUDE="$work/own.cmake"
}

stage_git() {
  use_cmake_4
  use_mirrors
  quietly parent -DCMAKE_DISABLE_FIND_PACKAGE_xsimd=ON
  run_consumers "$work/parent"

  quietly cmake -S . -B "$work/top" "${nothing_installed[@]}"
  # Once it has its sources, a build tree needs no network.
  redirect_git "$work/nowhere"
  quietly cmake "$work/top"
  quietly cmake --build "$work/top" --target lanewise-bench lanewise-bench-tests
  quietly ctest --test-dir "$work/top" --output-on-failure --no-tests=error -R '^bench[.]program'
  quietly "$work/top/bench/lanewise-bench-tests" '*0.1.0*'
  quietly cmake --install "$work/top" --prefix "$work/prefix"
  [[ $(ls "$work/prefix/include") == lanewise ]] || fail "a dependency is installed with lanewise"
}

stage_conan() {
  unset CMAKE_PREFIX_PATH
  install_xsimd
  from_pypi conan
  export CONAN_HOME=$work/conan
  quietly conan profile detect
  quietly conan create tests/packages/conan --version "$tag" --no-remote
  quietly conan create cmake/conan -s compiler.cppstd=20 --no-remote
  quietly conan create cmake/conan -s compiler.cppstd=20 --no-remote \
    -o '&:shared=True' -o '&:openmp=False'
}

stage_vcpkg() {
  unset CMAKE_PREFIX_PATH
  install_xsimd
  from_conda vcpkg --no-deps vcpkg vcpkg-tool
  from_debian curl zip unzip
  grep -qF "\"version\": \"$version\"" cmake/vcpkg/lanewise/vcpkg.json ||
    fail "the port's version is not $version"
  export VCPKG_ROOT=$tools/vcpkg/share/vcpkg VCPKG_FORCE_SYSTEM_BINARIES=1 VCPKG_DISABLE_METRICS=1
  quietly "$tools/vcpkg/bin/vcpkg" install lanewise --triplet x64-linux-release \
    --host-triplet x64-linux-release --overlay-ports={cmake,tests/packages}/vcpkg \
    --no-downloads --binarysource=clear --enforce-port-checks --x-install-root="$work/installed" \
    --x-buildtrees-root="$work/trees" --x-packages-root="$work/staged"
  quietly cmake -S tests/consumers -B "$work/consumers" -DROUTE=package \
    -DCMAKE_TOOLCHAIN_FILE="$VCPKG_ROOT/scripts/buildsystems/vcpkg.cmake" \
    -DVCPKG_INSTALLED_DIR="$work/installed" -DVCPKG_TARGET_TRIPLET=x64-linux-release
  run_consumers "$work/consumers"
  local flags
  read -ra flags < <(PKG_CONFIG_PATH=$work/installed/x64-linux-release/lib/pkgconfig \
    pkg-config --cflags --libs lanewise)
  quietly cc -std=c99 tests/consumers/from_c.c "${flags[@]}" -o "$work/from_c"
  quietly "$work/from_c"
}

# A source distribution, a wheel from that as cibuildwheel would build it, and the tests on the wheel.
stage_wheel() {
  use_mirrors
  from_conda python python=3.12 pip
  from_pypi abi3audit auditwheel build patchelf
  local python=$tools/python/bin/python
  quietly pyproject-build --sdist --outdir "$work"
  tar --extract --file "$work/lanewise-$version.tar.gz" --directory "$work"
  CMAKE_ARGS=${nothing_installed[*]} quietly "$python" -m pip wheel --no-deps -Cwheel.py-api=cp312 \
    --config-settings=build-dir="$work/tree" --wheel-dir "$work/built" "$work/lanewise-$version"

  quietly auditwheel repair --wheel-dir "$work/repaired" "$work"/built/*.whl
  local wheel=("$work/repaired/lanewise-$version"-cp312-abi3-manylinux_*.whl)
  quietly abi3audit --strict "${wheel[0]}"
  "$python" -m zipfile --list "${wheel[0]}" >"$work/files"
  if grep 'lanewise[.]libs' "$work/files"; then fail "auditwheel had to add libraries"; fi

  [[ -d $tools/user ]] || "$python" -m venv "$tools/user"
  PATH=$tools/user/bin:$PATH
  quietly pip uninstall --yes lanewise
  quietly pip install --no-compile "${wheel[0]}[test]" matplotlib
  unset PYTHONDONTWRITEBYTECODE
  # The peers' test needs the `bench` extra, and is no test of the wheel.
  pytest --quiet tests/{packages,compatibility,python} --ignore tests/python/test_peers.py
  echo "${wheel[0]##*/}"
}

# Only reads the configuration: a build needs Docker, or the system itself.
stage_cibuildwheel() {
  from_pypi cibuildwheel
  local platform
  for platform in linux macos windows; do
    quietly cibuildwheel --platform $platform --print-build-identifiers
    grep -q '^cp312-' "$work/log" || fail "cibuildwheel builds nothing for $platform"
  done
}
