# The stages of .ci/run for other systems, compilers and processors.

platform_stages=(windows windows_dll windows_python musl macos riscv arm_bench newest_gcc
  newest_clang parent_lto)

# build_lightly NAME CMAKE_ARGUMENTS...: with little optimisation, as compiling takes most of the
# time. Google Benchmark is built from its sources, since the host's would not link.
build_lightly() {
  use_mirrors
  build "$1" all -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O1 \
    -DLANEWISE_BENCH=ON -DCMAKE_DISABLE_FIND_PACKAGE_{benchmark,nlohmann_json}=ON -DLANEWISE_CONDA=OFF \
    "${@:2}"
}

run_thinned_tests() { LANEWISE_TEST_THIN=10 run_tests "$1" -LE slow; }

mingw=x86_64-w64-mingw32
for_windows=(-DCMAKE_SYSTEM_NAME=Windows -DCMAKE_SYSTEM_PROCESSOR=AMD64
  -DCMAKE_C_COMPILER=$mingw-gcc-posix -DCMAKE_CXX_COMPILER=$mingw-g++-posix
  -DCMAKE_CROSSCOMPILING_EMULATOR=wine)

start_wine() {
  from_debian g++-mingw-w64-x86-64-posix wine wine64
  export WINEPREFIX=$tools/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml,winedbg.exe="
  WINEPATH="$(dirname "$($mingw-g++-posix -print-libgcc-file-name)");/usr/$mingw/lib"
  export WINEPATH
  # Otherwise each test would wait for Wine's services to start, and then to end.
  mkdir -p "$WINEPREFIX"
  wineserver --persistent=600 &>/dev/null || true
  wineboot &>/dev/null
}

# under_wine NAME CMAKE_ARGUMENTS...: the tests, and then a user's project on the installed library.
under_wine() {
  start_wine
  build_lightly "$1" "${for_windows[@]}" "${@:2}"
  WINEPATH+=";$PWD/build/$1" run_thinned_tests "$1"

  quietly cmake --install "build/$1" --prefix "$work/prefix"
  quietly cmake -S tests/consumers -B "$work/consumers" "${for_windows[@]}" -DROUTE=package \
    -DCMAKE_PREFIX_PATH="$work/prefix"
  WINEPATH+=";$work/prefix/bin" run_consumers "$work/consumers"
}

# for_target PIP_ARGUMENTS...: installs wheels for `platform` into `site`.
for_target() {
  quietly "$tools/python/bin/python" -m pip install --target "$site" --platform "$platform" \
    --only-binary :all: --no-compile "$@"
}

# prepare_binding PLATFORM: sets `as_wheel` to what a wheel's build would pass to CMake, since
# scikit-build-core cannot cross-build from here.
prepare_binding() {
  use_cmake_4
  from_conda python python=3.12 pip
  local python=$tools/python/bin/python
  quietly "$python" -m pip install nanobind numpy
  platform=$1 site=$tools/site-$1
  for_target numpy
  as_wheel=(-DSKBUILD=2 -DSKBUILD_SABI_COMPONENT=Development.SABIModule -DBUILD_TESTING=OFF
    -DLANEWISE_BENCH=OFF -DLANEWISE_OPENMP=OFF -DLANEWISE_POOL=ON -DPython_EXECUTABLE="$python"
    -Dnanobind_DIR="$("$python" -m nanobind --cmake_dir)"
    -DPython_NumPy_INCLUDE_DIR="$site/numpy/_core/include")
}

