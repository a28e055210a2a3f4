# Shortcuts around the CMake presets. Each target first installs the system packages it lacks.

MODEL ?= HuggingFaceTB/SmolLM2-360M-Instruct
PROMPT ?= Why is the sky blue? Answer in two sentences.
PYTHON ?= python3
CMAKE_FLAGS ?=
FUZZ_SECONDS ?= 60
FUZZERS ?=
PREFIX ?= /usr/local
JOBS ?= $(shell scripts/count-jobs.sh)

# These reach the program through the environment, unexpanded, so that any text stays text.
override MODEL := $(value MODEL)
override PROMPT := $(value PROMPT)
export MODEL PROMPT
MAKEOVERRIDES :=

.PHONY: build library run test test-emulated configure-sanitized test-sanitized test-packages fuzz \
        conformance install deb dist wheel lint format clean
.NOTPARALLEL:

# The build reports on standard error, so that the output of `make run` is only the answer.
build:
	@scripts/install-packages.sh build
	@test -f build/build.ninja -a -z '$(CMAKE_FLAGS)' || cmake --preset default $(CMAKE_FLAGS) >&2
	@cmake --build --preset default --parallel $(JOBS) >&2

run: build
	@build/burro run -- "$$MODEL" "$$PROMPT"

test:
	@scripts/install-packages.sh build test
	cmake --preset test $(CMAKE_FLAGS)
	cmake --build --preset test --parallel $(JOBS)
	ctest --preset test --parallel $(JOBS)

# On x86-64: the kernels for AVX-VNNI and AVX-512 under SIMDe, and those for Arm under QEMU.
test-emulated:
	@scripts/install-packages.sh build test emulation
	cmake --preset test $(CMAKE_FLAGS)
	cmake --build build --target emulated_x86_test --parallel $(JOBS)
	build/tests/emulated/x86/emulated_x86_test --gtest_brief=1 \
	  --gtest_filter='*avx512*:*avxvnni*'
	cmake -S tests/emulated/arm -B build/arm -G Ninja $(CMAKE_FLAGS)
	cmake --build build/arm --parallel $(JOBS)
	ctest --test-dir build/arm --output-on-failure --parallel $(JOBS)

# With Clang, under AddressSanitizer and UndefinedBehaviorSanitizer.
configure-sanitized:
	@scripts/install-packages.sh build test fuzz
	cmake --preset sanitize $(CMAKE_FLAGS)

test-sanitized: configure-sanitized
	cmake --build --preset sanitize --parallel $(JOBS)
	ctest --preset sanitize --parallel $(JOBS)

fuzz: configure-sanitized
	cmake --build --preset sanitize --target fuzzers --parallel $(JOBS)
	scripts/fuzz.sh $(FUZZ_SECONDS) $(FUZZERS)

# It downloads four small models.
test-packages: deb wheel
	tests/packages/run.sh

# Also takes LLAMA_CPP_SOURCE, LLAMA_CPP_BIN and PERPLEXITY_TEXT (a text file). CONTRIBUTING.md
# explains them, and when to run tests/conformance/make_fixtures.py.
conformance: build
	BURRO="$(CURDIR)/build/burro" $(PYTHON) -m pytest -ra tests/conformance

library: build
	@cmake --build build --target burro_library --parallel $(JOBS)

install: library
	cmake --install build --prefix '$(PREFIX)' --strip

# The next three write to dist/.
deb: library
	@scripts/install-packages.sh package
	cpack --config build/CPackConfig.cmake -G DEB -B build/packages
	mkdir -p dist && mv build/packages/*.deb dist/

# The option only changes how the program is linked, so the objects of the usual build serve.
dist: build
	cmake -S . -B build -DBURRO_BUNDLE_LIBRARIES=ON
	cmake --build build --target burro burro_library --parallel $(JOBS) \
	  && cpack --config build/CPackConfig.cmake -G TGZ -B build/packages; \
	  status=$$?; cmake -S . -B build -DBURRO_BUNDLE_LIBRARIES=OFF && exit $$status
	mkdir -p dist && mv build/packages/*.tar.gz dist/

# With the same compiler and flags as the usual build, ccache has all its objects.
wheel:
	@scripts/install-packages.sh build python
	CXX="$${CXX:-c++}" CMAKE_ARGS='$(CMAKE_FLAGS)' CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) \
	  $(PYTHON) -m pip wheel --no-deps --wheel-dir dist --config-settings build-dir=build-wheel .

lint:
	@scripts/install-packages.sh build test lint
	cmake --preset test $(CMAKE_FLAGS)
	scripts/lint.py --jobs $(JOBS)

format:
	@scripts/install-packages.sh lint
	scripts/lint.py --format

clean:
	rm -rf build build-clang build-sanitize build-thread-sanitize build-wheel dist
