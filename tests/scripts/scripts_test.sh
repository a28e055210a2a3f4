#!/bin/sh
# Runs the set-up and CI scripts of the checkout $1 on a machine made of stand-ins.
set -eu
checkout=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir bin build
cp -R "$checkout/scripts" "$checkout/.ci" .
PATH=$scratch/bin:$PATH

stand_in() {
  printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
  chmod +x "bin/$1"
}

complain() {
  echo "$1; the output was:" >&2
  cat output >&2
  exit 1
}

stand_in dpkg-query true
stand_in sudo '"$@"'

stand_in apt-get 'echo Unpacking; echo Unpacking >&2'
scripts/install-packages.sh build >output 2>&1 || complain "the installation failed"
grep -q 'Installing.* cmake' output || complain "the missing packages are not named"
! grep -q Unpacking output || complain "a successful installation is not quiet"

stand_in make 'touch build/CMakeCache.txt; exit 1'
stand_in cmake 'echo "$*" >configured'
! .ci/run >output 2>&1 || complain "CI passed although the build failed"
grep -q 'build -DBURRO_WARNINGS_AS_ERRORS=OFF' configured || complain "warnings are still errors"

stand_in apt-get 'echo No space left; exit 100'
! scripts/install-packages.sh build >output 2>&1 || complain "a failed installation succeeded"
grep -q 'No space left' output || complain "a failed installation does not say why"
