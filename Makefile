# A thin front to the presets in CMakePresets.json. Each target first installs what it lacks.

JOBS ?= $(shell nproc)
PRESET ?= release
# Empty for this machine, or the name of a file in cmake/targets/.
TARGET ?=
DIST ?= dist
CMAKE_FLAGS ?=
PYTEST_FLAGS ?= -m "not slow"
export WARPFIT_TOOLS ?= $(HOME)/.cache/warpfit
PYTHON = $(WARPFIT_TOOLS)/venv/bin/python

BUILD = build$(TARGET:%=/%)
CROSS = $(TARGET:%=--toolchain cmake/targets/%.cmake -C "$(WARPFIT_TOOLS)/sources/sources.cmake")

.PHONY: build demo generate test test-packages lint web wheel package clean
.NOTPARALLEL:

build: export CCACHE_BASEDIR := $(CURDIR)
build:
	@scripts/install-needs $(or $(TARGET),build)
	cmake --preset release -B $(BUILD) $(CROSS) -DWARPFIT_BUILD_TESTS=OFF $(CMAKE_FLAGS) \
	  --log-level=WARNING
	cmake --build $(BUILD) -j $(JOBS) --target warpfit_cli

demo: build
	build/warpfit report tests/fixtures/nvidia/demo.fatbin

generate:
	@scripts/install-needs test
	cmake --preset $(PRESET) $(CMAKE_FLAGS) --log-level=WARNING
	cmake --build --preset $(PRESET) -j $(JOBS) --target warpfit_tables
	scripts/generate $(if $(filter release,$(PRESET)),build,build/$(PRESET))/warpfit_tables

test:
	@scripts/install-needs test
	cmake --preset $(PRESET) $(CMAKE_FLAGS) --log-level=WARNING
	cmake --build --preset $(PRESET) -j $(JOBS)
	ctest --preset $(PRESET) -j $(JOBS)

# The wheel's own tests run on the wheel, unpacked, and not on the sources in python/.
test-packages: wheel package
	rm -rf build/site
	"$(PYTHON)" -m zipfile --extract dist/*.whl build/site
	PYTHONPATH=$(CURDIR)/build/site "$(PYTHON)" -m pytest -q -rsfE tests/python tests/package $(PYTEST_FLAGS)

lint:
	@scripts/install-needs lint
	scripts/lint

web: export PATH := $(WARPFIT_TOOLS)/web/bin:$(PATH)
web: export CCACHE_SLOPPINESS := pch_defines,time_macros
web:
	@scripts/install-needs web
	emcmake cmake -S . -B build/web -G Ninja -C "$(WARPFIT_TOOLS)/sources/sources.cmake" \
	  -DCMAKE_BUILD_TYPE=MinSizeRel -DWARPFIT_FAST_TOOLS=ON -DWARPFIT_UNITY=ON $(CMAKE_FLAGS) \
	  --log-level=WARNING
	cmake --build build/web -j $(JOBS)

# ccache serves the wheel from build/ only if the compiler has the same name, and Python's is g++.
# auditwheel adds the libraries that manylinux does not promise, and works out the tag.
wheel: export CXX := $(if $(filter default,$(origin CXX)),c++,$(CXX))
wheel: export CCACHE_BASEDIR := $(CURDIR)
wheel:
	@scripts/install-needs build python
	rm -f "$(DIST)"/*.whl build/wheel/*.whl
	"$(PYTHON)" -m build --wheel --no-isolation --outdir build/wheel
	PATH="$(dir $(PYTHON)):$$PATH" "$(PYTHON)" -m auditwheel repair -w "$(DIST)" build/wheel/*.whl

package: build
	cpack --config $(BUILD)/CPackConfig.cmake -B dist

clean:
	rm -rf build build-* dist