# tidy_for TARGET FLAGS...: for the code that the `lint` stage does not compile.
tidy_for() {
  from_debian clang-tidy
  install_xsimd
  clang-tidy --quiet {src/platform,bench/system}/*.cpp bench/common/team.cpp src/runtime/openmp.cpp \
    -- --target="$1" -std=c++20 -Iinclude -Isrc -Ibench -isystem "$XSIMD_PREFIX/include" "${@:2}"
}

stage_windows() {
  under_wine windows
  local headers
  headers=$($mingw-g++-posix -print-file-name=include)/c++
  tidy_for $mingw -isystem "$headers" -isystem "$headers/$mingw"
}

# With the threads and the `long double` that MSVC would have.
stage_windows_dll() {
  under_wine windows-dll -DBUILD_SHARED_LIBS=ON -DLANEWISE_OPENMP=OFF -DLANEWISE_POOL=ON \
    -DCMAKE_CXX_FLAGS=-DLANEWISE_TEST_NARROW_NUMBER
}

# The binding on the stable ABI, in Python for Windows and beside its NumPy, PyTorch and pyarrow.
stage_windows_python() {
  start_wine
  prepare_binding win_amd64
  for_target colorama hypothesis ml_dtypes pandas pyarrow pytest tzdata xarray
  # pip would add the dependencies that PyTorch has on this system.
  for_target --no-deps torch filelock fsspec jinja2 markupsafe mpmath networkx setuptools sympy \
    typing_extensions
  from_conda python-windows --platform win-64 python=3.12
  local python=$tools/python-windows

  build_lightly windows-python "${for_windows[@]}" "${as_wheel[@]}" \
    -DPython_INCLUDE_DIR="$python/include" -DPython_LIBRARY="$python/libs/python312.lib" \
    -DPython_SABI_LIBRARY="$python/libs/python3.lib" \
    -DCMAKE_MODULE_LINKER_FLAGS=-static
  cp -r src/python/lanewise "$work"
  cp build/windows-python/src/python/_core*.pyd "$work/lanewise/_core.pyd"

  # Wine lacks functions that NumPy, Python's `platform` and Intel's OpenMP would call.
  WINEDLLOVERRIDES+=";propsys=;ucrtbase,vcruntime140,vcruntime140_1,msvcp140,msvcp140_atomic_wait=n"
  unset PYTHONDONTWRITEBYTECODE
  KMP_AFFINITY=disabled PYTHONPATH="$work;$site" wine "$python/python.exe" -m pytest --quiet \
    tests/compatibility/test_api.py \
    tests/python/test_{against_numpy,against_torch,against_arrow,arguments,fills,tokens}.py \
    </dev/null |& cat
}

zig_folder() { python -c 'import ziglang; print(ziglang.__path__[0])'; }

# with_zig NAME TARGET CMAKE_ARGUMENTS...: Zig is a Clang with the C library and the libc++ of each
# target, and without OpenMP.
with_zig() {
  from_debian llvm
  from_pypi ziglang
  local language
  for language in cc c++; do
    printf '#!/bin/sh\nexec %q %s -target %s -g0 -fno-sanitize=undefined "$@"\n' "$(zig_folder)/zig" \
      "$language" "$2" >"$tools/$2-$language"
    chmod +x "$tools/$2-$language"
  done
  CCACHE_COMPILERCHECK='%compiler% --version' build_lightly "$1" -DCMAKE_CXX_FLAGS_DEBUG=-O0 \
    -DCMAKE_C_COMPILER="$tools/$2-cc" -DCMAKE_CXX_COMPILER="$tools/$2-c++" \
    -DCMAKE_{AR=/usr/bin/llvm-ar,RANLIB=/usr/bin/llvm-ranlib,NM=/usr/bin/llvm-nm} "${@:3}"
}

# Also the proof that an unoptimised build, sealed without objcopy, runs on a CPU without AVX.
stage_musl() {
  rm -f build/musl/CMakeCache.txt
  with_zig musl x86_64-linux-musl -DCMAKE_OBJCOPY=OFF | tee "$work/output"
  cmake build/musl >>"$work/output"
  [[ $(grep -c 'found no OpenMP' "$work/output") == 1 ]] || fail "the pool is not announced once"
  run_thinned_tests musl
  one_cpu musl
  run_on_old_x86 musl
}

# Nothing here can run these, so they only have to link.
stage_macos() {
  from_debian llvm
  prepare_binding macosx_14_0_arm64
  # Where modules are on, Apple's math.h and Zig's float.h each leave out a part of the other.
  local for_macos=(-DCMAKE_SYSTEM_NAME=Darwin -DCMAKE_CXX_FLAGS=-fno-cxx-modules
    -DCMAKE_INSTALL_NAME_TOOL="$(llvm-config --bindir)/llvm-install-name-tool") processor
  for processor in aarch64 x86_64; do
    with_zig macos-$processor $processor-macos.13.3 "${for_macos[@]}" \
      -DCMAKE_SYSTEM_PROCESSOR=$processor -DBUILD_SHARED_LIBS=ON
  done
  # Zig's linker crashes on a bundle, and takes no file of arguments, such as nanobind passes.
  cat >"$work/link" <<'END'
#!/bin/bash
set -- "${@/#-bundle/-shared}"
exec "${@/#-Wl,@*/-Wl,-undefined,dynamic_lookup}"
END
  chmod +x "$work/link"
  with_zig macos-python aarch64-macos.14.0 "${for_macos[@]}" -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_CXX_LINKER_LAUNCHER="$work/link" "${as_wheel[@]}"

  # Zig's libc++ is too new for this clang-tidy, and Apple's headers must not take it to have modules.
  from_debian libc++-dev
  tidy_for arm64-apple-macos13 -nostdlibinc -nostdinc++ '-D__has_feature(x)=0' -w \
    -isystem "$(llvm-config --includedir)/c++/v1" -isystem "$(zig_folder)/lib/libc/include/any-darwin-any"
}

