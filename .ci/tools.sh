# How the stages of .ci/run get their tools. Each function does nothing the second time.

tools=$PWD/build/tools

fail() {
  echo "$stage: $*" >&2
  exit 1
}

# Shows a command's output only if it fails, and leaves it in $work/log.
quietly() {
  "$@" >"$work/log" 2>&1 || { cat "$work/log"; fail "failed: $*"; }
}

from_debian() {
  if dpkg --status "$@" &>/dev/null; then return; fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# from_conda NAME ARGUMENTS...: installs into $tools/NAME.
from_conda() {
  if [[ -e $tools/$1/complete ]]; then return; fi
  quietly micromamba create --yes --prefix "$tools/$1" --override-channels --channel conda-forge "${@:2}"
  touch "$tools/$1/complete"
}

from_pypi() {
  [[ -d $tools/pypi ]] || python3 -m venv "$tools/pypi"
  quietly "$tools/pypi/bin/pip" install --no-compile "$@"
  PATH=$tools/pypi/bin:$PATH
}

use_cmake_4() {
  from_conda cmake 'cmake>=4'
  ln -s "$tools"/cmake/bin/{cmake,ctest} "$work"
  PATH=$work:$PATH
}

# debian_source PACKAGE SUITE FOLDER: unpacks the authors' own archive of a source package.
debian_source() {
  local apt=$work/apt mirror
  mkdir -p "$apt/lists/partial" "$3"
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main" \
    >"$apt/sources.list"
  local options=(-o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts=-
    -o Dir::State::Lists="$apt/lists" -o Dir::Cache="$apt" -o APT::Get::List-Cleanup=false)
  quietly apt-get "${options[@]}" update
  quietly env --chdir="$apt" apt-get "${options[@]}" source --download-only --only-source "$1"
  tar --extract --file "$apt/$1"_*.orig.tar.gz --strip-components=1 --directory "$3"
}

# pinned NAME: sets `repository` and `tag` to those in cmake/Dependencies.cmake.
pinned() {
  read -r repository tag < <(grep -oP "lanewise_$1_git \K[^)]+" cmake/Dependencies.cmake)
}

install_xsimd() {
  pinned xsimd
  from_conda xsimd --no-deps "xsimd=$tag"
  export XSIMD_PREFIX=$tools/xsimd
}

# mirror NAME [DEBIAN_PACKAGE SUITE]: makes a local repository with the pinned release at its tag.
mirror() {
  pinned "$1"
  local folder=$tools/mirrors/${repository#https://github.com/}
  if git -C "$folder" --git-dir=.git rev-parse "$tag" &>/dev/null; then return; fi
  rm -rf "$folder"
  if [[ $1 == xsimd ]]; then
    # Debian has no archive of this release, and the build reads only its headers.
    install_xsimd
    mkdir -p "$folder"
    cp -r "$XSIMD_PREFIX/include" "$folder"
  else
    debian_source "$2" "$3" "$folder"
    compgen -G "$work/apt/$2_${tag#v}.orig.*" >/dev/null || fail "$3 has no $1 $tag"
  fi
  git -C "$folder" init --quiet
  git -C "$folder" add --all --force
  git -C "$folder" -c user.name=CI -c user.email=ci@example.invalid commit --quiet --message "$tag"
  git -C "$folder" tag "$tag"
}

# Makes git look in a folder for the repositories of the dependencies.
redirect_git() {
  export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.file://$1/.insteadOf
  export GIT_CONFIG_VALUE_0=https://github.com/
}

use_mirrors() {
  mirror xsimd
  mirror Catch2 catch2 bookworm
  mirror benchmark benchmark bookworm
  mirror nlohmann_json nlohmann-json3 trixie
  redirect_git "$tools/mirrors"
}