# under_qemu NAME PROCESSOR
under_qemu() {
  local system=$2-linux-gnu
  from_debian "g++-$system" qemu-user
  build_lightly "$1" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$2" \
    -DCMAKE_C_COMPILER="$system-gcc" -DCMAKE_CXX_COMPILER="$system-g++" \
    -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-$2"
  QEMU_LD_PREFIX=/usr/$system run_thinned_tests "$1"
}

stage_riscv() { under_qemu riscv riscv64; }

# The `arm` stage has no time for the benchmark.
stage_arm_bench() { under_qemu arm-bench aarch64; }

# With the newest CMake and Catch2 as well.
stage_newest_gcc() {
  use_cmake_4
  from_conda gcc gxx_linux-64 'catch2>=3'
  local prefix=$tools/gcc/bin/x86_64-conda-linux-gnu
  CMAKE_PREFIX_PATH=$tools/gcc:$CMAKE_PREFIX_PATH build_lightly newest-gcc \
    -DCMAKE_C_COMPILER="$prefix-gcc" -DCMAKE_CXX_COMPILER="$prefix-g++" \
    -DCMAKE_BUILD_RPATH="$tools/gcc/lib"
  run_thinned_tests newest-gcc
}

stage_newest_clang() {
  from_conda clang clangxx libcxx-devel llvm-openmp
  build_lightly newest-clang -DCMAKE_C_COMPILER="$tools/clang/bin/clang" \
    -DCMAKE_CXX_COMPILER="$tools/clang/bin/clang++" -DCMAKE_CXX_FLAGS=-stdlib=libc++ \
    -DCMAKE_BUILD_RPATH="$tools/clang/lib"
  run_thinned_tests newest-clang
}

# Under either seal, a parent's link-time optimiser must move no wide instruction to baseline code.
stage_parent_lto() {
  from_debian qemu-user
  local objcopy
  for objcopy in /usr/bin/objcopy OFF; do
    quietly parent --fresh -DCMAKE_OBJCOPY=$objcopy -DCMAKE_{C,CXX}_FLAGS="-O1 -flto" \
      -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON -DCMAKE_SYSTEM_NAME=Linux \
      -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-x86_64;-cpu;Nehalem"
    run_consumers "$work/parent"
  done
}
